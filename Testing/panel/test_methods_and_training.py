import numpy as np
import pytest
import scipy
import slicer
from slicer_app import scenes
from slicer_app.pythonqt import FileDialog
from slicer_app.scenes import sample, shifted_sample

import needle_detection
from needle_detection.core.geometry import distances_to_polyline
from needle_detection.core.model import load_model
from needle_detection.core.volume import Volume
from needle_detection.mrml import training
from needle_detection.mrml.nodes import placed_points
from needle_detection.mrml.volumes import add_volume


def add_painted_needle(app, volume_node, truth):
    volume = sample().volume
    near = np.zeros(volume.array.shape, np.uint8)
    i, j, k = volume.to_ijk(np.linspace(*truth, 300)).round().astype(int).T
    near[k, j.clip(0), i.clip(0, near.shape[2] - 1)] = 1
    labels = app.scene.AddNewNodeByClass("vtkMRMLLabelMapVolumeNode")
    slicer.util.updateVolumeFromArray(labels, scipy.ndimage.maximum_filter(near, 3))
    labels.CopyOrientation(volume_node)
    labels.CreateDefaultDisplayNodes()
    segmentation = app.scene.AddNewNodeByClass("vtkMRMLSegmentationNode")
    assert app.modules["Segmentations"].ImportLabelmapToSegmentationNode(labels, segmentation)
    return segmentation


def pair(app, volume_node, truth_node):
    app.ui.volumeSelector.setCurrentNode(volume_node)
    app.ui.truthSelector.setCurrentNode(truth_node)
    app.click(app.ui.addPairButton)


def test_the_default_method_installs_nothing(app, ui, volume):
    app.click(ui.detectButton)
    assert app.pip_requests == []


def test_a_paper_s_method_asks_for_its_package_with_numpy_and_scipy_pinned(app, ui, state, volume):
    ui.methodMenu.currentText = "projection"
    app.declines_installs = True
    app.click(ui.detectButton)
    assert "scikit-image" in ui.errorLabel.text
    assert app.pip_requests[0][1].split() == [f"numpy=={np.__version__}", f"scipy=={scipy.__version__}"]

    app.declines_installs = False
    app.click(ui.detectButton)
    result = needle_detection.detect(sample().volume, method="projection")
    assert [placed_points(line) for line in state.lines] == [
        pytest.approx(one.points) for one in result.needles
    ]
    assert not ui.errorFrame.visible


def test_a_damaged_model_is_one_message(app, ui, volume, tmp_path):
    (path := tmp_path / "model.npz").write_text("not a model")
    ui.modelPath.currentPath = str(path)
    app.click(ui.detectButton)
    assert "model.npz" in ui.errorLabel.text


def test_a_segmentation_is_read_in_its_own_place_in_the_world(app, state, volume):
    segmentation = add_painted_needle(app, volume, scenes.truth())
    scenes.put_under(segmentation, matrix := scenes.pose(1))
    training.add_pair(state, volume, segmentation)
    labels = training.read_labelled(training.training_pairs(state)).truth
    painted = labels.to_world(np.argwhere(labels.array)[:, ::-1])
    assert distances_to_polyline(scenes.truth() @ matrix[:3, :3].T + matrix[:3, 3], painted).max() < 0.8


def test_a_pair_whose_truth_is_deleted_does_not_become_a_volume_without_a_needle(app, ui, state, volume):
    app.unfold(ui.trainingSection)
    line = scenes.add_markup(app.scene, "vtkMRMLMarkupsLineNode", scenes.truth())
    pair(app, volume, line)
    pair(app, volume, None)
    assert "already has its truth" in ui.errorLabel.text
    assert ui.pairList.count == 1
    app.scene.RemoveNode(line)
    app.settle()
    assert (ui.pairList.count, training.training_pairs(state)) == (0, [])


def test_training_on_a_line_and_a_segmentation_saves_a_model_that_detects(
    app, ui, state, volume, tmp_path, monkeypatch
):
    app.unfold(ui.trainingSection)
    array, truth = shifted_sample(9)
    second = add_volume(
        app.scene, Volume((array * 0.9).astype(np.uint8), sample().volume.ijk_to_world), "Second"
    )
    pair(app, volume, scenes.add_markup(app.scene, "vtkMRMLMarkupsLineNode", scenes.truth()))
    pair(app, second, add_painted_needle(app, second, truth))
    monkeypatch.setattr(FileDialog, "answer", str(path := tmp_path / "mine.npz"))
    app.click(ui.trainButton)
    assert not ui.errorFrame.visible, ui.errorDetailsText.plainText
    assert "scikit-learn" in app.pip_requests[0][0][0]
    assert load_model(path).method == "default"
    assert "bundled" in ui.trainingText.plainText

    ui.modelPath.currentPath = str(path)
    app.click(ui.detectButton)
    assert scenes.is_on(placed_points(state.lines[0]), truth)
