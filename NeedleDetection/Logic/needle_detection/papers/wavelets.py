"""The papers' Gabor banks, applied to every voxel in the Fourier domain. Sizes are in voxels.

A wavelet here is `core.features.gabor.gabor_kernel` with the same frame, sigmas and wavelength.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy import fft

from ..core.geometry import Array, perpendicular

STEP = 2
"""Responses are computed at every second voxel, which is the papers' subsampling."""
PADDING = 6
"""Keeps the two sides of a volume, which the Fourier transform joins, out of each other's responses."""
FAINTEST_EXPONENT = -25
"""Values below this would be subnormal in the transform, which is slow with them."""
AZIMUTHS_DEGREES = np.arange(0, 180, 15)


@dataclass(frozen=True, eq=False)
class Bank:
    frames: Array
    """(elevations, azimuths, 3, 3). Rows: across the needle, along it, and along the wave."""
    sigmas: Array
    wavelength: float

    def responses(self, voxels: Array) -> Iterator[Array]:
        """For each wavelet in turn, its complex convolution, normalised as in the thesis's Eq. 3.

        A wavelet's spectrum is one small Gaussian blob. Inverting only the half of each axis that holds it
        gives every second voxel of the response.
        """
        small = [fft.next_fast_len(-(-(length + PADDING) // STEP), real=True) for length in voxels.shape]
        full = [STEP * length for length in small]
        spectrum = fft.fftshift(fft.fftn(voxels.astype(np.float32) / STEP**3, full))
        frequencies = [fft.fftshift(fft.fftfreq(length)).astype(np.float32) for length in full]
        wanted = tuple(slice(-(-length // STEP)) for length in voxels.shape)
        for frame in self.frames.reshape(-1, 3, 3)[:, :, ::-1]:
            centre = (frame[2] / self.wavelength).tolist()
            starts = np.clip(np.rint((np.add(centre, 0.5) - 0.5 / STEP) * full), 0, np.subtract(full, small))
            window = tuple(slice(int(start), int(start) + n) for start, n in zip(starts, small, strict=True))
            offsets = np.ix_(*(f[part] - c for f, part, c in zip(frequencies, window, centre, strict=True)))
            blob = _gaussian(offsets, -2 * np.pi**2 * frame.T * self.sigmas**2 @ frame)
            # The roll puts each frequency where subsampling would alias it, which keeps the phase.
            aliased = np.roll(spectrum[window] * blob, (starts - np.divide(full, 2)).astype(int), (0, 1, 2))
            yield fft.ifftn(aliased, overwrite_x=True)[wanted]


def _gaussian(offsets: tuple[Array, ...], form: Array) -> Array:
    """exp(x' form x) on an open grid; only two additions are made at full size."""
    (z, y, x), form = offsets, form.astype(np.float32)
    exponent = z * (form[0, 0] * z + 2 * form[0, 2] * x) + y * (form[1, 1] * y + 2 * form[0, 1] * z)
    exponent += x * (form[2, 2] * x + 2 * form[1, 2] * y)
    return np.exp(np.maximum(exponent, FAINTEST_EXPONENT, out=exponent), out=exponent)


def envelope_sigma(wavelength: float, bandwidth: float) -> float:
    """From the half-response bandwidth in octaves (thesis, Eq. 2c; 2017, Eq. A.5)."""
    return float(wavelength / np.pi * np.sqrt(np.log(2) / 2) * (2**bandwidth + 1) / (2**bandwidth - 1))


def orientations(beam: Array, elevations_degrees: Array) -> Array:
    """Rx(elevation) Rz(azimuth), in the frame whose z is the beam, for each elevation and every azimuth."""
    x = perpendicular(beam, np.array([1.0, 0, 0]))
    probe_frame = np.array([x, np.cross(beam, x), beam])
    tilts = [[[1, 0, 0], [0, c, s], [0, -s, c]] for c, s in _cosines_and_sines(elevations_degrees)]
    turns = [[[c, s, 0], [-s, c, 0], [0, 0, 1]] for c, s in _cosines_and_sines(AZIMUTHS_DEGREES)]
    return np.array(tilts)[:, None] @ np.array(turns) @ probe_frame


def _cosines_and_sines(degrees: Array) -> Array:
    return np.column_stack([np.cos(np.radians(degrees)), np.sin(np.radians(degrees))])


def _rolled(frames: Array, degrees: float) -> Array:
    """Each frame turned about its needle."""
    ((c, s),) = _cosines_and_sines(np.array([degrees]))
    return np.array([[c, 0, -s], [0, 1, 0], [s, 0, c]]) @ frames


def bank_2017(
    beam: Array, wavelength: float, bandwidth: float, gamma_x: float, gamma_y: float, roll_degrees: float = 0
) -> Bank:
    """Eq. A.4: 12 x 12 wavelets. Their wave runs down or, rolled by 90 degrees, sideways."""
    sigmas = envelope_sigma(wavelength, bandwidth) / np.array([gamma_x, gamma_y, 1])
    return Bank(_rolled(orientations(beam, np.arange(-90, 90, 15)), roll_degrees), sigmas, wavelength)


def bank_thesis(beam: Array, wavelength: float, bandwidth: float, gamma_y: float) -> Bank:
    """Eq. 2a with gamma_x = 1: 5 x 12 wavelets with one wave running down and one sideways.

    The product of those two is a single, shorter wave along their diagonal.
    """
    sigmas = envelope_sigma(wavelength, bandwidth) / np.array([1, gamma_y, 1])
    return Bank(_rolled(orientations(beam, np.arange(-30, 31, 15)), 45), sigmas, wavelength / np.sqrt(2))
