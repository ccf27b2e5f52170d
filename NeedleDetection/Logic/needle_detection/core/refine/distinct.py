"""Tells lines apart from second findings of the same one."""

from collections.abc import Sequence

import numpy as np

from ..geometry import Array, resampled, squared_distances

POINTS_COMPARED = 5


def distinct(lines: Sequence[Array], apart_mm: float) -> list[int]:
    """The indices of the lines that do not mostly run within `apart_mm` of an earlier, kept one."""
    if len(lines) < 2:
        return list(range(len(lines)))
    # Every line as the same few pieces, so that all pairs are compared at once.
    shapes = np.array([resampled(line, POINTS_COMPARED) for line in lines]) - lines[0][0]
    points, starts = shapes.reshape(-1, 3), shapes[:, :-1].reshape(-1, 3)
    pieces = np.diff(shapes, axis=1).reshape(-1, 3)
    lengths = (pieces * pieces).sum(axis=1) + 1e-12
    ahead = points @ pieces.T - (starts * pieces).sum(axis=1)
    share = (ahead / lengths).clip(0, 1)
    gaps = squared_distances(points, starts) - share * (2 * ahead - share * lengths)
    close = (gaps < apart_mm**2).reshape(len(lines), POINTS_COMPARED, len(lines), -1).any(axis=3)
    near = close.sum(axis=1) > POINTS_COMPARED / 2
    kept: list[int] = []
    for n, twins in enumerate(near | near.T):
        if not twins[kept].any():
            kept.append(n)
    return kept
