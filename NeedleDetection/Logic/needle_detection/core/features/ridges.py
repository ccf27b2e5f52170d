"""The only test that every voxel takes: could it lie on the crest of a bright line?"""

import numpy as np

from ..geometry import Array
from .neighbourhoods import REACH, Neighbourhoods


def ridge_peaks(grid: Neighbourhoods, count: int) -> Array:
    """At most `count` voxels that are the brightest along two axes or more, the sharpest ones."""
    plane = grid.strides[2]
    start, stop = REACH * plane, len(grid.values) - REACH * plane
    peaks = np.zeros(stop - start, np.uint8)
    for stride in grid.strides:
        rises = grid.values[start : stop + stride] > grid.values[start - stride : stop]
        peaks += rises[:-stride] > rises[stride:]
    # Voxels in the padding are copies, and those on the border have no neighbour to judge by.
    inner = np.zeros((1, *grid.shape[1:]), bool)
    inner[:, REACH:-REACH, REACH:-REACH] = True
    voxels = start + np.flatnonzero((peaks.reshape(-1, *grid.shape[1:]) >= 2) & inner)
    if len(voxels) <= count:
        return voxels
    twice = 2 * grid.values.take(voxels)
    a, b, c = (
        twice - grid.values.take(voxels + 2 * s) - grid.values.take(voxels - 2 * s) for s in grid.strides
    )
    # A line in any direction curves along two axes; a sheet that faces the probe, along one.
    middle = np.maximum(np.minimum(a, b), np.minimum(np.maximum(a, b), c))
    return voxels[strongest(middle, count)]


def strongest(scores: Array, count: int) -> Array:
    """The indices of the `count` highest scores, in their original order."""
    if len(scores) <= count:
        return np.arange(len(scores))
    return np.sort(np.argpartition(scores, -count)[-count:])
