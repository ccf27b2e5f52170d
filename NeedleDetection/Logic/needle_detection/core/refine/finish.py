"""Reads each rough line, moves it onto what was read, and repeats until it rests."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial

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
from .rivals import parallel_fibres
from .tubes import straighten

MOST_ROUNDS = 6
RESTING_ACROSS_UNITS, RESTING_ALONG_UNITS = 0.4, 1.5
"""A line rests when a round moves it less than this across its axis, and its ends less than this along it."""
HOPELESS = -4.0
"""Log-odds below which a line is not read again."""
SPARE_LINES = 2
"""Refined beyond the wanted count, since the first reading ranks only roughly."""
DOUBTFUL = (-1.5, 4.0)
SECOND_OPINIONS, NUDGE_UNITS = 6, 0.15
"""A nudge moves the score by about 1, so between these log-odds it is a mean over several."""
SURE = 2.9
"""Log-odds, 95%, from which the reader's word on the tip is taken."""


@dataclass(frozen=True, eq=False)
class Reading:
    line: Array
    """Where the reader would put the line that it read."""
    verdicts: Array
    summary: Array
    resting: bool

    @property
    def score(self) -> float:
        """The reader's log-odds that this line, seen alone, is a needle."""
        return float(self.verdicts[reader.IS_NEEDLE])


def finish_lines(scan: Scan, lines: Sequence[Array], settings: Settings, model: Model) -> list[Needle]:
    readings = settle(scan, lines, settings, model)
    return list(map(partial(_as_needle, scan), readings, _confidences(scan, readings, settings, model)))


def confidences(scan: Scan, lines: Sequence[Array], settings: Settings, model: Model) -> Array:
    """For each line, the probability that it lies on a needle."""
    return _confidences(scan, read_lines(scan, lines, settings, model) if len(lines) else [], settings, model)


def line_features(scan: Scan, readings: Sequence[Reading], settings: Settings) -> Array:
    """What the line score judges by: the reader's score, the parallel fibres, the reader's summary."""
    scores = np.array([reading.score for reading in readings])
    fibres = parallel_fibres([r.line for r in readings], probability(scores), settings.count, scan.unit_mm)
    return np.column_stack([scores, fibres, [reading.summary for reading in readings]]).astype(np.float32)


def settle(scan: Scan, lines: Sequence[Array], settings: Settings, model: Model) -> list[Reading]:
    """The last reading of each distinct line, best first."""
    readings = [[], *rounds(scan, lines, settings, model)][-1]
    for n, reading in enumerate(readings[: settings.count + SPARE_LINES]):
        if DOUBTFUL[0] < reading.score < DOUBTFUL[1]:
            readings[n] = _reconsidered(scan, reading, settings, model)
    return sorted(readings, key=lambda reading: -reading.score)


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
    centres = tubes.centres + (stations[:, reader.OFFSET, None] * tubes.across).sum(axis=1) * scan.unit_mm
    weights = probability(stations[:, reader.PRESENT]) * np.exp(-2 * stations[:, reader.SPREAD].clip(-2.5, 3))
    readings = []
    for n, line in enumerate(lines):
        own = tubes.stations(n)
        resting = True
        if verdicts[n, reader.IS_NEEDLE] > HOPELESS:
            ends = find_ends(stations[own, reader.FIRST], stations[own, reader.LAST])
            moved = fit_axis(centres[own], weights[own], ends, settings.curved, scan.unit_mm)
            across = distances_to_polyline(line, moved, extended=True).max() / scan.unit_mm
            along = np.linalg.norm(moved[[0, -1]] - line[[0, -1]], axis=1).max() / scan.unit_mm
            line, resting = moved, across < RESTING_ACROSS_UNITS and along < RESTING_ALONG_UNITS
        readings.append(Reading(line, verdicts[n], summaries[n], resting))
    return readings


def _reconsidered(scan: Scan, reading: Reading, settings: Settings, model: Model) -> Reading:
    """The reading with the mean score of its line, nudged and read in both directions."""
    rng, axes = np.random.default_rng(0), unit(scan.volume.ijk_to_world[:3, :3].T) * scan.unit_mm
    nudges = rng.normal(0, NUDGE_UNITS, (SECOND_OPINIONS, 3)) @ axes
    lines = [reading.line[:: (-1) ** n] + nudge for n, nudge in enumerate(nudges)]
    opinions = reader.read_tubes(straighten(scan, lines, settings.diameter_mm), model.part("reader"))[1]
    verdicts = reading.verdicts.copy()
    verdicts[reader.IS_NEEDLE] = opinions[:, reader.IS_NEEDLE].mean()
    return replace(reading, verdicts=verdicts)


def _confidences(scan: Scan, readings: Sequence[Reading], settings: Settings, model: Model) -> Array:
    if not readings:
        return np.empty(0)
    return probability(log_odds(line_features(scan, readings, settings), model.part("score")).astype(float))


def _as_needle(scan: Scan, reading: Reading, confidence: float) -> Needle:
    beam = unit(scan.probe.beam_at(reading.line).mean(axis=0))
    if scan.probe.apex is None and scan.probe.certainty + reading.verdicts[reader.BEAM_AGREES] < 0:
        beam = -beam
    needle, tip_is_last = Needle(reading.line, float(confidence), beam), reading.verdicts[reader.TIP_IS_LAST]
    if reading.verdicts[reader.PASSES_THROUGH] > 0:
        # With neither end in view, the deeper one is the better guess.
        needle = replace(needle, tip_state=TipState.OUTSIDE)
        return needle if needle.insertion_angle_degrees >= 0 else needle.swapped()
    if abs(tip_is_last) < SURE:
        needle = replace(needle, tip_state=TipState.AMBIGUOUS)
    return needle if tip_is_last >= 0 else needle.swapped()
