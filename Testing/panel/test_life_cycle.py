import gc
import re
import sys
import threading
import unittest
from pathlib import Path

import pytest
import slicer
from PySide6 import QtCore
from slicer_app import scenes
from slicer_app.application import Application
from slicer_app.scenes import node_ids, parallel_needles, python_observers, show, view_matrix

from needle_detection.mrml import guidance
from needle_detection.mrml.nodes import nodes_of_class
from needle_detection.mrml.state import Role

MANUAL = Path(__file__).parents[2] / "docs" / "slicer-scene.md"


def running():
    timers = [one for one in gc.get_objects() if type(one) is QtCore.QTimer and one.isActive()]
    return timers + [thread for thread in threading.enumerate() if thread.name.startswith("NeedleDetection")]


def test_the_self_test_passes_without_the_module_having_been_opened(core):
    outcome = unittest.TestResult()
    unittest.defaultTestLoader.loadTestsFromModule(core.source).run(outcome)
    assert outcome.testsRun == 1
    assert outcome.wasSuccessful(), outcome.errors + outcome.failures


@pytest.mark.skipif(sys.platform != "linux", reason="enters Qt's loop by its Linux symbol")
def test_detect_finishes_under_an_event_loop_that_holds_the_gil(app, ui, volume):
    ui.detectButton.click()
    app.run_event_loop_until(lambda: not app.widget.panel.form.runner.busy)
    assert ui.verdictLabel.text.startswith("Needle found")


def test_reload_and_test_passes(app):
    app.reload()
    app.source.NeedleDetectionTest().runTest()
    app.settle()
    assert app.ui.verdictLabel.text.startswith("Needle found")


@pytest.mark.parametrize("button", ["detectButton", "trackButton", "hintButton"])
@pytest.mark.parametrize("interruption", ["close", "leave", "reload", "delete the volume"])
def test_an_interruption_leaves_no_timer_or_thread_and_no_late_result(
    app, ui, state, volume, button, interruption
):
    app.unfold(ui.liveSection)
    app.click(getattr(ui, button), wait=False)
    runner = app.widget.panel.form.runner
    {
        "close": app.scene.Clear,
        "leave": app.leave,
        "reload": app.reload,
        "delete the volume": lambda: app.scene.RemoveNode(volume),
    }[interruption]()
    app.run_until(lambda: not runner.busy)
    app.settle()
    assert not running()
    assert not (state.lines or state.get(Role.HINT))
    assert not app.ui.errorFrame.visible


def test_leaving_and_reloading_add_no_observers(core, state, volume):
    core.enter()
    core.leave()
    watched = (core.scene, state.node, volume)
    before = [*map(python_observers, watched)]
    core.enter()
    assert [*map(python_observers, watched)] != before
    for _ in range(2):
        core.reload()
    core.leave()
    assert [*map(python_observers, watched)] == before
    assert before[1:] == [0, 0]


def test_the_views_follow_the_needle_after_leaving_the_module(app, state, volume):
    show(state, volume, parallel_needles(0.9))
    app.leave()
    state.lines[0].SetNthControlPointPosition(1, 1, 2, 3)
    assert view_matrix(app, "Yellow")[:3, 3] == pytest.approx([1, 2, 3])
    app.enter()
    assert app.ui.tipLabel.text == "R 1.0, A 2.0, S 3.0 mm"


@pytest.mark.parametrize("order", [1, -1])
def test_any_node_can_be_deleted_and_detect_works_afterwards(app, ui, order):
    state, before = app.widget.logic.state, node_ids(app.scene)
    volume = scenes.add_sample_volume(app.scene)
    app.click(ui.detectButton)
    show(state, volume, parallel_needles(0.9, 0.8))
    guidance.set_target(state, scenes.add_markup(app.scene, "vtkMRMLMarkupsFiducialNode", [[40, 25, 0]]))
    made = [node for node in nodes_of_class(app.scene, "vtkMRMLNode") if node.GetID() not in before]
    for node in [*made, state.node][::order]:
        if node.GetScene() is not None:
            app.scene.RemoveNode(node)
        app.settle()
    assert not ui.readoutFrame.visible
    scenes.add_sample_volume(app.scene)
    app.click(ui.detectButton)
    assert ui.verdictLabel.text.startswith("Needle found")


def test_closing_the_scene_resets_the_panel_and_a_bundle_brings_it_back(app, ui, volume, tmp_path):
    chosen = scenes.add_sample_volume(app.scene)
    ui.volumeSelector.setCurrentNode(chosen)
    ui.gaugeMenu.currentText = "17G"
    app.click(ui.detectButton)
    shown = (ui.verdictLabel.text, ui.tipLabel.text, ui.gaugeMenu.currentText, chosen.GetName())
    app.save(tmp_path / "scene.mrb")
    app.scene.Clear()
    app.settle()
    assert (ui.gaugeMenu.currentText, ui.readoutFrame.visible) == ("18G", False)
    app.load(tmp_path / "scene.mrb")
    app.settle()
    assert (
        ui.verdictLabel.text,
        ui.tipLabel.text,
        ui.gaugeMenu.currentText,
        ui.volumeSelector.currentNode().GetName(),
    ) == shown


def test_a_bundle_s_views_are_driven_although_the_module_is_never_opened(core, state, volume, tmp_path):
    show(state, volume, parallel_needles(0.9))
    core.save(tmp_path / "scene.mrb")
    later = Application()
    later.load(tmp_path / "scene.mrb")
    later.scene.GetFirstNodeByName("Needle 1").SetNthControlPointPosition(1, 1, 2, 3)
    assert view_matrix(later, "Yellow")[:3, 3] == pytest.approx([1, 2, 3])
    later.quit()


def test_the_samples_are_registered_with_pictures_and_load_with_no_download(core):
    sources = slicer.modules.sampleDataSources["NeedleDetection"]
    assert [Path(source.thumbnailFileName).is_file() for source in sources] == [True] * 3
    sources[0].customDownloader(sources[0])
    assert core.slices["Red"].GetBackgroundLayer().GetVolumeNode().GetName() == sources[0].sampleName


def test_every_control_has_a_tooltip_and_no_label_takes_a_name_for_markup(ui):
    for name, widget in vars(ui).items():
        if re.search("(Button|Check|Box|Menu|Selector|Slider|Edit|Path|Table|List)$", name):
            assert widget.toolTip, name
        if name.endswith("Label"):
            assert widget.textFormat == QtCore.Qt.PlainText, name


def test_the_manual_s_console_examples_run(core, capsys):
    arrays = [scenes.shifted_sample(voxels)[0] for voxels in (0, 3)]
    scenes.add_sequence(core.scene, arrays)[1].SetName("Ultrasound")
    console = {"slicer": slicer}
    examples = re.findall(r"```python\n(.*?)```", MANUAL.read_text(encoding="utf-8"), re.DOTALL)
    for example in examples:
        exec(example, console)
    assert scenes.is_on(console["result"].needles[0].points, scenes.truth())
    assert console["table"].GetNumberOfRows() == 2
