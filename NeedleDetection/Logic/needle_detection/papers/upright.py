"""The grid that the papers work on: depth along k, and about half a needle to a voxel."""

import numpy as np
from scipy import ndimage

from ..core.geometry import Array, unit
from ..core.preprocess.grid import resample_isotropic
from ..core.volume import Volume

GRID_UNITS = 1.3
"""The working voxel, in the scan's units: about half the width of an echo."""
LEAST_SHRINK = 1.6
"""Thick slices are not blown up into more voxels than there were."""
MOST_VOXELS = 6_000_000
"""Keeps 144 responses to a working grid within half a gigabyte."""
FILL_VOXELS = 9
LEAST_TISSUE = 0.15
"""Where a smaller share of the voxels holds any echo, the black ones are water and not the fan's surround."""


def upright(volume: Volume, beam: Array) -> Volume:
    """The same voxels, with their axes ordered and flipped so that k runs most nearly along the beam."""
    cosines = unit(volume.ijk_to_world[:3, :3].T) @ beam
    deep = int(np.abs(cosines).argmax())
    # A probe is swept along its shorter side, which makes that the axis of the frames.
    lateral, swept = sorted({0, 1, 2} - {deep}, key=lambda axis: -volume.size[axis] * volume.spacing_mm[axis])
    array = volume.array.transpose(2 - deep, 2 - swept, 2 - lateral)
    turned = Volume(array, volume.ijk_to_world[:, [lateral, swept, deep, 3]])
    if cosines[deep] < 0:
        turned = turned.regridded(array[::-1], (1, 1, -1), (0, 0, len(array) - 1))
    return Volume(np.ascontiguousarray(turned.array), turned.ijk_to_world)


def working_grid(volume: Volume, unit_mm: float) -> Volume:
    """The volume on cubic voxels, on which one wavelength suits every probe and needle."""
    shrink = max(LEAST_SHRINK, np.cbrt(volume.array.size / MOST_VOXELS))
    return resample_isotropic(volume, max(GRID_UNITS * unit_mm, shrink * np.cbrt(volume.spacing_mm.prod())))


def field_of_view(greys: Array) -> Array:
    """In each column of an upright volume, the voxels from the first echo to the last."""
    echoes = greys > 0
    if echoes.mean() < LEAST_TISSUE:
        return np.ones_like(echoes)
    between = np.logical_or.accumulate(echoes) & np.logical_or.accumulate(echoes[::-1])[::-1]
    return ndimage.minimum_filter(between, 3)  # Voxels on the rim are averaged with the black around it.


def filled_outside(greys: Array, seen: Array) -> Array:
    """The tissue's local mean carried on past the field of view, whose rim is then no edge to the filters."""
    if seen.all():
        return greys
    inside = np.where(seen, greys, 0)
    total, share = (
        ndimage.uniform_filter(part, FILL_VOXELS, np.float32) for part in (inside, seen.view(np.uint8))
    )
    return np.where(seen, greys, (total + 0.05 * greys.mean(where=seen)) / (share + 0.05))
