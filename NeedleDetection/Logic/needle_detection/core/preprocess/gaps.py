"""Frames that a sweep skipped. They cut a needle into pieces, and the tissue into ridges."""

import numpy as np

from ..geometry import Array
from ..volume import Volume

WIDEST_GAP = 3
"""In voxels."""
LEAST_SHARE = 0.004
"""Of the bright voxels, those that must border on a gap before anything is filled."""
LINES_EXAMINED = 9
"""Along each of the two other axes."""


def without_gaps(volume: Volume, tissue: float) -> Volume:
    """The volume with thin black gaps between voxels brighter than `tissue` filled from their sides."""
    array = volume.array
    for axis in range(3):
        lines = np.moveaxis(array, axis, 0)
        rows, columns = (np.arange(0, count - 3, count // LINES_EXAMINED + 1) for count in lines.shape[1:])
        examined, beside = lines[:, rows[:, None], columns], lines[:, rows[:, None] + 3, columns + 3]
        bright = examined > tissue
        # A null in speckle is black too, but only just there.
        gaps = bright[:-1] & (examined[1:] == 0) & (beside[1:] == 0)
        if gaps.any():
            gaps &= _filled(examined)[1:] > tissue
        if gaps.sum() > max(4, LEAST_SHARE * bright.sum()):
            array = np.moveaxis(_filled(lines), 0, axis)
    return volume if array is volume.array else Volume(np.ascontiguousarray(array), volume.ijk_to_world)


def _filled(lines: Array) -> Array:
    """Along axis 0, each black voxel as the darker of the nearest others on either side."""
    before, after = lines.copy(order="K"), lines.copy(order="K")
    for _ in range(WIDEST_GAP):
        before[1:] |= before[:-1] * (before[1:] == 0)
        after[:-1] |= after[1:] * (after[:-1] == 0)
    return np.minimum(before, after, out=before)
