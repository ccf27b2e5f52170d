"""From a medium to grey levels: the point-spread function, speckle, shadows and log compression."""

from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.random import Generator

from ..core.geometry import Array
from .medium import Medium, amplitude
from .transducer import SIGMA_SAMPLES


@dataclass(frozen=True)
class Scanner:
    """The knobs on the console."""

    dynamic_range_db: float
    tissue_grey: float
    """Where plain tissue falls between black (0) and white (1)."""
    gamma: float
    fade_db: float
    """Attenuation over the full depth that the gain leaves uncorrected."""
    noise_db: float
    focus: float
    """The focal depth, as a share of the full depth."""
    defocus: float
    """How much wider the beam is, half the depth away from the focus."""
    smoothing: float
    """Speckle reduction, in samples."""
    black: int
    """The darkest level inside the field of view."""

    @classmethod
    def random(
        cls, rng: Generator, tissue_grey: tuple[float, float], smoothing: tuple[float, float]
    ) -> "Scanner":
        return cls(
            dynamic_range_db=rng.uniform(42, 75),
            tissue_grey=rng.uniform(*tissue_grey),
            gamma=np.exp(rng.normal(0, 0.2)),
            fade_db=rng.uniform(-2, 9),
            noise_db=rng.uniform(-36, -18),
            focus=rng.uniform(0.25, 0.65),
            defocus=rng.uniform(0, 0.6),
            smoothing=max(rng.uniform(*smoothing), 0),
            black=int(rng.random() < 0.4),
        )


def form_image(medium: Medium, scanner: Scanner, rng: Generator) -> Array:
    """8-bit voxels [z, y, x] in the probe's frame."""
    shape = medium.scatter.shape
    depth = np.linspace(0, 1, shape[0], dtype=np.float32)
    widths = SIGMA_SAMPLES * (1 + scanner.defocus * (2 * (depth - scanner.focus)) ** 2)
    blur = _Blur(shape, SIGMA_SAMPLES, widths)
    loss_db = np.cumsum(medium.loss_db, axis=0) + scanner.fade_db * (depth[:, None, None] - 0.4)
    transmitted = amplitude(-np.minimum(loss_db, 80))
    diffuse = np.sqrt((medium.scatter * transmitted) ** 2 + amplitude(scanner.noise_db) ** 2)
    diffuse *= blur.speckle_gain
    # Uniform noise is several times cheaper to draw, and the blur makes it Gaussian.
    real, imaginary = (rng.random((2, *shape), dtype=np.float32) - 0.5) * (diffuse * np.float32(np.sqrt(6)))
    power = blur(real + medium.mirror * transmitted) ** 2 + blur(imaginary) ** 2
    decibels = 10 * np.log10(power + np.float32(1e-9))
    if scanner.smoothing:
        decibels = _Blur(shape, scanner.smoothing * 0.7, np.array([scanner.smoothing]))(decibels)
    grey = np.clip(scanner.tissue_grey + decibels / scanner.dynamic_range_db, 0, 1) ** float(scanner.gamma)
    voxels = medium.transducer.scan_convert(grey * (255 - scanner.black) + scanner.black)
    return (voxels + 0.5).astype(np.uint8)


class _Blur:
    """A Gaussian point-spread function whose width across the beam may differ at each range."""

    def __init__(self, shape: tuple[int, ...], along: float, across: Array) -> None:
        self.ranges = _gaussian_rows(shape[0], np.array([along]))[0]
        self.planes, self.beams = _gaussian_rows(shape[1], across), _gaussian_rows(shape[2], across)
        self.speckle_gain = np.sqrt((4 * np.pi) ** 1.5 * along * across**2).astype(np.float32)[:, None, None]

    def __call__(self, field: Array) -> Array:
        return np.tensordot(self.ranges, self.planes @ field @ self.beams.transpose(0, 2, 1), axes=1)


def _gaussian_rows(count: int, sigmas: Array) -> Array:
    lags = np.abs(np.arange(1 - count, count))
    kernels = np.exp(-0.5 * np.minimum(lags / sigmas[:, None], 5) ** 2) * (lags < 4.5 * sigmas[:, None])
    rows = sliding_window_view(kernels.astype(np.float32), count, axis=1)[:, ::-1].copy()
    return rows / (rows @ np.ones((count, 1), np.float32))
