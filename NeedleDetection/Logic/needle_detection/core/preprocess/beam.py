"""Estimates the probe from the volume: by the fan's outline, or else by the grain of the speckle."""

from dataclasses import dataclass

import numpy as np

from ..geometry import Array, unit
from ..probe import Probe
from ..volume import Volume

SPECKLE_SAMPLES = 3000
SIDE_SLOPES = (0.1, 3.0)
"""The tangent of the angle between a fan's side and its axis: 6 to 72 degrees."""
FAN_CERTAINTY = 6.0
_CUBE = np.indices((2, 2, 2)).reshape(3, -1).T


def estimate_probe(volume: Volume, glanced: Volume, grey_span: float, given: Array | None = None) -> Probe:
    """`glanced` is a sparse copy of the volume; `given` is the user's word on the direction."""
    filled = np.flatnonzero(glanced.array)
    if not len(filled):
        return Probe(unit(volume.ijk_to_world[:3, 1] if given is None else given), certainty=0)
    # Stepping by the golden ratio spreads the samples evenly with no pattern.
    chosen = np.sort(
        filled[(np.arange(min(SPECKLE_SAMPLES, len(filled))) * 0.618034 % 1 * len(filled)).astype(int)]
    )
    points = glanced.to_world(np.stack(np.unravel_index(chosen, glanced.array.shape)[::-1], axis=1))
    axis = _finest_direction(volume, points) if given is None else unit(given)
    fan = _fan(glanced, points.mean(axis=0), axis)
    if given is not None:
        return fan if fan and fan.axis @ axis > 0.9 else Probe(axis)
    if fan:
        return fan
    # Echoes fade with depth, and most files store the shallowest row first. Both are weak signs.
    depths = (points - points.mean(axis=0)) @ axis
    fading = -float(depths @ glanced.array.ravel()[chosen]) / (np.abs(depths).sum() + 1e-9) / grey_span
    along_index = volume.world_to_ijk[:3, :3] @ axis * volume.spacing_mm
    log_odds = float(np.clip(25 * fading, -2.5, 2.5) + 0.5 * along_index[np.abs(along_index).argmax()])
    return Probe(axis if log_odds >= 0 else -axis, certainty=abs(log_odds))


def _finest_direction(volume: Volume, points: Array) -> Array:
    """The direction in which grey levels change fastest: resolution is best along the beam."""
    # Differences level off with distance, so take them over the same distance on each axis.
    lags = np.minimum(np.rint(volume.spacing_mm.max() / volume.spacing_mm), 3).astype(int)
    lags = np.minimum(lags, volume.size - 1)
    corners = np.minimum(np.rint(volume.to_ijk(points)).astype(int), volume.size - 1 - lags)
    strides = np.array([1, volume.size[0], volume.size[0] * volume.size[1]])
    cubes = volume.array.ravel().take((corners @ strides)[:, None] + (_CUBE * lags) @ strides)
    whole = cubes.all(axis=1)
    cubes = cubes[whole] if whole.mean() > 0.2 else cubes
    gradients = (cubes @ ((2.0 * _CUBE - 1) / np.maximum(lags, 1))) @ volume.world_to_ijk[:3, :3]
    power = (gradients**2).sum(axis=1)
    weighted = gradients / (power + power.mean() + 1e-9)[:, None]  # a few strong edges must not decide
    return np.linalg.eigh(weighted.T @ gradients)[1][:, -1]


@dataclass(frozen=True)
class _Wedge:
    """Two straight sides in a silhouette, in the silhouette's pixels."""

    rows: int
    apex_row: float
    apex_column: float
    opening: float


def _fan(glanced: Volume, centre: Array, speckle_axis: Array) -> Probe | None:
    """A fan that opens along an axis of the array, seen in the silhouettes along the other two."""
    filled = glanced.array.transpose() > 0
    if filled.mean() > 0.99:
        return None
    silhouettes = [filled.any(axis=axis) for axis in range(3)]
    found: dict[tuple[int, int], dict[int, _Wedge]] = {}
    for deep in range(3):
        for sign in (1, -1):
            found[deep, sign] = {}
            for across in {0, 1, 2} - {deep}:
                silhouette = silhouettes[3 - deep - across]
                aspect = glanced.spacing_mm[across] / glanced.spacing_mm[deep]
                if wedge := _wedge((silhouette if deep < across else silhouette.T)[::sign], aspect):
                    found[deep, sign][across] = wedge
    agreement = np.abs(unit(glanced.ijk_to_world[:3, :3].T) @ speckle_axis)
    support = {
        key: sum(w.rows for w in wedges.values()) / glanced.size[key[0]] for key, wedges in found.items()
    }
    deep, sign = max(support, key=lambda key: support[key] * (0.3 + agreement[key[0]]))
    # A tilted box also widens from a corner, but it does so from both ends.
    if support[deep, sign] <= 1.5 * support[deep, -sign] or (
        agreement[deep] < 0.75 and support[deep, sign] < 0.8
    ):
        return None
    widest = max(wedge.opening for wedge in found[deep, sign].values())
    wedges = {across: wedge for across, wedge in found[deep, sign].items() if wedge.opening > 0.3 * widest}
    apex = glanced.to_ijk(centre)
    apex[list(wedges)] = [wedge.apex_column for wedge in wedges.values()]
    row = np.average([w.apex_row for w in wedges.values()], weights=[w.opening**2 for w in wedges.values()])
    apex[deep] = row if sign > 0 else glanced.size[deep] - 1 - row
    flat = [unit(glanced.ijk_to_world[:3, axis]) for axis in {0, 1, 2} - {deep, *wedges}]
    apex_world = glanced.to_world(apex)
    return Probe(unit(centre - apex_world), apex_world, flat[0] if flat else None, FAN_CERTAINTY)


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
