import numpy as np
import pytest
from skimage.measure import LineModelND, regionprops
from sklearn.metrics import fbeta_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import LinearSVC

from needle_detection.core.geometry import distances_to_polyline
from needle_detection.core.probe import Probe
from needle_detection.core.recipe import Scan
from needle_detection.core.result import TipState
from needle_detection.core.settings import Settings
from needle_detection.core.volume import Volume
from needle_detection.papers import projection
from needle_detection.papers.descent import detection_error, diamond_descent, through_knots
from needle_detection.papers.finisher import Finisher
from needle_detection.papers.proposer import consensus_lines
from needle_detection.papers.selection import away_from_border, blob_axes, elongated_blobs, label_blobs
from needle_detection.papers.tip import hill_climb
from needle_detection.training.linear import CellExamples, best_threshold, fit_hyperplane

DOWN = np.array([0, 0, 1.0])


def two_classes():
    rng = np.random.default_rng(0)
    labels = np.arange(2000) < 200
    return rng.normal(size=(2000, 4)) @ rng.normal(size=(4, 4)) * [1, 10, 0.1, 3] + labels[
        :, None
    ] + 5, labels


def test_lda_is_fishers_discriminant_with_its_boundary_midway_between_unequal_classes():
    features, labels = two_classes()
    needle, other = features[labels], features[~labels]
    covariance = (np.cov(needle.T, bias=True) + np.cov(other.T, bias=True)) / 2
    plane = fit_hyperplane(features, labels, "LDA", penalty=0)
    assert plane.weights == pytest.approx(
        np.linalg.solve(covariance, needle.mean(0) - other.mean(0)), rel=1e-3
    )
    assert plane((needle.mean(0) + other.mean(0)) / 2) == pytest.approx(0, abs=1e-3)


def test_the_svm_applied_in_numpy_scores_as_scikit_learn_does_with_balanced_classes():
    features, labels = two_classes()
    svm = make_pipeline(StandardScaler(), LinearSVC(C=1 / 0.01 / len(labels), class_weight="balanced"))
    expected = svm.fit(features, labels).decision_function(features)
    assert fit_hyperplane(features, labels, "LSVM", penalty=0.01)(features) == pytest.approx(
        expected, abs=0.01
    )


def test_no_threshold_has_a_higher_f2_than_the_chosen_one():
    rng = np.random.default_rng(0)
    labels = np.arange(120) < 30
    scores, shares = rng.normal(size=120) + 2 * labels, np.where(labels, 1, 7.0)
    threshold = best_threshold(scores, CellExamples(scores[:, None], labels, shares, labels))

    def f2(level):
        return fbeta_score(labels, scores > level, beta=2, sample_weight=shares)

    assert f2(threshold) == pytest.approx(max(map(f2, scores - 1e-9)))


def test_the_border_filter_keeps_clear_of_the_array_and_of_the_fan():
    seen = np.ones((10, 10, 10), bool)
    seen[..., :2] = False
    expected = np.zeros_like(seen)
    expected[2:-2, 2:-2, 4:-2] = True
    assert np.array_equal(away_from_border(seen, 2), expected)


def test_blob_axes_are_those_of_scikit_images_ellipsoids():
    k, j, i = np.indices((30, 30, 60)) - 15.0
    labels, count = label_blobs(
        (((i + j) / 16) ** 2 + ((i - j) / 9) ** 2 + (k / 5) ** 2 < 1) | ((i > 20) & (abs(j) < 4))
    )
    expected = [(blob.axis_minor_length, blob.axis_major_length) for blob in regionprops(labels)]
    assert count == 2
    assert blob_axes(labels, count)[:, [0, 2]] == pytest.approx(np.array(expected), rel=0.02)


def test_the_blob_filter_keeps_a_thin_oblique_line_and_drops_specks_and_balls():
    line = np.zeros((20, 20, 20), bool)
    line[np.arange(8), np.arange(8), np.arange(8)] = True
    mask = line.copy()
    mask[15, 2, 2:4] = mask[12:16, 12:16, 12:16] = True
    assert np.array_equal(elongated_blobs(mask), line)
    assert not elongated_blobs(np.zeros_like(mask)).any()


def test_among_outliers_the_line_is_the_least_squares_fit_of_its_inliers():
    rng = np.random.default_rng(0)
    truth = np.array([[5, 5, 5], [45, 30, 20.0]])
    inliers = np.linspace(*truth, 60) + rng.normal(0, 0.2, (60, 3))
    outliers = rng.uniform(0, 50, (200, 3))
    outliers = outliers[distances_to_polyline(truth, outliers, extended=True) > 3]
    (line,) = consensus_lines(np.vstack([outliers, inliers]), cell_mm=1, count=1)
    assert LineModelND.from_estimate(inliers).residuals(line).max() < 0.02


