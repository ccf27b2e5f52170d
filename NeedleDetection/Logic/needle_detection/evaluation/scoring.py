"""Detected lines against true ones. A line is an (n, 3) polyline in millimetres, from entry to tip."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, fields
from enum import StrEnum

import numpy as np
from scipy.optimize import linear_sum_assignment

from ..core.geometry import Array, angle_degrees, arc_lengths, distances_to_polyline, points_along, unit

FOUND_POSITION_MM = 2.0
FOUND_ANGLE_DEGREES = 10.0
CURVE_SAMPLES = 50


@dataclass(frozen=True)
class Errors:
    position_mm: float
    """The mean distance from the two true end points to the detected axis."""
    angle_degrees: float
    """Between the two entry-to-tip directions."""
    azimuth_degrees: float
    """The turn about the beam; NaN where the beam is not known."""
    elevation_degrees: float
    """The difference in steepness towards the beam; NaN where the beam is not known."""
    tip_mm: float
    curve_mm: float
    """The mean distance from the whole true line to the detected axis, which shows a missed bend."""

    @property
    def found(self) -> bool:
        return self.position_mm <= FOUND_POSITION_MM and self.angle_degrees <= FOUND_ANGLE_DEGREES


ERROR_NAMES = tuple(field.name for field in fields(Errors))


class Verdict(StrEnum):
    FOUND = "found"
    MISSED = "missed"
    """A true needle, and no line for it."""
    WRONG = "wrong"
    """A true needle, and a line somewhere else."""
    FALSE_ALARM = "false alarm"
    """A line, and no true needle left for it."""


@dataclass(frozen=True)
class Match:
    verdict: Verdict
    truth: int | None = None
    """An index into the true lines."""
    detection: int | None = None
    """An index into the detected lines."""
    errors: Errors | None = None
    """Set when there are both: for found needles and wrong lines."""


@dataclass(frozen=True)
class Spread:
    mean: float
    median: float
    p95: float

    @classmethod
    def of(cls, values: Iterable[float]) -> "Spread":
        """Of the values that are not NaN; all NaN if there are none."""
        known = [value for value in values if not np.isnan(value)] or [np.nan]
        return cls(float(np.mean(known)), float(np.median(known)), float(np.percentile(known, 95)))


@dataclass(frozen=True)
class Score:
    """The verdicts on one volume or, with `Score.total`, on many."""

    matches: tuple[Match, ...] = ()

    @classmethod
    def total(cls, scores: Iterable["Score"]) -> "Score":
        return cls(tuple(match for score in scores for match in score.matches))

    def count(self, verdict: Verdict) -> int:
        return sum(match.verdict is verdict for match in self.matches)

    @property
    def found(self) -> int:
        return self.count(Verdict.FOUND)

    @property
    def missed(self) -> int:
        return self.count(Verdict.MISSED)

    @property
    def wrong(self) -> int:
        return self.count(Verdict.WRONG)

    @property
    def false_alarms(self) -> int:
        return self.count(Verdict.FALSE_ALARM)

    @property
    def needles(self) -> int:
        """How many true needles there are."""
        return self.found + self.missed + self.wrong

    @property
    def errors(self) -> list[Errors]:
        """Of the found needles only: report them beside the counts."""
        return [match.errors for match in self.matches if match.errors and match.errors.found]

    def spread(self, name: str) -> Spread:
        """Of one of `ERROR_NAMES`, over the found needles."""
        return Spread.of(getattr(errors, name) for errors in self.errors)


def line_errors(truth: Array, detected: Array, beam: Array | None = None, *, directed: bool = True) -> Errors:
    """How far one line is from another. Without `directed`, either end may be the tip, as on a wire."""
    wanted, got = unit(truth[-1] - truth[0]), unit(detected[-1] - detected[0])
    if not directed and wanted @ got < 0:
        detected, got = detected[::-1], -got
    samples = points_along(truth, np.linspace(0, arc_lengths(truth)[-1], CURVE_SAMPLES))
    distances = distances_to_polyline(detected, samples, extended=True)
    azimuth = elevation = np.nan
    if beam is not None:
        azimuth = angle_degrees(np.cross(beam, wanted), np.cross(beam, got))
        elevation = abs(angle_degrees(beam, wanted) - angle_degrees(beam, got))
    return Errors(
        position_mm=float(distances[[0, -1]].mean()),
        angle_degrees=angle_degrees(wanted, got),
        azimuth_degrees=azimuth,
        elevation_degrees=elevation,
        tip_mm=float(np.linalg.norm(truth[-1] - detected[-1])),
        curve_mm=float(distances.mean()),
    )


def score_lines(
    truths: Sequence[Array],
    detections: Sequence[Array],
    beams: Sequence[Array] | None = None,
    *,
    directed: bool = True,
) -> Score:
    """Pairs lines one to one, so that as many as possible are found and then so that they lie closest.

    `beams` holds the beam's direction at each detection. The matches come in the order of `truths`,
    followed by the false alarms.
    """
    errors = {
        (t, d): line_errors(truth, detected, None if beams is None else beams[d], directed=directed)
        for t, truth in enumerate(truths)
        for d, detected in enumerate(detections)
    }
    # Each distance costs less than 1, so one more found needle outweighs all of them together.
    costs = np.zeros((len(truths), len(detections)))
    for pair, error in errors.items():
        costs[pair] = error.curve_mm / (error.curve_mm + FOUND_POSITION_MM) - error.found * len(truths)
    partners = {int(t): int(d) for t, d in zip(*linear_sum_assignment(costs), strict=True)}

    def match_of(t: int) -> Match:
        if t not in partners:
            return Match(Verdict.MISSED, t)
        error = errors[t, partners[t]]
        return Match(Verdict.FOUND if error.found else Verdict.WRONG, t, partners[t], error)

    spare = [d for d in range(len(detections)) if d not in partners.values()]
    return Score((*map(match_of, range(len(truths))), *(Match(Verdict.FALSE_ALARM, None, d) for d in spare)))
