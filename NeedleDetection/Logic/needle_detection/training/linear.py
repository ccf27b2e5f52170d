"""Examples for the papers' voxel classifiers, and their fit with scikit-learn."""

from collections.abc import Sequence
from dataclasses import dataclass, fields

import numpy as np

from ..core.features.ridges import strongest
from ..core.geometry import Array, arc_lengths, distances_to_polyline, points_along
from ..core.recipe import Scan
from ..core.settings import Settings
from ..evaluation.voxels import needle_mask
from ..papers.beam_lines import Space
from ..papers.classifier import LinearClassifier, strongest_feature
from ..papers.design import Design
from ..papers.features import Cells

BRIGHTEST, OTHERS = 300, 700
"""Background cells kept from each volume: those with the strongest features, and a sample of the rest."""
FLANK_CELLS = (0.6, 2.5)
"""Distances from the truth between which a cell is neither plainly needle nor plainly not."""
TRUTH_POINTS = 12
"""A straight needle is bent in beam-line space."""


@dataclass(frozen=True, eq=False)
class CellExamples:
    features: Array
    labels: Array
    shares: Array
    """How many of the volume's cells each example stands for."""
    clear: Array
    """False on the flanks of an echo, which are scored but teach nothing."""

    @classmethod
    def joined(cls, parts: Sequence["CellExamples"]) -> "CellExamples":
        return cls(*(np.concatenate([getattr(p, field.name) for p in parts]) for field in fields(cls)))


def cell_examples(scan: Scan, truths: Sequence[Array], settings: Settings, design: Design) -> CellExamples:
    if described := design.proposer().describe(scan, settings):
        return sample_cells(*described, truths, settings.diameter_mm)
    none = np.zeros(0, bool)
    return CellExamples(np.zeros((0, design.feature_count), np.float32), none, np.zeros(0), none)


def sample_cells(cells: Cells, space: Space, truths: Sequence[Array], diameter_mm: float) -> CellExamples:
    """All of the needles' cells, and a sample of the background that is richest where it is hardest."""
    lines = [
        space.from_world(points_along(t, np.linspace(0, arc_lengths(t)[-1], TRUTH_POINTS))) for t in truths
    ]
    on_needle = needle_mask(cells.seen, lines, diameter_mm)
    needle, background = (np.flatnonzero(part & cells.seen.array) for part in (on_needle, ~on_needle))
    hardest = strongest(cells.scored(strongest_feature).array.take(background), BRIGHTEST)
    rest = np.delete(background, hardest)
    drawn = np.random.default_rng(0).choice(rest, min(OTHERS, len(rest)), replace=False)
    chosen = np.concatenate([needle, background[hardest], np.sort(drawn)])
    shares = np.ones(len(chosen))
    shares[len(chosen) - len(drawn) :] = len(rest) / max(len(drawn), 1)
    points = cells.seen.to_world(np.column_stack(np.unravel_index(chosen, on_needle.shape)[::-1]))
    distances = np.full(len(chosen), np.inf)
    for line in lines:
        distances = np.minimum(distances, distances_to_polyline(line, points) / cells.seen.spacing_mm.mean())
    labels = np.arange(len(chosen)) < len(needle)
    clear = np.where(labels, distances < FLANK_CELLS[0], distances > FLANK_CELLS[1])
    return CellExamples(cells.vectors(chosen), labels, shares, clear)


def fit_linear(parts: Sequence[CellExamples], kind: str, penalty: float) -> LinearClassifier:
    """LDA or a linear SVM with uniform priors, whose threshold is then moved to the highest F2.

    `penalty` is the shrinkage of LDA's covariance, or the SVM's 1/C for the mean loss.
    """
    examples = CellExamples.joined(parts)
    plane = fit_hyperplane(examples.features[examples.clear], examples.labels[examples.clear], kind, penalty)
    return LinearClassifier(plane.weights, plane.bias - best_threshold(plane(examples.features), examples))


def fit_hyperplane(features: Array, labels: Array, kind: str, penalty: float) -> LinearClassifier:
    from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
    from sklearn.svm import LinearSVC

    if kind == "LDA":
        estimator = LinearDiscriminantAnalysis(solver="lsqr", shrinkage=penalty, priors=[0.5, 0.5])
    else:
        estimator = LinearSVC(C=1 / penalty / len(labels), class_weight="balanced", dual=False, tol=1e-3)
    mean, scale = features.mean(axis=0, dtype=float), features.std(axis=0, dtype=float) + 1e-6
    estimator.fit((features - mean) / scale, labels)
    # Folding the standardisation into the hyperplane leaves one vector to store.
    weights = estimator.coef_[0] / scale
    return LinearClassifier(weights.astype(np.float32), float(estimator.intercept_[0] - mean @ weights))


def best_threshold(scores: Array, examples: CellExamples) -> float:
    """The score above which F2 is highest, over the whole volumes that the examples stand for."""
    order = np.argsort(-scores)
    f2 = 5 * examples.labels[order].cumsum() / (4 * examples.labels.sum() + examples.shares[order].cumsum())
    return float(scores[order[f2.argmax() :][:2]].mean())
