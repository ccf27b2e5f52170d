"""The same needle, in the same place in the world, however its volume was stored."""

import numpy as np
import pytest
import SimpleITK as sitk
from files import dicom_files as dicom
from PIL import Image, ImageDraw
from scipy.spatial.transform import Rotation

from needle_detection import Volume, detect
from needle_detection.core.geometry import transform_points
from needle_detection.evaluation.scoring import line_errors
from needle_detection.files.images import image_from_volume
from needle_detection.simulation.recording import reordered


@pytest.fixture(scope="module")
def clean(truth):
    (needle,) = detect(truth.volume).needles
    return needle


def assert_found(image, line, tip_mm=1.0):
    (needle,) = detect(image).needles
    errors = line_errors(line, needle.points)
    assert errors.position_mm < 0.5
    assert errors.angle_degrees < 2
    assert errors.tip_mm < tip_mm


def random_pose(rng):
    pose = np.eye(4)
    pose[:3] = np.column_stack([Rotation.random(random_state=rng).as_matrix(), rng.uniform(-300, 300, 3)])
    return pose


@pytest.mark.parametrize("form", [".nhdr", ".mha", ".nii.gz", "DICOM folder", "Enhanced US Volume"])
def test_files_give_the_result_of_the_volume_in_memory(truth, tmp_path, form):
    volume = Volume(truth.volume.array, random_pose(np.random.default_rng(0)) @ truth.volume.ijk_to_world)
    if form == "DICOM folder":
        path = dicom.save_series(dicom.slices(volume), tmp_path)
    elif form == "Enhanced US Volume":
        path = dicom.save(dicom.enhanced(volume), tmp_path / "v.dcm")
    else:
        sitk.WriteImage(image_from_volume(volume), path := tmp_path / f"v{form}")
    np.testing.assert_allclose(detect(path).needles[0].points, detect(volume).needles[0].points, atol=0.05)


@pytest.mark.parametrize("seed", range(6))
def test_a_rigid_move_of_the_volume_moves_the_needle_with_it(truth, clean, seed):
    pose = random_pose(np.random.default_rng(seed))
    (needle,) = detect(Volume(truth.volume.array, pose @ truth.volume.ijk_to_world)).needles
    np.testing.assert_allclose(needle.points, transform_points(pose, clean.points), atol=0.05)
    np.testing.assert_allclose(needle.beam, pose[:3, :3] @ clean.beam, atol=0.01)
    assert needle.confidence == pytest.approx(clean.confidence, abs=0.02)


@pytest.mark.parametrize("seed", range(6))
def test_swapped_and_flipped_axes_leave_the_needle_in_place(truth, seed):
    rng = np.random.default_rng(seed)
    assert_found(reordered(truth.volume, rng.permutation(3), rng.random(3) < 0.5), truth.needles[0])


def outside_fan(array):
    """The lower corners, so that the whole needle stays in view."""
    _, depth, across = np.indices(array.shape)
    return np.abs(across - array.shape[2] / 2) > 1.3 * array.shape[2] / 2 - 0.6 * depth


def with_grid(array):
    array = array.copy()
    array[:, 8::18, :] = array[:, :, 8::18] = 255
    return array


def with_text(array):
    text = Image.new("1", array.shape[:0:-1])
    ImageDraw.Draw(text).text((10, 70), "HILL, L.  MI 1.1\nGain 47  TIS 0.1", fill=1)
    return np.where(np.array(text), np.uint8(255), array)


def with_gaps(array):
    array = array.copy()
    array[5::9] = array[:, :, 30:32] = 0
    return array


def with_saturated_near_field(array):
    return np.clip(array + 400 * np.exp(-np.arange(array.shape[1]) / 5)[:, None], 0, 255).astype(np.uint8)


VOXELS = {
    "12 bits in 16": lambda array: array.astype(np.uint16) * 16,
    "all 16 bits": lambda array: array.astype(np.uint16) * 257,
    "signed bytes": lambda array: (array.astype(int) - 128).astype(np.int8),
    "signed 16 bits": lambda array: (array.astype(int) * 250 - 32000).astype(np.int16),
    "big-endian": lambda array: array.astype(">u2"),
    "half floats": lambda array: (array / 255).astype(np.float16),
    "decibels": lambda array: (array / 255 * 60 - 60).astype(np.float32),
    "tiny": lambda array: array * 1e-12,
    "huge": lambda array: array * 1e30,
    "far from zero": lambda array: array + 1e10,
    "RGB": lambda array: np.stack([array] * 3, axis=-1),
    "RGBA": lambda array: np.stack([array, array, array, np.full_like(array, 255)], axis=-1),
    "NaN outside the fan": lambda array: np.where(outside_fan(array), np.nan, array),
    "-inf outside the fan": lambda array: np.where(outside_fan(array), -np.inf, array),
    "grey outside the fan": lambda array: np.where(outside_fan(array), np.uint8(128), array),
    "white outside the fan": lambda array: np.where(outside_fan(array), np.uint8(255), array),
    "-1024 outside the fan": lambda array: np.where(outside_fan(array), np.int16(-1024), array),
    "burned-in grid": with_grid,
    "burned-in text": with_text,
    "gaps in the sweep": with_gaps,
    "saturated near field": with_saturated_near_field,
}


@pytest.mark.parametrize("name", VOXELS)
def test_the_needle_is_found_in_voxels_as_people_have_them(truth, name):
    assert_found(Volume(VOXELS[name](truth.volume.array), truth.volume.ijk_to_world), truth.needles[0])


@pytest.mark.parametrize("fill", [0, 40, np.nan])
def test_wide_empty_borders_change_nothing(truth, fill):
    array = truth.volume.array.astype(np.result_type(truth.volume.array, fill))
    padded = np.pad(array, [(10, 70), (60, 5), (50, 50)], constant_values=fill)
    assert_found(truth.volume.regridded(padded, 1, [-50, -60, -10]), truth.needles[0])


@pytest.mark.parametrize("step", [(1, 1, 3), (1, 3, 1), (3, 1, 1), (7, 1, 1)])
def test_the_needle_is_found_in_thick_slices(truth, step):
    thick = truth.volume.regridded(truth.volume.array[:: step[2], :: step[1], :: step[0]], step, 0)
    assert_found(thick, truth.needles[0], tip_mm=max(1.0, thick.spacing_mm.max()))


@pytest.mark.parametrize("value", [np.uint8(0), np.uint8(255), np.int16(-7), np.float32(0.5), np.nan])
def test_a_blank_or_constant_volume_has_no_needle(truth, value):
    assert detect(Volume(np.full((30, 40, 50), value), truth.volume.ijk_to_world)).needles == ()
