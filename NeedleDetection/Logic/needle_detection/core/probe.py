"""The direction of the sound at each point of a volume."""

from dataclasses import dataclass

import numpy as np

from .geometry import Array, unit


@dataclass(frozen=True, eq=False)
class Probe:
    axis: Array
    """The unit direction in which the probe looks."""
    apex: Array | None = None
    """Where a fan's beams meet; None for parallel beams."""
    swept_along: Array | None = None
    """For a stack of flat fans, the unit direction of the line of their apexes."""
    certainty: float = np.inf
    """The log-odds that the probe looks along `axis` rather than against it."""

    def beam_at(self, points: Array) -> Array:
        """Unit beam directions at points (..., 3)."""
        if self.apex is None:
            return np.broadcast_to(self.axis, points.shape)
        rays = points - self.apex
        if self.swept_along is not None:
            rays = rays - (rays @ self.swept_along)[..., None] * self.swept_along
        return unit(rays)
