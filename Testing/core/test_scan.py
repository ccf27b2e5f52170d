import numpy as np
import pytest

from needle_detection import Volume, simulate
from needle_detection.core.geometry import angle_degrees
from needle_detection.core.preprocess.greys import as_greys
from needle_detection.core.preprocess.scan import prepare
from needle_detection.core.settings import Settings
from needle_detection.simulation.processing import zoomed
from needle_detection.simulation.recording import annotated, reordered


@pytest.fixture(scope="module")
def fan():
    return simulate("gel", 1)


@pytest.mark.parametrize("seed", range(6))
def test_a_fan_gives_the_beam_however_it_is_stored(fan, seed):
    rng = np.random.default_rng(seed)
    probe = prepare(reordered(fan.volume, rng.permutation(3), rng.random(3) < 0.5), Settings()).probe
    for point in fan.needles[0]:
        assert angle_degrees(probe.beam_at(point), fan.probe.beam_at(point)) < 5


@pytest.mark.parametrize("order", [(0, 1, 2), (1, 2, 0), (2, 0, 1)])
def test_speckle_gives_a_linear_probes_axis(truth, order):
    probe = prepare(reordered(truth.volume, np.array(order), np.zeros(3, bool)), Settings()).probe
    assert probe.apex is None and abs(probe.axis @ truth.probe.axis) > 0.98


def test_the_users_beam_overrules_the_estimate(truth):
    probe = prepare(truth.volume, Settings(beam=(0, 0, -3))).probe
    assert probe.axis.tolist() == [0, 0, -1] and probe.certainty == np.inf


@pytest.mark.parametrize(("dtype", "fill"), [("f4", np.nan), ("i2", -1024), ("u2", 60000), ("f8", 500)])
def test_any_type_and_fill_become_greys_in_a_black_surround(fan, dtype, fill):
    original = fan.volume.array
    stored = np.where(original > 0, 7.0 * original + 3, fill).astype(dtype)
    greys = as_greys(Volume(stored, np.eye(4))).array
    assert not greys[original == 0].any()
    assert np.corrcoef(greys[original > 0], original[original > 0])[0, 1] > 0.98


def test_one_wild_voxel_does_not_flatten_the_rest(truth):
    array = truth.volume.array.astype(np.float32)
    array[5, 5, 5] = 1e30
    assert as_greys(Volume(array, np.eye(4))).array.std() > 10


def test_an_overlay_is_painted_over_and_the_input_kept(truth):
    marked = annotated(truth.volume, np.random.default_rng(0))
    before, overlay = marked.array.copy(), marked.array != truth.volume.array
    cleaned = prepare(marked, Settings()).volume.array
    assert cleaned[overlay].mean() == pytest.approx(truth.volume.array[overlay].mean(), abs=8)
    assert np.array_equal(marked.array, before)


def test_a_saturated_wire_through_every_frame_is_no_overlay(truth):
    array = truth.volume.array.copy()
    array[:, 50:53, 60:65] = 255
    assert np.array_equal(prepare(Volume(array, truth.volume.ijk_to_world), Settings()).volume.array, array)


@pytest.mark.parametrize("axis", range(3))
def test_skipped_frames_are_filled_from_their_neighbours(truth, axis):
    array = truth.volume.array.copy()
    skipped = [20, 21, 45, 60, 61, 62]
    np.moveaxis(array, axis, 0)[skipped] = 0
    filled = prepare(Volume(array, truth.volume.ijk_to_world), Settings()).volume.array
    assert np.abs(filled.astype(int) - truth.volume.array)[array == 0].mean() < 30
    assert np.array_equal(filled[array > 0], array[array > 0])


def test_a_fan_stored_with_finer_voxels_is_searched_at_its_own_scale():
    volume = simulate("liver", 0, empty=True).volume
    own, finer = (prepare(each, Settings()).unit_mm for each in (volume, zoomed(volume, 1.7)))
    assert finer == pytest.approx(own, rel=0.15)
