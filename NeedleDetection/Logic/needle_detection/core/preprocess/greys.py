"""Any voxel type as 8-bit grey levels, with 0 wherever the scanner gave no data."""

from itertools import product

import numpy as np

from ..geometry import Array
from ..volume import Volume

GLANCE_VOXELS = 40
"""Along each axis: enough for the grey levels and the outline, and a fraction of a millisecond to take."""
SLAB_VOXELS = 1 << 18
"""Converted at a time, so that the temporaries stay in the cache."""


def glance(volume: Volume) -> Volume:
    """Every few voxels."""
    step = np.maximum(np.rint(volume.size / GLANCE_VOXELS), 1).astype(int)
    first = (volume.size - 1) % step // 2
    array = volume.array[first[2] :: step[2], first[1] :: step[1], first[0] :: step[0]]
    return volume.regridded(np.ascontiguousarray(array), step, first)


def as_greys(volume: Volume) -> Volume:
    """The volume as contiguous bytes. Bytes with a black surround are passed on without a copy."""
    array, fill = volume.array, _fill_value(volume.array)
    if array.dtype == np.uint8 and not fill:
        return Volume(np.ascontiguousarray(array), volume.ijk_to_world)
    low, high = (0, 255) if array.dtype == np.uint8 else _value_range(volume, fill)
    greys = np.zeros(array.shape, np.uint8)
    if high > low:
        slices = max(1, SLAB_VOXELS // array[0].size)
        for start in range(0, len(array), slices):
            with np.errstate(over="ignore"):
                scaled = (array[start : start + slices] - np.float32(low)) * np.float32(255 / (high - low))
            greys[start : start + slices] = np.minimum(np.fmax(scaled + 0.5, 0), 255)  # fmax drops NaN
    if fill is not None and fill > low:
        greys[_reaches_edge(array == fill)] = 0
    return Volume(greys, volume.ijk_to_world)


def grey_span(glanced: Volume) -> tuple[float, float]:
    """The darkest and brightest levels of the tissue, which gain and gamma move."""
    counts = np.bincount(glanced.array.ravel(), minlength=256)[1:].cumsum()
    dark, bright = 1 + np.searchsorted(counts, counts[-1] * np.array([0.02, 0.998]))
    return float(dark), float(max(bright, dark + 12))


def _fill_value(array: Array) -> float | None:
    """The value around the fan. Speckle is never constant, so a constant corner gives it away."""
    ends = (slice(None, 3), slice(-3, None))
    corners = [array[corner] for corner in product(ends, repeat=3)]
    constant = [corner.flat[0].item() for corner in corners if (corner == corner.flat[0]).all()]
    return max(constant, key=constant.count) if len(constant) >= 2 else None


def _value_range(volume: Volume, fill: float | None) -> tuple[float, float]:
    for values in (glance(volume).array, volume.array):  # a glance can miss a wire in water
        values = values[np.isfinite(values) & (values != fill)].astype(float)
        if values.size > 1000:
            break
    if not values.size:
        return 0, 0
    low, high = np.quantile(values, [0.0005, 0.9995])
    if low == high:  # a drawing: one level on a flat ground
        return (0, 0) if fill is None else (fill, high)
    # A few wild voxels must not squeeze the rest, nor a needle brighter than the glance be clipped.
    brightest = float(np.fmax.reduce(volume.array, axis=None))
    return max(values.min(), low - 0.2 * (high - low)), min(brightest, high + 0.6 * (high - low))


def _reaches_edge(mask: Array) -> Array:
    """The part of a mask that runs straight to a face of the array: tissue may hold the fill's value too."""
    outside = np.zeros_like(mask)
    for axis, direction in product(range(3), (1, -1)):
        run = np.ones(np.delete(mask.shape, axis), bool)
        planes = (np.moveaxis(array, axis, 0)[::direction] for array in (mask, outside))
        for plane, found in zip(*planes, strict=True):
            run &= plane
            if not run.any():
                break
            found |= run
    return outside
