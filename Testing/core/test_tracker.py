import numpy as np
import pytest

from needle_detection import Tracker, Volume
from needle_detection.simulation import simulate_insertion
from needle_detection.simulation.recording import random_pose, thick_sliced

OUT = (0, 4)


@pytest.fixture(scope="module")
def frames():
    return list(simulate_insertion("muscle147", 0, 7, shape=(90, 120, 140), absent=OUT))


def tip_error(result, tip):
    return np.linalg.norm(result.needles[0].tip - tip)


def test_it_searches_tracks_loses_and_finds_again(frames):
    tracker = Tracker(1.47)
    results = [tracker.update(frame.volume) for frame in frames]
    assert [r.state for r in results] == ["searching", *["tracking"] * 3, "lost", "tracking", "tracking"]
    for result, frame in zip(results, frames, strict=True):
        assert tip_error(result, frame.needles[0][-1]) < 1 if frame.needles else not result.needles


def test_a_followed_needle_needs_no_search(truth):
    tracker = Tracker()
    assert [tracker.update(truth.volume).candidates is None for _ in range(2)] == [False, True]


def test_it_follows_a_probe_that_moves_and_a_volume_that_changes_size(truth):
    tracker, volume, tip = Tracker(), truth.volume, truth.needles[0][-1]
    tracker.update(volume)
    pose = random_pose(np.random.default_rng(0))
    moved = tracker.update(Volume(volume.array, pose @ volume.ijk_to_world))
    assert tip_error(moved, pose[:3, :3] @ tip + pose[:3, 3]) < 0.5 and moved.candidates is None
    assert tip_error(tracker.update(thick_sliced(volume, 2, 2, averaged=True)), tip) < 0.5


def test_it_recovers_from_a_jump_within_one_volume(truth):
    tracker, volume = Tracker(), truth.volume
    assert tracker.update(Volume(np.roll(volume.array, 20, axis=0), volume.ijk_to_world)).needles
    assert tip_error(tracker.update(volume), truth.needles[0][-1]) < 0.5


def test_two_needles_keep_their_order_when_their_confidences_swap(truth):
    volume, tracker = truth.volume, Tracker(count=2)
    dim = (volume.array * 0.8).astype(np.uint8)
    tips = [
        [needle.tip for needle in tracker.update(Volume(np.concatenate(pair), volume.ijk_to_world)).needles]
        for pair in ([volume.array, dim], [dim, volume.array])
    ]
    assert np.shape(tips) == (2, 2, 3) and np.abs(np.subtract(*tips)).max() < 0.5
