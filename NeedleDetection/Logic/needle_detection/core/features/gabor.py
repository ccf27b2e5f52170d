"""A 3D Gabor bank (2017, Eq. A.4), applied only at chosen voxels as one matrix product."""

from dataclasses import dataclass
from functools import cache

import numpy as np

from ..geometry import Array, perpendicular, unit
from .neighbourhoods import Neighbourhoods

ORIENTATIONS = 64
CARRIERS = 3
"""Waves that cross each orientation, 60 degrees apart. A sheet answers one of them, a needle all."""
WAVELENGTH = 5.5
SIGMA_ACROSS, SIGMA_ALONG, RADIUS = 1.4, 4.5, 5.7
"""In voxels of the working grid."""


def gabor_kernel(offsets: Array, frame: Array, sigmas: Array, wavelength: float) -> Array:
    """The complex wavelet at offsets (n, 3).

    The rows of `frame` (..., 3, 3) are its axes; the wave runs along the last.
    """
    local = offsets @ np.swapaxes(frame, -1, -2)
    return np.exp(-0.5 * ((local / sigmas) ** 2).sum(axis=-1) + 2j * np.pi * local[..., 2] / wavelength)


@dataclass(frozen=True, eq=False)
class Bank:
    frames: Array
    """(orientations, 3, 3): each direction, then two unit vectors square to it."""
    offsets: Array
    """Half of a ball: the kernels are the same at an offset and its opposite."""
    kernels: Array
    """(carriers * orientations, offsets): the even parts, which answer lines rather than edges."""

    def responses(self, grid: Neighbourhoods, voxels: Array) -> Array:
        """(carriers, orientations, voxels)."""
        return (self.kernels @ grid.opposite_sums(voxels, self.offsets)).reshape(CARRIERS, ORIENTATIONS, -1)


@cache
def bank() -> Bank:
    # A golden spiral covers the half sphere evenly; a grid of two angles crowds its pole.
    height, turn = (
        (np.arange(ORIENTATIONS) + 0.5) / ORIENTATIONS,
        np.arange(ORIENTATIONS) * np.pi * (3 - 5**0.5),
    )
    directions = np.stack(
        [np.sqrt(1 - height**2) * np.cos(turn), np.sqrt(1 - height**2) * np.sin(turn), height], 1
    )
    across = np.array([perpendicular(direction, np.array([0, 0, 1.0])) for direction in directions])
    frames = np.stack([directions, across, np.cross(directions, across)], axis=1)
    offsets = np.indices((11, 11, 11)).reshape(3, -1).T - 5
    # The grid is smooth, so every other voxel says it all.
    offsets = offsets[(np.linalg.norm(offsets, axis=1) <= RADIUS) & (offsets.sum(axis=1) % 2 == 0)]
    rolls = np.arange(CARRIERS) * np.pi / CARRIERS
    turns = np.array([[[1, 0, 0], [0, np.cos(r), np.sin(r)], [0, -np.sin(r), np.cos(r)]] for r in rolls])
    sigmas = np.array([SIGMA_ALONG, SIGMA_ACROSS, SIGMA_ACROSS])
    wavelets = gabor_kernel(offsets, (turns[:, None] @ frames).reshape(-1, 3, 3), sigmas, WAVELENGTH)
    envelopes = np.abs(wavelets)
    # With no mean, a kernel ignores the local gain.
    even = wavelets.real - envelopes * (wavelets.real.sum(axis=1) / envelopes.sum(axis=1))[:, None]
    # The offsets come in opposite pairs from both ends of the list, with the centre counted twice.
    half = len(offsets) // 2 + 1
    kernels = unit(even)[:, :half] / 3 * np.where(offsets[:half].any(axis=1), 1, 0.5)
    return Bank(frames.astype(np.float32), offsets[:half], kernels.astype(np.float32))