def drawn(line, gap=None):
    """A bright tube of 0.25 mm voxels on a grey ground, with a `gap` in it along x."""
    grid = Volume(np.empty((60, 50, 120)), np.diag([0.25, 0.25, 0.25, 1]))
    points = grid.to_world(np.indices(grid.array.shape).reshape(3, -1).T[:, ::-1])
    glow = np.exp(-(distances_to_polyline(line, points) ** 2) / (2 * 0.4**2))
    if gap:
        glow[(points[:, 0] > gap[0]) & (points[:, 0] < gap[1])] = 0
    return Volume((60 + 160 * glow).astype(np.uint8).reshape(grid.array.shape), grid.ijk_to_world)


NEEDLE = np.array([[0, 5, 3], [20, 7, 10.0]])


def test_the_detection_error_is_255_less_the_mean_along_the_line():
    ramp = Volume(np.broadcast_to(np.arange(100, dtype=np.uint8), (3, 3, 100)), np.eye(4))
    assert detection_error(ramp, np.array([[20, 1, 1], [60, 1, 1.0]])) == pytest.approx(255 - 40)


def test_the_descent_brings_both_ends_onto_the_axis_without_shortening_the_line():
    rough = np.array([[2, 5.9, 3.2], [18, 6.3, 10.0]])
    line = diamond_descent(drawn(NEEDLE), rough, DOWN)
    assert distances_to_polyline(NEEDLE, rough).min() > 0.7
    assert distances_to_polyline(NEEDLE, line).max() < 0.2
    assert np.linalg.norm(line[1] - line[0]) == pytest.approx(np.linalg.norm(rough[1] - rough[0]), rel=0.02)


def test_the_climb_passes_small_dips_and_stops_half_way_down_the_first_large_fall():
    profile = np.array([90, 100, 80, 100, 100, 80, 60, 40, 20, 20, 100, 0.0])
    assert hill_climb(profile, start=0, drop=30) == 6
    assert hill_climb(profile, start=0, drop=10) == 1.5
    assert hill_climb(profile[:5], start=0, drop=30) == 4


def finished(volume, rough, curved=False):
    finisher = Finisher(confidence=lambda scan, lines, settings: np.ones(len(lines)))
    (needle,) = finisher(
        Scan(volume, Probe(DOWN), 0.35, 50, 220), [np.array(rough, float)], Settings(curved=curved)
    )
    return needle


@pytest.mark.parametrize("rough", [[[4, 5.5, 4.5], [16, 6.5, 8.5]], [[24, 7.5, 11.5], [4, 5.5, 4.5]]])
def test_the_tip_is_found_past_a_gap_from_a_line_too_short_or_too_long_and_reversed(rough):
    needle = finished(drawn(NEEDLE, gap=(9, 12)), rough)
    assert np.linalg.norm(needle.tip - NEEDLE[1]) < 0.7
    assert np.linalg.norm(needle.entry - NEEDLE[0]) < 0.7
    assert needle.tip_state is TipState.SEEN


@pytest.mark.parametrize(
    ("line", "state"),
    [([[0, 5, 3], [30, 7, 10]], TipState.OUTSIDE), ([[9, 5, 6], [21, 7, 8]], TipState.AMBIGUOUS)],
)
def test_a_tip_that_is_out_of_view_or_like_the_entry_is_not_called_seen(line, state):
    assert finished(drawn(np.array(line, float)), line).tip_state is state


def test_a_curved_needle_is_followed_as_a_parabola():
    bent = through_knots(np.array([[0, 5, 3], [10, 6, 7.5], [20, 7, 10]]), 12)
    needle = finished(drawn(bent), bent[[1, -2]], curved=True)
    assert distances_to_polyline(needle.points, bent).max() < 0.4


def test_the_projection_stages_find_the_upright_plane_and_the_needle_in_it():
    volume = drawn(NEEDLE)
    voxels = volume.array.astype(np.float32)
    voxels[40:46, 22:28, 30:36] = 200  # A ball in the same plane.
    image = projection.maximum_projection(voxels)
    assert image[24, 40] == voxels[:, 24, 40].max()

    ((angle, distance),) = projection.hough_lines(projection.prewitt_edges(image), 1)
    assert np.abs(volume.to_ijk(NEEDLE)[:, :2] @ [np.cos(angle), np.sin(angle)] - distance).max() < 3

    section, ijk = projection.planar_section(voxels, angle, distance)
    blob = volume.to_world(ijk[projection.elongated_blob(section)])
    assert distances_to_polyline(NEEDLE, blob).max() < 1
    assert np.ptp(blob[:, 0]) > 15


def test_prewitt_edges_are_the_steepest_pixels_and_not_the_fans_outline():
    image = np.full((50, 100), 100.0)
    image[:, :10], image[:, 60:] = 0, 130
    assert set(np.nonzero(projection.prewitt_edges(image))[1]) == {59, 60}


def test_a_section_with_only_round_blobs_holds_no_needle():
    section = np.ones((40, 40))
    section[10:18, 10:18] = 5
    assert not projection.elongated_blob(section).any()
