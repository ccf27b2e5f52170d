"""The beam-line transformation and its inverse (2017, II-A1): a fan's beams, laid side by side."""

from dataclasses import dataclass, replace
from typing import Protocol

import numpy as np
from scipy import ndimage

from ..core.geometry import Array, perpendicular, unit
from ..core.probe import Probe
from ..core.volume import Volume

OUTLINE_STEP = 3
"""Every third voxel is enough to measure the fan."""


class Space(Protocol):
    """Where voxels are classified. NaN marks the voxels outside the field of view."""

    @property
    def beam(self) -> Array:
        """The direction of the sound, in this space."""

    def transform(self, volume: Volume) -> Volume: ...
    def inverse(self, volume: Volume) -> Volume: ...
    def from_world(self, points: Array) -> Array: ...


@dataclass(frozen=True, eq=False)
class Cartesian:
    """The volume as it is."""

    beam: Array

    def transform(self, volume: Volume) -> Volume:
        return volume

    inverse = transform

    def from_world(self, points: Array) -> Array:
        return points


@dataclass(frozen=True, eq=False)
class BeamLines:
    """Coordinates of two angles and the range. Angles are measured as arcs at `radius_mm` from the apex."""

    apex: Array
    frame: Array
    """Rows: lateral, elevational and axial unit vectors."""
    flat: bool
    """The fans are stacked along the elevation, which is then a distance and no angle."""
    radius_mm: float
    source: Volume

    @property
    def beam(self) -> Array:
        return np.array([0, 0, 1.0])

    def from_world(self, points: Array) -> Array:
        x, y, z = np.moveaxis((points - self.apex) @ self.frame.T, -1, 0)
        within, lateral = np.hypot(x, z), self.radius_mm * np.arctan2(x, z)
        if self.flat:
            return np.stack([lateral, y, within], axis=-1)
        return np.stack([lateral, self.radius_mm * np.arctan2(y, within), np.hypot(y, within)], axis=-1)

    def transform(self, volume: Volume) -> Volume:
        outline = self.from_world(_outline(volume))
        voxel_mm = volume.spacing_mm.mean()
        low, high = outline.min(axis=0) - voxel_mm, outline.max(axis=0) + OUTLINE_STEP * voxel_mm
        u, v, depth = (np.arange(*ends, voxel_mm, dtype=np.float32) for ends in zip(low, high, strict=True))
        turn, v, depth = u / self.radius_mm, v[:, None], depth[:, None, None]
        within, y = (depth, v) if self.flat else (depth * f(v / self.radius_mm) for f in (np.cos, np.sin))
        local = np.stack(np.broadcast_arrays(within * np.sin(turn), y, within * np.cos(turn)), axis=-1)
        matrix = np.diag([voxel_mm, voxel_mm, voxel_mm, 1.0])
        matrix[:3, 3] = low
        return Volume(interpolate(volume, local @ self.frame + self.apex, np.nan), matrix)

    def inverse(self, volume: Volume) -> Volume:
        """Back in the world, on a grid as coarse as `volume`'s."""
        step = max(1, round(volume.spacing_mm.mean() / self.source.spacing_mm.mean()))
        grid = self.source.regridded(self.source.array[::step, ::step, ::step], step, 0)
        points = self.from_world(grid.to_world(np.moveaxis(np.indices(grid.array.shape)[::-1], 0, -1)))
        smooth, nearest = (interpolate(volume, points, np.nan, order) for order in (1, 0))
        # Interpolating beside a NaN gives NaN, which would take one more cell off the field of view.
        return Volume(np.where(np.isnan(smooth), nearest, smooth), grid.ijk_to_world)


def cartesian_space(_: Volume, probe: Probe) -> Space:
    return Cartesian(probe.axis)


def beam_line_space(volume: Volume, probe: Probe) -> Space:
    """The beam lines of a fan. Those of a linear probe are parallel already."""
    outline = _outline(volume)
    if probe.apex is None or not len(outline):
        return Cartesian(probe.axis)
    flat = probe.swept_along is not None
    axial = unit(probe.axis)
    elevational = perpendicular(
        axial, volume.ijk_to_world[:3, 1] if probe.swept_along is None else probe.swept_along
    )
    space = BeamLines(
        probe.apex, np.array([np.cross(elevational, axial), elevational, axial]), flat, 1, volume
    )
    # Sizes are kept at the middle of the tissue, so that the needle's diameter still sets the wavelength.
    return replace(space, radius_mm=float(np.median(space.from_world(outline)[:, 2])))


def interpolate(volume: Volume, points: Array, outside: float = 0, order: int = 1) -> Array:
    """Values at world points (..., 3): trilinear, or with `order` 0 the nearest voxel's."""
    kji = np.moveaxis(volume.to_ijk(points), -1, 0)[::-1]
    return ndimage.map_coordinates(volume.array, kji, np.float32, order=order, cval=outside)


def _outline(volume: Volume) -> Array:
    sparse = volume.array[::OUTLINE_STEP, ::OUTLINE_STEP, ::OUTLINE_STEP]
    return volume.to_world(OUTLINE_STEP * np.argwhere(np.isfinite(sparse))[:, ::-1])
