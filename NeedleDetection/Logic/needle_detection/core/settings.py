"""What the user can say about a detection. Points and directions are in the volume's world."""

from dataclasses import dataclass
from numbers import Integral, Real

import numpy as np
from numpy.typing import ArrayLike

from ..choices import DEFAULT_DIAMETER_MM, DIAMETER_RANGE_MM, MAX_COUNT
from ..errors import InputError
from .geometry import Array, transform_points


@dataclass(frozen=True, eq=False)
class Region:
    """A box to search in: the cube from -1 to 1 under a 4x4 matrix."""

    cube_to_world: Array

    def __post_init__(self) -> None:
        if not np.isfinite(self.cube_to_world).all() or np.linalg.det(self.cube_to_world) == 0:
            raise InputError("The region is empty; give it a size along all three axes.")

    @classmethod
    def between(cls, corner: ArrayLike, opposite: ArrayLike) -> "Region":
        """The box along the world's axes between two corners."""
        first, second = as_vector(corner, "region's corner"), as_vector(opposite, "region's corner")
        cube_to_world = np.diag([*np.abs(second - first) / 2, 1.0])
        cube_to_world[:3, 3] = (first + second) / 2
        return cls(cube_to_world)

    @property
    def corners(self) -> Array:
        return transform_points(self.cube_to_world, np.indices((2, 2, 2)).reshape(3, -1).T * 2 - 1)

    def contains(self, points: Array) -> Array:
        return np.abs(transform_points(np.linalg.inv(self.cube_to_world), points)).max(axis=-1) <= 1


@dataclass(frozen=True, eq=False)
class Settings:
    diameter_mm: float = DEFAULT_DIAMETER_MM
    count: int = 1
    """At most this many needles."""
    curved: bool = False
    region: Region | None = None
    hint: Array | None = None
    """A point near the wanted needle."""
    beam: Array | None = None
    """The direction in which the probe looks; estimated when None."""

    def __post_init__(self) -> None:
        low, high = DIAMETER_RANGE_MM
        if not (isinstance(self.diameter_mm, Real) and low <= self.diameter_mm <= high):
            raise InputError(
                f"A diameter of {self.diameter_mm} mm is no needle or catheter; give {low:g} to {high:g} mm."
            )
        if not (isinstance(self.count, Integral) and 1 <= self.count <= MAX_COUNT):
            raise InputError(f"The count is {self.count}; give a whole number from 1 to {MAX_COUNT}.")
        for name in ("hint", "beam"):
            if getattr(self, name) is not None:
                object.__setattr__(self, name, as_vector(getattr(self, name), name))
        if self.beam is not None and not self.beam.any():
            raise InputError("The beam direction is zero; give the direction in which the probe looks.")


def as_vector(value: ArrayLike, name: str) -> Array:
    try:
        vector = np.array(value, dtype=float).reshape(3)
    except (TypeError, ValueError):
        vector = np.full(3, np.nan)
    if not np.isfinite(vector).all():
        raise InputError(f"The {name} is {value!r}; give three finite numbers.")
    return vector
