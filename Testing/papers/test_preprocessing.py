import numpy as np
import pytest
from scipy import ndimage, stats
from scipy.spatial.transform import Rotation
from skimage.exposure import equalize_adapthist

from needle_detection.core.probe import Probe
from needle_detection.core.volume import Volume
from needle_detection.papers.beam_lines import beam_line_space, interpolate
from needle_detection.papers.enhance import MAPPINGS, clahe, repeated_median, subtract_background
from needle_detection.papers.upright import field_of_view, upright


def speckle(shape, seed=0):
    return np.random.default_rng(seed).integers(1, 256, shape, np.uint8)


def test_the_background_is_the_median_across_frames():
    voxels = speckle((9, 11, 13))
    expected = np.maximum(voxels - np.median(voxels, axis=1, keepdims=True), 0)
    assert np.array_equal(subtract_background(voxels), expected)


def test_frames_outside_the_fan_do_not_pull_the_background_down():
    voxels = speckle((9, 11, 13))
    padded = np.pad(voxels, ((0, 0), (10, 10), (0, 0)))
    assert np.array_equal(subtract_background(padded)[:, 10:-10], subtract_background(voxels))


@pytest.mark.parametrize("passes", [1, 2, 3])
def test_the_repeated_median_is_scipys_within_each_frame(passes):
    expected = voxels = speckle((12, 5, 14))
    for _ in range(passes):
        expected = ndimage.median_filter(expected, (3, 1, 3), mode="nearest")
    assert np.array_equal(repeated_median(voxels, passes), expected)


TARGETS = {
    "uniform": stats.uniform(),
    "gaussian": stats.norm(0.5, 0.4),
    "rayleigh": stats.rayleigh(scale=0.4),
}


@pytest.mark.parametrize("mapping", MAPPINGS)
def test_each_mapping_gives_the_quantiles_of_its_distribution_between_black_and_white(mapping):
    shares, target = np.linspace(0, 1, 21), TARGETS[mapping]
    expected = target.ppf(target.cdf(0) + shares * (target.cdf(1) - target.cdf(0)))
    assert MAPPINGS[mapping](shares) == pytest.approx(expected, abs=1e-9)


@pytest.mark.parametrize("mapping", MAPPINGS)
def test_unlimited_clahe_gives_a_skewed_volume_the_target_histogram(mapping):
    voxels, target = np.random.default_rng(0).beta(2, 5, (32, 32, 32)), TARGETS[mapping]
    levels = np.linspace(0.1, 0.9, 9)
    below = [(clahe(voxels, mapping, clip_limit=1) < level).mean() for level in levels]
    assert below == pytest.approx((target.cdf(levels) - target.cdf(0)) / np.ptp(target.cdf([0, 1])), abs=0.03)


def test_uniform_clahe_is_scikit_images():
    voxels = speckle((20, 20, 20))
    voxels[0, 0, 0] = 0
    assert clahe(voxels, tile=8, clip_limit=0.02) == pytest.approx(
        equalize_adapthist(voxels, 8, 0.02), abs=1e-3
    )


@pytest.mark.parametrize("axis", range(3))
@pytest.mark.parametrize("sign", [1, -1])
def test_an_upright_volume_has_the_beam_along_k_and_every_voxel_in_its_place(axis, sign):
    matrix = np.eye(4)
    matrix[:3] = np.column_stack([Rotation.random(rng=1).as_matrix() * [0.2, 0.3, 0.5], [4, 5, 6]])
    volume, beam = Volume(speckle((5, 6, 7)), matrix), sign * matrix[:3, axis]
    turned = upright(volume, beam)
    assert turned.ijk_to_world[:3, 2] == pytest.approx(beam)
    i, j, k = np.rint(volume.to_ijk(turned.to_world(np.argwhere(turned.array)[:, ::-1]))).astype(int).T
    assert np.array_equal(volume.array[k, j, i], turned.array.ravel())


def test_a_black_vessel_is_inside_the_field_of_view_and_the_surround_is_not():
    greys = np.pad(speckle((20, 20, 20)), 4)
    greys[12:16, 12:16] = 0
    seen = field_of_view(greys)
    assert seen[13, 13, 13]
    assert not seen[:5].any()
    assert not seen[:, :, :5].any()


def fan(probe):
    """A volume below the apex whose grey level is the distance from it, NaN outside a fan of 30 degrees."""
    matrix = np.diag([0.5, 0.5, 0.5, 1])
    matrix[:3, 3] = -20, -20, 10
    grid = Volume(np.zeros((70, 81, 81)), matrix)
    points = grid.to_world(np.moveaxis(np.indices(grid.array.shape)[::-1], 0, -1))
    beams = probe.beam_at(points)
    ranges = (points * beams).sum(axis=-1)
    return Volume(
        np.where(beams[..., 2] > np.cos(np.radians(30)), ranges, np.nan).astype("f4"), matrix
    ), beams


PHASED = Probe(np.array([0, 0, 1.0]), np.zeros(3))
SWEPT = Probe(np.array([0, 0, 1.0]), np.zeros(3), swept_along=np.array([0, 1.0, 0]))


@pytest.mark.parametrize("probe", [PHASED, SWEPT], ids=["phased", "swept"])
def test_in_beam_line_space_rows_are_ranges_and_columns_are_beams(probe):
    volume, beams = fan(probe)
    space = beam_line_space(volume, probe)
    ranges = space.transform(volume)
    expected = ranges.to_world(np.arange(len(ranges.array))[:, None] * [0, 0, 1])[:, 2]
    assert np.isfinite(ranges.array).mean() > 0.3
    assert np.nanmax(np.abs(ranges.array - expected[:, None, None])) < 0.02

    sideways = space.transform(
        Volume(np.where(np.isnan(volume.array), np.nan, beams[..., 0]), volume.ijk_to_world)
    )
    assert np.nanmax(np.fmax.reduce(sideways.array) - np.fmin.reduce(sideways.array)) < 0.002


@pytest.mark.parametrize("probe", [PHASED, SWEPT], ids=["phased", "swept"])
def test_the_inverse_brings_the_volume_back(probe):
    volume, beams = fan(probe)
    volume = Volume(np.sin(volume.array / 3) + 3 * beams[..., 0] + beams[..., 1], volume.ijk_to_world)
    space = beam_line_space(volume, probe)
    straightened = space.transform(volume)
    back = space.inverse(straightened)
    assert np.isfinite(back.array).sum() > 0.9 * np.isfinite(volume.array).sum()
    errors = np.abs(back.array - volume.array)
    assert np.nanmax(errors) < 0.15
    assert errors[ndimage.binary_erosion(np.isfinite(errors), np.ones((5, 5, 5)))].max() < 0.02

    point = np.array([[4, -3, 30.0]])
    assert interpolate(straightened, space.from_world(point)) == pytest.approx(
        interpolate(volume, point), abs=0.02
    )


def test_a_linear_probe_needs_no_transformation():
    volume, _ = fan(PHASED)
    assert beam_line_space(volume, Probe(PHASED.axis)).transform(volume) is volume
