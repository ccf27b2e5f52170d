"""What a detection returns. Points and directions are in the world of the volume's matrix."""

from dataclasses import dataclass, replace
from enum import StrEnum

import numpy as np

from .geometry import Array, angle_degrees, arc_lengths, transform_points, unit
from .volume import Volume


class TipState(StrEnum):
    SEEN = "seen"
    AMBIGUOUS = "ambiguous"
    """The evidence cannot tell tip from entry."""
    OUTSIDE = "outside"
    """The needle leaves the field of view: `tip` is only its last visible point."""


class TrackState(StrEnum):
    SEARCHING = "searching"
    """No needle has been seen yet."""
    TRACKING = "tracking"
    LOST = "lost"


@dataclass(frozen=True, eq=False)
class Needle:
    points: Array
    """(n, 3) along the first echo from entry to tip; two rows for a straight needle."""
    confidence: float
    beam: Array
    """The unit direction of the sound at the needle, away from the probe."""
    tip_state: TipState = TipState.SEEN

    @property
    def entry(self) -> Array:
        return self.points[0]

    @property
    def tip(self) -> Array:
        return self.points[-1]

    @property
    def direction(self) -> Array:
        """The unit tangent at the tip, pointing onwards."""
        return unit(self.points[-1] - self.points[-2])

    @property
    def length_mm(self) -> float:
        return float(arc_lengths(self.points)[-1])

    @property
    def insertion_angle_degrees(self) -> float:
        """0 across the beam, 90 straight away from the probe, negative towards it."""
        return 90 - angle_degrees(self.direction, self.beam)

    def swapped(self) -> "Needle":
        """The same needle with tip and entry exchanged."""
        return replace(self, points=self.points[::-1])

    def weighed(self, factor: float) -> "Needle":
        """The same line, with the odds that it is a needle multiplied by `factor`."""
        odds = self.confidence * factor
        return replace(self, confidence=odds / (odds + 1 - self.confidence))

    def transformed(self, matrix: Array) -> "Needle":
        return replace(
            self, points=transform_points(matrix, self.points), beam=unit(matrix[:3, :3] @ self.beam)
        )


@dataclass(frozen=True, eq=False)
class Candidates:
    """The voxel classifier's verdict, on the grid that the method works on."""

    scores: Volume
    """Higher is more like a needle."""
    threshold: float

    @property
    def mask(self) -> Volume:
        return Volume((self.scores.array > self.threshold).view(np.uint8), self.scores.ijk_to_world)


@dataclass(frozen=True, eq=False)
class Result:
    needles: tuple[Needle, ...] = ()
    """Most confident first; empty when there is none."""
    alternatives: tuple[Needle, ...] = ()
    """The next-best distinct lines, best first. They are not claimed to be needles."""
    candidates: Candidates | None = None
    notes: tuple[str, ...] = ()
    """Sentences that the user should read beside the result."""
    seconds: float = 0.0
    state: TrackState | None = None
    """Set by the tracker only."""
