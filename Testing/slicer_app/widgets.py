"""Stand-ins for the CTK and qMRML widgets, with only the members that the real ones' headers declare."""

import xml.etree.ElementTree as ElementTree

import vtk
from PySide6 import QtCore, QtUiTools, QtWidgets
from PySide6.QtCore import Property, Signal

from .pythonqt import Wrapper


def stored(kind, name, default):
    return Property(
        kind,
        lambda self: vars(self).get(f"_{name}", default),
        lambda self, new: vars(self).update({f"_{name}": new}),
    )


def delegated(kind, part, name):
    return Property(
        kind,
        lambda self: getattr(self, part).property(name),
        lambda self, new: getattr(self, part).setProperty(name, new),
    )


def lay_out(widget, *parts):
    layout = QtWidgets.QHBoxLayout(widget)
    layout.setContentsMargins(0, 0, 0, 0)
    for part in parts:
        layout.addWidget(part)


class qMRMLWidget(QtWidgets.QWidget):
    """Its scene reaches only the widgets that the .ui file connects it to."""

    mrmlSceneChanged = Signal(object)

    def setMRMLScene(self, scene):
        self.mrmlSceneChanged.emit(scene)


class qMRMLNodeComboBox(QtWidgets.QWidget):
    """As the real one does, it falls on a neighbour when its node is removed, and signals that."""

    MRML_SIGNALS = ("currentNodeChanged(vtkMRMLNode*)",)
    currentNodeChanged = Signal(object)
    nodeTypes = stored("QStringList", "types", [])
    hideChildNodeTypes = stored("QStringList", "hidden_types", [])
    noneEnabled = stored(bool, "none", False)
    noneDisplay = stored(str, "none_text", "None")
    addEnabled = stored(bool, "can_add", True)
    removeEnabled = stored(bool, "can_remove", True)

    def __init__(self, parent=None):
        super().__init__(parent)
        self._menu, self._scene, self._tags = QtWidgets.QComboBox(), None, []
        lay_out(self, self._menu)
        self._menu.currentTextChanged.connect(lambda _: self.currentNodeChanged.emit(self.currentNode()))

    def setMRMLScene(self, scene):
        for tag in self._tags:
            self._scene.RemoveObserver(tag)
        self._scene, self._tags = scene, []
        self._menu.clear()
        self.setEnabled(scene is not None)
        if scene is None:
            return
        if self.noneEnabled:
            self._menu.addItem(self.noneDisplay)
        for n in range(scene.GetNumberOfNodes()):
            self._add(scene.GetNthNode(n))
        # The priorities are qMRMLSceneModel's.
        self._tags = [
            scene.AddObserver(scene.NodeAddedEvent, _with_node(self._add), 10),
            scene.AddObserver(scene.NodeAboutToBeRemovedEvent, _with_node(self._remove), -10),
        ]

    def currentNode(self):
        node_id = self._menu.currentData()
        return self._scene.GetNodeByID(node_id) if node_id and self._scene else None

    def setCurrentNode(self, node):
        index = self._menu.findData(node.GetID()) if node else -1
        if index >= 0:
            self._menu.setItemText(index, node.GetName())
        self._menu.setCurrentIndex(max(index, 0 if self.noneEnabled else -1))

    def _add(self, node):
        hidden = node.GetHideFromEditors() or any(map(node.IsA, self.hideChildNodeTypes))
        if any(map(node.IsA, self.nodeTypes)) and not hidden:
            self._menu.addItem(node.GetName(), node.GetID())

    def _remove(self, node):
        self._menu.removeItem(self._menu.findData(node.GetID()))


def _with_node(callback):
    def observer(_scene, _event, node):
        callback(node)

    observer.CallDataType = vtk.VTK_OBJECT
    return observer


class ctkCollapsibleButton(QtWidgets.QGroupBox):
    def __init__(self, parent=None):
        super().__init__(parent)
        self.setCheckable(True)
        self.toggled.connect(self._fold)

    def _fold(self, is_open):
        self.setMaximumHeight(16777215 if is_open else 22)

    text = Property(str, lambda self: self.title(), lambda self, text: self.setTitle(text))
    collapsed = Property(bool, lambda self: not self.isChecked(), lambda self, on: self.setChecked(not on))


class ctkSliderWidget(QtWidgets.QWidget):
    valueChanged = Signal(float)
    value, minimum, maximum, singleStep = (
        delegated(float, "_box", name) for name in ("value", "minimum", "maximum", "singleStep")
    )
    decimals, suffix = delegated(int, "_box", "decimals"), delegated(str, "_box", "suffix")
    pageStep = stored(float, "page_step", 10.0)

    def __init__(self, parent=None):
        super().__init__(parent)
        self._slider, self._box = QtWidgets.QSlider(QtCore.Qt.Horizontal), QtWidgets.QDoubleSpinBox()
        lay_out(self, self._slider, self._box)
        self._box.valueChanged.connect(self.valueChanged)

    def paintEvent(self, _event):
        self._slider.setValue(round(99 * (self.value - self.minimum) / (self.maximum - self.minimum)))


class ctkPathLineEdit(QtWidgets.QWidget):
    currentPathChanged = Signal(str)
    currentPath = delegated(str, "_edit", "text")
    nameFilters = stored("QStringList", "name_filters", [])
    showHistoryButton = stored(bool, "history", True)

    def __init__(self, parent=None):
        super().__init__(parent)
        self._edit = QtWidgets.QLineEdit()
        lay_out(self, self._edit, QtWidgets.QToolButton(text="..."))
        self._edit.textChanged.connect(self.currentPathChanged)


def load_ui(path):
    """`slicer.util.loadUI`. Qt would take a misspelt property for a new one; here it is an error."""
    loader, tree = QtUiTools.QUiLoader(), ElementTree.parse(path).getroot()
    for stand_in in (qMRMLWidget, qMRMLNodeComboBox, ctkCollapsibleButton, ctkSliderWidget, ctkPathLineEdit):
        loader.registerCustomWidget(stand_in)
    # PySide6 cannot connect signals that carry VTK objects by name.
    tree.remove(connections := tree.find("connections"))
    source = QtCore.QBuffer()
    source.setData(ElementTree.tostring(tree))
    root = loader.load(source)
    for described in tree.iter("widget"):
        widget = root.findChild(QtWidgets.QWidget, described.get("name")) or root
        for name in (one.get("name") for one in described.findall("property")):
            assert widget.metaObject().indexOfProperty(name) >= 0, f"{described.get('class')} has no {name}"
    for connection in connections:
        assert connection.findtext("sender") == root.objectName()
        assert connection.findtext("signal") == "mrmlSceneChanged(vtkMRMLScene*)"
        assert connection.findtext("slot") == "setMRMLScene(vtkMRMLScene*)"
        root.mrmlSceneChanged.connect(
            root.findChild(QtWidgets.QWidget, connection.findtext("receiver")).setMRMLScene
        )
    return Wrapper(root)
