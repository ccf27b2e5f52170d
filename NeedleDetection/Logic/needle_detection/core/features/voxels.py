"""The default method's voxel features: a cascade that spends more on each voxel as fewer remain."""

from dataclasses import dataclass
from functools import cache

import numpy as np

from ..geometry import Array, unit
from ..preprocess.grid import resample_isotropic
from ..recipe import Scan
from ..volume import Volume
from . import gabor
from .hessian import eigenvalues, hessian_at, vesselness
from .neighbourhoods import Neighbourhoods
from .patches import PATCH, patches
from .ridges import ridge_peaks, strongest

GRID_UNITS = 1.82
"""The working voxel, in the scan's units: about half the width of an echo."""
PEAKS, DESCRIBED = 14000, 2800
"""How many voxels get a Hessian, and how many of those a Gabor response, at a breadth of 1."""
USUAL_GRID_VOXELS = 600_000
SHAFT = (-7.5, -5.5, -3.5, -1.8, 1.8, 3.5, 5.5, 7.5)
RING_RADIUS, RING_POINTS = 3.2, 6
FEATURES = 34 + len(PATCH)
"""Those of the coarse grid, followed by the patch."""


@dataclass(frozen=True, eq=False)
class VoxelFeatures:
    grid: Volume
    ijk: Array
    directions: Array
    """Of the line through each voxel, in the world."""
    features: Array

    @property
    def points(self) -> Array:
        return self.grid.to_world(self.ijk)


def describe_voxels(
    scan: Scan, searched: Volume, count: int = 1, grid_units: float = GRID_UNITS, least_breadth: float = 1.0
) -> VoxelFeatures:
    """Features of the most line-like voxels in a part of the scan: enough of them for `count` needles."""
    finest_mm = searched.spacing_mm.min()
    grid = resample_isotropic(searched, finest_mm * round(grid_units * scan.unit_mm / finest_mm))
    breadth = max(least_breadth, grid.array.size / USUAL_GRID_VOXELS) + (count - 1) / 10
    smooth = Neighbourhoods.smoothed(grid, scan.dark, scan.bright)
    voxels = ridge_peaks(smooth, int(PEAKS * breadth))
    wide = eigenvalues(hessian_at(smooth, voxels, lag=2))
    kept = strongest(0.3 * smooth.values[voxels] - wide[1] - 0.3 * np.abs(wide[2]), int(DESCRIBED * breadth))
    voxels, wide = voxels[kept], wide[:, kept]
    narrow = eigenvalues(hessian_at(smooth, voxels, lag=1)) * 3

    responses = gabor.bank().responses(smooth, voxels)
    tubes = np.ascontiguousarray((responses.mean(axis=0) + responses.min(axis=0)).T)
    best, rows = tubes.argmax(axis=1), np.arange(len(voxels))
    directions = unit(_between_orientations(tubes, best) @ (grid.ijk_to_world[:3, :3] / grid.spacing_mm).T)

    ijk, centre = smooth.ijk(voxels), smooth.values[voxels]
    points = grid.to_world(ijk)
    surroundings = (
        smooth.values.take(voxels[:, None] + (_surroundings() @ smooth.strides)[best]) - centre[:, None]
    )
    shaft, ring = surroundings[:, : len(SHAFT)], surroundings[:, len(SHAFT) :].reshape(-1, 3, RING_POINTS)
    fibres = (
        np.bincount(best, minlength=gabor.ORIENTATIONS) @ (np.abs(_cosines()) > 0.93) / max(len(voxels), 1)
    )
    features = np.column_stack([
        centre, *wide, *narrow, vesselness(wide, 0.5, 0.5, 0.25),
        np.sort(responses[:, best, rows].T), tubes[rows, best], tubes.mean(axis=1), tubes.std(axis=1),
        np.sort(shaft), np.maximum(shaft[:, :3].min(axis=1), shaft[:, -3:].min(axis=1)),
        np.sort(ring.sum(axis=1)) / 3, ring.max(axis=1).max(axis=1),
        np.abs((directions * scan.probe.beam_at(points)).sum(axis=1)),
        fibres[best], np.minimum(np.minimum(ijk, grid.size - 1 - ijk).min(axis=1), 8) / 8,
        np.full(len(voxels), -wide[1].sum() / max(len(voxels), 1)),
    ]).astype(np.float32)  # fmt: skip
    features = np.hstack([features, patches(scan, points, directions) - centre[:, None]])
    return VoxelFeatures(grid, ijk, directions, features)


def _between_orientations(tubes: Array, best: Array) -> Array:
    """Directions finer than the bank's, as a weighted mean of the orientations beside the best."""
    peak = tubes[np.arange(len(best)), best, None]
    signs = np.sign(_cosines()) * (np.abs(_cosines()) > 0.85)
    weights = np.maximum(tubes - peak + 0.4 * np.abs(peak) + 1e-6, 0) * signs[best]
    return weights @ gabor.bank().frames[:, 0]


@cache
def _cosines() -> Array:
    return gabor.bank().frames[:, 0] @ gabor.bank().frames[:, 0].T


@cache
def _surroundings() -> Array:
    """For each orientation, offsets along the line and on three rings around it."""
    angles = np.arange(RING_POINTS) * 2 * np.pi / RING_POINTS
    rings = [
        (along, RING_RADIUS * np.cos(a), RING_RADIUS * np.sin(a)) for along in (-3, 0, 3) for a in angles
    ]
    return np.rint(np.array([(along, 0, 0) for along in SHAFT] + rings) @ gabor.bank().frames).astype(int)
