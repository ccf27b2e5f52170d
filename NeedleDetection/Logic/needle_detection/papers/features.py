"""The feature vectors F_L, F_G, F_C and F_E (2017, II-B), for cells of a few voxels."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy import ndimage

from ..core.features.hessian import eigenvalues, hessian_at, vesselness
from ..core.features.neighbourhoods import REACH, Neighbourhoods
from ..core.geometry import Array, unit
from ..core.volume import Volume
from .pooling import max_pool
from .wavelets import STEP, Bank

CELLS_AT_A_TIME = 1024
"""Their feature vectors stay in the cache."""
# Every vector is a run of the longest one: [grey level, vesselness, Gabor responses].
VECTORS = {"F_L": slice(0, 2), "F_G": slice(2, None), "F_C": slice(1, None), "F_E": slice(0, None)}


def vesselness_filter(
    voxels: Array, sigma: float, alpha: float, beta: float, c: float, step: int = 1
) -> Array:
    """Eq. A.3 at every `step`-th voxel, from a Hessian at the scale `sigma`, in voxels, times its square."""
    smooth = np.pad(ndimage.gaussian_filter(voxels, sigma, output=np.float32, mode="nearest"), REACH, "edge")
    chosen = np.ravel_multi_index(
        np.ix_(*(np.arange(0, n, step) + REACH for n in voxels.shape)), smooth.shape
    )
    hessian = hessian_at(Neighbourhoods(smooth.ravel(), smooth.shape), chosen.ravel(), lag=1)
    return vesselness(eigenvalues(hessian * sigma**2), alpha, beta, c).reshape(chosen.shape)


@dataclass(frozen=True, eq=False)
class Cells:
    seen: Volume
    """The grid of cells, and whether each lies wholly in the field of view."""
    vectors: Callable[[Array], Array]
    """Feature vectors as rows, for flat indices of cells. Asked for in parts, since all are many."""

    def scored(self, classify: Callable[[Array], Array]) -> Volume:
        """A classifier's score for each cell that is seen, and NaN for the others."""
        scores = np.full(self.seen.array.shape, np.nan, np.float32)
        inside = np.flatnonzero(self.seen.array)
        for start in range(0, len(inside), CELLS_AT_A_TIME):
            part = inside[start : start + CELLS_AT_A_TIME]
            scores.put(part, classify(self.vectors(part)))
        return Volume(scores, self.seen.ijk_to_world)


@dataclass(frozen=True)
class Features:
    vector: str
    bank: Callable[[Array], Bank]
    """From the beam's direction along i, j and k."""
    part: Callable[[Array], Array]
    """Of the complex response."""
    vesselness: Callable[..., Array]
    """From the voxels and `step`."""
    centre: Callable[[Array], Array]
    window: int
    group: int

    def __call__(self, volume: Volume, seen: Array, beam: Array) -> Cells:
        columns, voxels = VECTORS[self.vector], volume.array
        sparse = (slice(None, None, STEP),) * 3
        inside = ~self._pooled(~seen[sparse])
        plain = [voxels[sparse]] if columns.start < 1 else []
        plain += [self.vesselness(voxels, step=STEP)] if columns.start < 2 else []
        channels = [self._pooled(channel).ravel() for channel in plain]
        responses = None
        if columns.stop is None:
            bank = self.bank(unit(volume.world_to_ijk[:3, :3] @ beam))
            responses = np.empty((*bank.frames.shape[:2], inside.size), np.float32)
            rows = responses.reshape(-1, inside.size)
            for row, response in zip(rows, bank.responses(voxels - voxels.mean()), strict=True):
                row[:] = self._pooled(self.part(response)).ravel()

        def vectors(cells: Array) -> Array:
            parts = [channel[cells, None] for channel in channels]
            if responses is not None:
                matrices = np.ascontiguousarray(responses.take(cells, axis=2).transpose(2, 0, 1))
                parts.append(self.centre(matrices).reshape(len(cells), len(rows)))
            return np.hstack(parts)

        return Cells(volume.regridded(inside, STEP * self.group, STEP * (self.window - 1) / 2), vectors)

    def _pooled(self, values: Array) -> Array:
        return max_pool(values, self.window, self.group)
