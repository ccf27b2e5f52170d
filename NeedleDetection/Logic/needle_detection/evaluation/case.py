"""One case: detect, score, and draw."""

import io
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from numpy.typing import ArrayLike

from ..api import detect_volume
from ..core.geometry import Array
from ..core.preprocess.scan import prepare
from ..core.recipe import Recipe
from ..core.result import Needle
from ..core.settings import Settings
from ..core.volume import Volume
from ..files.cases import Case
from ..files.images import read_volume
from ..files.picture import truth_picture, views_picture
from .scoring import Match, Score, Verdict, score_lines
from .truth import true_lines
from .voxels import VoxelCounts, voxel_counts

MAX_VIEWS = 4
"""Of one case; twenty catheters in each of 300 volumes would make a page that no browser opens."""
LABEL_NOTE = "The truth is a label volume, which does not say which end is the tip, so either was accepted."


@dataclass(frozen=True)
class Picture:
    caption: str
    jpeg: bytes


@dataclass(frozen=True, eq=False)
class CaseResult:
    settings: Settings
    needles: tuple[Needle, ...]
    score: Score
    voxels: VoxelCounts | None
    """None for a method that classifies no voxels."""
    seconds: float
    notes: tuple[str, ...]
    pictures: tuple[Picture, ...]


def evaluate_case(case: Case, defaults: Settings, recipe: Recipe, spacing_mm: ArrayLike | None) -> CaseResult:
    settings = case.settings(defaults)
    volume = read_volume(case.volume, spacing_mm)
    truths, directed = true_lines(case.truth or (), volume, settings, case.volume)
    result = detect_volume(volume, settings, recipe)
    needles = result.needles
    score = score_lines(truths, [n.points for n in needles], [n.beam for n in needles], directed=directed)
    notes = [*result.notes, *([] if directed else [LABEL_NOTE])]
    if len(truths) > settings.count:
        notes.append(f"The truth holds {len(truths)} needles, but the count allows only {settings.count}.")
    return CaseResult(
        settings=settings,
        needles=needles,
        score=score,
        voxels=voxel_counts(result.candidates, truths, settings.diameter_mm) if result.candidates else None,
        seconds=result.seconds,
        notes=tuple(notes),
        pictures=tuple(_pictures(volume, settings, truths, needles, score)),
    )


def _pictures(
    volume: Volume, settings: Settings, truths: Sequence[Array], needles: Sequence[Needle], score: Score
) -> Iterator[Picture]:
    def badness(match: Match) -> tuple[bool, float]:
        return match.verdict is not Verdict.FOUND, match.errors.tip_mm if match.errors else 0

    views = [] if score.matches else [("No needle, and none found", views_picture(volume, []))]
    for match in sorted(score.matches, key=badness, reverse=True)[:MAX_VIEWS]:
        own = [] if match.truth is None else [truths[match.truth]]
        name = "" if match.truth is None else f"Needle {match.truth + 1}: "
        if match.detection is not None:
            views.append((f"{name}{match.verdict}", views_picture(volume, [needles[match.detection]], own)))
        if own and match.verdict is not Verdict.FOUND:
            beam = prepare(volume, settings).probe.beam_at(own[0].mean(axis=0))
            views.append((f"{name}where it truly is", truth_picture(volume, own[0], beam)))
    for caption, view in views:
        jpeg = io.BytesIO()
        view.save(jpeg, "JPEG", quality=85, subsampling=0)
        yield Picture(caption, jpeg.getvalue())
