"""Estimates the probe from the volume: by the fan's outline, or else by the grain of the speckle."""

import numpy as np

from ..geometry import Array, unit
from ..probe import Probe
from ..volume import Volume
from .fan import find_fan

SPECKLE_SAMPLES = 3000
ALONG_AN_AXIS = np.cos(np.radians(6))
"""This near to an axis of the array, the rest is the estimate's error, and would tilt the views."""
_CUBE = np.indices((2, 2, 2)).reshape(3, -1).T


def estimate_probe(volume: Volume, glanced: Volume, grey_span: float, given: Array | None = None) -> Probe:
    """`glanced` is a sparse copy of the volume; `given` is the user's word on the direction."""
    filled = np.flatnonzero(glanced.array)
    if not len(filled):
        return Probe(unit(volume.ijk_to_world[:3, 1] if given is None else given), certainty=0)
    # Stepping by the golden ratio spreads the samples evenly with no pattern.
    chosen = np.sort(
        filled[(np.arange(min(SPECKLE_SAMPLES, len(filled))) * 0.618034 % 1 * len(filled)).astype(int)]
    )
    points = glanced.to_world(np.stack(np.unravel_index(chosen, glanced.array.shape)[::-1], axis=1))
    axis = _finest_direction(volume, points) if given is None else unit(given)
    fan = find_fan(glanced, points.mean(axis=0), axis)
    if given is not None:
        return fan if fan and fan.axis @ axis > 0.9 else Probe(axis)
    if fan:
        return fan
    # Echoes fade with depth, and most files store the shallowest row first. Both are weak signs.
    depths = (points - points.mean(axis=0)) @ axis
    fading = -float(depths @ glanced.array.ravel()[chosen]) / (np.abs(depths).sum() + 1e-9) / grey_span
    along_index = volume.world_to_ijk[:3, :3] @ axis * volume.spacing_mm
    log_odds = float(np.clip(25 * fading, -2.5, 2.5) + 0.5 * along_index[np.abs(along_index).argmax()])
    return Probe(axis if log_odds >= 0 else -axis, certainty=abs(log_odds))


def _finest_direction(volume: Volume, points: Array) -> Array:
    """The direction in which grey levels change fastest: resolution is best along the beam."""
    # Differences level off with distance, so take them over the same distance on each axis.
    lags = np.minimum(np.rint(volume.spacing_mm.max() / volume.spacing_mm), 3).astype(int)
    lags = np.minimum(lags, volume.size - 1)
    corners = np.minimum(np.rint(volume.to_ijk(points)).astype(int), volume.size - 1 - lags)
    strides = np.array([1, volume.size[0], volume.size[0] * volume.size[1]])
    cubes = volume.array.ravel().take((corners @ strides)[:, None] + (_CUBE * lags) @ strides)
    whole = cubes.all(axis=1)
    cubes = cubes[whole] if whole.mean() > 0.2 else cubes
    gradients = (cubes @ ((2.0 * _CUBE - 1) / np.maximum(lags, 1))) @ volume.world_to_ijk[:3, :3]
    power = (gradients**2).sum(axis=1)
    weighted = gradients / (power + power.mean() + 1e-9)[:, None]  # a few strong edges must not decide
    direction = np.linalg.eigh(weighted.T @ gradients)[1][:, -1]
    axes = unit(volume.ijk_to_world[:3, :3].T)
    nearest = axes[np.abs(axes @ direction).argmax()]
    return nearest if abs(nearest @ direction) > ALONG_AN_AXIS else direction
