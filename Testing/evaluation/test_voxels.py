import numpy as np
import pytest
from scipy.spatial.transform import Rotation
from sklearn import metrics

from needle_detection.core.geometry import distances_to_polyline
from needle_detection.core.result import Candidates
from needle_detection.core.volume import Volume
from needle_detection.evaluation.voxels import VoxelCounts, needle_mask, voxel_counts

MATRIX = np.eye(4)
MATRIX[:3, :3] = Rotation.from_rotvec([0.3, -0.5, 0.8]).as_matrix() * [0.3, 0.4, 0.5]
GRID = Volume(np.zeros((20, 24, 30)), MATRIX)
LINE = GRID.to_world([[-9, 3, 4], [12, 12, 8], [25, 15, 16]])
MASK = needle_mask(GRID, [LINE], 2)


def noisy_scores(seed):
    return 3 * MASK + np.random.default_rng(seed).normal(size=MASK.shape)


def counts_of(scores, lines=(LINE,)):
    return voxel_counts(Candidates(Volume(scores, MATRIX), threshold=2), lines, 2)


def test_the_mask_holds_the_voxels_within_one_radius():
    centres = GRID.to_world(np.indices(MASK.shape).reshape(3, -1).T[:, ::-1])
    np.testing.assert_array_equal(MASK.ravel(), distances_to_polyline(LINE, centres) <= 1)


def test_a_line_outside_the_grid_marks_nothing():
    assert not needle_mask(GRID, [LINE + 500], 2).any()


def test_pooled_rates_and_curves_agree_with_scikit_learn():
    volumes = [noisy_scores(0), noisy_scores(1)]
    counts = VoxelCounts.total(map(counts_of, volumes))
    truth, scores = np.ravel([MASK, MASK]), np.ravel(volumes)
    assert counts.rates.recall == pytest.approx(metrics.recall_score(truth, scores > 2))
    assert counts.rates.precision == pytest.approx(metrics.precision_score(truth, scores > 2))
    assert counts.rates.specificity == pytest.approx(metrics.recall_score(~truth, scores <= 2))
    assert counts.rates.f2 == pytest.approx(metrics.fbeta_score(truth, scores > 2, beta=2))

    recall, _, specificity, _ = counts.curves()
    assert metrics.auc(1 - specificity, recall) == pytest.approx(
        metrics.roc_auc_score(truth, scores), abs=1e-4
    )
    precision, recall, _ = metrics.precision_recall_curve(truth, scores)
    best = np.max(5 * precision * recall / (4 * precision + recall))
    assert counts.best_rates.f2 == pytest.approx(best, abs=2e-3)


def test_probabilities_near_one_are_told_apart():
    scores = Volume(np.where(MASK, 0.99999, 0.9999), MATRIX)
    assert voxel_counts(Candidates(scores, threshold=0.5), [LINE], 2).best_rates.f2 == 1


def test_voxels_without_a_score_are_never_candidates():
    rates = counts_of(np.where(MASK, np.inf, np.nan)).rates
    assert (rates.recall, rates.precision, rates.specificity) == (1, 1, 1)


def test_a_volume_without_a_needle_has_a_specificity_but_no_recall():
    rates = counts_of(noisy_scores(0), lines=()).rates
    assert np.isnan(rates.recall)
    assert rates.specificity == pytest.approx(np.mean(noisy_scores(0) <= 2))
