"""Finds a fan that opens along an axis of the array, from its silhouettes along the other two."""

from dataclasses import dataclass
from itertools import product

import numpy as np

from ..geometry import Array, unit
from ..probe import Probe
from ..volume import Volume

SIDE_SLOPES = (0.1, 3.0)
"""The tangent of the angle between a fan's side and its axis: 6 to 72 degrees."""
FAN_CERTAINTY = 6.0


@dataclass(frozen=True)
class _Wedge:
    """Two straight sides in a silhouette, in the silhouette's pixels."""

    rows: int
    apex_row: float
    apex_column: float
    opening: float


def find_fan(glanced: Volume, centre: Array, speckle_axis: Array) -> Probe | None:
    """`centre` is the middle of the field of view; `speckle_axis` is a second opinion on the direction."""
    filled = glanced.array.transpose() > 0
    if filled.mean() > 0.99:
        return None
    shadows = [filled.max(axis=axis) for axis in range(3)]

    def silhouette(deep: int, sign: int, across: int) -> Array:
        shadow = shadows[3 - deep - across]
        return (shadow if deep < across else shadow.T)[::sign]

    found: dict[tuple[int, int], dict[int, _Wedge]] = {key: {} for key in product(range(3), (1, -1))}
    for (deep, sign), across in product(found, range(3)):
        aspect = glanced.spacing_mm[across] / glanced.spacing_mm[deep]
        if across != deep and (wedge := _wedge(silhouette(deep, sign, across), aspect)):
            found[deep, sign][across] = wedge
    agreement = np.abs(unit(glanced.ijk_to_world[:3, :3].T) @ speckle_axis)
    support = {key: sum(w.rows for w in found[key].values()) / glanced.size[key[0]] for key in found}
    deep, sign = max(support, key=lambda key: support[key] * (0.3 + agreement[key[0]]))
    # A tilted box also widens from a corner, but it does so from both ends.
    one_way = support[deep, sign] > 1.5 * support[deep, -sign]
    if not one_way or (agreement[deep] < 0.75 and support[deep, sign] < 0.8):
        return None

    widest = max(wedge.opening for wedge in found[deep, sign].values())
    wedges = {across: wedge for across, wedge in found[deep, sign].items() if wedge.opening > 0.3 * widest}
    apex, swept_along = glanced.to_ijk(centre), None
    apex[list(wedges)] = [wedge.apex_column for wedge in wedges.values()]
    row = np.average([w.apex_row for w in wedges.values()], weights=[w.opening**2 for w in wedges.values()])
    apex[deep] = row if sign > 0 else glanced.size[deep] - 1 - row
    for across in {0, 1, 2} - {deep, *wedges}:
        # Where the box cuts a pyramid's sides too short to fit, its top is still narrower than its middle.
        widths = np.trim_zeros(silhouette(deep, sign, across).sum(axis=1))
        if across in found[deep, sign] or widths[1] > 0.9 * widths.max():
            swept_along = unit(glanced.ijk_to_world[:3, across])
    return Probe(unit(centre - glanced.to_world(apex)), glanced.to_world(apex), swept_along, FAN_CERTAINTY)


def _wedge(silhouette: Array, aspect: float) -> _Wedge | None:
    """The straight sides along which a silhouette widens from its first rows."""
    left, right = silhouette.argmax(axis=1), silhouette.shape[1] - 1 - silhouette[:, ::-1].argmax(axis=1)
    widths = np.where(silhouette.any(axis=1), right - left, 0)
    rows = np.arange((widths > 0).argmax() + 1, (widths >= widths.max() - 1).argmax() + 1)
    sides = []
    for edge, limit in ((left, 0), (right, silhouette.shape[1] - 1)):
        free = rows[edge[rows] != limit]
        if len(free) < 4:
            return None
        centred, columns = free - free.mean(), edge[free] - edge[free].mean()
        slope = centred @ columns / (centred @ centred)
        outwards = slope * aspect * (1 if limit else -1)
        if (columns - slope * centred).std() > 0.6 or not SIDE_SLOPES[0] < outwards < SIDE_SLOPES[1]:
            return None
        sides.append((slope, edge[free].mean() - slope * free.mean()))
    (left_slope, left_start), (right_slope, right_start) = sides
    apex_row = (left_start - right_start) / (right_slope - left_slope)
    return _Wedge(
        len(rows), apex_row, left_start + left_slope * apex_row, (right_slope - left_slope) * aspect
    )
