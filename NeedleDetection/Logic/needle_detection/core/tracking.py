"""Follows needles from one volume to the next."""

import time
from dataclasses import replace

import numpy as np

from .default import default_recipe
from .geometry import Array, distances_to_polyline
from .pipeline import choose, search
from .preprocess.scan import prepare
from .recipe import Recipe, Scan
from .result import Needle, Result, TipState, TrackState
from .settings import Settings
from .volume import Volume

FOLLOWED_CONFIDENCE = 0.8
"""Below this, a line near the last pose may be something else, and the whole volume is searched."""
SAME_NEEDLE_MM = 4.0


class VolumeTracker:
    """Every pose is measured in the volume that it is reported for: nothing is smoothed or carried over."""

    def __init__(self, settings: Settings, recipe: Recipe | None = None) -> None:
        self.settings, self._recipe = settings, recipe or default_recipe()
        self.reset()

    def reset(self) -> None:
        self.state = TrackState.SEARCHING
        self._needles: tuple[Needle, ...] = ()
        self._world_to_ijk: Array = np.eye(4)

    def update(self, volume: Volume) -> Result:
        started = time.perf_counter()
        # A hint says where the needle was at the start, not where it goes.
        settings = self.settings if self.state is TrackState.SEARCHING else replace(self.settings, hint=None)
        scan = prepare(volume, settings)
        last_lines = [needle.points for needle in self._needles]
        result = self._follow(scan, settings) or search(scan, settings, self._recipe, known_lines=last_lines)
        self._needles = self._continued(result.needles, scan)
        self._world_to_ijk = volume.world_to_ijk
        if self._needles:
            self.state = TrackState.TRACKING
        elif self.state is TrackState.TRACKING:
            self.state = TrackState.LOST
        return replace(result, needles=self._needles, state=self.state, seconds=time.perf_counter() - started)

    def _follow(self, scan: Scan, settings: Settings) -> Result | None:
        """Finishes the last lines again. With fewer needles than wanted, only a search can find the next."""
        if len(self._needles) < settings.count:
            return None
        # When the matrix changes, the needle may have stayed put in the world, or in the image.
        moved = scan.volume.ijk_to_world @ self._world_to_ijk
        for motion in (np.eye(4),) if np.allclose(moved, np.eye(4)) else (np.eye(4), moved):
            lines = [needle.transformed(motion).points for needle in self._needles]
            result = choose(self._recipe.finish(scan, lines, settings), scan, settings)
            if sum(needle.confidence >= FOLLOWED_CONFIDENCE for needle in result.needles) == len(lines):
                return result
        return None

    def _continued(self, needles: tuple[Needle, ...], scan: Scan) -> tuple[Needle, ...]:
        """The needles in the last volume's order, and turned as they were where the evidence is open."""
        new, continued = list(needles), []
        for last in self._needles:
            gaps = [distances_to_polyline(last.points, n.points, extended=True).mean() for n in new]
            if min(gaps, default=np.inf) > SAME_NEEDLE_MM:
                continue
            needle = new.pop(int(np.argmin(gaps)))
            if needle.tip_state is not TipState.SEEN and needle.direction @ last.direction < 0:
                needle = needle.swapped()
            if scan.probe.apex is None and needle.beam @ last.beam < -0.5:
                needle = replace(needle, beam=-needle.beam)
            continued.append(needle)
        return (*continued, *new)
