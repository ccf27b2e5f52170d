from pathlib import Path

import numpy as np
import pydicom
import pytest
import slicer
import vtk
from slicer_app import scenes
from slicer_app.scenes import is_on, node_ids, pose, put_under, sample, truth, view_matrix, world_matrix

from needle_detection.core.geometry import distances_to_polyline, transform_points
from needle_detection.core.volume import Volume
from needle_detection.errors import InputError
from needle_detection.mrml import State, detect_in_scene, views
from needle_detection.mrml.candidates import SEGMENT_ID
from needle_detection.mrml.nodes import parent_to_world, placed_points, read_matrix, to_vtk
from needle_detection.mrml.poses import CURRENT_ATTRIBUTE, POSE_ROLES
from needle_detection.mrml.results import selected_line
from needle_detection.mrml.state import Role
from needle_detection.mrml.volumes import add_volume

FORMATS = Path(__file__).parents[3] / "shared" / "data" / "formats"


def candidate_points(state):
    node = state.get(Role.CANDIDATES)
    labels = node.GetBinaryLabelmapInternalRepresentation(SEGMENT_ID)
    array = vtk.util.numpy_support.vtk_to_numpy(labels.GetPointData().GetScalars())
    ijk = np.argwhere(array.reshape(labels.GetDimensions()[::-1]))[:, ::-1] + labels.GetExtent()[::2]
    return transform_points(parent_to_world(node) @ read_matrix(labels.GetImageToWorldMatrix), ijk)


def assert_results_are_on(state, true_points):
    assert is_on(placed_points(state.lines[0]), true_points)
    assert np.linalg.norm(world_matrix(state.get(Role.TIP))[:3, 3] - true_points[-1]) < 2
    assert (distances_to_polyline(true_points, candidate_points(state)) < 1.5).sum() > 20
    for role in POSE_ROLES:
        rotation = world_matrix(state.get(role))[:3, :3]
        assert rotation.T @ rotation == pytest.approx(np.eye(3), abs=1e-9)
        assert np.linalg.det(rotation) == pytest.approx(1)


def test_detect_writes_line_candidates_and_transforms_and_leaves_the_volume_alone(core, state, volume):
    changed_at = volume.GetImageData().GetMTime()
    result = detect_in_scene(core.scene, volume, diameter_mm=1.27)
    assert state.lines[0].GetClassName() == "vtkMRMLMarkupsLineNode"
    assert placed_points(state.lines[0]) == pytest.approx(result.needles[0].points)
    assert_results_are_on(state, truth())
    assert volume.GetImageData().GetMTime() == changed_at
    assert np.array_equal(slicer.util.arrayFromVolume(volume), sample().volume.array)


def test_a_second_run_reuses_its_nodes(core, volume):
    detect_in_scene(core.scene, volume)
    before = node_ids(core.scene)
    detect_in_scene(core.scene, volume)
    assert node_ids(core.scene) == before


def test_a_bare_scene_with_no_views_is_enough():
    scene = slicer.vtkMRMLScene()
    detect_in_scene(scene, scenes.add_sample_volume(scene))
    assert_results_are_on(State(scene), truth())
    scene.Clear()


def test_the_resliced_pixels_show_the_needle_upright(core, volume):
    put_under(volume, matrix := pose(1))
    core.zoom(40)
    detect_in_scene(core.scene, volume)
    shaft = transform_points(matrix, np.linspace(*truth(), 30))
    for name in ("Red", "Green"):
        x, y, _ = transform_points(np.linalg.inv(scenes.to_array(core.view(name).GetXYToRAS())), shaft).T
        pixels = core.resliced(name)
        assert pixels[399 - y.round().astype(int), x.round().astype(int)].mean() > 1.7 * np.median(
            pixels[pixels > 0]
        )
    State(core.scene).set_options(short_axis_offset_mm=-6.0)
    pixels = core.resliced("Yellow")
    assert pixels[197:203, 197:203].mean() > 1.7 * np.median(pixels[pixels > 0])
    beam = matrix[:3, :3] @ sample().probe.axis
    assert view_matrix(core, "Red")[:3, 1] @ beam < -0.95
    assert view_matrix(core, "Yellow")[:3, 1] @ beam < -0.7


