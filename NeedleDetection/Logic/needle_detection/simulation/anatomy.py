"""Tissues and phantoms. Each holds the things that a detector may take for a needle."""

from itertools import pairwise

import numpy as np
from numpy.random import Generator

from ..core.geometry import Array, unit
from .medium import STRAND_STEP_MM, Medium, amplitude, random_heading, ripple


def gel(medium: Medium, rng: Generator) -> None:
    _mottle(medium, rng, 1.5)
    depth = medium.transducer.extent_mm[1]
    if rng.random() < 0.8:
        floor = medium.below_sheet(rng, depth * rng.uniform(0.75, 0.95), 0.12, rng.uniform(0, 0.3))
        medium.interface(floor, rng.uniform(12, 28), rng.uniform(0.2, 0.7), rng.uniform(0, 0.5))
    _specks(medium, rng, int(rng.integers(0, 40)))


def water(medium: Medium, rng: Generator) -> None:
    medium.scatter *= amplitude(rng.uniform(-40, -20))
    if rng.random() < 0.6:
        floor = medium.below_sheet(rng, medium.transducer.extent_mm[1] * rng.uniform(0.8, 0.95), 0.08, 0.1)
        medium.interface(floor, rng.uniform(0, 25) + 5 * medium.noise(rng, [12, np.inf, 12]), 0.5, 0.3)
    _specks(medium, rng, int(rng.integers(0, 15)))
    for _ in range(rng.integers(0, 2)):
        _tank_edge(medium, rng)
    _ghosts(medium, rng, int(rng.integers(0, 7)))


def muscle(medium: Medium, rng: Generator, sheets: int = 2) -> None:
    """Layers of fascia, with fascicles that run one way in each layer."""
    _mottle(medium, rng, 2.5)
    extent = medium.transducer.extent_mm
    depths = np.sort(rng.uniform(0.03, 0.85, sheets + rng.integers(0, 3))) * extent[1]
    for depth in depths:
        _fascia(medium, rng, depth, patchiness_db=rng.choice([1.5, 3, 6]) * rng.random())
    bounds = [-5, *depths[rng.random(len(depths)) < 0.5], extent[1] + 5]
    per_mm3 = 0.002 * 12 ** rng.random() * min(1, (40 / extent[1]) ** 2)
    length_mm, level_db = rng.uniform(4, 11), rng.uniform(5, 13)
    for top, bottom in pairwise(bounds):
        count = int(per_mm3 * extent[0] * extent[2] * (bottom - top))
        centres = medium.random_points(rng, count)
        centres[:, 1] = rng.uniform(top, bottom, count)
        axes = unit(random_heading(rng, 0.25) + rng.normal(0, rng.uniform(0.01, 0.09), (count, 3)))
        lengths = length_mm * rng.lognormal(0, 0.4, count)
        medium.strands(rng, centres, axes, lengths, rng.normal(level_db, 3, count), rng.uniform(0, 0.015))


def limb(medium: Medium, rng: Generator) -> None:
    """Muscle with a neurovascular bundle, over a bone."""
    muscle(medium, rng, sheets=3)
    depth = medium.transducer.extent_mm[1]
    course = random_heading(rng, 0.08)
    for is_nerve in (False, False, True, *(rng.random(rng.integers(0, 3)) < 0.2)):
        centre = medium.random_points(rng, 1)[0] * [0.7, 0.45, 0.7] + [0, 0.25 * depth, 0]
        axis = unit(course + rng.normal(0, rng.choice([0.1, 0.4]), 3) * [1, 0.4, 1])
        tube = medium.outside_tube(rng, centre, axis, 1.1 + rng.random() ** 1.5 * (2 if is_nerve else 3))
        medium.fill(tube, rng.uniform(4, 11) if is_nerve else rng.uniform(-30, -16))
        if not is_nerve and rng.random() < 0.5:
            medium.mirror *= tube > 0
        if rng.random() < (0.5 if is_nerve else 0.9):
            # Where it faces the beam, a small vessel's wall is a smooth, straight line.
            roughness = rng.choice([0, rng.random()], p=[0.7, 0.3])
            medium.interface(tube, rng.uniform(5, 21), 0.2, roughness, focus=rng.uniform(2, 20))
    if rng.random() < 0.85:
        radius = rng.uniform(4, 13)
        centre = np.array([rng.normal(0, 8), depth * rng.uniform(0.65, 0.9) + radius, rng.normal(0, 8)])
        _bone(medium, rng, medium.outside_tube(rng, centre, unit(course + rng.normal(0, 0.1, 3)), radius))


