"""Slicer's `qt` module: PySide6's real objects, under the rules of PythonQt.

A property is an attribute and hides its getter, nothing else can be assigned, and signals are connected by
their C++ signature. Where PythonQt only prints a mistake, this raises.
"""

import inspect
import types

from PySide6 import QtCore, QtGui, QtWidgets


class Wrapper:
    def __init__(self, real):
        vars(self)["real"] = real

    def __getattr__(self, name):
        # PythonQt's alias, by which `childWidgetVariables` finds widgets.
        name = "objectName" if name == "name" else name
        if self._is_property(name):
            return wrap(self.real.property(name))
        member = getattr(self.real, name)
        if isinstance(member, QtCore.SignalInstance) or not callable(member):
            raise AttributeError(
                f"{name} is not a property or a method; connect to a signal by its signature"
            )
        return lambda *arguments: wrap(member(*map(unwrap, arguments)))

    def __setattr__(self, name, value):
        if not (self._is_property(name) and self.real.setProperty(name, unwrap(value))):
            raise AttributeError(f"{type(self.real).__name__} has no property {name} that takes {value!r}")

    def connect(self, signature, slot):
        meta = self.real.metaObject()
        if meta.indexOfSignal(signature) < 0 and signature not in getattr(self.real, "MRML_SIGNALS", ()):
            raise AttributeError(f"{type(self.real).__name__} has no signal {signature}")
        name, parameters = signature.rstrip(")").split("(")
        count = len(parameters.split(",")) if parameters else 0
        wanted = inspect.signature(slot).parameters.values()
        if not any(parameter.kind is parameter.VAR_POSITIONAL for parameter in wanted):
            count = min(count, len(wanted))
        getattr(self.real, name).connect(lambda *arguments: slot(*arguments[:count]))
        return True

    def _is_property(self, name):
        return self.real.metaObject().indexOfProperty(name) >= 0


def wrap(value):
    if isinstance(value, list):
        return [wrap(item) for item in value]
    return Wrapper(value) if isinstance(value, QtCore.QObject) else value


def unwrap(value):
    return value.real if isinstance(value, Wrapper) else value


class _WrapperClass:
    def __init__(self, real):
        self._real = real

    def __call__(self, *arguments):
        return wrap(self._real(*map(unwrap, arguments)))

    def __getattr__(self, name):
        return lambda *arguments: wrap(getattr(self._real, name)(*map(unwrap, arguments)))


class FileDialog:
    """Answers for the user. PythonQt returns the path alone, where PySide6 adds the filter."""

    answer = ""

    @classmethod
    def getSaveFileName(cls, parent, caption, folder, name_filter):
        return cls.answer


def qt_module():
    def find(name):
        for module in (QtWidgets, QtGui, QtCore):
            if name.startswith("Q") and (found := getattr(module, name, None)):
                return _WrapperClass(found) if issubclass(found, QtCore.QObject) else found
        raise AttributeError(name)

    module = types.ModuleType("qt")
    module.__getattr__, module.QFileDialog = find, FileDialog
    return module
