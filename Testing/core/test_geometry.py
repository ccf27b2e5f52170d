import numpy as np
import pytest
import SimpleITK as sitk

from needle_detection import InputError, Region, Volume
from needle_detection.core.geometry import nearest_on_polyline, perpendicular, points_along, unit
from needle_detection.core.preprocess.grid import resample_isotropic
from needle_detection.core.settings import Settings

ELBOW = np.array([[0, 0, 0], [4, 0, 0], [4, 3, 0.0]])


def test_points_along_a_polyline_run_on_past_its_ends():
    assert points_along(ELBOW, [-1, 2, 5, 9]).tolist() == [[-1, 0, 0], [2, 0, 0], [4, 1, 0], [4, 5, 0]]


def test_the_nearest_point_stops_at_the_end_unless_the_polyline_is_extended():
    point = np.array([[5, 7, 0.0]])
    assert [part.tolist() for part in nearest_on_polyline(ELBOW, point)] == [[[4, 3, 0]], [7]]
    assert [part.tolist() for part in nearest_on_polyline(ELBOW, point, extended=True)] == [[[4, 7, 0]], [11]]


def test_a_direction_has_a_perpendicular_even_towards_itself():
    direction = unit([1.0, 2, 3])
    across = perpendicular(direction, direction)
    assert across @ direction == pytest.approx(0) and across @ across == pytest.approx(1)


@pytest.mark.parametrize("spacing", [(0.2, 0.2, 0.2), (0.15, 0.4, 0.25), (0.3, 0.3, 2.0)])
def test_resampling_leaves_a_ramp_where_it_was_in_the_world(spacing):
    volume = Volume(np.zeros((30, 40, 50)), np.diag([*spacing, 1.0]))
    slope = np.array([1, -2, 0.5])

    def ramp(grid):
        return grid.to_world(np.indices(grid.array.shape)[::-1].transpose(1, 2, 3, 0)) @ slope

    grid = resample_isotropic(Volume(ramp(volume), volume.ijk_to_world), 0.6)
    assert grid.spacing_mm == pytest.approx(0.6)
    assert np.abs(grid.array - ramp(grid))[2:-2, 2:-2, 2:-2].max() < 0.1


@pytest.mark.parametrize("dtype", [np.uint8, np.float32])
@pytest.mark.parametrize("bins", [(1, 1, 1), (2, 2, 2), (3, 1, 2), (7, 7, 7)])
def test_whole_bins_are_averaged_as_simpleitk_does_it(bins, dtype):
    greys = np.random.default_rng(0).integers(200, 256, (23, 30, 17)).astype(dtype)
    grid = resample_isotropic(Volume(greys, np.diag([*(1 / np.array(bins)), 1])), 1.0)
    expected = sitk.GetArrayFromImage(sitk.BinShrink(sitk.GetImageFromArray(greys), bins))
    assert grid.array == pytest.approx(expected, abs=1e-3)


def test_a_region_holds_what_lies_between_its_corners():
    region = Region.between((4, 0, -2), (0, 1, 2))
    assert region.contains(np.array([[3.9, 0.9, -1.9], [2, 1.1, 0]])).tolist() == [True, False]


@pytest.mark.parametrize(
    ("wrong", "named"),
    [
        ({"diameter_mm": float("nan")}, "diameter"),
        ({"count": 0}, "count"),
        ({"count": 1.5}, "count"),
        ({"hint": (1, 2)}, "hint"),
        ({"beam": (0, 0, 0)}, "beam"),
    ],
)
def test_bad_settings_are_refused_by_name(wrong, named):
    with pytest.raises(InputError, match=named):
        Settings(**wrong)
