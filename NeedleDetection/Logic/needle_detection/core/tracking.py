"""Follows needles from one volume to the next."""

import time
from dataclasses import replace

import numpy as np

from .default import default_recipe
from .geometry import distances_to_polyline
from .pipeline import choose, search
from .preprocess.scan import prepare
from .recipe import Recipe, Scan
from .result import Needle, Result, TipState, TrackState
from .settings import Settings
from .sighting import Sighting
from .volume import Volume

MOST_DOUBT = 0.3
"""Each followed volume adds its chance of being wrong. At this sum, the whole volume is searched again."""
SAME_NEEDLE_MM = 4.0


class VolumeTracker:
    """Every pose is measured in the volume that it is reported for: nothing is smoothed or carried over."""

    def __init__(self, settings: Settings, recipe: Recipe | None = None) -> None:
        self.settings, self._recipe = settings, recipe or default_recipe()
        self.reset()

    def reset(self) -> None:
        self.state = TrackState.SEARCHING
        self._last: Sighting | None = None
        self._doubt = 0.0

    def update(self, volume: Volume) -> Result:
        started = time.perf_counter()
        # A hint says where the needle was at the start, not where it goes.
        settings = self.settings if self._last is None else replace(self.settings, hint=None)
        scan = prepare(volume, settings)
        if self._last is None:
            result = search(scan, settings, self._recipe)
        else:
            result = self._follow(scan, settings, self._last) or self._search(scan, settings, self._last)
            result = replace(result, needles=_continued(result.needles, self._last.needles, scan))
        if result.needles:
            self.state, self._last = TrackState.TRACKING, Sighting.kept(scan, result.needles)
        elif self._last:
            self.state = TrackState.LOST
        return replace(result, state=self.state, seconds=time.perf_counter() - started)

    def _follow(self, scan: Scan, settings: Settings, last: Sighting) -> Result | None:
        """Finishes the last lines again. With fewer needles than wanted, only a search can find the next."""
        if self.state is TrackState.LOST or len(last.needles) < settings.count:
            return None
        # When the matrix changes, the needle may have stayed put in the world, or in the image.
        moved = scan.volume.ijk_to_world @ last.scan.volume.world_to_ijk
        for motion in (np.eye(4),) if np.allclose(moved, np.eye(4)) else (np.eye(4), moved):
            lines = [needle.transformed(motion).points for needle in last.needles]
            result = choose(last.informing(self._recipe).finish(scan, lines, settings), scan, settings)
            if len(result.needles) < len(lines):
                continue
            if (doubt := self._doubt + 1 - result.needles[-1].confidence) < MOST_DOUBT:
                self._doubt = doubt
                return result
        return None

    def _search(self, scan: Scan, settings: Settings, last: Sighting) -> Result:
        self._doubt = 0.0
        lines = [needle.points for needle in last.needles]
        return search(scan, settings, last.informing(self._recipe), known_lines=lines)


def _continued(needles: tuple[Needle, ...], earlier: tuple[Needle, ...], scan: Scan) -> tuple[Needle, ...]:
    """The needles in the earlier ones' order, and turned as those were where the evidence is open."""
    new, continued = list(needles), []
    for last in earlier:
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
