"""The views of a needle, and its tip's pose, as rigid right-handed 4x4 matrices.

A plane's columns are the screen's right, the screen's up, the normal towards the viewer, and the centre.
The planes of a bent needle follow its tangent at the tip.
"""

from dataclasses import replace

import numpy as np

from .geometry import Array, perpendicular, points_along, unit
from .result import Needle


def long_axis_plane(needle: Needle) -> Array:
    """The plane of needle and beam: the probe is straight above, and the needle comes in from the left."""
    up = -unit(needle.beam)
    return _frame(perpendicular(up, needle.direction), up, _middle(needle))


def second_long_axis_plane(needle: Needle) -> Array:
    """The plane through the needle that is square to the long-axis plane, seen from the probe."""
    return _frame(needle.direction, np.cross(_towards_probe(needle), needle.direction), _middle(needle))


def short_axis_plane(needle: Needle, offset_mm: float = 0.0) -> Array:
    """The cross-section `offset_mm` past the tip (negative along the shaft), with the probe at the top."""
    if offset_mm:
        # A bent shaft is cut square to its own tangent there.
        distance_mm = needle.length_mm + offset_mm
        needle = replace(needle, points=points_along(needle.points, [distance_mm - 1e-3, distance_mm]))
    return tip_transform(needle)


def tip_transform(needle: Needle) -> Array:
    """Needle to world as in SlicerIGT: the tip at the origin and the shaft along -Z. +Y faces the probe."""
    up = _towards_probe(needle)
    return _frame(np.cross(up, needle.direction), up, needle.tip)


def _towards_probe(needle: Needle) -> Array:
    return perpendicular(needle.direction, -needle.beam)


def _middle(needle: Needle) -> Array:
    return needle.tip - needle.direction * needle.length_mm / 2


def _frame(right: Array, up: Array, origin: Array) -> Array:
    frame = np.eye(4)
    frame[:3] = np.column_stack([right, up, np.cross(right, up), origin])
    return frame
