"""The rules on voxels and geometry that the panel, the command line and Python share."""

import numpy as np
import pytest
from scipy import ndimage

from needle_detection import InputError, Volume
from needle_detection.core.checks import PLACEHOLDER_SPACING_NOTE, as_volume, check_volume
from needle_detection.core.settings import Settings

SHAPE = (40, 50, 60)


def notes(array, spacing=(0.4, 0.4, 0.4), diameter_mm=1.27):
    return check_volume(Volume(array, np.diag([*spacing, 1])), Settings(diameter_mm))


def noise(shape=SHAPE):
    return np.random.default_rng(0).integers(0, 256, shape, dtype=np.uint8)


def rods(values):
    array = np.zeros(SHAPE, np.uint8)
    for index, value in enumerate(values):
        array[2 + 2 * index, 5 + 2 * index, 10:50] = value
    return array


def wire_in_water(fill=0):
    array = ndimage.gaussian_filter(rods([255]), 1)
    array[:, :, :5] = fill
    return array


LABEL_MAPS = {
    "one thin needle": rods([1]),
    "a mask of 255": ndimage.grey_dilation(rods([255]), 3),
    "sixteen catheters": rods(range(1, 17)),
    "organs that fill the volume": np.digitize(ndimage.gaussian_filter(noise() - 127.5, 4), [-1, 0, 1]),
    "saved as floats": rods([1, 2]).astype(np.float32),
}
ULTRASOUND = {
    "speckle": noise(),
    "sixteen grey levels": noise() // 16,
    "a wire in water": wire_in_water(),
    "a wire in water with a grey surround": wire_in_water(fill=128),
    "voxels doubled along every axis": np.kron(noise((20, 25, 30)), np.ones((2, 2, 2), np.uint8)),
    "dim and smooth": ndimage.gaussian_filter((noise() - 127.5) * 12, 6).clip(0, 60).astype(np.uint8),
    "blank": np.zeros(SHAPE, np.uint8),
    "all NaN": np.full(SHAPE, np.nan),
}


@pytest.mark.parametrize("name", LABEL_MAPS)
def test_a_label_map_is_known_by_its_voxels(name):
    with pytest.raises(InputError, match="label map"):
        notes(LABEL_MAPS[name])


@pytest.mark.parametrize("name", ULTRASOUND)
def test_ultrasound_is_not_taken_for_a_label_map(name):
    assert notes(ULTRASOUND[name]) == ()


@pytest.mark.parametrize("spacing", [(5, 0.2, 0.2), (0.2, 5, 0.2), (0.2, 0.2, 5), (1, 1, 5), (1, 1, 0.99)])
def test_thick_slices_are_ordinary(spacing):
    assert notes(noise(), spacing) == ()


@pytest.mark.parametrize(
    ("spacing", "cause"), [((0.2, 5, 5), "cannot be seen"), ((3e-4, 3e-4, 3e-4), "measures only")]
)
def test_a_spacing_at_which_no_needle_could_be_seen_is_refused(spacing, cause):
    with pytest.raises(InputError, match=f"{cause}.*--spacing"):
        notes(noise(), spacing)


@pytest.mark.parametrize("diameter_mm", [0.41, 1.27])
def test_a_spacing_of_exactly_one_runs_with_a_note(diameter_mm):
    assert notes(noise(), (1, 1, 1), diameter_mm) == (PLACEHOLDER_SPACING_NOTE,)


@pytest.mark.parametrize(
    ("array", "matrix", "spacing_mm", "cause"),
    [
        (noise((50, 60)), np.eye(4), None, "2D image"),
        (noise((1, 50, 60)), np.eye(4), None, "2D image"),
        (noise((3, 50, 60)), np.eye(4), None, "too thin"),
        (noise((9, 9, 9, 7)), np.eye(4), None, "track"),
        (np.broadcast_to(0, (1000, 1000, 1000)), np.eye(4), None, "over the limit"),
        (noise().astype(np.complex64), np.eye(4), None, "B-mode"),
        (noise(), np.diag([1, 1, 0, 1]), None, "flat"),
        (noise(), np.diag([1, 1, np.nan, 1]), None, "not numbers"),
        (noise(), np.eye(3), None, "4x4"),
        (noise(), np.eye(4), (1, 0, 1), "above zero"),
        (noise(), np.eye(4), (1, np.nan, 1), "finite"),
    ],
)
def test_what_is_no_volume_is_refused(array, matrix, spacing_mm, cause):
    with pytest.raises(InputError, match=cause):
        as_volume(array, matrix, spacing_mm)