def test_results_stay_on_the_needle_under_nested_scaling_transforms_that_later_change(core, state):
    inner, outer = pose(2, scale=[2.0, 0.5, 3.0]), pose(3)
    volume = sample().volume
    node = add_volume(
        core.scene, Volume(volume.array, np.diag([0.5, 2, 1 / 3, 1]) @ volume.ijk_to_world), "Scaled"
    )
    outer_node = put_under(put_under(node, inner), outer)
    detect_in_scene(core.scene, node)
    assert (
        state.lines[0].GetTransformNodeID()
        == state.get(Role.CANDIDATES).GetTransformNodeID()
        == node.GetTransformNodeID()
    )
    assert_results_are_on(state, transform_points(outer @ pose(2), truth()))

    outer_node.SetMatrixTransformToParent(to_vtk(pose(4)))
    assert_results_are_on(state, transform_points(pose(4) @ pose(2), truth()))
    assert view_matrix(core, "Yellow") == pytest.approx(world_matrix(state.get(Role.TIP)))


def test_results_go_with_a_volume_that_gets_a_parent_loses_it_or_is_hardened(core, state, volume):
    detect_in_scene(core.scene, volume)
    beam = selected_line(state).needle.beam
    put_under(volume, pose(5))
    assert_results_are_on(state, transform_points(pose(5), truth()))
    volume.SetAndObserveTransformNodeID(None)
    assert_results_are_on(state, truth())
    transform = put_under(volume, pose(6))
    volume.HardenTransform()
    core.scene.RemoveNode(transform)
    assert_results_are_on(state, transform_points(pose(6), truth()))
    assert not selected_line(state).edited
    assert selected_line(state).needle.beam == pytest.approx(pose(6)[:3, :3] @ beam)


def test_a_non_linear_transform_is_refused_with_the_advice_to_harden_it(core, volume):
    warp = core.scene.AddNewNodeByClass("vtkMRMLTransformNode")
    warp.SetAndObserveTransformToParent(vtk.vtkThinPlateSplineTransform())
    put_under(volume, np.eye(4)).SetAndObserveTransformNodeID(warp.GetID())
    with pytest.raises(InputError, match="harden"):
        detect_in_scene(core.scene, volume)


@pytest.mark.parametrize("channels", [3, 4])
def test_a_colour_volume_gives_the_grey_one_s_needle(core, volume, channels):
    colour = core.scene.AddNewNodeByClass("vtkMRMLVectorVolumeNode")
    slicer.util.updateVolumeFromArray(colour, np.repeat(sample().volume.array[..., None], channels, axis=3))
    colour.CopyOrientation(volume)
    grey_points = detect_in_scene(core.scene, volume).needles[0].points
    assert detect_in_scene(core.scene, colour).needles[0].points == pytest.approx(grey_points)


def test_an_image_whose_extent_does_not_start_at_zero_is_placed_rightly(core, state, volume):
    volume.GetImageData().SetExtent(np.add(volume.GetImageData().GetExtent(), np.repeat([10, 20, 30], 2)))
    detect_in_scene(core.scene, volume)
    assert_results_are_on(state, truth() + sample().volume.ijk_to_world[:3, :3] @ [10, 20, 30])


def test_a_given_spacing_searches_one_copy_and_a_placeholder_spacing_is_noted(core, state, volume):
    true_spacing = volume.GetSpacing()
    volume.SetSpacing(1, 1, 1)
    assert "placeholder" in detect_in_scene(core.scene, volume).notes[0]
    detect_in_scene(core.scene, volume, spacing_mm=(0.5, 0.5, 0.5))
    assert not detect_in_scene(core.scene, volume, spacing_mm=true_spacing).notes
    assert_results_are_on(state, truth())
    assert volume.GetSpacing() == (1, 1, 1)
    assert core.scene.GetNumberOfNodesByClass("vtkMRMLScalarVolumeNode") == 2
    assert core.slices["Red"].GetBackgroundLayer().GetVolumeNode().GetSpacing() == true_spacing


@pytest.mark.parametrize(
    ("class_name", "array", "cause"),
    [
        ("vtkMRMLLabelMapVolumeNode", np.ones((9, 9, 9), np.uint8), "label map"),
        ("vtkMRMLScalarVolumeNode", np.ones((1, 40, 40), np.uint8), "2D image"),
        ("vtkMRMLScalarVolumeNode", None, "no voxels"),
        ("vtkMRMLModelNode", None, "no volume"),
    ],
)
def test_what_is_no_ultrasound_volume_is_refused_and_nothing_is_written(core, class_name, array, cause):
    node = core.scene.AddNewNodeByClass(class_name)
    if array is not None:
        slicer.util.updateVolumeFromArray(node, array)
    before = node_ids(core.scene)
    with pytest.raises(InputError, match=cause):
        detect_in_scene(core.scene, node)
    assert node_ids(core.scene) == before


