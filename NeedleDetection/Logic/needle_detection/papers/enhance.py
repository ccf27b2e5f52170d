"""Grey-level stages: background subtraction, the repeated median and CLAHE (thesis III-B; 2017 II-A2)."""

from collections.abc import Callable

import numpy as np
from scipy.special import ndtr, ndtri

from ..core.geometry import Array

FRAME_AXIS = 1
SPREAD = 0.4
"""Of the Gaussian and Rayleigh targets, as in MATLAB's CLAHE, which the papers used."""


def subtract_background(voxels: Array) -> Array:
    """Each frame less the median of all frames, cut off at zero. Zeros are no data, and take no part."""
    ordered = np.sort(np.moveaxis(voxels, FRAME_AXIS, -1).copy(), kind="stable")  # A radix sort for 8 bits.
    frames = ordered.shape[-1]
    middle = frames - 1 - np.count_nonzero(ordered, axis=-1, keepdims=True) // 2
    background = np.moveaxis(np.take_along_axis(ordered, middle, axis=-1), -1, FRAME_AXIS)
    return np.maximum(voxels, background) - background


def repeated_median(voxels: Array, passes: int = 2) -> Array:
    """A 3x3 median within each frame, `passes` times over."""
    for _ in range(passes):
        # With each column of three sorted, the median of nine is the median of the largest low, the middle
        # middle and the smallest high: whole-array operations, where a rank filter visits voxel by voxel.
        padded = np.pad(voxels, ((1, 1), (0, 0), (1, 1)), mode="edge")
        low, middle, high = _sorted(padded[:-2], padded[1:-1], padded[2:])
        voxels = _sorted(_sorted(*_beside(low))[2], _sorted(*_beside(middle))[1], _sorted(*_beside(high))[0])[
            1
        ]
    return voxels


def _beside(voxels: Array) -> tuple[Array, Array, Array]:
    return voxels[..., :-2], voxels[..., 1:-1], voxels[..., 2:]


def _sorted(first: Array, second: Array, third: Array) -> tuple[Array, Array, Array]:
    low, high = np.minimum(first, second), np.maximum(first, second)
    return np.minimum(low, third), np.minimum(np.maximum(low, third), high), np.maximum(high, third)


def _gaussian(share: Array) -> Array:
    """The quantiles of a bell about mid-grey, cut off at black and white."""
    tail = ndtr(-0.5 / SPREAD)
    return 0.5 + SPREAD * ndtri(tail + share * (1 - 2 * tail))


def _rayleigh(share: Array) -> Array:
    """The quantiles of a Rayleigh distribution, cut off at white."""
    return SPREAD * np.sqrt(-2 * np.log1p(share * np.expm1(-0.5 / SPREAD**2)))


MAPPINGS: dict[str, Callable[[Array], Array]] = {
    "uniform": lambda share: share,
    "gaussian": _gaussian,
    "rayleigh": _rayleigh,
}


def clahe(voxels: Array, mapping: str = "uniform", tile: int = 32, clip_limit: float = 0.005) -> Array:
    """Contrast-limited adaptive histogram equalisation towards one of `MAPPINGS`, from 0 to 1.

    A tile is a cube of `tile` voxels a side; `clip_limit` is the share of it that one grey level may hold.
    """
    from skimage.exposure import equalize_adapthist, rescale_intensity

    if not np.ptp(voxels):
        return np.zeros(voxels.shape, np.float32)
    shares = equalize_adapthist(rescale_intensity(voxels, out_range=np.uint8), tile, clip_limit)
    table = MAPPINGS[mapping](np.linspace(0, 1, 1024)).astype(np.float32)
    return table[(shares * (len(table) - 1) + 0.5).astype(np.int16)]
