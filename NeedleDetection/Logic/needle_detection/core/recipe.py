"""A method is a recipe: one stage that proposes rough lines, and one that finishes them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from .geometry import Array, unit
from .probe import Probe
from .result import Candidates, Needle
from .settings import Settings
from .volume import Volume


@dataclass(frozen=True, eq=False)
class Scan:
    """A volume made ready for any method."""

    volume: Volume
    """8-bit voxels, 0 wherever the scanner gave no data."""
    probe: Probe
    unit_mm: float
    """The finest detail of a needle's echo to be expected here; the default method's sizes are in these."""
    dark: float
    bright: float
    """With `dark`, the grey levels that span the tissue."""

    def greys(self, values: Array) -> Array:
        """Voxel values from 0 (dark) to 1 (bright)."""
        return np.maximum((values - np.float32(self.dark)) / np.float32(self.bright - self.dark), -0.1)

    def across(self, tangents: Array, beams: Array) -> Array:
        """(n, 2, 3): unit vectors square to each tangent, as near as can be to its beam and sideways."""
        # The nudge picks some frame for a line that runs exactly along the beam.
        nudge = np.array([1, 2, 3]) * 1e-4 @ self.volume.ijk_to_world[:3, :3].T
        side = unit(np.cross(tangents, beams + nudge))
        return np.stack([np.cross(side, tangents), side], axis=1)

    def positions(self, centres: Array, axes: Array, offsets: Array) -> Array:
        """(3, n, samples): the i, j and k of `offsets` in units, along each of n centres' own `axes`."""
        steps = axes.reshape(-1, 3) @ self.volume.world_to_ijk[:3, :3].T * self.unit_mm
        frames = np.concatenate([steps.reshape(axes.shape), self.volume.to_ijk(centres)[:, None]], axis=1)
        homogeneous = np.vstack([offsets.T, np.ones(len(offsets))]).astype(np.float32)
        return np.ascontiguousarray(frames.transpose(2, 0, 1), np.float32) @ homogeneous


@dataclass(frozen=True, eq=False)
class Proposal:
    lines: Sequence[Array]
    """Rough (n, 3) polylines in the world, most promising first. Either end may be the tip."""
    candidates: Candidates | None = None


@dataclass(frozen=True)
class Recipe:
    propose: Callable[[Scan, Settings], Proposal]
    finish: Callable[[Scan, Sequence[Array], Settings], list[Needle]]
    """Refines rough lines, finds their tips and gives each a confidence."""
    propose_harder: Callable[[Scan, Settings], Proposal] | None = None
    """A slower second look, for when the first finds nothing for sure."""
