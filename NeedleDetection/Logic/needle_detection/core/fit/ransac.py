"""RANSAC for several line segments, with all trials judged at once."""

import numpy as np
from numpy.random import Generator

from ..geometry import Array, squared_distances, unit

SAME_DIRECTION = 0.88
"""The cosine above which a voxel's own direction agrees with a line's: 28 degrees."""
PARALLEL = 0.97
AIMED = 0.94
"""The squared cosine above which a voxel points at another: 14 degrees."""
LEAST_INLIERS = 3


def ransac_lines(
    points: Array,
    tolerance_mm: float,
    count: int,
    rng: Generator,
    *,
    trials: int = 300,
    weights: Array | None = None,
    directions: Array | None = None,
    longest_gap_mm: float = np.inf,
    parallel_favour: float = 1.0,
) -> list[Array]:
    """At most `count` segments (2, 3), each the least-squares fit to inliers that no earlier one claimed.

    With `directions`, pairs are drawn only among points that point at each other, and so few trials suffice.
    Each segment scales the votes of the trials parallel to it by `parallel_favour`.
    """
    if len(points) < LEAST_INLIERS:
        return []
    origin = points.mean(axis=0)
    points = (points - origin).astype(np.float32)
    weights = np.ones(len(points), np.float32) if weights is None else weights.astype(np.float32)
    # Evenly spaced draws leave no stretch of the points without a trial.
    shares = np.sqrt(weights, dtype=float).cumsum()
    first = np.searchsorted(shares, (np.arange(trials) + rng.random()) / trials * shares[-1])
    apart = squared_distances(points[first], points)
    if directions is None:
        second = rng.integers(len(points), size=trials)
    else:
        directions = directions.astype(np.float32)
        second = _partners(points, directions, weights, first, apart, tolerance_mm, rng)
    axes = unit(points[second] - points[first])
    along = _ahead(points[first], axes, points)
    off_axis = apart - along * along
    trial, point = _pairs(off_axis < tolerance_mm**2)
    votes = np.zeros((len(points), trials), np.float32)
    votes[point, trial] = 1 - (off_axis[trial, point] / tolerance_mm**2) ** 2
    if directions is not None:
        votes[point, trial] *= np.abs(_dots(axes[trial], directions[point])) > SAME_DIRECTION
    lines: list[Array] = []
    totals, favour = weights @ votes, np.ones(trials, np.float32)
    for _ in range(2 * count):
        best = int((totals * favour).argmax())
        inliers = np.flatnonzero(votes[:, best] * weights)
        if len(lines) == count or not len(inliers):
            break
        run = _heaviest_run(inliers, along[best], weights, longest_gap_mm)
        if len(run) >= LEAST_INLIERS and np.ptp(along[best, run]) > tolerance_mm:
            lines.append(origin + least_squares_line(points[run].astype(float), weights[run]))
        favour[np.abs(axes @ axes[best]) > PARALLEL] *= parallel_favour
        # An echo is wider than the tolerance; its flanks must not come back as another line.
        start, stop = along[best, run].min(), along[best, run].max()
        claimed = (off_axis[best] < 2 * tolerance_mm**2) & (along[best] >= start) & (along[best] <= stop)
        totals -= weights[claimed] @ votes[claimed]
        weights[claimed] = 0
    return lines


def least_squares_line(points: Array, weights: Array | None = None) -> Array:
    """The segment (2, 3) along the points' principal axis, from the first of them to the last."""
    weights = np.ones(len(points)) if weights is None else weights
    centre = weights @ points / weights.sum()
    centred = points - centre
    axis = np.linalg.eigh(centred.T * weights @ centred)[1][:, -1]
    # An eigenvector's sign depends on the world's pose; the points' order does not.
    axis *= np.copysign(1, (points[-1] - points[0]) @ axis)
    along = centred @ axis
    return centre + np.array([[along.min()], [along.max()]]) * axis


def _partners(
    points: Array,
    directions: Array,
    weights: Array,
    first: Array,
    apart: Array,
    tolerance_mm: float,
    rng: Generator,
) -> Array:
    """For each first point, a random one that lies ahead of it, not too near, and points the same way."""
    trial, point = _pairs(_ahead(points[first], directions[first], points) ** 2 > AIMED * apart)
    gaps, back = apart[trial, point], _dots(directions[point], points[point] - points[first[trial]])
    fitting = (
        (back * back > AIMED * gaps) & (gaps > (2 * tolerance_mm) ** 2) & (gaps < (25 * tolerance_mm) ** 2)
    )
    chances = np.zeros_like(apart)
    chances[trial, point] = fitting * np.sqrt(weights[point]) * rng.random(len(point), dtype=np.float32)
    return chances.argmax(axis=1)


def _ahead(origins: Array, axes: Array, points: Array) -> Array:
    """(axes, points): each point's coordinate along each axis."""
    along = axes @ points.T
    along -= _dots(axes, origins)[:, None]
    return along


def _dots(first: Array, second: Array) -> Array:
    return np.einsum("ij,ij->i", first, second)


def _pairs(mask: Array) -> tuple[Array, Array]:
    """The rows and columns that are set: few, so that what follows is cheap. Faster than `nonzero`."""
    return np.divmod(np.flatnonzero(mask), mask.shape[1])


def _heaviest_run(inliers: Array, along: Array, weights: Array, longest_gap_mm: float) -> Array:
    inliers = inliers[np.argsort(along[inliers])]
    runs = np.concatenate([[0], np.cumsum(np.diff(along[inliers]) > longest_gap_mm)])
    return inliers[runs == np.bincount(runs, weights[inliers]).argmax()]
