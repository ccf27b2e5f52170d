"""Needles, catheters and wires: where they lie, and the echoes that they make."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.random import Generator

from ..core.geometry import (
    Array,
    angle_degrees,
    arc_lengths,
    nearest_on_polyline,
    perpendicular,
    points_along,
    unit,
)
from .medium import STRAND_STEP_MM, Medium, amplitude, heading, ripple

PLACEMENT_TRIES = 3000
TRACE_STEP_MM = 0.25
TIP_MARGIN_MM = 3.0
"""A tip in view lies at least this far from the edge, along its path."""
DEEPEST_SHADOW_DB = 8.0
"""Behind a bone, there would be nothing to find."""
HUB_MM = 8.0
"""The shaft goes on this far outside the view, so that its echo does not fade at the entry."""


@dataclass(frozen=True, eq=False)
class Instrument:
    path: Array
    """The first echo, from the entry to the tip, in the probe's frame."""
    tip_in_view: bool = True
    entry_at_edge: bool = True
    """False for a catheter that shows only in the heart's chamber."""

    def withdrawn_to(self, length_mm: float) -> "Instrument":
        return replace(self, path=points_along(self.path, np.linspace(0, length_mm, len(self.path))))


@dataclass(frozen=True)
class Approach:
    """The ranges from which an insertion is drawn."""

    dip_degrees: tuple[float, float] = (0, 42)
    length_mm: tuple[float, float] = (12, 45)
    sag_mm: tuple[float, float] = (0, 0)
    through: bool = False
    """From edge to edge, with no tip in view."""
    in_chamber: bool = False
    least_beam_degrees: float = 20


def place(medium: Medium, rng: Generator, approach: Approach, others: list[Instrument]) -> Instrument:
    """An instrument that enters from the edge of the view and keeps clear of the others."""
    for attempt in range(PLACEMENT_TRIES):
        direction = heading(rng.uniform(0, 2 * np.pi), np.radians(rng.uniform(*approach.dip_degrees)))
        point = medium.random_points(rng, 1)[0] * [0.85, 0.8, 0.85]
        # A small volume cannot hold the wanted length, so ask for ever less.
        shortest = approach.length_mm[0] * min(1, 2 - 2 * attempt / PLACEMENT_TRIES)
        found = _insert(
            medium, rng, point, direction, replace(approach, length_mm=(shortest, approach.length_mm[1]))
        )
        if found and all(_gap_mm(found, other) > 5 * (1 - attempt / PLACEMENT_TRIES) for other in others):
            return found
    raise ValueError("The simulated volume is too small to hold a needle.")


def place_on_template(
    medium: Medium, rng: Generator, count: int, pitch_mm: float, axis: Array
) -> list[Instrument]:
    """Nearly parallel catheters through the holes of a grid, as in brachytherapy."""
    extent = medium.transducer.extent_mm
    holes = (np.indices((9, 9)).reshape(2, -1).T - 4 + rng.random(2)) * pitch_mm
    holes = holes[np.argsort(np.linalg.norm(holes, axis=1) + rng.normal(0, 0.3 * pitch_mm, len(holes)))]
    span = abs(extent @ axis)
    approach = Approach(length_mm=(0.55 * span, 0.9 * span), least_beam_degrees=0)
    placed = []
    for across, down in holes:
        point = np.cross(axis, [0, 1, 0]) * across + [0, extent[1] * 0.45 + down, 0] + rng.normal(0, 0.25, 3)
        if found := _insert(medium, rng, point, unit(axis + rng.normal(0, 0.014, 3)), approach):
            placed.append(found)
    return placed[:count]


