"""Stand-ins for the Python modules that come only with the desktop application."""

import sys
import types
import unittest
from pathlib import Path

import slicer


class ScriptedLoadableModule:
    def __init__(self, parent):
        self.parent, self.moduleName = parent, type(self).__name__

    def resourcePath(self, filename):
        return str(Path(self.parent.path).parent / "Resources" / filename)


class ScriptedLoadableModuleWidget:
    def __init__(self, parent):
        self.parent, self.layout = parent, parent.layout()

    def resourcePath(self, filename):
        return str(Path(sys.modules[type(self).__module__].__file__).parent / "Resources" / filename)

    def setup(self):
        pass


class ScriptedLoadableModuleLogic:
    pass


class ScriptedLoadableModuleTest(unittest.TestCase):
    def delayDisplay(self, message):
        slicer.app.processEvents()


class SampleDataLogic:
    @staticmethod
    def registerCustomSampleDataCategory(category, title):
        slicer.modules.sampleDataSources.setdefault(category, [])

    @staticmethod
    def registerCustomSampleDataSource(
        category, sampleName, uris, nodeNames, customDownloader, thumbnailFileName
    ):
        # The real one fails on anything else.
        assert isinstance(uris, str | list | tuple)
        source = types.SimpleNamespace(
            sampleName=sampleName, customDownloader=customDownloader, thumbnailFileName=thumbnailFileName
        )
        slicer.modules.sampleDataSources[category].append(source)


def pip_ensure(requirements, constraints=None, requester=None):
    """Installs nothing, and notes what was asked."""
    slicer.app.pip_requests.append((requirements, Path(constraints).read_text()))
    if slicer.app.declines_installs:
        raise RuntimeError("User declined package installation")


def install():
    bases = (
        ScriptedLoadableModule,
        ScriptedLoadableModuleWidget,
        ScriptedLoadableModuleLogic,
        ScriptedLoadableModuleTest,
    )
    _add_module("slicer.ScriptedLoadableModule", **{base.__name__: base for base in bases})
    _add_module("slicer.i18n", tr=lambda text: text, translate=lambda context, text: text)
    _add_module("slicer.packaging", pip_ensure=pip_ensure)
    _add_module("SampleData", SampleDataLogic=SampleDataLogic)


def _add_module(name, **members):
    module = sys.modules[name] = types.ModuleType(name)
    vars(module).update(members)
    if name.startswith("slicer."):
        setattr(slicer, name.removeprefix("slicer."), module)
