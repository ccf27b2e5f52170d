"""From filter responses to features that bear a shift or a turn of the needle (thesis III-D2; 2017 II-B)."""

from functools import cache

import numpy as np

from ..core.geometry import Array


def max_pool(responses: Array, window: int, group: int = 1) -> Array:
    """The largest value in each cube of `window` voxels a side (Eq. 4), for every `group`-th cube.

    Each value then stands for a group of voxels. Cubes that would stick out of the volume are left out.
    """
    for axis in range(3):
        along = np.moveaxis(responses, axis, 0)
        starts = len(along) - window + 1
        pooled = along[:starts:group]
        for offset in range(1, window):
            pooled = np.maximum(pooled, along[offset : offset + starts : group])
        responses = np.moveaxis(pooled, 0, axis)
    return responses


def centre_responses(matrices: Array, *, flips: bool = False) -> Array:
    """Response matrices (n, elevations, azimuths), each shifted circularly to put its maximum in the centre.

    With `flips`, each is then mirrored so that the centre's larger neighbours come after it (Eq. 5).
    """
    count, rows, columns = matrices.shape
    flat, orders = matrices.reshape(count, rows * columns), _orders(rows, columns)
    peaks, starts = flat.argmax(axis=1), np.arange(count)[:, None] * (rows * columns)
    mirrored = np.zeros((2, count), int)
    if flips:
        centre = rows // 2 * columns + columns // 2
        neighbours = centre + np.array([[-columns, -1], [columns, 1]])
        before, after = (
            flat.take(starts + orders[0, 0][:, side][peaks]) for side in neighbours % flat.shape[1]
        )
        mirrored = (before > after).T.astype(int)
    return flat.take(starts + orders[mirrored[0], mirrored[1], peaks]).reshape(matrices.shape)


@cache
def _orders(rows: int, columns: int) -> Array:
    """Where each element comes from, by [rows mirrored, columns mirrored, place of the maximum]."""

    def sources(length: int) -> Array:
        offsets = np.outer([1, -1], np.arange(length) - length // 2)
        return (np.arange(length)[:, None] + offsets[:, None]) % length

    row, column = sources(rows), sources(columns)
    orders = row[:, None, :, None, :, None] * columns + column[None, :, None, :, None, :]
    return orders.reshape(2, 2, rows * columns, rows * columns)
