"""Moves a rough line onto the brightest axis near it (thesis III-D5; 2017, Eq. 2)."""

import numpy as np

from ..core.geometry import Array, perpendicular, unit
from ..core.volume import Volume
from .beam_lines import interpolate

MOST_STEPS = 60


def detection_error(volume: Volume, knots: Array) -> Array:
    """255 less the mean grey level along each line (Eq. 9), for lines given as (..., knots, 3)."""
    length_mm = np.linalg.norm(knots[..., -1, :] - knots[..., 0, :], axis=-1).mean()
    samples = int(length_mm / volume.spacing_mm.min()) + 2
    return 255 - interpolate(volume, through_knots(knots, samples)).mean(axis=-1)


def through_knots(knots: Array, count: int) -> Array:
    """`count` points on the line through two evenly spaced knots, or the parabola through three."""
    terms = knots.shape[-2]
    given, wanted = (np.vander(np.linspace(-1, 1, n), terms) for n in (terms, count))
    return wanted @ np.linalg.inv(given) @ knots


def diamond_descent(volume: Volume, knots: Array, beam: Array) -> Array:
    """Moves one knot at a time by a voxel, up, down or sideways, for as long as the error falls.

    Knots never move along the line, which would shrink it onto its brightest spot.
    """
    direction = unit(knots[-1] - knots[0])
    down = perpendicular(direction, beam)
    across = np.array([down, np.cross(direction, down)]) * volume.spacing_mm.min()
    moves = (np.eye(len(knots))[:, None, :, None] * np.vstack([across, -across])[:, None]).reshape(
        -1, *knots.shape
    )
    # Staying put comes first, so that it wins a tie.
    moves = np.concatenate([np.zeros((1, *knots.shape)), moves])
    for _ in range(MOST_STEPS):
        best = detection_error(volume, knots + moves).argmin()
        if not best:
            break
        knots = knots + moves[best]
    return knots
