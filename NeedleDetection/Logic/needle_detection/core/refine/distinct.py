"""Tells lines apart from second findings of the same one."""

from collections.abc import Sequence

import numpy as np

from ..geometry import Array

POINTS_COMPARED = 5


def distinct(lines: Sequence[Array], apart_mm: float) -> list[int]:
    """The indices of the lines that do not mostly run within `apart_mm` of an earlier, kept one."""
    if len(lines) < 2:
        return list(range(len(lines)))
    # Every line as the same few pieces, so that all pairs are compared at once.
    shapes = np.array([_resampled(line) for line in lines])
    starts, pieces = shapes[:, :-1], np.diff(shapes, axis=1)
    offsets = shapes[:, :, None, None] - starts
    along = ((offsets * pieces).sum(axis=-1) / ((pieces * pieces).sum(axis=-1) + 1e-12)).clip(0, 1)
    near = (((offsets - along[..., None] * pieces) ** 2).sum(axis=-1).min(axis=-1) < apart_mm**2).mean(
        axis=1
    ) > 0.5
    kept: list[int] = []
    for n, twins in enumerate(near | near.T):
        if not twins[kept].any():
            kept.append(n)
    return kept


def _resampled(line: Array) -> Array:
    index, share = np.divmod(np.linspace(0, len(line) - 1.000001, POINTS_COMPARED), 1)
    before, after = line[index.astype(int)], line[index.astype(int) + 1]
    return before + share[:, None] * (after - before)
