"""True lines from a label volume."""

import numpy as np
from numpy.polynomial import polynomial
from scipy import ndimage

from ..choices import MAX_COUNT
from ..core.geometry import Array
from ..core.volume import Volume
from ..errors import InputError

MIN_ELONGATION = 1.5
"""A piece that is not this much longer than wide has no axis: it is a stray dab of the brush."""
MIN_VOXELS = 5
CURVE_POINTS = 17
CURVE_DEGREE = 3
SAME_LINE_WIDTHS = 4.0
"""A piece continues a line when it lies within this many of that line's standard deviations across."""


def lines_from_labels(labels: Volume, curved: bool = False) -> list[Array]:
    """The centre line of each painted needle, as (n, 3) world points. Either end may be the tip.

    Needles differ in label or lie apart. Pieces of one label on one line, as when painted around a gap in
    the echo or in every other slice, are one needle.
    """
    painted = np.argwhere(labels.array > 0)
    values = labels.array[tuple(painted.T)]
    if len(np.unique(values)) > MAX_COUNT:
        raise InputError(f"The truth has over {MAX_COUNT} different values; give a label volume or markups.")
    needles = [
        points
        for value in np.unique(values)
        for points in _needles_of(painted[values == value], labels)
        if _is_elongated(points, labels)
    ]
    if len(painted) and not needles:
        raise InputError("No label in the truth is long and thin; paint each needle along its length.")
    return [_centre_line(points, curved) for points in needles]


def _needles_of(kji: Array, labels: Volume) -> list[Array]:
    inside = kji - kji.min(axis=0)
    mask = np.zeros(inside.max(axis=0) + 1, bool)
    mask[tuple(inside.T)] = True
    pieces = ndimage.label(mask, np.ones((3, 3, 3)))[0][tuple(inside.T)]
    points = labels.to_world(kji[:, ::-1])
    groups: list[Array] = []
    for piece in np.argsort(-np.bincount(pieces)[1:], kind="stable") + 1:
        part = points[pieces == piece]
        for index, group in enumerate(groups):
            joined = np.vstack([group, part])
            centre, axis, _, _ = _principal_axis(joined)
            width = max(_principal_axis(group)[3], labels.spacing_mm.min() / 2)
            if np.linalg.norm(np.cross(joined - centre, axis), axis=1).max() <= SAME_LINE_WIDTHS * width:
                groups[index] = joined
                break
        else:
            groups.append(part)
    return groups


def _principal_axis(points: Array) -> tuple[Array, Array, float, float]:
    """The centre, the long axis, and the standard deviations along it and across it."""
    variances, axes = np.linalg.eigh(np.cov(points.T, bias=True))
    _, across, along = np.sqrt(np.maximum(variances, 0))
    return points.mean(axis=0), axes[:, 2], along, across


def _is_elongated(points: Array, labels: Volume) -> bool:
    _, _, along, across = _principal_axis(points)
    return len(points) >= MIN_VOXELS and along > MIN_ELONGATION * max(across, labels.spacing_mm.min())


def _centre_line(points: Array, curved: bool) -> Array:
    centre, axis, _, _ = _principal_axis(points)
    along = (points - centre) @ axis
    steps = np.linspace(along.min(), along.max(), CURVE_POINTS if curved else 2)
    return polynomial.polyval(steps, polynomial.polyfit(along, points, CURVE_DEGREE if curved else 1)).T
