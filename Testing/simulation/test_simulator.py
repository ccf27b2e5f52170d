import numpy as np
import pytest
from scipy import ndimage

from needle_detection import InputError, simulate
from needle_detection.choices import KINDS
from needle_detection.core.geometry import arc_lengths, perpendicular, points_along, unit
from needle_detection.simulation import kinds, sample, simulate_insertion
from needle_detection.simulation.transducer import FLAT_MM, Transducer


def greys(volume, points):
    return ndimage.map_coordinates(volume.array.T, volume.to_ijk(points).T, order=1, output=float)


def test_the_menu_lists_the_simulators_kinds():
    assert tuple(kinds.KINDS) == KINDS


def test_a_seed_gives_one_volume():
    first, again, other = (simulate("limb", seed, size=0.4) for seed in (1, 1, 2))
    assert np.array_equal(first.volume.array, again.volume.array)
    assert not np.array_equal(first.volume.array, other.volume.array)


@pytest.mark.parametrize("kind", KINDS)
def test_the_truth_lies_on_an_echo_that_is_brighter_than_its_sides(kind):
    case = simulate(kind, 4, size=0.6)
    contrasts = []
    for line in case.needles:
        shaft = points_along(line, np.linspace(0.2, 0.9, 40) * arc_lengths(line)[-1])
        direction, radius = unit(line[-1] - line[0]), 2 + 5 * case.volume.spacing_mm.min()
        ways = np.random.default_rng(0).normal(size=(12, 3))
        ring = [perpendicular(direction, way) * radius for way in ways]
        around = np.median([greys(case.volume, shaft + offset) for offset in ring], axis=0)
        contrasts.append(np.median(greys(case.volume, shaft) - around))
    assert np.median(contrasts) > 12


@pytest.mark.parametrize("radii", [(FLAT_MM, FLAT_MM), (30, FLAT_MM), (8, 8)])
def test_scan_conversion_puts_each_sample_where_it_was_taken(radii):
    size, spacing = np.array([40, 50, 30]), np.full(3, 0.5)
    probe = Transducer.covering(size, spacing, radii, np.radians([30, 25]), np.array([1.2, 0.7, 1.5]))
    voxels = probe.origin + np.indices(size[::-1])[::-1].transpose(1, 2, 3, 0) * spacing
    whole = probe.scan_convert(np.ones(probe.shape, np.float32)) > 0.999
    for axis, coordinate in enumerate(probe.positions):
        converted = probe.scan_convert(np.broadcast_to(coordinate, probe.shape))
        assert whole.mean() > 0.3 and np.abs(converted - voxels[..., axis])[whole].max() < 0.05


def test_speckle_is_finest_along_the_beam():
    truth = sample()
    z, y, x = (np.abs(np.diff(truth.volume.array.astype(float), axis=axis)).mean() for axis in range(3))
    assert y > x > z


def test_an_insertion_advances_retracts_and_can_leave():
    frames = list(simulate_insertion("gel", 0, 4, shape=(70, 80, 90), absent=[3]))
    lengths = [arc_lengths(frame.needles[0])[-1] for frame in frames[:3]]
    assert lengths[0] < lengths[1] < lengths[2] and frames[3].needles == ()
    assert {frame.volume.array.shape for frame in frames} == {(70, 80, 90)}


def test_a_crowded_volume_holds_several_needles():
    case = simulate("muscle072", 0, size=0.5, varied=True, crowded=True)
    assert case.count == len(case.needles) >= 3


def test_an_unknown_kind_is_refused_with_the_choices():
    with pytest.raises(InputError, match="muscle072"):
        simulate("chicken", 0)
