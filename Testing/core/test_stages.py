import numpy as np
import pytest
from scipy import ndimage

from needle_detection import Volume
from needle_detection.core.features import gabor
from needle_detection.core.features.hessian import eigenvalues, hessian_at, vesselness
from needle_detection.core.features.neighbourhoods import REACH, Neighbourhoods
from needle_detection.core.features.patches import PATCH, patches
from needle_detection.core.features.ridges import ridge_peaks
from needle_detection.core.fit.ransac import ransac_lines
from needle_detection.core.geometry import distances_to_polyline, unit
from needle_detection.core.model import bundled_model
from needle_detection.core.preprocess.scan import prepare
from needle_detection.core.refine.axis import fit_axis
from needle_detection.core.refine.distinct import distinct
from needle_detection.core.refine.ends import find_ends
from needle_detection.core.refine.reader import read_tubes
from needle_detection.core.refine.tubes import SECTION, straighten
from needle_detection.core.settings import Settings

IJK = np.indices((21, 21, 21))[::-1].transpose(1, 2, 3, 0) - 10.0


def neighbourhoods(array):
    grid = Neighbourhoods.smoothed(Volume(array.astype(np.float32), np.eye(4)), 0, 1)
    return grid, np.array([grid.strides.sum() * (10 + REACH)])


def tube(direction):
    return np.exp(-((IJK**2).sum(axis=-1) - (IJK @ unit(direction)) ** 2) / 3)


def test_smoothing_is_a_binomial_convolution():
    array = np.random.default_rng(0).random((21, 21, 21))
    grid, _ = neighbourhoods(array)
    kernel = np.einsum("i,j,k", *[np.array([1, 2, 1]) / 4] * 3)
    inner = grid.values.reshape(grid.shape)[REACH:-REACH, REACH:-REACH, REACH:-REACH]
    assert inner == pytest.approx(ndimage.convolve(array, kernel, mode="nearest"), abs=1e-5)


def test_the_hessian_of_a_quadratic_is_its_matrix():
    matrix = np.array([[2, 0.5, -1], [0.5, 3, 0.2], [-1, 0.2, 1]])
    grid, centre = neighbourhoods(np.einsum("...i,ij,...j", IJK, matrix, IJK) / 2)
    assert hessian_at(grid, centre, lag=2)[:, 0] / 4 == pytest.approx([2, 3, 1, 0.5, -1, 0.2], abs=1e-4)


def test_eigenvalues_agree_with_lapack():
    entries = np.random.default_rng(1).normal(size=(6, 200))
    entries[:, 0], entries[:, 1] = 0, [2, 2, 2, 0, 0, 0]
    matrices = entries[[[0, 3, 4], [3, 1, 5], [4, 5, 2]]].transpose(2, 0, 1)
    assert pytest.approx(np.linalg.eigvalsh(matrices), abs=1e-6) == eigenvalues(entries).T


def test_vesselness_answers_bright_lines_only():
    line, sheet, blob, dark_line = vesselness(
        np.array([[-1, -1, 0], [-1, 0, 0], [-1, -1, -1], [0, 1, 1.0]]).T, 0.5, 0.5, 0.3
    )
    assert line > 0.8 and blob < 0.15 and sheet == dark_line == 0


@pytest.mark.parametrize("seed", range(5))
def test_the_gabor_bank_points_along_a_line_and_its_peaks_lie_on_it(seed):
    direction = unit(np.random.default_rng(seed).normal(size=3))
    grid, centre = neighbourhoods(tube(direction))
    best = gabor.bank().responses(grid, centre)[..., 0].sum(axis=0).argmax()
    assert abs(gabor.bank().frames[best, 0] @ direction) > np.cos(np.radians(14))
    peaks = grid.ijk(ridge_peaks(grid, 10)) - 10.0
    assert len(peaks) == 10 and distances_to_polyline(np.outer([-20, 20], direction), peaks).max() < 1


def test_the_weakest_carrier_tells_a_line_from_a_sheet():
    def weakest(array):
        return gabor.bank().responses(*neighbourhoods(array))[..., 0].min(axis=0).max()

    assert weakest(np.exp(-(IJK[..., 1] ** 2) / 3)) < 0.4 * weakest(tube([1, 0, 0.0]))