def liver(medium: Medium, rng: Generator) -> None:
    """The abdominal wall, winding vessels with bright walls, portal tracts, the diaphragm, rib shadows."""
    _mottle(medium, rng, 3)
    depth = medium.transducer.extent_mm[1]
    scale = rng.uniform(12, 26)
    # Two smooth fields vanish together along winding curves.
    vessels = np.hypot(medium.noise(rng, scale), medium.noise(rng, scale)) * (scale * 0.8)
    vessels -= rng.uniform(0.5, 2) + rng.uniform(0.5, 1.5) * medium.noise(rng, scale)
    medium.fill(vessels, rng.uniform(-22, -8), edge_mm=1)
    wall_db = rng.uniform(6, 17) + 5 * medium.noise(rng, 8)
    medium.interface(vessels, wall_db, rng.uniform(0.4, 1), rng.uniform(0.3, 1), focus=rng.uniform(1, 5))
    _tracts(medium, rng, int(rng.integers(20, 150)))
    for _ in range(rng.integers(8, 45)):
        _portal_walls(medium, rng)
    wall = medium.below_sheet(rng, depth * rng.uniform(0.1, 0.25), 0.2, 1.5)
    medium.fill(wall, rng.uniform(-5, 6) + 4 * medium.noise(rng, [9, 1.5, 9]))
    for layer in range(rng.integers(2, 6)):
        sheet = wall + 2.5 * layer + rng.uniform(0, 1) * medium.noise(rng, [10, np.inf, 10])
        medium.interface(sheet, rng.uniform(8, 20) + _streaks(medium, rng, 4), 0.5, rng.random())
    if rng.random() < 0.8:
        beyond = -medium.below_sheet(rng, depth * rng.uniform(0.7, 1), 0.45, 3)
        medium.fill(beyond, rng.uniform(0, 12) + 6 * medium.noise(rng, [8, 2.5, 6]), edge_mm=2)
        medium.interface(beyond, rng.uniform(12, 24) + _streaks(medium, rng, 4), rng.uniform(0.6, 1.5), 0.6)
    medium.loss_db[3] += np.maximum(medium.noise(rng, [14, np.inf, 14])[0] - 1, 0) * rng.uniform(0, 25)


def heart(medium: Medium, rng: Generator) -> None:
    """A chamber of blood in a ragged wall, perhaps with a septum, a valve and a papillary muscle."""
    extent = medium.transducer.extent_mm
    medium.scatter *= amplitude(rng.uniform(-12, -2) + rng.uniform(0, 4) * medium.noise(rng, [12, 6, 12]))
    centre = np.array([rng.normal(0, 3), extent[1] * rng.uniform(0.45, 0.58), rng.normal(0, 3)])
    radii = extent * rng.uniform(0.24, 0.38, 3)
    squared = sum(
        medium.along(centre, axis / radius) ** 2 for axis, radius in zip(np.eye(3), radii, strict=True)
    )
    cavity = (np.sqrt(squared) - 1) * float(radii.mean()) + rng.uniform(0.8, 2.5) * medium.noise(
        rng, rng.uniform(7, 16)
    )
    cavity += rng.uniform(0, 1) * medium.noise(rng, 3.5)
    wall_db = rng.uniform(0, 4) + rng.uniform(0, 4) * medium.noise(rng, 7)
    medium.fill(cavity - rng.uniform(4, 11), wall_db, edge_mm=1.5)
    medium.fill(cavity, rng.uniform(-28, -12), edge_mm=1)
    medium.chamber = cavity < 0
    if rng.random() < 0.4:
        medium.interface(
            cavity - rng.uniform(0, 8), rng.uniform(4, 14) + _streaks(medium, rng, 4), 1, 0.7, focus=3
        )
    if rng.random() < 0.35:
        septum = medium.along(centre + rng.normal(0, 8, 3), random_heading(rng, 0.5)) + 2 * medium.noise(
            rng, 14
        )
        medium.fill(np.abs(septum) - rng.uniform(1, 3), wall_db, edge_mm=1)
    if rng.random() < 0.35:
        valve = medium.below_sheet(rng, centre[1] + rng.normal(0, 8), 0.4, 3)
        medium.interface(valve, rng.uniform(-8, 6) + _streaks(medium, rng, 7), 0.8, 0.7)
    if rng.random() < 0.4:
        base = centre + radii * unit(rng.normal(size=3)) * 0.85
        papillary = medium.outside_tube(rng, base, random_heading(rng, 0.8), rng.uniform(2.5, 5))
        medium.fill(papillary + medium.noise(rng, 6), wall_db, edge_mm=1)


