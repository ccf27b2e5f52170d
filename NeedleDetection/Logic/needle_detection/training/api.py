"""Training a method on the user's own volumes."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from ..batch import run_batch
from ..core.model import Model
from ..core.pipeline import find_needles
from ..core.preprocess.scan import prepare
from ..core.settings import Settings
from ..errors import InputError
from ..evaluation.scoring import Score, score_lines
from ..evaluation.voxels import VoxelCounts, voxel_counts
from ..methods import recipe_for
from .cases import TrainingCase, fingerprint, listed_cases
from .folds import assign_folds
from .learners import Learner, learner_for
from .outcome import Figures, Training

__all__ = ["Training", "TrainingCase", "train"]

LEAST_VOLUMES = 2
"""With a needle: one to learn from, and one to judge by."""
SEARCH_FOLDS = 3
MOST_FOLDS = 20
"""Leave-one-out costs a fit for each volume; past this many, volumes are left out in groups."""
Progress = Callable[[float], None]


@dataclass(frozen=True, eq=False)
class Lesson:
    case: TrainingCase
    fingerprint: bytes
    study: Any
    shows_needle: bool


def train(
    cases: Sequence[TrainingCase] | Path | str,
    method: str = "default",
    *,
    jobs: int | None = 1,
    progress: Progress | None = None,
) -> Training:
    """Fits a model to cases, or to those of a CASES.csv, and compares it with the bundled one.

    `progress` is told the fraction done, and may raise to cancel. `jobs` is the number of processes; None
    chooses it. A case that cannot be used is left out, and named in the result's `errors`.
    """
    learner, tell = learner_for(method), progress or (lambda _: None)
    if isinstance(cases, Path | str):
        cases = listed_cases(Path(cases), Settings())
    named = [replace(case, name=case.name or f"Case {number}") for number, case in enumerate(cases, 1)]
    studied = list(run_batch(partial(_study, learner), named, jobs=jobs, progress=_stage(tell, 0, 0.4)))
    lessons = [outcome.value for outcome in studied if outcome.value]
    errors = [_named(outcome.item, outcome.error) for outcome in studied if outcome.error]
    _require_enough(lessons, errors)

    search = _search(learner, lessons, _stage(tell, 0.4, 0.6))
    best, folds = next(iter(search)), _folds(lessons, MOST_FOLDS)
    models = []
    for fold in range(max(folds) + 1):
        models.append(learner.fit(_split(lessons, folds, fold)[0], best))
        _stage(tell, 0.6, 0.7)(fold + 1, max(folds) + 1)
    studies = [lesson.study for lesson in lessons]
    model = learner.fit(studies, best)

    pairs = [(lesson.case, models[fold]) for lesson, fold in zip(lessons, folds, strict=True)]
    judged = list(run_batch(_judge, pairs, jobs=jobs, progress=_stage(tell, 0.7, 1)))
    errors += [_named(outcome.item[0], outcome.error) for outcome in judged if outcome.error]
    if not (figures := [outcome.value for outcome in judged if outcome.value]):
        raise InputError(errors[-1])
    trained, bundled = (_total(column) for column in zip(*figures, strict=True))
    return Training(
        model=model,
        cases=len(lessons),
        volumes=len({lesson.fingerprint for lesson in lessons}),
        folds=len(models),
        search={str(trial): f2 for trial, f2 in search.items()},
        line_score=learner.line_score_note(studies),
        trained=trained,
        bundled=bundled,
        errors=tuple(errors),
    )


def _study(learner: Learner, case: TrainingCase) -> Lesson:
    volume, truths, settings = case.load()
    study = learner.study(prepare(volume, settings), truths, settings)
    return Lesson(case, fingerprint(volume), study, learner.shows_needle(study))


def _require_enough(lessons: Sequence[Lesson], errors: Sequence[str]) -> None:
    usable = len({lesson.fingerprint for lesson in lessons if lesson.shows_needle})
    if usable < LEAST_VOLUMES:
        left_out = f" {len(errors)} could not be used. {errors[0]}" if errors else ""
        raise InputError(
            f"Training takes at least {LEAST_VOLUMES} different volumes with a marked, visible needle, "
            f"and these hold {usable}; add more.{left_out}"
        )


def _search(
    learner: Learner, lessons: Sequence[Lesson], tell: Callable[[int, int], None]
) -> dict[Any, float]:
    """Each trial's mean voxel F2 on volumes that it did not learn from, best first."""
    folds, means = _folds(lessons, SEARCH_FOLDS), {}
    splits = [_split(lessons, folds, fold) for fold in range(max(folds) + 1)]
    for number, trial in enumerate(learner.trials):
        scores = []
        for fold, (learnt, held_out) in enumerate(splits, 1):
            scores.append(learner.f2(learner.fit(learnt, trial), held_out, trial))
            tell(number * len(splits) + fold, len(learner.trials) * len(splits))
        means[trial] = float(np.mean(scores))
    return dict(sorted(means.items(), key=lambda item: -item[1]))


def _folds(lessons: Sequence[Lesson], most: int) -> list[int]:
    return assign_folds([each.fingerprint for each in lessons], [each.shows_needle for each in lessons], most)


def _split(lessons: Sequence[Lesson], folds: Sequence[int], held_out: int) -> tuple[list[Any], list[Any]]:
    pairs = list(zip(lessons, folds, strict=True))
    return [each.study for each, f in pairs if f != held_out], [
        each.study for each, f in pairs if f == held_out
    ]


def _judge(pair: tuple[TrainingCase, Model]) -> tuple[tuple[Score, VoxelCounts | None], ...]:
    """One case under a model that did not learn from it, and under the bundled one."""
    case, model = pair
    volume, truths, settings = case.load()
    results = (find_needles(volume, settings, recipe_for(model.method, each)) for each in (model, None))
    # Neither a label volume nor a line drawn for training says reliably which end is the tip.
    return tuple(
        (
            score_lines(truths, [needle.points for needle in result.needles], directed=False),
            voxel_counts(result.candidates, truths, settings.diameter_mm) if result.candidates else None,
        )
        for result in results
    )


def _total(column: Sequence[tuple[Score, VoxelCounts | None]]) -> Figures:
    scores, counts = zip(*column, strict=True)
    return Figures(Score.total(scores), VoxelCounts.total(filter(None, counts)))


def _stage(tell: Progress, start: float, stop: float) -> Callable[[int, int], None]:
    return lambda done, total: tell(start + (stop - start) * done / total)


def _named(case: TrainingCase, error: str) -> str:
    return error if case.name in error else f"{case.name}: {error}"
