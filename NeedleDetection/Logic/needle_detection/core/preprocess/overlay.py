"""Grids and text that the scanner burned into every frame. Stacked up, each dot is a perfect line."""

import numpy as np

from ..geometry import Array
from ..volume import Volume

FRAMES_COMPARED = 7
LEAST_MARKS = 4
LEAST_PIXELS = 150
"""One small mark that never changes could be a saturated wire; several, or a large pattern, cannot."""
WIDEST_STROKE_PIXELS = 7


def without_overlay(volume: Volume, darkest: float) -> Volume:
    """The volume with any overlay brighter than `darkest` painted over from the pixels beside it."""
    for axis in range(3):
        frames = np.moveaxis(volume.array, axis, 0)
        if len(frames) < FRAMES_COMPARED or (nearest := _replacements(frames, darkest)) is None:
            continue
        (rows, columns), (from_rows, from_columns) = nearest
        array = volume.array.copy()
        np.moveaxis(array, axis, 0)[:, rows, columns] = frames[:, from_rows, from_columns]
        return Volume(array, volume.ijk_to_world)
    return volume


def _replacements(frames: Array, darkest: float) -> tuple[tuple[Array, ...], Array] | None:
    """The overlay's pixels, and for each the nearest pixel of the image."""
    reference = frames[len(frames) // 2].copy()
    rows, columns = np.divmod(np.flatnonzero(reference > darkest), reference.shape[1])
    for frame in np.linspace(0.1, 0.9, FRAMES_COMPARED - 1) * len(frames):
        same = frames[int(frame)][rows, columns] == reference[rows, columns]
        rows, columns = rows[same], columns[same]
        if len(rows) < LEAST_MARKS:
            return None
    from scipy import ndimage  # slow to import, and most volumes never get here

    fixed = np.zeros(reference.shape, bool)
    fixed[rows, columns] = True
    # A saturated near field does not change either, but it is broad.
    fixed &= ~ndimage.binary_dilation(
        ndimage.binary_erosion(fixed, iterations=WIDEST_STROKE_PIXELS // 2), iterations=6
    )
    if ndimage.label(fixed)[1] < LEAST_MARKS and fixed.sum() < LEAST_PIXELS:
        return None
    painted = np.nonzero(fixed)
    return painted, ndimage.distance_transform_edt(fixed, return_distances=False, return_indices=True)[
        :, *painted
    ]
