"""Examples for the reader: tubes around right and wrong lines, with what it should say of them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.random import Generator

from ..core.geometry import Array, arc_lengths, nearest_on_polyline, perpendicular, points_along, unit
from ..core.probe import Probe
from ..core.recipe import Scan
from ..core.refine.tubes import MARGIN_STATIONS, SECTION, STEP_UNITS, straighten
from ..simulation import Simulation

ON_NEEDLE_UNITS, OFF_NEEDLE_UNITS = 3.5, 5.5
"""How far a line may stray and still be the needle, and from where it is something else."""
LEAST_CONTRAST = 0.8
"""Calling a fainter line a needle would teach the reader to see needles in plain speckle."""
LEAST_GREY_ON_BLACK = 0.08
LONGEST_STATIONS = 176
GREY_RANGE = (-0.1, 5.0)
"""Stored in a byte, on a square-root scale. Byte 0 is a sample with no echo."""


@dataclass(frozen=True, eq=False)
class TubeExample:
    greys: Array
    blank_grey: float
    context: Array
    stations: Array
    """(stations, 3): whether the needle is there, and its offset in units."""
    line: Array
    """Is a needle, first and last station, tip is last, passes through, beam agrees. NaN: unknown."""


def disturbed(truth: Array, unit_mm: float, rng: Generator) -> Array:
    """A true line as RANSAC, an earlier round or the last frame might give it."""
    length, roughness = arc_lengths(truth)[-1], rng.choice([0.25, 0.8, 1.8]) * unit_mm
    start, stop = np.array([0, length]) + rng.normal(0, 2.5 * roughness, 2)
    if rng.random() < 0.2:
        start, stop = start + rng.uniform(0, 0.35) * length, stop - rng.uniform(0, 0.35) * length
    t = np.linspace(-1, 1, 9 if len(truth) > 2 and rng.random() < 0.7 else 2)[:, None]
    line = points_along(truth, np.linspace(start, max(stop, start + 6 * unit_mm), len(t)))
    shift, tilt, bow = rng.normal(0, roughness, (3, 3))
    return line + shift + 0.8 * t * tilt + 0.5 * (1 - t * t) * bow


def stray(scan: Scan, needles: Sequence[Array], rng: Generator) -> Array:
    """A line on nothing in particular, as a tracker has once its needle is gone.

    Every proposed line lies on some echo. Shown only those, the reader takes a bare line for a faint needle.
    """
    direction = unit(rng.normal(size=3))
    if needles and rng.random() < 0.5:
        needle = needles[int(rng.integers(len(needles)))]
        aside = perpendicular(unit(needle[-1] - needle[0]), direction)
        return disturbed(needle, scan.unit_mm, rng) + aside * rng.uniform(10, 40) * scan.unit_mm
    centre = scan.volume.to_world(rng.random(3) * scan.volume.size)
    return centre + np.outer([-1, 1], direction) * rng.uniform(8, 50) * scan.unit_mm


def misjudged(scan: Scan, rng: Generator) -> Scan:
    """The scan, now and then with the wrong beam or scale that a real recording may be given."""
    scan = replace(scan, unit_mm=scan.unit_mm * float(np.exp(rng.normal(0, 0.1))))
    luck = rng.random()
    if luck < 0.06:
        return replace(scan, probe=Probe(unit(rng.normal(size=3)), certainty=0))
    if luck < 0.16:
        return replace(scan, probe=Probe(unit(scan.probe.axis + rng.normal(0, 0.15, 3)), certainty=0))
    return scan


def tube_examples(
    scan: Scan, lines: Sequence[Array], truth: Simulation, diameter_mm: float
) -> list[TubeExample]:
    if not lines:
        return []
    tubes, examples = straighten(scan, lines, diameter_mm), []
    shares = np.sqrt(((tubes.greys - GREY_RANGE[0]) / np.ptp(GREY_RANGE)).clip(0, 1))
    packed = (np.rint(255 * shares).clip(1) * tubes.seen).astype(np.uint8)
    blank_grey = max(-scan.dark / (scan.bright - scan.dark), GREY_RANGE[0])
    for n in range(len(lines)):
        own = tubes.stations(n)
        if own.stop - own.start <= LONGEST_STATIONS:
            stations, line = _targets(tubes.centres[own], tubes.across[own], truth, scan.unit_mm)
            if line[0] == 1 and _contrast(tubes.greys[own], stations) < LEAST_CONTRAST:
                line[0] = np.nan
            context = tubes.context[own].astype(np.float16)
            examples.append(TubeExample(packed[own].copy(), blank_grey, context, stations, line))
    return examples


def _contrast(greys: Array, stations: Array) -> float:
    """How far the true axis stands out from the rest of its cross-sections, in their standard deviations."""
    present = stations[:, 0] > 0
    greys, gaps = greys[present], np.linalg.norm(SECTION - stations[present, None, 1:], axis=2)
    rest = np.where((gaps > 3) & (greys > 0), greys, np.nan)
    on_axis = greys[np.arange(len(greys)), gaps.argmin(axis=1)]
    if np.isnan(rest).mean() > 0.7:  # in water, or in blood that is shown black
        return np.inf if np.median(on_axis) > LEAST_GREY_ON_BLACK else 0
    return float((np.median(on_axis) - np.nanmedian(rest)) / (np.nanstd(rest) + 1e-6))


def _targets(centres: Array, across: Array, truth: Simulation, unit_mm: float) -> tuple[Array, Array]:
    stations, line = np.zeros((len(centres), 3), np.float16), np.array([0, *[np.nan] * 5], np.float32)
    index = np.arange(len(centres))
    core = (index >= MARGIN_STATIONS) & (index < len(centres) - MARGIN_STATIONS)
    closest = OFF_NEEDLE_UNITS
    for needle, tip_in_view in zip(truth.needles, truth.tips_in_view, strict=True):
        feet, along = nearest_on_polyline(needle, centres, extended=True)
        length, distances = arc_lengths(needle)[-1], np.linalg.norm(feet - centres, axis=1) / unit_mm
        beside = (along >= 0) & (along <= length)
        shared = beside & core
        parallel = abs(along[-1] - along[0]) > 0.9 * (len(centres) - 1) * STEP_UNITS * unit_mm
        if not parallel or shared.sum() < max(4, 0.25 * core.sum()):
            continue
        stray = np.quantile(distances[shared], 0.75)
        if stray >= closest:
            continue
        closest, forwards = stray, along[-1] > along[0]
        near = index[distances < 8]
        order = slice(None, None, 1 if forwards else -1)
        ends = np.sort(np.interp([0, length], along[order], index[order])).clip(near[0], near[-1])
        stations[:, 0] = beside & (distances < 8)
        stations[:, 1:] = (across @ (feet - centres)[..., None])[..., 0] / unit_mm
        agreement = (truth.probe.beam_at(centres) * across[:, 0]).sum(axis=1).mean()
        line[:] = (
            1 if stray < ON_NEEDLE_UNITS else np.nan,
            *ends,
            forwards if tip_in_view else 0.5,
            not tip_in_view,
            agreement > 0 if abs(agreement) > 0.2 else np.nan,
        )
    return stations, line
