"""What the last volume with a needle says about the lines in a later one."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from .geometry import Array, distances_to_polyline
from .pipeline import LEAST_CONFIDENCE
from .recipe import Recipe, Scan
from .result import Needle
from .settings import Settings

SAME_AXIS_UNITS = 4.0
STAYED_ODDS = 8.0
"""A needle mostly moves along its own axis, so a line on a sure one's axis is this much likelier."""
BYSTANDER_ODDS = 0.02
"""For a line that was there already while a sure needle lay elsewhere."""
LEAST_TRACE = 0.02
"""The confidence from which a line counts as having been there."""


@dataclass(frozen=True, eq=False)
class Sighting:
    scan: Scan
    needles: tuple[Needle, ...]

    @classmethod
    def kept(cls, scan: Scan, needles: tuple[Needle, ...]) -> "Sighting":
        """With a copy of the voxels, since scanners overwrite theirs."""
        return cls(replace(scan, volume=replace(scan.volume, array=scan.volume.array.copy())), needles)

    def informing(self, recipe: Recipe) -> Recipe:
        """The recipe, with the confidence of each finished line weighed by this sighting."""
        # A doubtful sighting says little, or one mistake would prove itself in every later volume.
        doubt = max(1 - min(needle.confidence for needle in self.needles), 1e-9)
        stayed = min(max(1 / doubt - 1, 1), STAYED_ODDS)
        bystander = min(max(STAYED_ODDS * doubt, BYSTANDER_ODDS), 1)

        def weighed(line: Needle, settings: Settings) -> Needle:
            if self._on_axis(line, self.needles):
                return line.weighed(stayed)
            if line.confidence < LEAST_CONFIDENCE:
                return line
            earlier = recipe.finish(self.scan, [line.points], settings)
            was_there = self._on_axis(line, [each for each in earlier if each.confidence > LEAST_TRACE])
            return line.weighed(bystander) if was_there else line

        def finish(scan: Scan, lines: Sequence[Array], settings: Settings) -> list[Needle]:
            return [weighed(line, settings) for line in recipe.finish(scan, lines, settings)]

        return replace(recipe, finish=finish)

    def _on_axis(self, line: Needle, others: Sequence[Needle]) -> bool:
        gaps = (distances_to_polyline(other.points, line.points, extended=True).max() for other in others)
        return any(gap < SAME_AXIS_UNITS * self.scan.unit_mm for gap in gaps)