def spine(medium: Medium, rng: Generator) -> None:
    """A phantom: a glaring near field over the knobs and ridges of vertebrae."""
    depth = medium.transducer.extent_mm[1]
    medium.scatter *= amplitude(rng.uniform(-16, -4))
    glare = medium.below_sheet(rng, depth * rng.uniform(0.1, 0.3), 0.05, 1)
    medium.fill(glare, rng.uniform(15, 32) + 4 * medium.noise(rng, [10, 1.2, 10]), edge_mm=rng.uniform(2, 8))
    crest = medium.along(np.array([rng.normal(0, 4), 0, 0]), random_heading(rng, 0))
    bones = -medium.below_sheet(rng, depth * rng.uniform(0.3, 0.5), 0.1, rng.uniform(2, 5))
    bones += np.minimum(np.abs(crest) * rng.uniform(0.5, 2), rng.uniform(5, 15))
    _bone(medium, rng, bones, thickness_mm=rng.uniform(0.6, 1.8), patchiness_db=6)


def clutter(medium: Medium, rng: Generator) -> None:
    """Things that belong to no tissue in particular, so that training meets more than the kinds show."""
    if rng.random() < 0.4:
        _tracts(medium, rng, int(rng.integers(3, 40)))
    if rng.random() < 0.3:
        _fascia(medium, rng, rng.uniform(0, medium.transducer.extent_mm[1]), patchiness_db=7)
    if rng.random() < 0.3:
        _specks(medium, rng, int(rng.integers(5, 150)))


def _mottle(medium: Medium, rng: Generator, most_db: float) -> None:
    medium.scatter *= amplitude(rng.uniform(0.2, 1) * most_db * medium.noise(rng, rng.uniform(3, 12)))


def _streaks(medium: Medium, rng: Generator, spread_db: float) -> Array:
    """Decibels that break a sheet into patches and ribbons."""
    return spread_db * medium.noise(rng, [rng.uniform(2.5, 14), np.inf, rng.uniform(2.5, 14)])


def _fascia(medium: Medium, rng: Generator, depth_mm: float, patchiness_db: float) -> None:
    sheet = medium.below_sheet(rng, depth_mm, 0.17, rng.uniform(0.1, 1.6))
    level_db = rng.uniform(11, 25) - patchiness_db + _streaks(medium, rng, patchiness_db)
    medium.interface(sheet, level_db, rng.uniform(0.15, 0.45), rng.random() ** 2, focus=rng.uniform(0, 6))


def _bone(
    medium: Medium, rng: Generator, outside: Array, thickness_mm: float = 0.45, patchiness_db: float = 1.5
) -> None:
    level_db = rng.uniform(18, 32) + _streaks(medium, rng, patchiness_db)
    medium.interface(outside, level_db, thickness_mm, rng.random() ** 2, focus=rng.uniform(0.5, 7))
    medium.loss_db += (outside < -thickness_mm) * np.float32(rng.uniform(6, 25) * medium.transducer.step_mm)


