import numpy as np
import pytest

from needle_detection import InputError, Volume
from needle_detection.evaluation.labels import lines_from_labels
from needle_detection.evaluation.scoring import score_lines
from needle_detection.evaluation.voxels import needle_mask

GRID = Volume(np.zeros((50, 60, 90)), np.diag([0.3, 0.3, 0.4, 1]))
LINE = np.array([[2.0, 3, 4], [24, 12, 9]])


def painted(*lines):
    return needle_mask(GRID, lines, 1.2).astype(np.uint8)


def score_of(truths, array, curved=False):
    lines = lines_from_labels(Volume(array, GRID.ijk_to_world), curved)
    score = score_lines(truths, lines, directed=False)
    assert (score.found, score.false_alarms) == (len(truths), 0)
    return score


def test_needles_of_one_label_that_lie_apart_are_separate_lines():
    lines = [LINE, LINE + np.array([0, 0, 4])]
    assert score_of(lines, painted(*lines)).spread("position_mm").p95 < 0.1


def test_touching_needles_are_told_apart_by_their_labels():
    other = LINE + np.array([0, 0, 1.2])
    score_of([LINE, other], np.maximum(painted(LINE), 2 * painted(other)))


@pytest.mark.parametrize("unpainted", [np.s_[..., 30:50], np.s_[..., ::2]], ids=["gap", "every other slice"])
def test_a_needle_painted_in_pieces_is_one_line_and_a_stray_dab_is_none(unpainted):
    array = painted(LINE)
    array[unpainted] = 0
    array[40:42, 50:52, 10:12] = 1
    assert score_of([LINE], array).errors[0].tip_mm < 1


def test_a_bent_needle_keeps_its_bend():
    x = np.linspace(-1, 1, 21)
    bent = np.column_stack([13 + 11 * x, 5 + 2 * x**2, 0 * x + 8])
    assert score_of([bent], painted(bent), curved=True).errors[0].curve_mm < 0.1


def test_an_empty_label_volume_holds_no_needle():
    assert lines_from_labels(GRID) == []


@pytest.mark.parametrize(
    ("array", "message"), [(np.ones((9, 9, 9)), "long and thin"), (np.arange(216).reshape(6, 6, 6), "values")]
)
def test_what_is_no_needle_label_is_refused(array, message):
    with pytest.raises(InputError, match=message):
        lines_from_labels(Volume(array, np.eye(4)))
