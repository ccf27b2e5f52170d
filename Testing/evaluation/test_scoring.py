import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from needle_detection.evaluation.scoring import ERROR_NAMES, Score, Verdict, line_errors, score_lines

TRUTH = np.array([[0.0, 0, 0], [20, 0, 0]])
BEAM = np.array([0.0, 1, 0])


def beside(mm):
    return TRUTH + np.array([0, 0, mm])


def test_a_short_line_on_the_axis_has_only_a_tip_error():
    errors = line_errors(TRUTH, np.array([[5.0, 0, 0], [17, 0, 0]]))
    assert (errors.position_mm, errors.angle_degrees, errors.tip_mm) == pytest.approx((0, 0, 3))


@pytest.mark.parametrize(("axis", "azimuth", "elevation"), [("y", 6, 0), ("z", 0, 6)])
def test_the_angle_splits_into_azimuth_about_the_beam_and_elevation(axis, azimuth, elevation):
    errors = line_errors(TRUTH, Rotation.from_euler(axis, 6, degrees=True).apply(TRUTH), BEAM)
    assert errors.angle_degrees == pytest.approx(6)
    assert errors.position_mm == pytest.approx(20 * np.sin(np.radians(6)) / 2)
    assert (errors.azimuth_degrees, errors.elevation_degrees) == pytest.approx((azimuth, elevation), abs=1e-5)


def test_errors_do_not_depend_on_the_pose():
    rng = np.random.default_rng(0)
    detected, turn = TRUTH + rng.normal(0, 1, (2, 3)), Rotation.from_rotvec(rng.normal(size=3))
    before = line_errors(TRUTH, detected, BEAM)
    after = line_errors(turn.apply(TRUTH) + 7, turn.apply(detected) + 7, turn.apply(BEAM))
    for name in ERROR_NAMES:
        assert getattr(after, name) == pytest.approx(getattr(before, name))


def test_a_line_with_its_ends_swapped_is_wrong_unless_it_is_a_wire():
    assert score_lines([TRUTH], [TRUTH[::-1]]).wrong == 1
    assert score_lines([TRUTH], [TRUTH[::-1]], directed=False).errors[0].tip_mm == 0


def test_the_chord_of_a_bent_needle_is_two_thirds_of_the_sag_away():
    x = np.linspace(-1, 1, 41)
    errors = line_errors(np.column_stack([10 + 10 * x, 0.9 * (1 - x**2), 0 * x]), TRUTH)
    assert errors.position_mm == pytest.approx(0, abs=1e-9)
    assert errors.curve_mm == pytest.approx(0.6, abs=0.02)


@pytest.mark.parametrize(
    ("truths", "detections", "verdicts"),
    [
        ([], [], []),
        ([0], [], ["missed"]),
        ([], [0], ["false alarm"]),
        ([0], [1.99], ["found"]),
        ([0], [2.01], ["wrong"]),
        ([0], [0.1, 0.2], ["found", "false alarm"]),
        ([0, 1], [0.9], ["missed", "found"]),
        ([0, 10, 20], [20, 14], ["missed", "wrong", "found"]),
    ],
)
def test_each_line_is_counted_once(truths, detections, verdicts):
    score = score_lines([beside(mm) for mm in truths], [beside(mm) for mm in detections])
    assert [match.verdict for match in score.matches] == verdicts
    assert score.needles == len(truths)


def test_matching_gives_up_the_closest_pair_to_find_more_needles():
    score = score_lines([beside(0), beside(1.9)], [beside(0), beside(-1.9)])
    assert [(match.verdict, match.detection) for match in score.matches] == [
        (Verdict.FOUND, 1),
        (Verdict.FOUND, 0),
    ]


def test_errors_are_summarised_over_found_needles_only():
    total = Score.total(score_lines([TRUTH], [beside(mm)]) for mm in (0.1, 0.2, 0.9, 30))
    spread = total.spread("position_mm")
    assert (total.found, total.wrong) == (3, 1)
    assert (spread.mean, spread.median, spread.p95) == pytest.approx((0.4, 0.2, 0.83))
    assert np.isnan(Score().spread("tip_mm").mean)
