import threading

import numpy as np
import pytest
import slicer
from slicer_app import scenes
from slicer_app.scenes import is_on, node_ids, parallel_needles, show, truth, view_matrix

from needle_detection.mrml import detection
from needle_detection.mrml.nodes import placed_points
from needle_detection.mrml.state import Role
from needle_detection.mrml.volumes import add_volume


def test_load_sample_then_detect_gives_the_result_in_words(app, ui, state):
    assert not ui.detectButton.enabled
    app.click(ui.sampleButton)
    app.click(ui.detectButton)
    entry, tip = placed_points(state.lines[0])
    assert is_on(np.array([entry, tip]), truth())
    assert ui.verdictLabel.text.startswith("Needle found in ")
    assert ui.confidenceLabel.text.endswith("%")
    assert ui.lengthLabel.text == f"{np.linalg.norm(tip - entry):.1f} mm"
    assert 15 < float(ui.angleLabel.text.split("°")[0]) < 40
    assert ui.tipLabel.text == "R {:.1f}, A {:.1f}, S {:.1f} mm".format(*tip)
    assert not (ui.progressFrame.visible or ui.errorFrame.visible)


def test_gauge_and_millimetres_agree_and_live_in_the_parameter_node(app, ui, state):
    assert ui.gaugeMenu.currentText == "18G"
    ui.gaugeMenu.currentText = "22G"
    assert ui.diameterBox.value == state.options.diameter_mm == 0.72
    ui.diameterBox.value = 1.0
    assert (ui.gaugeMenu.currentText, state.options.diameter_mm) == ("Other", 1.0)
    state.set_options(diameter_mm=1.65, count=5)
    app.settle()
    assert (ui.gaugeMenu.currentText, ui.countBox.value) == ("16G", 5)


def test_no_needle_clears_the_readouts_and_says_what_to_try(app, ui, state, volume):
    app.click(ui.detectButton)
    slicer.util.arrayFromVolume(volume)[:] = 0
    app.click(ui.detectButton)
    assert ui.verdictLabel.text.startswith("No needle found")
    assert "Hint" in ui.notesLabel.text
    assert not (state.lines or ui.readoutFrame.visible)


def test_work_runs_on_a_copy_off_the_main_thread_and_cancel_leaves_the_scene_as_it_was(
    app, ui, volume, monkeypatch
):
    go_on, seen = threading.Event(), {}
    real_run = detection.Search.run

    def run_when_told(search, progress):
        seen.update(thread=threading.current_thread(), voxels=search.snapshot.voxels)
        progress(0.3)
        go_on.wait(60)
        seen["result"] = real_run(search, progress)

    monkeypatch.setattr(detection.Search, "run", run_when_told)
    before = node_ids(app.scene)
    app.click(ui.detectButton, wait=False)
    app.run_until(lambda: ui.progressFrame.visible and ui.progressBar.value == 30)
    assert not (ui.detectButton.enabled or ui.volumeSelector.enabled)
    app.click(ui.cancelButton, wait=False)
    go_on.set()
    app.settle()
    assert seen["thread"] is not threading.main_thread()
    assert not seen["thread"].is_alive()
    assert "result" not in seen
    assert not np.shares_memory(seen["voxels"], slicer.util.arrayFromVolume(volume))
    assert node_ids(app.scene) == before
    assert ui.detectButton.enabled
    assert not ui.errorFrame.visible


def test_bad_spacing_is_one_message_with_details_and_the_panel_s_voxel_size_mends_it(app, ui, state, volume):
    true_spacing = volume.GetSpacing()
    volume.SetSpacing(9, 9, 9)
    app.click(ui.detectButton)
    assert "cannot be seen" in ui.errorLabel.text
    assert "Advanced > Voxel size" in ui.errorLabel.text
    assert not ui.errorDetailsText.visible
    app.click(ui.errorDetailsButton)
    assert ui.errorDetailsText.visible
    assert "Traceback" in ui.errorDetailsText.plainText

    app.unfold(ui.advancedSection)
    ui.spacingIBox.value, ui.spacingJBox.value, ui.spacingKBox.value = true_spacing
    app.click(ui.spacingButton)
    app.click(ui.detectButton)
    assert not ui.errorFrame.visible
    assert is_on(placed_points(state.lines[0]), truth())


