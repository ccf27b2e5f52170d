"""The original voxels around a point of a line: they hold the sharpness that the coarse grid has lost."""

import numpy as np

from ..geometry import Array
from ..recipe import Scan

CROSS = [(down, 0) for down in (-3, -1.5, -0.75, 0, 0.75, 1.5, 3)] + [
    (0, aside) for aside in (-6, -3.2, -1.5, 1.5, 3.2, 6)
]
FAR_ALONG = (-36, -26, -19, -14, 14, 19, 26, 36)
"""These say whether the line goes on, or leaves the view as a needle does."""
PATCH = np.array(
    [(along, *across) for along in range(-9, 10, 3) for across in CROSS] + [(far, 0, 0) for far in FAR_ALONG],
    np.float32,
)
"""(samples, 3) offsets in units: along the line, along the beam, and sideways."""


def patches(scan: Scan, points: Array, directions: Array) -> Array:
    """(points, samples) greys, each patch turned to its line and the beam."""
    volume, beams = scan.volume, scan.probe.beam_at(points)
    downwards = directions * np.copysign(1, (directions * beams).sum(axis=1, keepdims=True))
    axes = np.concatenate([downwards[:, None], scan.across(downwards, beams)], axis=1)
    nearest = np.rint(scan.positions(points, axes, PATCH)).astype(np.int32)
    # Seen as unsigned, a negative index is too large as well.
    inside = np.logical_and.reduce(nearest.view(np.uint32) < volume.size.astype(np.uint32)[:, None, None])
    (i, j, k), (columns, rows, _) = nearest, volume.size.tolist()
    return scan.greys(volume.array.ravel().take(i + columns * (j + rows * k), mode="clip") * inside)