@pytest.mark.skipif(not FORMATS.is_dir(), reason="needs ../shared/data")
@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("examples_ybr_color.dcm", "cine loop"),
        ("OBXXXX1A_rle_2frame.dcm", "too thin"),
        ("NwirePhantomFreehandCropped.igs.mha", "sweep"),
        ("NrrdSample.igs.nrrd", "2D image"),
        ("ColorNrrdSample.igs.nrrd", "2D image"),
    ],
)
def test_real_recordings_that_slicer_loads_as_volumes_are_refused(core, name, cause):
    node = core.modules["Volumes"].AddArchetypeVolume(str(FORMATS / name), name, 0)
    with pytest.raises(InputError, match=cause):
        detect_in_scene(core.scene, node)


def test_a_loaded_file_that_states_no_spacing_needs_one_but_a_stated_1_mm_runs(core, state, tmp_path):
    volume = sample().volume

    def loaded(name, fields):
        sizes = " ".join(map(str, volume.size))
        header = f"NRRD0004\ntype: uchar\ndimension: 3\nsizes: {sizes}\nencoding: raw\n{fields}\n"
        (tmp_path / name).write_bytes(header.encode() + volume.array.tobytes())
        return core.modules["Volumes"].AddArchetypeVolume(str(tmp_path / name), name, 0)

    assert "placeholder" in detect_in_scene(core.scene, loaded("stated.nrrd", "spacings: 1 1 1\n")).notes[0]
    node = loaded("unstated.nrrd", "")
    with pytest.raises(InputError, match="spacing"):
        detect_in_scene(core.scene, node)
    assert detect_in_scene(core.scene, node, spacing_mm=volume.spacing_mm).needles


def test_a_dicom_spacing_that_slicer_misses_is_named(core, tmp_path):
    array, dataset = sample().volume.array, pydicom.Dataset()
    dataset.SOPClassUID, dataset.SOPInstanceUID = pydicom.uid.UltrasoundMultiFrameImageStorage, "2.25.1"
    dataset.set_pixel_data(array, "MONOCHROME2", 8)
    dataset.Modality, dataset.PixelSpacing, dataset.SpacingBetweenSlices = "US", [0.28, 0.28], 0.5
    dataset.save_as(tmp_path / "volume.dcm", enforce_file_format=True)
    node = core.modules["Volumes"].AddArchetypeVolume(str(tmp_path / "volume.dcm"), "DICOM", 0)
    assert node.GetSpacing()[2] == 1
    with pytest.raises(InputError, match=r"0\.28 x 0\.28 x 0\.5 mm"):
        detect_in_scene(core.scene, node)


def test_no_needle_clears_the_old_result_and_releases_the_views(core, state, volume):
    before = view_matrix(core, "Red")
    detect_in_scene(core.scene, volume)
    slicer.util.arrayFromVolume(volume)[:] = 40
    assert detect_in_scene(core.scene, volume).needles == ()
    assert core.scene.GetNumberOfNodesByClass("vtkMRMLMarkupsNode") == 0
    assert state.get(Role.CANDIDATES).GetSegmentation().GetNumberOfSegments() == 0
    assert state.get(Role.TIP).GetAttribute(CURRENT_ATTRIBUTE) == "false"
    assert not views.are_driven(state)
    assert view_matrix(core, "Red") == pytest.approx(before)


@pytest.mark.parametrize("wanted", [0, 1])
def test_a_region_under_a_transform_or_a_hint_picks_the_needle(core, wanted):
    volume, truths = scenes.two_needles()
    node = add_volume(core.scene, volume, "Two")
    roi = core.scene.AddNewNodeByClass("vtkMRMLMarkupsROINode")
    roi.SetCenter(truths[wanted].mean(axis=0) / 2)
    roi.SetSize(20, 20, 9)
    put_under(roi, np.diag([2.0, 2, 2, 1]))
    assert is_on(detect_in_scene(core.scene, node, region=roi).needles[0].points, truths[wanted])
    assert is_on(
        detect_in_scene(core.scene, node, hint=truths[wanted].mean(axis=0)).needles[0].points, truths[wanted]
    )
