"""Fits a straight or gently bent axis to the centres that the reader found."""

import numpy as np

from ..geometry import Array

CURVE_POINTS = 17
LEAST_SAG_UNITS = 0.7
"""A smaller bend is noise, so a straight needle stays straight."""
LEAST_BENT_STATIONS = 16
STATIONS_PER_DEGREE = 22


def fit_axis(
    centres: Array, weights: Array, ends: tuple[float, float], curved: bool, unit_mm: float
) -> Array:
    """A polyline between two fractional stations, given a centre and a weight for every station."""
    middle, half = (ends[0] + ends[1]) / 2, (ends[1] - ends[0]) / 2
    positions = (np.arange(len(centres)) - middle) / half
    weights = weights * (np.abs(positions) <= 1 + 0.5 / half) + 1e-9

    def fitted(degree: int, points: int) -> Array:
        powers, trust = np.vander(positions, degree + 1), weights
        for _ in range(2):  # the second fit distrusts what the first left far away
            weighted = powers.T * trust
            terms = np.linalg.solve(weighted @ powers, weighted @ centres)
            trust = weights / (1 + ((powers @ terms - centres) ** 2).sum(axis=1) / unit_mm**2)
        return np.vander(np.linspace(-1, 1, points), degree + 1) @ terms

    if curved and 2 * half >= LEAST_BENT_STATIONS:
        curve = fitted(int(np.clip(2 * half / STATIONS_PER_DEGREE, 2, 3)), CURVE_POINTS)
        sag = np.linalg.norm(curve - np.linspace(curve[0], curve[-1], CURVE_POINTS), axis=1).max()
        if sag > LEAST_SAG_UNITS * unit_mm:
            return curve
    return fitted(1, 2)
