"""The coarse, isotropic grid on which needles are searched for."""

import math
from functools import partial, reduce

import numpy as np

from ..geometry import Array
from ..volume import Volume

TOLERATED_STRETCH = 0.04
"""An axis this close to the wanted spacing is not interpolated."""


def resample_isotropic(volume: Volume, voxel_mm: float) -> Volume:
    """The volume as float32 on cubic voxels: averaged in whole bins, then interpolated if need be."""
    bins = np.clip((voxel_mm / volume.spacing_mm + 0.25).astype(int), 1, volume.size)
    volume = volume.regridded(_bin_means(volume.array, bins[::-1].tolist()), bins, (bins - 1) / 2)
    steps = voxel_mm / volume.spacing_mm
    for axis in np.argsort(-steps):
        if abs(steps[axis] - 1) > TOLERATED_STRETCH:
            volume = _interpolated(volume, axis, steps[axis])
    return volume


def cropped_around(volume: Volume, points: Array, margin_mm: float) -> Volume:
    """The smallest part of the volume that holds the points and a margin; at least one voxel."""
    ijk, margin = volume.to_ijk(points), margin_mm / volume.spacing_mm
    low = np.clip(np.floor(ijk.min(axis=0) - margin), 0, volume.size - 1).astype(int)
    return volume.cropped(
        low, np.clip(np.ceil(ijk.max(axis=0) + margin) + 1, low + 1, volume.size).astype(int)
    )


def _bin_means(greys: Array, bins: list[int]) -> Array:
    """8-bit greys stay whole numbers. Twice as fast as SimpleITK's BinShrink, which must copy them first."""
    count, whole = math.prod(bins), greys.dtype == np.uint8
    wide_enough = np.min_scalar_type(255 * count + count // 2) if whole else np.dtype(np.float32)
    for axis, width in enumerate(bins):
        end = greys.shape[axis] // width * width
        layers = [greys[(slice(None),) * axis + (slice(start, end, width),)] for start in range(width)]
        greys = reduce(partial(np.add, dtype=wide_enough), layers)
    means = (greys + count // 2) // count if whole else greys / count
    return means.astype(np.float32, order="C")


def _interpolated(volume: Volume, axis: int, step: float) -> Volume:
    old = np.arange(volume.size[axis])
    new = np.arange(max(1, int(len(old) / step))) * step
    new += (old[-1] - new[-1]) / 2
    weights = np.maximum(1 - np.abs(new[:, None] - old) / max(step, 1), 0).astype(np.float32)
    weights /= weights.sum(axis=1, keepdims=True)
    if axis == 0:
        array = volume.array @ weights.T
    else:
        array = weights @ volume.array if axis == 1 else np.tensordot(weights, volume.array, axes=1)
    along = np.arange(3) == axis
    return volume.regridded(array, np.where(along, step, 1), along * new[0])
