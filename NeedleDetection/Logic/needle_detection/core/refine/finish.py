"""Reads each rough line, moves it onto what was read, and repeats until it rests."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from ..classify.perceptron import log_odds, probability
from ..geometry import Array, distances_to_polyline, unit
from ..model import Model
from ..recipe import Scan
from ..result import Needle, TipState
from ..settings import Settings
from . import reader
from .axis import fit_axis
from .distinct import distinct
from .ends import find_ends
from .tubes import straighten

MOST_ROUNDS = 7
RESTING_UNITS = (0.6, 3.0)
"""A line rests when a round moves it less than this across its axis, and its ends less than this along it."""
HOPELESS = -4.0
"""Log-odds below which a line is not read again."""
SPARE_LINES = 2
"""Refined beyond the wanted count, since the first reading ranks only roughly."""
SURE = 1.4
"""Log-odds, 80%, from which the reader's word on the tip is taken."""


@dataclass(frozen=True, eq=False)
class Reading:
    line: Array
    """Where the reader would put the line that it read."""
    score: float
    """The log-odds that it is a needle."""
    verdicts: Array
    summary: Array
    resting: bool


def finish_lines(scan: Scan, lines: Sequence[Array], settings: Settings, model: Model) -> list[Needle]:
    return [_as_needle(scan, reading) for reading in settle(scan, lines, settings, model)]


def settle(scan: Scan, lines: Sequence[Array], settings: Settings, model: Model) -> list[Reading]:
    """The last reading of each distinct line, best first."""
    return [[], *rounds(scan, lines, settings, model)][-1]


def rounds(scan: Scan, lines: Sequence[Array], settings: Settings, model: Model) -> Iterator[list[Reading]]:
    """All distinct lines after each round, best first."""
    done: list[Reading] = []
    for _ in range(MOST_ROUNDS):
        if not len(lines):
            return
        readings = sorted(done + read_lines(scan, lines, settings, model), key=lambda reading: -reading.score)
        readings = [readings[n] for n in distinct([reading.line for reading in readings], 2.5 * scan.unit_mm)]
        yield readings
        contenders = readings[: settings.count + SPARE_LINES]
        moving = [reading for reading in contenders if not reading.resting and reading.score > HOPELESS]
        lines, done = [reading.line for reading in moving], [r for r in readings if r not in moving]


def read_lines(scan: Scan, lines: Sequence[Array], settings: Settings, model: Model) -> list[Reading]:
    tubes = straighten(scan, lines, settings.diameter_mm)
    stations, verdicts, summaries = reader.read_tubes(tubes, model.part("reader"))
    scores = log_odds(summaries, model.part("score"))
    centres = tubes.centres + (stations[:, reader.OFFSET, None] * tubes.across).sum(axis=1) * scan.unit_mm
    weights = probability(stations[:, reader.PRESENT]) * np.exp(-2 * stations[:, reader.SPREAD].clip(-2.5, 3))
    readings = []
    for n, line in enumerate(lines):
        own = tubes.stations(n)
        resting = True
        if scores[n] > HOPELESS:
            ends = find_ends(stations[own, reader.FIRST], stations[own, reader.LAST])
            moved = fit_axis(centres[own], weights[own], ends, settings.curved, scan.unit_mm)
            across = distances_to_polyline(line, moved, extended=True).max()
            along = np.linalg.norm(moved[[0, -1]] - line[[0, -1]], axis=1).max()
            line, resting = (
                moved,
                bool((np.array([across, along]) < np.array(RESTING_UNITS) * scan.unit_mm).all()),
            )
        readings.append(Reading(line, float(scores[n]), verdicts[n], summaries[n], resting))
    return readings


def confidences(scan: Scan, lines: Sequence[Array], settings: Settings, model: Model) -> Array:
    """For each line, the probability that it lies on a needle."""
    readings = read_lines(scan, lines, settings, model) if len(lines) else []
    return probability(np.array([reading.score for reading in readings]))


def _as_needle(scan: Scan, reading: Reading) -> Needle:
    tip_is_last, passes_through, beam_agrees = reading.verdicts
    beam = unit(scan.probe.beam_at(reading.line).mean(axis=0))
    needle = Needle(reading.line, float(probability(reading.score)), beam)
    if scan.probe.apex is None and scan.probe.certainty + beam_agrees < 0:
        needle = replace(needle, beam=-beam)
    if passes_through > 0:
        # With neither end in view, the deeper one is the better guess.
        needle = replace(needle, tip_state=TipState.OUTSIDE)
        return needle if needle.insertion_angle_degrees >= 0 else needle.swapped()
    if abs(tip_is_last) < SURE:
        needle = replace(needle, tip_state=TipState.AMBIGUOUS)
    return needle if tip_is_last >= 0 else needle.swapped()
