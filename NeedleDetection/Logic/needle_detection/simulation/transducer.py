"""The probe's beams, and scan conversion from them to voxels.

The probe's frame has x lateral, y along the probe's axis and z elevational. Arrays in beam space are
indexed [range, elevation, lateral].
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse

from ..core.geometry import Array, unit

FLAT_MM = 1e5
"""The radius of a linear array: its beams are parallel."""
SIGMA_SAMPLES = 1.0
"""The point-spread function's standard deviation, in samples of beam space."""
FWHM_PER_SIGMA = 2.355


@dataclass(frozen=True)
class Sector:
    """Beams that fan out in one plane from `radius_mm` behind the probe's face."""

    radius_mm: float
    half_angle: float
    step_angle: float

    @cached_property
    def angles(self) -> Array:
        half = int(self.half_angle / self.step_angle) + 3  # spare beams keep the blur whole at the edge
        return np.arange(-half, half + 1) * self.step_angle

    def to_beams(self, across: Array, depth: Array) -> tuple[Array, Array, Array]:
        """Fractional beam index, range from the face, and whether the sector covers the point."""
        angle = np.arctan2(across, depth + self.radius_mm)
        reach = np.hypot(across, depth + self.radius_mm) - self.radius_mm
        return (angle - self.angles[0]) / self.step_angle, reach, np.abs(angle) <= self.half_angle


@dataclass(frozen=True, eq=False)
class Transducer:
    lateral: Sector
    elevation: Sector
    step_mm: float
    """Between samples along a beam."""
    size: Array
    """Voxels along x, y and z."""
    spacing_mm: Array

    @classmethod
    def covering(
        cls, size: Array, spacing_mm: Array, radii_mm: tuple[float, float], half_angles: Array, fwhm_mm: Array
    ) -> "Transducer":
        """Beams for a box of voxels. `fwhm_mm` is the resolution along x, y and z at half depth."""
        extent, steps = size * spacing_mm, fwhm_mm / FWHM_PER_SIGMA / SIGMA_SAMPLES
        lateral, elevation = (
            Sector(
                radius,
                half_angle if radius < FLAT_MM else extent[axis] / 2 / radius,
                steps[axis] / (radius + extent[1] / 2),
            )
            for axis, radius, half_angle in zip((0, 2), radii_mm, half_angles, strict=True)
        )
        return cls(lateral, elevation, steps[1], size, spacing_mm)

    @property
    def extent_mm(self) -> Array:
        return self.size * self.spacing_mm

    @property
    def sigmas_mm(self) -> tuple[float, float]:
        """The point-spread function's width across and along the beam, at half depth."""
        across_mm = self.lateral.step_angle * (self.lateral.radius_mm + self.extent_mm[1] / 2)
        return SIGMA_SAMPLES * across_mm, SIGMA_SAMPLES * self.step_mm

    @property
    def origin(self) -> Array:
        return -(self.size - 1) * self.spacing_mm / 2 * [1, 0, 1]

    @property
    def apex(self) -> Array | None:
        return np.array([0, -self.lateral.radius_mm, 0]) if self.lateral.radius_mm < FLAT_MM else None

    @cached_property
    def ranges_mm(self) -> Array:
        return np.arange(-3, self.extent_mm[1] / self.step_mm + 3) * self.step_mm

    @property
    def shape(self) -> tuple[int, int, int]:
        return len(self.ranges_mm), len(self.elevation.angles), len(self.lateral.angles)

    @cached_property
    def positions(self) -> tuple[Array, Array, Array]:
        """x, y and z of the samples of beam space; they broadcast against each other."""
        reach = self.ranges_mm[:, None, None] + self.lateral.radius_mm
        x = reach * np.sin(self.lateral.angles)
        in_plane = reach * np.cos(self.lateral.angles) - self.lateral.radius_mm
        tilt, radius = self.elevation.angles[:, None], self.elevation.radius_mm
        y = (in_plane + radius) * np.cos(tilt) - radius
        z = (in_plane + radius) * np.sin(tilt)
        return x.astype(np.float32), y.astype(np.float32), z.astype(np.float32)

    def locate(self, points: Array) -> tuple[Array, Array]:
        """Fractional beam-space indices of points (n, 3), and whether each is in the field of view."""
        plane, in_plane, swept = self.elevation.to_beams(points[:, 2], points[:, 1])
        beam, reach, covered = self.lateral.to_beams(points[:, 0], in_plane)
        index = np.stack([(reach - self.ranges_mm[0]) / self.step_mm, plane, beam], axis=1)
        voxel = (points - self.origin) / self.spacing_mm
        boxed = ((voxel >= 0) & (voxel <= self.size - 1)).all(axis=1)
        return index, swept & covered & boxed & self._in_range(reach)

    def beam_at(self, points: Array) -> Array:
        """Unit beam directions at points (n, 3): the gradient of the range."""
        nudged = [self.locate(points + nudge)[0][:, 0] for nudge in np.eye(3) * 0.01]
        return unit(np.stack(nudged, axis=1) - self.locate(points)[0][:, :1])

    def scan_convert(self, beams: Array) -> Array:
        """Beam-space values on voxels [z, y, x], 0 outside the field of view. One plane at a time."""
        x, y, z = (
            self.origin[axis] + np.arange(self.size[axis]) * self.spacing_mm[axis] for axis in range(3)
        )
        ranges, planes, _ = self.shape
        beam, reach, covered = self.lateral.to_beams(x, self.ranges_mm[:, None])
        rows = (reach - self.ranges_mm[0]) / self.step_mm
        within_planes = _bilinear(rows, beam, covered & self._in_range(reach), (ranges, beams.shape[2]))
        fans = within_planes @ beams.transpose(0, 2, 1).reshape(-1, planes)
        fans = fans.reshape(ranges, len(x), planes).transpose(0, 2, 1).reshape(-1, len(x))
        plane, in_plane, swept = self.elevation.to_beams(z[:, None], y)
        across_planes = _bilinear(
            (in_plane - self.ranges_mm[0]) / self.step_mm, plane, swept, (ranges, planes)
        )
        return (across_planes @ fans).reshape(len(z), len(y), len(x))

    def _in_range(self, reach: Array) -> Array:
        return (reach >= -self.step_mm) & (reach <= self.extent_mm[1] + self.step_mm)


def _bilinear(rows: Array, columns: Array, wanted: Array, shape: tuple[int, int]) -> sparse.csr_array:
    """The matrix that interpolates a flattened image of `shape` at the wanted (row, column) positions."""
    wanted = wanted & (rows >= 0) & (rows < shape[0] - 1)
    targets = np.flatnonzero(wanted)
    (row, down), (column, right) = np.divmod(rows[wanted], 1), np.divmod(columns[wanted], 1)
    sources = (row * shape[1] + column).astype(int) + np.array([[0], [1], [shape[1]], [shape[1] + 1]])
    weights = np.array([(1 - down) * (1 - right), (1 - down) * right, down * (1 - right), down * right], "f4")
    entries = (weights.ravel(), (np.tile(targets, 4), sources.ravel()))
    return sparse.csr_array(entries, shape=(wanted.size, shape[0] * shape[1]))
