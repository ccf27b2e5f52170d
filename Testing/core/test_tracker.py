from dataclasses import replace

import numpy as np
import pytest

from needle_detection import Tracker, Volume
from needle_detection.core.default import default_recipe
from needle_detection.core.settings import Settings
from needle_detection.core.tracking import VolumeTracker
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


class Halves:
    """Two copies of the sample side by side, and a tracker whose faith in each copy's needle is capped."""

    def __init__(self, truth):
        self.sample, self.caps, usual = truth.volume, (1, 1), default_recipe()
        self.voxels = np.concatenate([truth.volume.array] * 2)

        def finish(scan, lines, settings):
            needles = usual.finish(scan, lines, settings)
            return [replace(n, confidence=min(n.confidence, self.caps[self.half(n)])) for n in needles]

        self.tracker = VolumeTracker(Settings(1.27), replace(usual, finish=finish))

    def half(self, needle):
        return int(self.sample.to_ijk(needle.tip)[2] >= len(self.sample.array))

    def update(self, *caps):
        """The half that is tracked, if any. A cap of 0 blanks that half, in place as a scanner would."""
        self.caps = caps
        self.voxels[:] = np.concatenate([self.sample.array * bool(cap) for cap in caps])
        needles = self.tracker.update(Volume(self.voxels, self.sample.ijk_to_world)).needles
        return self.half(needles[0]) if needles else None


def test_a_needle_that_fades_where_it_was_is_kept_and_found_again(truth):
    halves = Halves(truth)
    assert [halves.update(cap, 0) for cap in (0.3, 1, 0.4, 0, 0.4, 0.03)] == [None, 0, 0, None, 0, None]


def test_it_does_not_slide_onto_a_line_that_was_there_beside_the_needle(truth):
    halves = Halves(truth)
    assert [halves.update(*caps) for caps in ((1, 0.9), (0, 0.9), (0, 0.9), (1, 0.9))] == [0, None, None, 0]


def test_a_line_that_is_new_elsewhere_is_the_needle(truth):
    halves = Halves(truth)
    assert [halves.update(*caps) for caps in ((1, 0), (0, 0.9))] == [0, 1]


def test_a_doubtful_line_does_not_keep_it_from_a_needle_that_comes_later(truth):
    halves = Halves(truth)
    assert halves.update(0.6, 0) == 0
    assert [halves.update(0.6, 1) for _ in range(5)][-1] == 1


def test_one_doubtful_sighting_does_not_prove_itself(truth):
    halves = Halves(truth)
    assert [halves.update(cap, 0) for cap in (0.55, 0.3)] == [0, None]
