"""The coarse, isotropic grid on which needles are searched for."""

import numpy as np
import SimpleITK as sitk

from ..geometry import Array
from ..volume import Volume

TOLERATED_STRETCH = 0.04
"""An axis this close to the wanted spacing is not interpolated."""


def resample_isotropic(volume: Volume, voxel_mm: float) -> Volume:
    """The volume as float32 on cubic voxels: averaged in whole bins, then interpolated if need be."""
    bins = np.clip((voxel_mm / volume.spacing_mm + 0.25).astype(int), 1, volume.size)
    image = sitk.BinShrink(sitk.GetImageFromArray(volume.array), bins.tolist())
    volume = volume.regridded(sitk.GetArrayViewFromImage(image).astype(np.float32), bins, (bins - 1) / 2)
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
