"""The one volume type."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from .geometry import Array, transform_points


@dataclass(frozen=True, eq=False)
class Volume:
    """Scalar voxels indexed [k, j, i], and the 4x4 matrix that takes (i, j, k) to world millimetres."""

    array: Array
    ijk_to_world: Array

    @cached_property
    def world_to_ijk(self) -> Array:
        return np.linalg.inv(self.ijk_to_world)

    @cached_property
    def spacing_mm(self) -> Array:
        """The voxel's size along i, j and k."""
        return np.linalg.norm(self.ijk_to_world[:3, :3], axis=0)

    @property
    def size(self) -> Array:
        """The number of voxels along i, j and k."""
        return np.array(self.array.shape[::-1])

    def to_world(self, ijk: ArrayLike) -> Array:
        return transform_points(self.ijk_to_world, ijk)

    def to_ijk(self, points: ArrayLike) -> Array:
        return transform_points(self.world_to_ijk, points)

    def regridded(self, array: Array, step: ArrayLike, first: ArrayLike) -> "Volume":
        """`array` on a grid whose voxel (0, 0, 0) is our (i, j, k) `first`, stepping `step` of our voxels."""
        new_to_old = np.diag([*np.broadcast_to(step, 3), 1.0])
        new_to_old[:3, 3] = first
        return Volume(array, self.ijk_to_world @ new_to_old)

    def cropped(self, low: Array, high: Array) -> "Volume":
        """A view of the voxels from (i, j, k) `low` up to, not including, `high`."""
        return self.regridded(self.array[low[2] : high[2], low[1] : high[1], low[0] : high[0]], 1, low)
