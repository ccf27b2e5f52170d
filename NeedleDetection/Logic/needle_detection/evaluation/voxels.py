"""Candidate voxels against the true needles: recall, precision, specificity, F2 and their curves."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import logit

from ..core.geometry import Array, distances_to_polyline
from ..core.result import Candidates
from ..core.volume import Volume

# Scores are counted in bins that widen with the distance from the threshold. The same bins then suit
# scores of any scale, and the curves of many volumes are a sum of small arrays.
BINS_EACH_SIDE = 2048
FINEST_MARGIN = 1e-4
BINS_PER_E_FOLD = 100


@dataclass(frozen=True)
class Rates:
    """Each from 0 to 1; NaN where there is nothing to divide by."""

    recall: float
    precision: float
    specificity: float
    f2: float


@dataclass(frozen=True, eq=False)
class VoxelCounts:
    """How many needle voxels and other voxels pass each threshold, from the strictest to none."""

    needle: Array
    background: Array

    @classmethod
    def total(cls, counts: Iterable["VoxelCounts"]) -> "VoxelCounts":
        needle, background = np.sum([(each.needle, each.background) for each in counts], axis=0)
        return cls(needle, background)

    def curves(self) -> Array:
        """Rows of recall, precision, specificity and F2, with a column for each threshold."""
        with np.errstate(invalid="ignore"):
            recall = self.needle / self.needle[-1]
            precision = self.needle / (self.needle + self.background)
            specificity = 1 - self.background / self.background[-1]
            # Eq. 3 of the 2017 paper, in counts, so that it is 0 and not 0/0 when nothing passes.
            f2 = 5 * self.needle / (4 * self.needle[-1] + self.needle + self.background)
        return np.array([recall, precision, specificity, f2])

    @property
    def rates(self) -> Rates:
        """At the method's own threshold."""
        return Rates(*self.curves()[:, BINS_EACH_SIDE].tolist())

    @property
    def best_rates(self) -> Rates:
        """At the threshold with the highest F2, as in the 2017 paper's Table II."""
        curves = self.curves()
        return Rates(*curves[:, np.nan_to_num(curves[3]).argmax()].tolist())


def needle_mask(grid: Volume, lines: Sequence[Array], diameter_mm: float) -> Array:
    """The voxels of `grid` within one radius of a line. A line thinner than a voxel is still unbroken."""
    radius_mm = max(diameter_mm, float(np.linalg.norm(grid.spacing_mm))) / 2
    reach = radius_mm * np.linalg.norm(grid.world_to_ijk[:3, :3], axis=1)
    mask = np.zeros(grid.array.shape, bool)
    for piece in (line[start : start + 2] for line in lines for start in range(len(line) - 1)):
        ends = grid.to_ijk(piece)
        low = np.clip(np.ceil(ends.min(axis=0) - reach), 0, grid.size).astype(int)
        high = np.clip(np.floor(ends.max(axis=0) + reach) + 1, low, grid.size).astype(int)
        ijk = np.indices(high - low).reshape(3, -1).T + low
        i, j, k = ijk[distances_to_polyline(piece, grid.to_world(ijk)) <= radius_mm].T
        mask[k, j, i] = True
    return mask


def voxel_counts(candidates: Candidates, lines: Sequence[Array], diameter_mm: float) -> VoxelCounts:
    """Counts every voxel of the grid that the method works on."""
    scores, threshold = candidates.scores.array, candidates.threshold
    if 0 < threshold < 1 and scores.min() >= 0 and scores.max() <= 1:
        # Probabilities crowd just below 1, where they would all share a bin.
        scores, threshold = logit(scores.astype(float)), logit(threshold)
    margins = np.nan_to_num(scores - threshold, nan=-np.inf)
    with np.errstate(over="ignore"):
        steps = np.ceil(np.arcsinh(margins / FINEST_MARGIN) * BINS_PER_E_FOLD)
    bins = BINS_EACH_SIDE + 1 - np.clip(steps, 1 - BINS_EACH_SIDE, BINS_EACH_SIDE).astype(int)
    mask = needle_mask(candidates.scores, lines, diameter_mm)
    return VoxelCounts(
        *(np.bincount(bins[part], minlength=2 * BINS_EACH_SIDE + 1).cumsum() for part in (mask, ~mask))
    )
