"""What a scanner does to the image before anyone sees it. Every maker has recipes of its own."""

import numpy as np
import SimpleITK as sitk
from numpy.random import Generator
from scipy import ndimage

from ..core.geometry import Array
from ..core.preprocess.greys import glance
from ..core.volume import Volume

MOST_VOXELS = 12_000_000
"""Finer voxels are drawn only up to this many, for the time that they take."""


def processed(volume: Volume, rng: Generator) -> Volume:
    """After perhaps a filter, a grey map and a change of voxel size, drawn at random."""
    luck = rng.random(3)
    if luck[0] < 0.25:
        volume = despeckled(volume, int(rng.choice([3, 5])), rng.uniform(0.7, 2))
    elif luck[0] < 0.4:
        volume = filtered(volume, rng.uniform(0.6, 1.5), detail=0)
    elif luck[0] < 0.55:
        volume = filtered(volume, rng.uniform(1, 2.5), detail=rng.uniform(1.4, 2.4))
    if luck[1] < 0.4:
        volume = blackened(volume, rng.uniform(0.1, 0.55))
    elif luck[1] < 0.65:
        volume = steepened(volume, rng.uniform(0.5, 0.95), rng.uniform(16, 45))
    if luck[2] < 0.3:
        volume = zoomed(volume, min(rng.uniform(1.15, 2), np.cbrt(MOST_VOXELS / volume.array.size)))
    elif luck[2] < 0.4:
        volume = zoomed(volume, rng.uniform(0.65, 0.9))
    return volume


def despeckled(volume: Volume, window: int, strength: float) -> Volume:
    """Lee's filter: smooth where the greys vary no more than in speckle, and sharp at edges."""
    greys = volume.array.astype(np.float32)
    mean = ndimage.uniform_filter(greys, window)
    variance = np.maximum(ndimage.uniform_filter(greys**2, window) - mean**2, 1e-3)
    speckle = np.median(variance[volume.array > 0])
    return _within_view(volume, mean + np.maximum(1 - strength * speckle / variance, 0.15) * (greys - mean))


def filtered(volume: Volume, sigma_voxels: float, detail: float) -> Volume:
    """What is finer than a Gaussian, multiplied by `detail`: 0 blurs, and more than 1 sharpens."""
    smooth = ndimage.gaussian_filter(volume.array, sigma_voxels, output=np.float32, truncate=2.5)
    return _within_view(volume, smooth + np.float32(detail) * (volume.array - smooth))


def blackened(volume: Volume, share: float) -> Volume:
    """With the darkest `share` of the view rejected, so that blood is as black as the surround."""
    level = _level(volume, share)
    return _mapped(volume, (np.arange(256) - level) * 255 / max(255 - level, 1))


def steepened(volume: Volume, share: float, width: float) -> Volume:
    """Under an S-shaped grey map, steepest for `width` levels around the darkest `share`'s end."""
    return _mapped(volume, 255 / (1 + np.exp((_level(volume, share) - np.arange(256)) / width)))


def zoomed(volume: Volume, factor: float) -> Volume:
    """With `factor` times as many voxels along each axis, and no more detail."""
    size = ((volume.size - 1) * factor).astype(int) + 1
    image = sitk.Resample(sitk.GetImageFromArray(volume.array), size.tolist(), outputSpacing=[1 / factor] * 3)
    return volume.regridded(sitk.GetArrayFromImage(image), np.full(3, 1 / factor), 0)


def _level(volume: Volume, share: float) -> float:
    greys = glance(volume).array
    return float(np.quantile(greys[greys > 0], share)) if greys.any() else 0


def _mapped(volume: Volume, table: Array) -> Volume:
    table = np.rint(table).clip(0, 255).astype(np.uint8) * (np.arange(256) > 0)
    return Volume(table[volume.array], volume.ijk_to_world)


def _within_view(volume: Volume, greys: Array) -> Volume:
    return Volume((greys + 0.5).clip(0, 255).astype(np.uint8) * (volume.array > 0), volume.ijk_to_world)
