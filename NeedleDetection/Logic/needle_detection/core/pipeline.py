"""The whole detection, from a volume to needles."""

import time
from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import compress

import numpy as np

from .default import default_recipe
from .geometry import Array, distances_to_polyline, resampled
from .preprocess.scan import prepare
from .recipe import Recipe, Scan
from .refine.distinct import distinct
from .result import Needle, Result
from .settings import Settings
from .volume import Volume

LEAST_CONFIDENCE = 0.5
LEAST_HINTED_CONFIDENCE = 0.1
"""A hint is the user's word that a needle is there."""
CONCLUSIVE_CONFIDENCE = 0.9
"""Unless the first look finds a line this sure, a second is taken."""
BORDER_UNITS = 1.5
"""A line that runs this near to one face of the array is half unseen, and may be any sheet's edge."""
LEAST_SEEN = 1 / 3
"""The share of a line that must lie on some echo, whatever a model makes of a black volume."""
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
    if recipe.propose_harder and all(needle.confidence < CONCLUSIVE_CONFIDENCE for needle in result.needles):
        progress(0.7)
        proposal = recipe.propose_harder(scan, settings)
        late = recipe.finish(scan, proposal.lines, settings)
        result = choose([*result.needles, *result.alternatives, *late], scan, settings)
    progress(1.0)
    return replace(result, candidates=proposal.candidates)


def choose(lines: list[Needle], scan: Scan, settings: Settings) -> Result:
    """Sorts finished lines into needles and next-best alternatives."""
    lines = sorted(compress(lines, _wanted(lines, scan, settings)), key=lambda line: -line.confidence)
    # Two shafts cannot be closer than their diameter; an echo that is, is a reverberation.
    apart_mm = max(1.2 * settings.diameter_mm, 4 * scan.unit_mm)
    lines = [lines[n] for n in distinct([line.points for line in lines], apart_mm)]
    least = LEAST_CONFIDENCE if settings.hint is None else LEAST_HINTED_CONFIDENCE
    found = min(settings.count, sum(line.confidence >= least for line in lines))
    return Result(needles=tuple(lines[:found]), alternatives=tuple(lines[found : found + ALTERNATIVES]))


def _wanted(lines: list[Needle], scan: Scan, settings: Settings) -> Array:
    points, volume = np.reshape([resampled(line.points, 50) for line in lines], (-1, 50, 3)), scan.volume
    ijk = volume.to_ijk(points)
    to_faces_mm = np.dstack([ijk + 0.5, volume.size - 0.5 - ijk]) * np.tile(volume.spacing_mm, 2)
    wanted = (to_faces_mm < BORDER_UNITS * scan.unit_mm).mean(axis=1).max(axis=1) <= 0.8
    i, j, k = np.rint(ijk).astype(int).clip(0, volume.size - 1).transpose(2, 0, 1)
    wanted &= (volume.array[k, j, i] > 0).mean(axis=1) >= LEAST_SEEN
    if settings.region is not None:
        wanted &= settings.region.contains(points).any(axis=1)
    if settings.hint is not None:
        distances = [distances_to_polyline(line.points, settings.hint[None])[0] for line in lines]
        wanted &= np.array(distances) <= max(HINT_RADIUS_MM, 6 * scan.unit_mm)
    return wanted
