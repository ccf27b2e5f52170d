"""The whole detection, from a volume to needles."""

import time
from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from .default import default_recipe
from .geometry import Array, distances_to_polyline, points_along
from .preprocess.scan import prepare
from .recipe import Recipe, Scan
from .refine.distinct import distinct
from .result import Needle, Result
from .settings import Settings
from .volume import Volume

LEAST_CONFIDENCE = 0.5
LEAST_HINTED_CONFIDENCE = 0.1
"""A hint is the user's word that a needle is there."""
SECOND_LOOK_ODDS = 0.15
"""Once a search has found nothing, the odds that the volume holds a needle are this much lower."""
BORDER_UNITS = 1.5
"""A line that runs this near to one face of the array is half unseen, and may be any sheet's edge."""
HINT_RADIUS_MM = 3.0
ALTERNATIVES = 5


def find_needles(
    volume: Volume,
    settings: Settings,
    recipe: Recipe | None = None,
    progress: Callable[[float], None] | None = None,
) -> Result:
    """`progress` is told the fraction done between the stages, and may raise to cancel."""
    started = time.perf_counter()
    result = search(prepare(volume, settings), settings, recipe or default_recipe(), progress)
    return replace(result, seconds=time.perf_counter() - started)


def search(
    scan: Scan,
    settings: Settings,
    recipe: Recipe,
    progress: Callable[[float], None] | None = None,
    known_lines: Sequence[Array] = (),
) -> Result:
    """Proposes rough lines, finishes them along with `known_lines`, and chooses."""
    progress = progress or (lambda _: None)
    progress(0.1)
    proposal = recipe.propose(scan, settings)
    progress(0.5)
    result = choose(recipe.finish(scan, [*known_lines, *proposal.lines], settings), scan, settings)
    if not result.needles and recipe.propose_harder:
        progress(0.7)
        proposal = recipe.propose_harder(scan, settings)
        late = map(_doubted, recipe.finish(scan, proposal.lines, settings))
        result = choose([*result.alternatives, *late], scan, settings)
    progress(1.0)
    return replace(result, candidates=proposal.candidates)


def choose(lines: list[Needle], scan: Scan, settings: Settings) -> Result:
    """Sorts finished lines into needles and next-best alternatives."""
    lines = sorted(
        (line for line in lines if _wanted(line, scan, settings)), key=lambda line: -line.confidence
    )
    # Two shafts cannot be closer than their diameter; an echo that is, is a reverberation.
    apart_mm = max(1.2 * settings.diameter_mm, 4 * scan.unit_mm)
    lines = [lines[n] for n in distinct([line.points for line in lines], apart_mm)]
    least = LEAST_CONFIDENCE if settings.hint is None else LEAST_HINTED_CONFIDENCE
    found = min(settings.count, sum(line.confidence >= least for line in lines))
    return Result(needles=tuple(lines[:found]), alternatives=tuple(lines[found : found + ALTERNATIVES]))


def _doubted(line: Needle) -> Needle:
    odds = line.confidence * SECOND_LOOK_ODDS
    return replace(line, confidence=odds / (odds + 1 - line.confidence))


def _wanted(line: Needle, scan: Scan, settings: Settings) -> bool:
    points, volume = points_along(line.points, np.linspace(0, line.length_mm, 50)), scan.volume
    ijk = volume.to_ijk(points)
    to_faces_mm = np.hstack([ijk + 0.5, volume.size - 0.5 - ijk]) * np.tile(volume.spacing_mm, 2)
    if (to_faces_mm < BORDER_UNITS * scan.unit_mm).mean(axis=0).max() > 0.8:
        return False
    if settings.region is not None and not settings.region.contains(points).any():
        return False
    if settings.hint is None:
        return True
    return distances_to_polyline(line.points, settings.hint[None])[0] <= max(HINT_RADIUS_MM, 6 * scan.unit_mm)
