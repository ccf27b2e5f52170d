"""From rough lines to needles, as in the papers, with the default method's confidence."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from ..core.geometry import Array, arc_lengths, points_along, unit
from ..core.model import bundled_model
from ..core.recipe import Scan
from ..core.refine.axis import CURVE_POINTS
from ..core.refine.finish import confidences
from ..core.result import Needle, TipState
from ..core.settings import Settings
from ..core.volume import Volume
from .beam_lines import interpolate
from .descent import diamond_descent, through_knots
from .tip import climb_to_ends

LEAST_LENGTH_UNITS = 6
AT_EDGE_UNITS = 6
"""An end this near the edge of the field of view, along the line, is where the needle crosses it."""
CLEARLY_NEARER = 2.0
"""The entry is the end nearer to the edge. It is in doubt unless it is this many times nearer."""


def line_confidences(scan: Scan, lines: Sequence[Array], settings: Settings) -> Array:
    return confidences(scan, lines, settings, bundled_model("default"))


@dataclass(frozen=True)
class Finisher:
    """Each field is a stage, in the order in which they run."""

    descend: Callable[[Volume, Array, Array], Array] = diamond_descent
    ends: Callable[[Volume, Array, slice, Array], tuple[float, float]] = climb_to_ends
    confidence: Callable[[Scan, Sequence[Array], Settings], Array] = line_confidences

    def __call__(self, scan: Scan, lines: Sequence[Array], settings: Settings) -> list[Needle]:
        needles = [needle for line in lines if (needle := self._finished(scan, line, settings.curved))]
        scores = self.confidence(scan, [needle.points for needle in needles], settings)
        return [
            replace(needle, confidence=float(score)) for needle, score in zip(needles, scores, strict=True)
        ]

    def _finished(self, scan: Scan, rough: Array, curved: bool) -> Needle | None:
        volume, step_mm = scan.volume, scan.volume.spacing_mm.min()
        beam = unit(scan.probe.beam_at(rough).mean(axis=0))
        knots = points_along(rough, np.linspace(0, arc_lengths(rough)[-1], 3 if curved else 2))
        axis = through_knots(self.descend(volume, knots, beam), CURVE_POINTS if curved else 2)
        reach = int(np.linalg.norm(volume.size * volume.spacing_mm) / step_mm)
        shaft = slice(reach, reach + int(arc_lengths(axis)[-1] / step_mm) + 1)
        points = points_along(axis, step_mm * np.arange(-reach, shaft.stop))
        first, last = self.ends(volume, points, shaft, beam)
        seen = np.flatnonzero(interpolate(volume, points))
        if (last - first) * step_mm < LEAST_LENGTH_UNITS * scan.unit_mm or not len(seen):
            return None
        line = points_along(axis, step_mm * (np.linspace(first, last, len(axis)) - reach))
        margins = np.array([first - seen[0], seen[-1] - last]) * step_mm / scan.unit_mm
        return _directed(Needle(line, 0, beam), np.maximum(margins, AT_EDGE_UNITS))


def _directed(needle: Needle, margins: Array) -> Needle:
    """The needle from entry to tip, given how far each end is from the edge of the field of view."""
    if margins.max() >= CLEARLY_NEARER * margins.min():
        return needle if margins[0] < margins[1] else needle.swapped()
    needle = replace(
        needle, tip_state=TipState.OUTSIDE if margins.max() == AT_EDGE_UNITS else TipState.AMBIGUOUS
    )
    return needle if needle.insertion_angle_degrees >= 0 else needle.swapped()