@pytest.mark.parametrize("with_directions", [False, True])
def test_ransac_finds_two_segments_among_outliers(with_directions):
    rng = np.random.default_rng(2)
    segments = np.array([[[0, 0, 0], [30, 5, 0]], [[5, 20, 10], [10, 20, 30.0]]])
    points = np.vstack(
        [np.linspace(*segments[0], 60), np.linspace(*segments[1], 40), rng.random((100, 3)) * 40]
    )
    directions = np.vstack(
        [np.repeat(segments[:, 1] - segments[:, 0], [60, 40], axis=0), rng.normal(size=(100, 3))]
    )
    lines = ransac_lines(
        points + rng.normal(0, 0.1, points.shape), 0.6, 2, rng,
        directions=unit(directions) if with_directions else None, longest_gap_mm=3,
    )  # fmt: skip
    for line, segment in zip(lines, segments, strict=True):
        assert distances_to_polyline(line, segment).max() < 0.5


def test_tubes_hold_the_interpolated_voxels(truth):
    scan = prepare(truth.volume, Settings())
    tubes = straighten(scan, truth.needles, 1.27)
    points = tubes.centres[:, None] + SECTION @ tubes.across * scan.unit_mm
    ijk = truth.volume.to_ijk(points)
    inside = ((ijk > 0) & (ijk < truth.volume.size - 1.01)).all(axis=-1)
    values = ndimage.map_coordinates(truth.volume.array.T.astype(float), ijk[inside].T, order=1)
    expected = np.maximum((values - scan.dark) / (scan.bright - scan.dark), -0.1)
    assert 0.7 < inside.mean() < 1 and tubes.greys[inside] == pytest.approx(expected, abs=1e-3)


def test_patches_hold_the_nearest_voxels_whichever_way_a_line_is_given(truth):
    scan, rng = prepare(truth.volume, Settings()), np.random.default_rng(0)
    centres = truth.volume.to_world(rng.random((50, 3)) * truth.volume.size)
    down, beams = unit(rng.random((50, 3)) - [0.5, 0, 0.5]), scan.probe.beam_at(centres)
    side = unit(np.cross(down, beams))
    points = centres[:, None] + PATCH @ np.stack([down, np.cross(side, down), side], axis=1) * scan.unit_mm
    ijk = truth.volume.to_ijk(points).transpose(2, 0, 1)
    values = ndimage.map_coordinates(truth.volume.array.T, ijk, order=0, mode="grid-constant")
    assert (values == 0).mean() > 0.05
    for directions in (down, -down):
        assert (patches(scan, centres, directions) == scan.greys(values)).mean() > 0.995


def test_a_line_reads_the_same_alone_and_among_others(truth):
    scan, (line,), weights = (
        prepare(truth.volume, Settings()),
        truth.needles,
        bundled_model("default").part("reader"),
    )
    alone = read_tubes(straighten(scan, [line], 1.27), weights)[0]
    tubes = straighten(scan, [line / 2, line, line + 3], 1.27)
    assert read_tubes(tubes, weights)[0][tubes.stations(1)] == pytest.approx(alone, abs=2e-3)


def test_ends_fall_between_stations_and_in_order():
    first, last = np.full((2, 30), -20.0)
    first[[5, 6, 25]], last[[20, 21]] = [0, 0, 1], np.log([0.75, 0.25])
    assert find_ends(first, last) == pytest.approx((5.5, 20.25), abs=1e-3)


@pytest.mark.parametrize(("sag", "rows"), [(0, 2), (2, 17)])
def test_an_axis_bends_only_when_its_centres_do(sag, rows):
    t = np.linspace(-1, 1, 60)
    centres = np.column_stack([15 * t, sag * t**2, 0 * t])
    noisy = centres + np.random.default_rng(3).normal(0, 0.1, centres.shape)
    noisy[30] += 5
    axis = fit_axis(noisy, np.ones(60), (0, 59), curved=True, unit_mm=0.3)
    assert len(axis) == rows and distances_to_polyline(axis, centres).max() < 0.15


def test_a_piece_of_a_line_is_not_another_line_but_a_crossing_one_is():
    lines = np.array([[[0, 0, 0], [30, 0, 0]], [[20, 0.3, 0], [10, 0, 0]], [[15, -9, 0], [15, 9, 0.0]]])
    assert distinct(list(lines), apart_mm=1) == [0, 2]
