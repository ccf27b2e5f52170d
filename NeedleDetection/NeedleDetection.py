"""Slicer's entry to the extension. Slicer runs this file at its start, so all that is heavy loads later."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any

import slicer
from slicer.i18n import tr as _
from slicer.i18n import translate
from slicer.ScriptedLoadableModule import (
    ScriptedLoadableModule,
    ScriptedLoadableModuleLogic,
    ScriptedLoadableModuleTest,
    ScriptedLoadableModuleWidget,
)

# `Logic` is a plain folder on the path: as a package, it would clash with other extensions' of that name.
if (_LOGIC_FOLDER := str(Path(__file__).parent / "Logic")) not in sys.path:
    sys.path.insert(0, _LOGIC_FOLDER)

from needle_detection.panel import sample_data

if TYPE_CHECKING:
    from needle_detection.core.result import Needle, Result
    from needle_detection.mrml import State


class NeedleDetection(ScriptedLoadableModule):
    def __init__(self, parent: Any) -> None:
        super().__init__(parent)
        parent.title = _("Needle Detection")
        parent.categories = [translate("qSlicerAbstractCoreModule", "IGT")]
        parent.dependencies = ["Markups", "SampleData", "Segmentations", "Sequences", "Tables"]
        parent.contributors = ["The NeedleDetection contributors"]
        parent.helpText = _(
            "Finds a needle or catheter and its tip in 3D ultrasound, and turns the views to it. "
            "Choose a volume and the needle's size, then press Detect; Load sample gives a volume to try. "
            "This is research software, not a medical device."
        )
        parent.acknowledgementText = _(
            "Builds on published work on needle detection in 3D ultrasound, which the README cites."
        )
        slicer.app.connect("startupCompleted()", self._on_startup_completed)

    def _on_startup_completed(self) -> None:
        sample_data.register_samples(Path(self.resourcePath("Icons")))
        # A saved scene's views follow its needle even if nobody opens this module.
        slicer.mrmlScene.AddObserver(slicer.mrmlScene.EndImportEvent, self._follow_saved_results)
        self._follow_saved_results()

    def _follow_saved_results(self, *_event: object) -> None:
        if slicer.mrmlScene.GetSingletonNode(self.moduleName, "vtkMRMLScriptedModuleNode") is not None:
            from needle_detection.mrml.follower import follow_scene

            follow_scene(slicer.mrmlScene)


class NeedleDetectionWidget(ScriptedLoadableModuleWidget):
    def setup(self) -> None:
        from needle_detection.panel.panel import Panel

        super().setup()
        widget = slicer.util.loadUI(self.resourcePath("UI/NeedleDetection.ui"))
        self.layout.addWidget(widget)
        self.logic, self.panel = NeedleDetectionLogic(), Panel(widget, slicer.mrmlScene)
        self.ui = self.panel.form.ui
        # Reload does not enter the module again, and a widget outside the module panel is never entered.
        if getattr(self.parent, "isEntered", True):
            self.enter()

    def enter(self) -> None:
        self.panel.enter()

    def exit(self) -> None:
        self.panel.exit()

    def cleanup(self) -> None:
        self.panel.cleanup()


class NeedleDetectionLogic(ScriptedLoadableModuleLogic):
    """The module for scripts. Points are in world RAS millimetres."""

    @property
    def state(self) -> "State":
        """The settings and the nodes written."""
        from needle_detection.mrml import State

        return State(slicer.mrmlScene)

    @property
    def needles(self) -> list["Needle"]:
        """The needles as they are now, with any edits."""
        from needle_detection.mrml.results import shown_lines

        return [line.needle for line in shown_lines(self.state)]

    def detect(self, volume_node: Any, **options: Any) -> "Result":
        """Detect, with the options of `needle_detection.mrml.detect_in_scene`."""
        from needle_detection.mrml import detect_in_scene

        return detect_in_scene(slicer.mrmlScene, volume_node, **options)

    def track_sequence(self, volume_node: Any, **options: Any) -> Any:
        """Track whole sequence, with the panel's settings as changed by `options`. Returns the table node."""
        from needle_detection.mrml.sequences import track_sequence

        return track_sequence(slicer.mrmlScene, volume_node, **options)

    def load_sample(self, name: str = sample_data.DEFAULT_SAMPLE) -> Any:
        """Simulates one of the Sample Data module's samples, and returns its volume node."""
        return sample_data.load_sample(name)


class NeedleDetectionTest(ScriptedLoadableModuleTest):
    def setUp(self) -> None:
        slicer.mrmlScene.Clear()

    def runTest(self) -> None:
        self.setUp()
        self.test_detect_finds_the_sample_needle_and_turns_the_views()

    def test_detect_finds_the_sample_needle_and_turns_the_views(self) -> None:
        from needle_detection.panel.self_test import run_self_test

        self.delayDisplay("Detecting the needle in a simulated volume")
        run_self_test(self, slicer.util.getModuleWidget("NeedleDetection"))
        self.delayDisplay("Test passed")
