"""What the other lines say about each one: a fascicle has parallel neighbours, a needle rarely."""

from collections.abc import Sequence

import numpy as np

from ..geometry import Array, unit

PARALLEL = np.cos(np.radians(12))
OWN_ECHO_UNITS = 9.0
"""A line this near to another's axis may be its reverberation, and is no witness."""
USUAL_LINES = 12


def parallel_fibres(lines: Sequence[Array], chances: Array, count: int, unit_mm: float) -> Array:
    """For each line, how much tissue runs with it, given each line's chance of being a needle."""
    ends = np.array([line[[0, -1]] for line in lines])
    centres, directions = ends.mean(axis=1), unit(ends[:, 1] - ends[:, 0])
    offsets = centres - centres[:, None]
    off_axis = offsets - (offsets @ directions[..., None]) * directions[:, None]
    near = (off_axis**2).sum(axis=2) < (OWN_ECHO_UNITS * unit_mm) ** 2
    parallel = np.abs(directions @ directions.T) > PARALLEL
    tissue = np.prod(1 - chances[:, None] * (near & parallel), axis=0)
    fibres = (parallel & ~near) @ tissue * USUAL_LINES / max(len(lines), USUAL_LINES)
    # Among catheters side by side, parallel lines are their artefacts, and say nothing against them.
    return np.log1p(fibres) / np.clip((chances**8).sum(), 1, count)
