"""Straightens the voxels around lines into stacks of cross-sections."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..geometry import Array, arc_lengths, points_along, unit
from ..recipe import Scan
from ..volume import Volume

STEP_UNITS = 1.25
"""Between stations, in the scan's units."""
MARGIN_STATIONS = 13
"""At least this many are read past each end of a line, to see whether it goes on."""
MOST_STATIONS = 640
RINGS = ((0, 1), (1, 8), (2.1, 12), (3.3, 16), (4.8, 16), (6.8, 16), (9.5, 16))
"""A cross-section's samples, as (radius in units, count)."""
SECTION = np.array([
    (radius * np.cos(angle), radius * np.sin(angle))
    for radius, count in RINGS
    for angle in np.arange(count) * 2 * np.pi / count
], np.float32)  # fmt: skip
"""(samples, 2) offsets: along the beam, and sideways."""
CORE_SAMPLES, OUTER_SAMPLES = 9, 48
CONTEXT = ("blank core", "blank", "outside core", "steepness", "descent", "certain", "diameter", "coarse")


@dataclass(frozen=True, eq=False)
class Tubes:
    """The stations of all lines, one after another. Line n has those from `starts[n]` to `starts[n + 1]`."""

    starts: Array
    centres: Array
    across: Array
    """(stations, 2, 3): the unit vectors of `SECTION`'s two coordinates."""
    greys: Array
    """(stations, samples), from 0 (dark) to 1 (bright)."""
    seen: Array
    """(stations, samples): 1 where the scanner gave an echo, and 0 where it gave none."""
    context: Array
    """(stations, CONTEXT)."""

    def stations(self, line: int) -> slice:
        return slice(self.starts[line], self.starts[line + 1])


def straighten(scan: Scan, lines: Sequence[Array], diameter_mm: float) -> Tubes:
    stations = [_stations(line, STEP_UNITS * scan.unit_mm) for line in lines]
    starts = np.cumsum([0, *map(len, stations)])
    centres = np.concatenate(stations)
    tangents = np.diff(centres, axis=0, append=centres[-1:])
    tangents[starts[1:] - 1] = tangents[starts[1:] - 2]
    tangents, beams = unit(tangents), scan.probe.beam_at(centres)
    descent = (tangents * beams).sum(axis=1)
    to_ijk = scan.volume.world_to_ijk[:3, :3].T * scan.unit_mm
    across = scan.across(tangents, beams)
    values, inside = _trilinear(scan.volume, scan.positions(centres, across, SECTION))
    blank, certain = values < 0.5, float(scan.probe.certainty > 4)
    context = np.empty((len(centres), len(CONTEXT)), np.float32)
    context[:, 0], context[:, 1] = blank[:, :CORE_SAMPLES].mean(axis=1), blank.mean(axis=1)
    context[:, 2] = 1 - inside[:, :CORE_SAMPLES].mean(axis=1)
    context[:, 3], context[:, 4] = descent**4, descent * certain
    context[:, 5:7] = certain, np.log(diameter_mm / scan.unit_mm) - 1
    context[:, 7] = -np.log(np.linalg.norm(tangents @ to_ijk, axis=1).clip(0.05, 1.3)) / 2
    return Tubes(starts, centres, across, scan.greys(values), (~blank).astype(np.float32), context)


def _stations(line: Array, step_mm: float) -> Array:
    length = arc_lengths(line)[-1]
    # Few distinct counts let training stack tubes of equal length.
    count = min(int(np.ceil((length / step_mm + 2 * MARGIN_STATIONS) / 8)) * 8, MOST_STATIONS)
    return points_along(line, length / 2 + (np.arange(count) - (count - 1) / 2) * step_mm)


def _trilinear(volume: Volume, ijk: Array) -> tuple[Array, Array]:
    """Values at positions (3, ...), 0 outside the array, and which were inside. Thrice as fast as SciPy's."""
    size = volume.size
    strides = np.array([1, size[0], size[0] * size[1]]) * (size > 1)
    last = (size - 1).astype(np.float32).reshape(3, 1, 1)
    clipped = np.minimum(np.maximum(ijk, 0), np.maximum(last - 1e-3, 0))
    inside = np.logical_and.reduce(np.abs(clipped - ijk) <= 0.5)
    corner = np.floor(clipped)
    fraction = clipped - corner
    index = (corner[0] + corner[1] * int(strides[1])).astype(np.intp) + corner[2].astype(np.intp) * strides[2]
    voxels = volume.array.ravel()
    corners = [
        voxels[strides @ step[::-1] :].take(index, mode="clip").astype(np.float32)
        for step in np.ndindex(2, 2, 2)
    ]
    for share in fraction:
        for near, far in zip(corners[::2], corners[1::2], strict=True):
            far -= near
            far *= share
            near += far
        corners = corners[::2]
    return corners[0] * inside, inside
