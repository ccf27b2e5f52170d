import numpy as np
import pytest

from needle_detection.core import planes
from needle_detection.core.geometry import transform_points, unit
from needle_detection.core.result import Needle

FRAMES = (
    planes.long_axis_plane,
    planes.second_long_axis_plane,
    planes.short_axis_plane,
    planes.tip_transform,
)


def random_needle(seed):
    random = np.random.default_rng(seed)
    return Needle(random.normal(0, 30, (2, 3)), 1.0, unit(random.normal(size=3)))


def seen_in(frame, points):
    return transform_points(np.linalg.inv(frame), points)


@pytest.mark.parametrize("frame_of", FRAMES)
def test_frames_are_rigid_and_right_handed_even_for_a_needle_along_the_beam(frame_of):
    along_beam = Needle(np.array([[0.0, 0, 0], [0, 20, 0]]), 1.0, np.array([0.0, 1, 0]))
    for needle in (along_beam, *map(random_needle, range(20))):
        rotation = frame_of(needle)[:3, :3]
        assert rotation.T @ rotation == pytest.approx(np.eye(3), abs=1e-9)
        assert np.linalg.det(rotation) == pytest.approx(1)


def test_the_long_axis_planes_hold_the_needle_and_are_square_to_each_other():
    for needle in map(random_needle, range(20)):
        first, second = planes.long_axis_plane(needle), planes.second_long_axis_plane(needle)
        for plane in (first, second):
            entry, tip = seen_in(plane, needle.points)
            assert [entry[2], tip[2]] == pytest.approx([0, 0], abs=1e-9)
            assert entry[0] < 0 < tip[0]
        assert first[:3, 1] == pytest.approx(-needle.beam)
        assert first[:3, 2] @ second[:3, 2] == pytest.approx(0, abs=1e-9)


def test_the_tip_transform_has_the_tip_at_the_origin_and_the_shaft_along_minus_z():
    for needle in map(random_needle, range(20)):
        pose = planes.tip_transform(needle)
        assert seen_in(pose, needle.points) == pytest.approx(np.array([[0, 0, -needle.length_mm], [0, 0, 0]]))
        assert pose[:3, 1] @ needle.beam < 0


def test_the_short_axis_stack_follows_a_bent_shaft_and_runs_on_past_the_tip():
    bent = Needle(np.array([[0.0, 0, 0], [10, 0, 0], [10, 10, 0]]), 1.0, np.array([0.0, 0, 1]))
    for offset_mm, centre, normal in [
        (-15, (5, 0, 0), (1, 0, 0)),
        (0, (10, 10, 0), (0, 1, 0)),
        (3, (10, 13, 0), (0, 1, 0)),
    ]:
        plane = planes.short_axis_plane(bent, offset_mm)
        assert plane[:3, 3] == pytest.approx(centre)
        assert plane[:3, 2] == pytest.approx(normal)
