"""The echoes that an instrument makes."""

import numpy as np
from numpy.random import Generator

from ..core.geometry import Array, arc_lengths, points_along, unit
from .instruments import Instrument
from .medium import STRAND_STEP_MM, Medium, amplitude, ripple

HUB_MM = 8.0
"""The shaft goes on this far outside the view, so that its echo does not fade at the entry."""


def draw_echoes(
    medium: Medium,
    rng: Generator,
    instrument: Instrument,
    diameter_mm: float,
    level_db: float,
    ring_down: bool,
    rough: bool,
) -> None:
    """The first echo with its drop-outs, then what follows it along the beam."""
    length = arc_lengths(instrument.path)[-1]
    before, after = HUB_MM * instrument.entry_at_edge, HUB_MM * (not instrument.tip_in_view)
    along = np.arange(length + after - STRAND_STEP_MM / 2, -before, -STRAND_STEP_MM)[::-1]
    points = points_along(instrument.path, along)
    tangents, beams = unit(np.gradient(points, axis=0)), medium.transducer.beam_at(points)
    steepness = np.abs((tangents * beams).sum(axis=1))
    decibels = level_db - rng.uniform(3, 10) * steepness + _unevenness_db(rng, along, length)
    if not instrument.entry_at_edge:
        decibels -= 15 * np.exp(-along / rng.uniform(0.3, 2.5))
    peaks = amplitude(decibels)
    side = unit(np.cross(tangents, beams))
    half_width, half_height = diameter_mm * rng.uniform(0.1, 0.45), diameter_mm * 0.25 * rng.random() ** 2
    wide, high = np.meshgrid(
        np.linspace(-half_width, half_width, 5), np.linspace(-half_height, half_height, 3)
    )
    wall = points + wide.reshape(-1, 1, 1) * side + high.reshape(-1, 1, 1) * np.cross(side, tangents)
    # Spreading the echo over the wall must not dim its peak.
    across_mm, along_mm = medium.transducer.sigmas_mm
    peaks /= np.exp(-0.5 * ((wide / across_mm) ** 2 + (high / along_mm) ** 2)).sum()
    roughness = rng.choice([0, 0.5], p=[0.7, 0.3]) * rng.random()
    if rough:
        roughness, peaks = rng.uniform(0.3, 1), peaks * amplitude(rng.normal(0, 5) * (along / length - 0.5))

    def echo(delay_mm: float, strength: float) -> None:
        cloud = (wall + delay_mm * beams).reshape(-1, 3), np.tile(tangents, (len(wall), 1))
        for field, share in ((medium.mirror, 1 - roughness), (medium.scatter, roughness)):
            if share:
                medium.splat(field, *cloud, np.tile(peaks, len(wall)) * strength * share)

    echo(0, 1)
    if rng.random() < 0.7:
        gap, decay = (
            diameter_mm * rng.uniform(0.6, 1.5),
            rng.uniform(0.15, 0.8) * (1 - steepness.mean() ** 2),
        )
        for order in range(1, rng.integers(2, 7)):
            echo(order * gap, decay**order)
    if rng.random() < 0.2:
        # Side lobes give a strong reflector faint wings.
        wing_mm, strength = across_mm * rng.uniform(4, 10), amplitude(rng.uniform(-30, -18))
        for share in np.linspace(-1, 1, 11):
            wing_peaks = amplitude(decibels) * strength * (1.1 - abs(share))
            medium.splat(medium.mirror, points + side * wing_mm * share, tangents, wing_peaks)
    if rng.random() < 0.5:
        # Half of the needles cast no shadow, so that nothing learns to depend on one.
        loss = rng.uniform(0.1, 0.7) * (1 - steepness**2)
        for share in (-1, 0, 1):
            under = (
                points
                + beams * (diameter_mm + 2 * medium.transducer.step_mm)
                + side * share * diameter_mm / 3
            )
            medium.splat(medium.loss_db, under, tangents, loss)
    if ring_down and instrument.tip_in_view:
        tail = np.arange(0, rng.uniform(3, 12 * diameter_mm + 8), STRAND_STEP_MM)
        tail_db = np.median(decibels) + rng.uniform(-6, 7) - rng.uniform(2, 14) * tail / tail[-1]
        tail_db += rng.uniform(0, 2) * ripple(rng, len(tail), 12)
        for offset in rng.normal(0, 1, (1, 3)) * half_width * [[-0.6], [0], [0.6]]:
            line = points[-1] + tail[:, None] * beams[-1] + offset - beams[-1] * (offset @ beams[-1])
            medium.splat(medium.mirror, line, np.broadcast_to(beams[-1], line.shape), amplitude(tail_db) / 3)


def _unevenness_db(rng: Generator, along: Array, length_mm: float) -> Array:
    decibels = rng.uniform(0.5, 3) * ripple(rng, len(along), rng.uniform(0.7, 4) / STRAND_STEP_MM)
    for _ in range(rng.integers(0, 4) if length_mm > 10 else 0):
        centre, half_width = (
            rng.uniform(0, length_mm - 4),
            rng.uniform(0.4, rng.choice([1.5, 3], p=[0.8, 0.2])),
        )
        decibels -= rng.uniform(4, 15) * np.exp(-(((along - centre) / half_width) ** rng.choice([2, 4])))
    # The bevel faces the probe at its own angle, and often glints.
    glint = np.exp(-(((along - length_mm) / rng.uniform(0.5, 2)) ** 2))
    return decibels + rng.choice([0, rng.uniform(0, 7)]) * glint