def test_a_hint_replaces_the_needle_add_appends_one_and_neither_lingers(app, ui, state):
    volume, truths = scenes.two_needles()
    add_volume(app.scene, volume, "Two")
    for wanted in truths:
        app.click(ui.hintButton)
        app.click_in_view(wanted.mean(axis=0))
        (line,) = state.lines
        assert is_on(placed_points(line), wanted)
    for _twice in range(2):
        app.click(ui.addButton)
        app.click_in_view(truths[0].mean(axis=0))
        assert ui.needleTable.rowCount == 2
    assert "already in the list" in ui.notesLabel.text
    assert is_on(placed_points(state.lines[1]), truths[0])
    assert app.scene.GetNumberOfNodesByClass("vtkMRMLMarkupsFiducialNode") == 0


def test_leaving_place_mode_gives_up_the_hint(app, ui, volume):
    before = node_ids(app.scene)
    app.click(ui.hintButton)
    assert ui.hintLabel.visible
    app.logic.GetInteractionNode().SwitchToViewTransformMode()
    app.settle()
    assert not ui.hintButton.checked
    assert node_ids(app.scene) == before


def test_a_box_limits_the_search_and_deleting_it_does_not_choose_another(app, ui, state):
    volume, truths = scenes.two_needles()
    add_volume(app.scene, volume, "Two")
    for wanted in truths:
        app.click(ui.newRegionButton)
        roi = ui.regionSelector.currentNode()
        roi.SetCenter(wanted.mean(axis=0))
        roi.SetSize(40, 40, 18)
        app.click(ui.detectButton)
        assert is_on(placed_points(state.lines[0]), wanted)
    app.scene.RemoveNode(roi)
    app.settle()
    assert state.get(Role.REGION) is ui.regionSelector.currentNode() is None


def test_the_list_sorts_by_doubt_and_a_row_turns_the_views(app, ui, state, volume):
    needles = parallel_needles(0.9, 0.6, 0.7)
    show(state, volume, needles)
    app.click(ui.leastCertainCheck)
    assert [ui.needleTable.item(row, 0).text() for row in range(3)] == ["Needle 2", "Needle 3", "Needle 1"]
    ui.needleTable.setCurrentCell(1, 0)
    assert view_matrix(app, "Yellow")[:3, 3] == pytest.approx(needles[2].tip)
    app.click(ui.removeButton)
    assert [node.GetName() for node in state.lines] == ["Needle 1", "Needle 2"]
    assert ui.needleTable.rowCount == 2


def test_dragging_swapping_and_sliding_move_the_readouts_and_the_views(app, ui, state, volume):
    show(state, volume, [scenes.needle_along([[0, 0, 0], [10, 0, 0]])])
    state.lines[0].SetNthControlPointPosition(1, 30, 30, 0)
    app.settle()
    assert (ui.lengthLabel.text, ui.confidenceLabel.text) == ("42.4 mm", "edited")
    assert ui.angleLabel.text.startswith("45.0°")
    app.click(ui.swapButton)
    assert ui.tipLabel.text == "R 0.0, A 0.0, S 0.0 mm"
    ui.shortAxisSlider.value = -14.1
    assert view_matrix(app, "Yellow")[:3, 3] == pytest.approx([10, 10, 0], abs=0.05)
    app.click(ui.driveViewsCheck)
    assert app.view("Yellow").GetOrientation() == "Sagittal"


def test_next_best_is_not_called_a_needle(app, ui, state, volume):
    show(state, volume, [], parallel_needles(0.2))
    app.click(ui.nextBestButton)
    assert (ui.verdictLabel.text, ui.confidenceLabel.text) == ("Next-best line", "20%")


def test_a_clicked_target_gives_the_miss_and_the_depth(app, ui, state, volume):
    show(state, volume, [scenes.needle_along([[0, 0, 0], [10, 0, 0]])])
    app.click(ui.placeTargetButton)
    app.click_in_view((22, 3, 4))
    assert (ui.missLabel.text, ui.depthLabel.text) == ("5.0 mm", "12.0 mm")
    state.lines[0].SetNthControlPointPosition(1, 25, 0, 0)
    app.settle()
    assert ui.depthLabel.text == "3.0 mm past the target"


def test_the_probe_s_direction_can_be_overridden(app, ui, volume):
    ui.beamMenu.currentText = "-j"
    app.click(ui.detectButton)
    if not app.widget.logic.needles:
        app.click(ui.nextBestButton)
    assert app.widget.logic.needles[0].beam @ scenes.sample().probe.axis < -0.9


def test_the_selector_offers_colour_volumes_but_no_label_maps(app, ui):
    app.scene.AddNewNodeByClass("vtkMRMLLabelMapVolumeNode")
    app.settle()
    assert ui.volumeSelector.currentNode() is None
    colour = app.scene.AddNewNodeByClass("vtkMRMLVectorVolumeNode")
    app.settle()
    assert ui.volumeSelector.currentNode() is colour