def _insert(
    medium: Medium, rng: Generator, point: Array, direction: Array, approach: Approach
) -> Instrument | None:
    transducer = medium.transducer
    reach = int(np.linalg.norm(transducer.extent_mm) / TRACE_STEP_MM)
    ray = point + np.arange(-reach, reach + 1)[:, None] * TRACE_STEP_MM * direction
    index, open_to = transducer.locate(ray)
    if approach.in_chamber and medium.chamber is not None:
        open_to[open_to] = medium.chamber[tuple(np.rint(index[open_to]).astype(int).T)]
    if not open_to[reach]:
        return None
    first, last = reach - np.argmin(open_to[reach::-1]) + 1, reach + np.argmin(open_to[reach:]) - 1
    room = (last - first) * TRACE_STEP_MM - (0 if approach.through else TIP_MARGIN_MM)
    if room < approach.length_mm[0]:
        return None
    length = (
        room if approach.through else rng.uniform(approach.length_mm[0], min(room, approach.length_mm[1]))
    )
    t = np.linspace(0, 1, 17 if approach.sag_mm[1] else 2)[:, None]
    bow = 4 * t * (1 - t) * (1 + rng.uniform(-0.4, 0.4) * (2 * t - 1)) * rng.uniform(*approach.sag_mm)
    path = (
        ray[first]
        + t * length * direction
        + bow * min(1, length / 25) * perpendicular(direction, rng.normal(size=3))
    )
    # A needle that only grazes the edge is half outside.
    core = points_along(path, np.linspace(0.5, 0.5 if approach.through else 1, 4) * length)
    if not transducer.locate((core[:, None] + np.vstack([np.eye(3), -np.eye(3)]) * 1.2).reshape(-1, 3))[
        1
    ].all():
        return None
    index, in_view = transducer.locate(points_along(path, np.linspace(0.05, 0.98, 12) * length))
    if not in_view.all() or medium.shadow_db(index).max() > DEEPEST_SHADOW_DB:
        return None
    to_beam = [angle_degrees(direction, beam) for beam in transducer.beam_at(path[[0, -1]])]
    if 90 - np.abs(90 - np.array(to_beam)).max() < approach.least_beam_degrees:
        return None
    return Instrument(path, not approach.through, not approach.in_chamber)


def _gap_mm(first: Instrument, second: Instrument) -> float:
    points = points_along(first.path, np.linspace(0, arc_lengths(first.path)[-1], 30))
    return np.linalg.norm(points - nearest_on_polyline(second.path, points)[0], axis=1).min()


def draw_echoes(
    medium: Medium,
    rng: Generator,
    instrument: Instrument,
    diameter_mm: float,
    level_db: float,
    ring_down: bool,
) -> None:
    """The first echo with its drop-outs, then what follows it along the beam."""
    length = arc_lengths(instrument.path)[-1]
    before, after = HUB_MM * instrument.entry_at_edge, HUB_MM * (not instrument.tip_in_view)
    along = np.arange(length + after - STRAND_STEP_MM / 2, -before, -STRAND_STEP_MM)[::-1]
    points = points_along(instrument.path, along)
    tangents, beams = unit(np.gradient(points, axis=0)), medium.transducer.beam_at(points)
    steepness = np.abs((tangents * beams).sum(axis=1))
    decibels = level_db - rng.uniform(3, 10) * steepness + _unevenness_db(rng, along, length)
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

    def echo(delay_mm: float, strength: float) -> None:
        cloud = (wall + delay_mm * beams).reshape(-1, 3), np.tile(tangents, (len(wall), 1))
        for field, share in ((medium.mirror, 1 - roughness), (medium.scatter, roughness)):
            if share:
                medium.splat(field, *cloud, np.tile(peaks, len(wall)) * strength * share)

    echo(0, 1)
    if rng.random() < 0.7:
        gap, decay = (
            diameter_mm * rng.uniform(0.6, 1.5),
            rng.uniform(0.15, 0.65) * (1 - steepness.mean() ** 2),
        )
        for order in range(1, rng.integers(2, 7)):
            echo(order * gap, decay**order)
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
        centre, half_width = rng.uniform(0, length_mm - 4), rng.uniform(0.4, 2)
        decibels -= rng.uniform(4, 15) * np.exp(-(((along - centre) / half_width) ** rng.choice([2, 4])))
    # The bevel faces the probe at its own angle, and often glints.
    return decibels + rng.choice([0, rng.uniform(0, 7)]) * np.exp(
        -(((along - length_mm) / rng.uniform(0.5, 2)) ** 2)
    )
