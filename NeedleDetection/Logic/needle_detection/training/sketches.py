"""A bright rod in plain noise. It is no ultrasound, but it is what people draw to try a detector out."""

import numpy as np
from scipy import ndimage

from ..core.geometry import unit
from ..core.probe import Probe
from ..core.volume import Volume
from ..simulation import Simulation


def sketch(seed: int) -> Simulation:
    rng = np.random.default_rng(seed)
    size, voxel_mm, diameter_mm = rng.integers(60, 110, 3), rng.uniform(0.25, 0.6), rng.uniform(0.7, 2.2)
    ends = np.zeros((2, 3))
    while np.linalg.norm(ends[1] - ends[0]) < 30:
        ends = rng.uniform(0.12, 0.88, (2, 3)) * size
    direction = unit(ends[1] - ends[0])
    if rng.random() < 0.5:  # it enters from a face
        ends[0] -= direction * ((ends[0] - (size - 1) * (direction < 0)) / direction).min()
    offsets = np.indices(size[::-1].tolist())[::-1].transpose(1, 2, 3, 0) - ends[0]
    along = np.clip(offsets @ direction, 0, np.linalg.norm(ends[1] - ends[0]))
    radii = np.linalg.norm(offsets - along[..., None] * direction, axis=-1) / max(
        diameter_mm / 2 / voxel_mm, 0.8
    )
    rod = (radii < 1) if rng.random() < 0.5 else np.exp(-(radii**2) * rng.uniform(0.5, 1.5))
    noise = ndimage.gaussian_filter(rng.rayleigh(rng.uniform(8, 45), rod.shape), max(rng.uniform(-1, 1.2), 0))
    greys = noise * (1 - rod * rng.integers(2)) + rod * rng.uniform(170, 255)
    volume = Volume(greys.clip(0, 255).astype(np.uint8), np.diag([voxel_mm] * 3 + [1]))
    return Simulation(
        volume, (ends * voxel_mm,), diameter_mm, 1, False, Probe(unit(rng.normal(size=3))), (True,)
    )