def _tracts(medium: Medium, rng: Generator, count: int) -> None:
    """Bright, crooked bundles of a few strands each."""
    centres, axes = medium.random_points(rng, count), random_heading(rng, 0.3, count)
    lengths, levels = 9 * rng.lognormal(0, 0.45, count), rng.normal(rng.uniform(5, 13), 3.5, count)
    for _ in range(3):
        spread = rng.normal(0, 0.7, (count, 3)) * [1, 0.5, 1]
        medium.strands(rng, centres + spread, axes, lengths * rng.uniform(0.5, 1, count), levels, 0.05)


def _portal_walls(medium: Medium, rng: Generator) -> None:
    """A vein's near and far wall where they face the beam: as bright as a needle, but arched and uneven."""
    length_mm, axis = rng.uniform(9, 35), random_heading(rng, 0.25)
    t = np.linspace(-1, 1, int(length_mm / STRAND_STEP_MM))[:, None]
    sag, twist = unit(np.cross(axis, rng.normal(size=(2, 3)))) * rng.uniform(
        [[0.02], [0.0]], [[0.14], [0.08]]
    )
    course = medium.random_points(rng, 1) + length_mm * (t * axis / 2 + t**2 * sag + t**3 * twist)
    tangents, side = unit(np.gradient(course, axis=0)), unit(np.cross(axis, [0, 1, 0]))
    level_db, roughness = rng.uniform(15, 30), rng.uniform(0, 0.6)
    for depth_mm in (0, rng.uniform(2, 7))[: rng.integers(1, 3)]:
        half_width = rng.uniform(0.4, 2) * np.exp(0.5 * ripple(rng, len(t), 50))[:, None]
        peaks = amplitude(level_db + 3.5 * ripple(rng, len(t), 35)) * (1 - t[:, 0] ** 2) ** rng.uniform(
            0.7, 2
        )
        ribbon = (
            course + np.array([0, depth_mm, 0]) + np.linspace(-1, 1, 5)[:, None, None] * half_width * side
        )
        for field, share in ((medium.mirror, 1 - roughness), (medium.scatter, roughness)):
            medium.splat(
                field, ribbon.reshape(-1, 3), np.tile(tangents, (5, 1)), np.tile(peaks, 5) * share / 3
            )


def _tank_edge(medium: Medium, rng: Generator) -> None:
    """The wires' holder, caught at the start or end of a sweep: long, bright and tapering."""
    extent = medium.transducer.extent_mm
    centre = medium.random_points(rng, 1) * [0.4, 0.9, 0]
    centre[0, 2] = rng.choice([-1, 1]) * (extent[2] / 2 - rng.uniform(-1, 0.7))
    axis, length_mm = unit([1, *rng.normal(0, 0.06, 2)]), rng.uniform(0.5, 1.1) * extent[0]
    offsets = rng.normal(0, rng.uniform(0.5, 1.1), (6, 3)) + axis * rng.normal(0, 0.15 * length_mm, (6, 1))
    lengths, levels = length_mm * rng.uniform(0.3, 1, 6), rng.uniform(10, 32) + rng.normal(0, 3, 6)
    medium.strands(rng, centre + offsets, np.tile(axis, (6, 1)), lengths, levels, 0.003)


def _ghosts(medium: Medium, rng: Generator, count: int) -> None:
    """Wires seen again through side lobes or by way of the tank's walls: as straight, but barely there."""
    centres, axes = medium.random_points(rng, count), random_heading(rng, 0.08, count)
    medium.strands(rng, centres, axes, rng.uniform(25, 90, count), rng.uniform(-22, 0, count), 0)


def _specks(medium: Medium, rng: Generator, count: int) -> None:
    """Bubbles and calcifications."""
    lengths, levels = rng.uniform(0.3, 2.5, count), rng.uniform(10, 30, count)
    medium.strands(rng, medium.random_points(rng, count), random_heading(rng, 0.2, count), lengths, levels, 0)
