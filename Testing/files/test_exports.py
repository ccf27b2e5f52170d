"""What `--output` writes, opened by Slicer's own readers."""

import json
from dataclasses import replace

import numpy as np
import pytest
import slicer
import vtk
from PIL import Image

from needle_detection import InputError, Needle, Result, Volume
from needle_detection.core.planes import long_axis_plane, short_axis_plane, tip_transform
from needle_detection.core.result import Candidates, TipState
from needle_detection.files import exports
from needle_detection.files.atomic import written_whole
from needle_detection.files.exports import export_result
from needle_detection.files.folders import result_folders
from needle_detection.files.picture import LONG_AXIS_PIXELS, views_picture

LPS_TO_RAS = np.diag([-1.0, -1, 1, 1])


@pytest.fixture
def result(speckle):
    beam = speckle.ijk_to_world[:3, 1] / speckle.spacing_mm[1]
    straight = Needle(speckle.to_world([[2, 5, 4], [35, 20, 15]]), 0.9, beam)
    bent = Needle(speckle.to_world([[2, 9, 9], [20, 12, 9], [35, 20, 9]]), 0.6, beam, TipState.AMBIGUOUS)
    return Result(needles=(straight, bent), candidates=Candidates(speckle, 250))


@pytest.fixture
def folder(speckle, result, tmp_path):
    export_result(tmp_path / "out", tmp_path / "v.nrrd", speckle, result)
    return tmp_path / "out"


def load(node, storage, path):
    scene = slicer.vtkMRMLScene()
    scene.AddNode(node)
    scene.AddNode(storage).SetFileName(str(path))
    assert storage.ReadData(node)
    return scene


def test_slicer_shows_the_line_in_its_place(speckle, result, tmp_path):
    export_result(tmp_path / "out", tmp_path / "v", speckle, replace(result, needles=result.needles[:1]))
    line = slicer.vtkMRMLMarkupsLineNode()
    _scene = load(line, slicer.vtkMRMLMarkupsJsonStorageNode(), tmp_path / "out/needles.mrk.json")
    points = [line.GetNthControlPointPosition(index) for index in range(2)]
    np.testing.assert_allclose(points, result.needles[0].transformed(LPS_TO_RAS).points, atol=1e-4)
    assert line.GetNthControlPointLabel(1) == "tip"


@pytest.mark.parametrize(
    ("name", "frame_of"),
    [("long-axis", long_axis_plane), ("short-axis", short_axis_plane), ("tip", tip_transform)],
)
def test_slicer_loads_each_transform_as_the_frame_that_it_would_compute(folder, result, name, frame_of):
    node, matrix = slicer.vtkMRMLLinearTransformNode(), vtk.vtkMatrix4x4()
    _scene = load(node, slicer.vtkMRMLTransformStorageNode(), folder / f"needle-2-{name}.tfm")
    node.GetMatrixTransformToParent(matrix)
    expected = frame_of(result.needles[1].transformed(LPS_TO_RAS))
    np.testing.assert_allclose(np.reshape(matrix.GetData(), (4, 4)), expected, atol=1e-6)


def test_slicer_loads_the_candidates_as_a_named_segment_in_its_place(folder, speckle):
    node, matrix = slicer.vtkMRMLSegmentationNode(), vtk.vtkMatrix4x4()
    _scene = load(node, slicer.vtkMRMLSegmentationStorageNode(), folder / "candidates.seg.nrrd")
    segment = node.GetSegmentation().GetNthSegment(0)
    labels = segment.GetRepresentation("Binary labelmap")
    labels.GetImageToWorldMatrix(matrix)
    assert segment.GetName() == "Needle candidates"
    np.testing.assert_allclose(
        np.reshape(matrix.GetData(), (4, 4)), LPS_TO_RAS @ speckle.ijk_to_world, atol=1e-6
    )
    np.testing.assert_array_equal(labels.GetPointData().GetScalars(), speckle.array.ravel() > 250)


