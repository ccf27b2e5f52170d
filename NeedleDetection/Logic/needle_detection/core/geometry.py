"""Vectors, affine maps and polylines. Points are rows, in millimetres."""

from functools import cache
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

Array = NDArray[Any]


def unit(vectors: ArrayLike) -> Array:
    """Vectors scaled to length 1 along the last axis; zero stays zero."""
    vectors = np.asarray(vectors)
    return vectors / np.maximum(np.sqrt((vectors * vectors).sum(axis=-1, keepdims=True)), 1e-12)


def transform_points(matrix: Array, points: ArrayLike) -> Array:
    """Points (..., 3) under a 4x4 affine matrix."""
    return np.asarray(points) @ matrix[:3, :3].T + matrix[:3, 3]


def perpendicular(direction: Array, towards: Array) -> Array:
    """The unit vector square to the unit `direction` nearest to `towards`; any, if they are parallel."""
    for wanted in (towards, np.eye(3)[np.argmin(np.abs(direction))]):
        across = wanted - direction * (wanted @ direction)
        if across @ across > 1e-8:
            break
    return unit(across)


def angle_degrees(first: Array, second: Array) -> float:
    """The angle between two vectors, from 0 to 180."""
    return float(np.degrees(np.arccos(np.clip(unit(first) @ unit(second), -1, 1))))


def squared_distances(rows: Array, columns: Array) -> Array:
    """Between every point of one set and every point of another, as one matrix product."""
    squares = -2 * rows @ columns.T
    squares += (rows * rows).sum(axis=1)[:, None]
    squares += (columns * columns).sum(axis=1)
    return squares


def arc_lengths(polyline: Array) -> Array:
    """The distance along a polyline to each of its points."""
    return _pieces(polyline)[0]


def points_along(polyline: Array, distances: ArrayLike) -> Array:
    """The points at these distances along a polyline, which runs straight on past its ends."""
    distances = np.asarray(distances, dtype=float)
    knots, directions = _pieces(polyline)
    piece = np.searchsorted(knots[1:-1], distances)
    return polyline[piece] + (distances - knots[piece])[..., None] * directions[piece]


def resampled(polyline: Array, count: int) -> Array:
    """`count` points from end to end, with as many on each piece of the polyline as on any other."""
    return _resampling(len(polyline), count) @ polyline


def nearest_on_polyline(polyline: Array, points: Array, *, extended: bool = False) -> tuple[Array, Array]:
    """For each point, the nearest point of the polyline and how far along it that lies.

    With `extended`, the polyline runs straight on past both ends.
    """
    knots, directions = _pieces(polyline)
    low, high = np.zeros(len(directions)), np.diff(knots)
    if extended:
        low[0], high[-1] = -np.inf, np.inf
    offsets = points[:, None] - polyline[:-1]
    along = np.clip((offsets * directions).sum(axis=2), low, high)
    piece = ((offsets - along[..., None] * directions) ** 2).sum(axis=2).argmin(axis=1)
    along = along[np.arange(len(points)), piece]
    return polyline[piece] + along[:, None] * directions[piece], knots[piece] + along


def distances_to_polyline(polyline: Array, points: Array, *, extended: bool = False) -> Array:
    """Each point's distance from the polyline."""
    return np.linalg.norm(points - nearest_on_polyline(polyline, points, extended=extended)[0], axis=1)


@cache
def _resampling(old: int, new: int) -> Array:
    return np.maximum(1 - np.abs(np.linspace(0, old - 1, new)[:, None] - np.arange(old)), 0)


def _pieces(polyline: Array) -> tuple[Array, Array]:
    """The distance to each point, and the unit direction from each to the next."""
    steps = polyline[1:] - polyline[:-1]
    lengths = np.sqrt((steps * steps).sum(axis=1))
    return np.concatenate([[0.0], lengths.cumsum()]), steps / np.maximum(lengths, 1e-12)[:, None]
