"""Loads the module and shows its panel, step by step as the desktop application does."""

import ctypes
import importlib.util
import itertools
import sys
import time
import types
from pathlib import Path

import slicer
from PySide6 import QtCore, QtTest, QtWidgets

from . import scripting
from .core import SlicerCore
from .pythonqt import Wrapper, qt_module
from .widgets import load_ui

MODULE_FILE = Path(__file__).parents[2] / "NeedleDetection" / "NeedleDetection.py"

sys.modules["qt"] = qt_module()
scripting.install()


class _ModulePanel(QtWidgets.QWidget):
    entered = False
    isEntered = QtCore.Property(bool, lambda self: self.entered)


class Application(SlicerCore):
    """Is `slicer.app`, and acts for the user."""

    def __init__(self, module_file=MODULE_FILE, **view_options):
        super().__init__(**view_options)
        self.qt = QtWidgets.QApplication.instance() or QtWidgets.QApplication([])
        self.pip_requests, self.declines_installs, self._on_startup = [], False, []
        self._module_file, self.widget = module_file, None
        slicer.app, slicer.mrmlScene = self, self.scene
        slicer.modules = types.SimpleNamespace(sampleDataSources={})
        slicer.util.loadUI, slicer.util.getModuleWidget = load_ui, lambda _name: self._module_widget()
        self.window = _ModulePanel()
        QtWidgets.QVBoxLayout(self.window)
        self._run_module_file()
        self.module = self.source.NeedleDetection(types.SimpleNamespace(path=str(module_file)))
        for slot in self._on_startup:
            slot()

    # What the module and slicer.util call.

    def connect(self, signal, slot):
        assert signal == "startupCompleted()"
        self._on_startup.append(slot)

    def processEvents(self):
        self.qt.processEvents()

    def layoutManager(self):
        return types.SimpleNamespace(mrmlSliceLogics=self.logic.GetSliceLogics)

    def setOverrideCursor(self, cursor):
        self.qt.setOverrideCursor(cursor)

    def restoreOverrideCursor(self):
        self.qt.restoreOverrideCursor()

    # What the user does.

    @property
    def ui(self):
        return self.widget.ui

    def enter(self):
        self._module_widget()
        self.window.entered = True
        self.window.show()
        self.widget.enter()

    def leave(self):
        self.window.entered = False
        self.widget.exit()

    def reload(self):
        self._run_module_file()
        for child in self.window.findChildren(QtWidgets.QWidget, options=QtCore.Qt.FindDirectChildrenOnly):
            child.hide()
        self.widget.cleanup()
        self.widget = None
        self._module_widget()

    def quit(self):
        if self.widget is not None:
            self.widget.cleanup()
        self.scene.Clear()
        self.window.close()

    def unfold(self, section):
        section.collapsed = False

    def click(self, button, *, wait=True):
        self.processEvents()
        assert button.enabled and button.visible, f"{button.name} cannot be clicked"
        QtTest.QTest.mouseClick(button.real, QtCore.Qt.LeftButton, pos=QtCore.QPoint(8, button.height // 2))
        if wait:
            self.settle()

    def click_in_view(self, point):
        """What a view does with a click in place mode."""
        interaction = self.logic.GetInteractionNode()
        assert interaction.GetCurrentInteractionMode() == interaction.Place
        self.scene.GetNodeByID(self.logic.GetSelectionNode().GetActivePlaceNodeID()).AddControlPointWorld(
            point
        )
        interaction.SwitchToViewTransformMode()
        self.settle()

    def settle(self):
        self.run_until(lambda: not self.widget.panel.form.runner.busy)

    def run_until(self, condition, patience_seconds=120):
        deadline = time.monotonic() + patience_seconds
        self.processEvents()
        while not condition():
            assert time.monotonic() < deadline, "the panel never got there"
            self.processEvents()
        self.processEvents()

    def run_event_loop_until(self, condition):
        """Qt's own loop, entered without letting go of the GIL, as Slicer's is. Linux only.

        Returns the longest time in seconds for which it took no event.
        """
        turns = [time.perf_counter()]

        def note_turn():
            turns.append(time.perf_counter())
            if condition():
                self.qt.exit()

        timer = QtCore.QTimer(interval=0)
        timer.timeout.connect(note_turn)
        timer.start()
        ctypes.PyDLL("libQt6Core.so.6")._ZN16QCoreApplication4execEv()
        timer.stop()
        return max(later - earlier for earlier, later in itertools.pairwise(turns))

    def _run_module_file(self):
        specification = importlib.util.spec_from_file_location("NeedleDetection", self._module_file)
        self.source = sys.modules["NeedleDetection"] = importlib.util.module_from_spec(specification)
        specification.loader.exec_module(self.source)

    def _module_widget(self):
        if self.widget is None:
            self.widget = self.source.NeedleDetectionWidget(Wrapper(self.window))
            self.widget.setup()
        return self.widget