@pytest.mark.parametrize("state", [TipState.AMBIGUOUS, TipState.OUTSIDE])
def test_exports_name_their_coordinate_system_and_a_doubtful_tip(speckle, result, tmp_path, state):
    doubtful = Result(needles=(replace(result.needles[0], tip_state=state),))
    export_result(tmp_path / "out", tmp_path / "v.nrrd", speckle, doubtful)
    warning = "swapped" if state is TipState.AMBIGUOUS else "outside the field of view"
    for name, words in (("needles.mrk.json", warning), ("needle-1-tip.tfm", warning), ("result.json", state)):
        text = (tmp_path / "out" / name).read_text()
        assert "LPS" in text
        assert words in text


def test_the_picture_has_a_row_for_each_needle(folder):
    assert Image.open(folder / "views.png").height == 2 * LONG_AXIS_PIXELS[1]


def test_the_long_axis_view_has_the_probe_on_top_and_the_tip_on_the_right():
    array = np.zeros((60, 60, 60), np.uint8)
    array[25:36, 6:15, 48:57] = 255  # Past the tip, and nearer the probe.
    needle = Needle(np.array([[10.0, 15, 15], [20, 15, 15]]), 1.0, beam=np.array([0.0, 1, 0]))
    picture = np.array(views_picture(Volume(array, np.diag([0.5, 0.5, 0.5, 1])), [needle]))
    width, height = LONG_AXIS_PIXELS
    rows, columns = np.nonzero((picture[30 : height - 40, :width] == 255).all(axis=2))
    pixels_per_mm = width / 40
    assert (columns.mean() - width / 2) / pixels_per_mm == pytest.approx(11, abs=0.2)
    assert (rows.mean() + 30 - height / 2) / pixels_per_mm == pytest.approx(-10, abs=0.2)


def test_a_second_run_replaces_its_own_results_and_keeps_what_the_user_added(folder, speckle, tmp_path):
    (folder / "my notes.txt").touch()
    export_result(folder, tmp_path / "v.nrrd", speckle, Result())
    assert sorted(file.name for file in folder.iterdir()) == ["my notes.txt", "result.json", "views.png"]
    assert json.loads((folder / "result.json").read_text())["needles"] == []


def test_another_volume_cannot_write_over_them(folder, speckle, tmp_path):
    with pytest.raises(InputError, match="taken by other results"):
        export_result(folder, tmp_path / "other.nrrd", speckle, Result())
    assert (folder / "needles.mrk.json").exists()


def test_namesakes_get_folders_of_their_own(tmp_path):
    (tmp_path / "v.1").mkdir()
    sources = [tmp_path / name for name in ("a/v.nrrd", "b/v.nrrd", "V.NII.GZ", "v.1.mha", "a/..")]
    assert [folder.name for folder in result_folders(tmp_path, sources)] == [
        "v",
        "v-2",
        "V-3",
        "v.1-2",
        "volume",
    ]


@pytest.mark.parametrize("target", ["out", "new"])
def test_a_failure_half_way_leaves_everything_as_it_was(folder, speckle, result, monkeypatch, target):
    def fill_disk(*_):
        raise OSError(28, "No space left on device")

    def snapshot():
        return {path: path.is_file() and path.read_bytes() for path in folder.parent.rglob("*")}

    before = snapshot()
    monkeypatch.setattr(exports, "write_picture", fill_disk)
    with pytest.raises(InputError, match="No space left"):
        export_result(folder.parent / target, folder.parent / "v.nrrd", speckle, Result(result.needles[1:]))
    assert snapshot() == before


def test_an_interrupted_write_keeps_the_old_file(tmp_path):
    (path := tmp_path / "a.txt").write_text("old")
    with pytest.raises(KeyboardInterrupt), written_whole(path) as draft:
        draft.write_text("half")
        raise KeyboardInterrupt
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]
