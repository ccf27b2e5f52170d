"""A smoothed grid in which any voxel's neighbours are one addition and one look-up away."""

from dataclasses import dataclass

import numpy as np

from ..geometry import Array
from ..volume import Volume

REACH = 8
"""The farthest neighbour, in voxels along one axis."""


@dataclass(frozen=True, eq=False)
class Neighbourhoods:
    """Voxels are named by their index in `values`: the grid, padded by `REACH` and flattened."""

    values: Array
    shape: tuple[int, ...]

    @classmethod
    def smoothed(cls, grid: Volume, dark: float, bright: float) -> "Neighbourhoods":
        """Grey levels from 0 (dark) to 1 (bright) under a binomial blur."""
        # Repeating the edge makes no step there for a filter to mistake for a needle.
        padded = np.pad(
            np.maximum(grid.array - np.float32(dark), np.float32(0.1 * (dark - bright))), REACH, "edge"
        )
        values, pairs = padded.ravel(), np.empty(padded.size, np.float32)
        for stride in cls(values, padded.shape).strides:
            np.add(values[:-stride], values[stride:], out=pairs[:-stride])
            np.add(pairs[: -2 * stride], pairs[stride:-stride], out=values[stride:-stride])
        values *= np.float32(1 / 64 / (bright - dark))
        return cls(values, padded.shape)

    @property
    def strides(self) -> Array:
        """Along i, j and k."""
        return np.array([1, self.shape[2], self.shape[2] * self.shape[1]])

    def opposite_sums(self, voxels: Array, offsets: Array) -> Array:
        """(offsets, voxels): the value at each whole (i, j, k) offset plus that at its opposite."""
        # Shifting the array for each offset spares an index for every sample.
        reach = REACH * int(self.strides.sum())
        index, sums = voxels - reach, np.empty((len(offsets), len(voxels)), np.float32)
        for row, step in zip(sums, offsets @ self.strides, strict=True):
            np.add(self.values[reach + step :].take(index), self.values[reach - step :].take(index), out=row)
        return sums

    def ijk(self, voxels: Array) -> Array:
        return np.stack(np.unravel_index(voxels, self.shape)[::-1], axis=1) - REACH
