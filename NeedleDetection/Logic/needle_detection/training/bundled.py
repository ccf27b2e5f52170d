"""Retrains the bundled models from the simulator: python -m needle_detection.training.bundled"""

import argparse
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
from joblib import Parallel, delayed

from ..core.default import FEATURE_SETTINGS, QUICK, THOROUGH, Effort, propose_lines
from ..core.model import BUNDLED_FOLDER, Model
from ..core.preprocess.scan import prepare
from ..core.recipe import Scan
from ..core.refine.finish import settle
from ..core.settings import Settings
from ..files.models import save_model
from ..simulation import Simulation
from .confidence import fit_line_score, line_examples, reader_score
from .syllabus import drill, lesson
from .tubes import TubeExample, disturbed, misjudged, stray, tube_examples
from .voxels import Examples, fit_voxel_classifier, voxel_examples

MOST_NEEDLES, ROUGH_LINES, WRONG_LINES, STRAY_LINES = 5, 3, 4, 2
"""What the reader is shown of one volume."""
VOXELS_PER_NEEDLE = 20
"""So that a short needle, which can spare no voxel, teaches as much as a long one."""


@dataclass(frozen=True)
class Term:
    """So many volumes are searched with the reader as it is, which then trains on what it was given."""

    lessons: int
    drills: int
    epochs: int
    rate: float = 2.5e-3


@dataclass(frozen=True)
class Course:
    """How many simulated volumes each step takes."""

    voxels: int = 6000
    """Lessons, and as many drills."""
    reader: tuple[Term, ...] = (
        Term(1500, 1000, 3),
        Term(6000, 6000, 5),
        Term(6000, 6000, 10),
        Term(2400, 1600, 2, 7e-4),
        Term(6000, 9000, 10, 1.8e-3),
    )
    calibration: int = 1600
    lesson: Callable[[int], Simulation] = lesson
    drill: Callable[[int], Simulation] = drill


def train_default(course: Course, report: Callable[[str], None] = print) -> Model:
    model = with_voxel_classifier(course, report)
    examples: list[TubeExample] = []
    for term in range(len(course.reader)):
        model, examples = after_term(model, examples, course, term, report)
    return calibrated(model, course, report)


def with_voxel_classifier(course: Course, report: Callable[[str], None]) -> Model:
    """A model whose other parts have learnt nothing yet."""
    from .reader import SUMMARY_WIDTH, fresh_weights

    report(f"Voxel classifier: {2 * course.voxels} volumes")
    harvests = (_harvest(source, range(course.voxels), _voxels) for source in (course.lesson, course.drill))
    voxels = fit_voxel_classifier([*chain(*harvests)])
    model = Model("default", FEATURE_SETTINGS, {}).with_part("voxels", voxels)
    model = model.with_part("reader", fresh_weights(np.random.default_rng(0)))
    return model.with_part("score", reader_score(SUMMARY_WIDTH))


def after_term(
    model: Model, earlier: list[TubeExample], course: Course, number: int, report: Callable[[str], None]
) -> tuple[Model, list[TubeExample]]:
    """The model with a better reader, and the examples that taught it: new ones, and half of the earlier."""
    from .reader import fit_reader

    term, collect = course.reader[number], partial(_tubes, model=model, term=number)
    report(f"Reader, term {number + 1}: {term.lessons + term.drills} volumes")
    examples = earlier[::2]
    for source, count in ((course.lesson, term.lessons), (course.drill, term.drills)):
        examples += chain(*_harvest(source, range(count), collect))
    weights = fit_reader(
        examples, model.part("reader"), term.epochs, np.random.default_rng(number), report, term.rate
    )
    return model.with_part("reader", weights), examples


def calibrated(model: Model, course: Course, report: Callable[[str], None]) -> Model:
    report(f"Confidence: {course.calibration} volumes that nothing has learnt from")
    unseen = max(course.voxels, *(term.lessons for term in course.reader))
    lines = _harvest(course.lesson, range(unseen, unseen + course.calibration), partial(_lines, model=model))
    return model.with_part("score", fit_line_score(lines, model))


def _harvest(
    source: Callable[[int], Simulation], numbers: Iterable[int], collect: Callable[..., Any]
) -> list[Any]:
    return Parallel(n_jobs=-1)(delayed(_visit)(source, number, collect) for number in numbers)


def _visit(lesson: Callable[[int], Simulation], number: int, collect: Callable[..., Any]) -> Any:
    truth = lesson(number)
    # Users give the wrong gauge, too.
    diameter_mm = truth.diameter_mm * float(np.exp(np.random.default_rng([1, number]).normal(0, 0.22)))
    settings = Settings(diameter_mm, truth.count, truth.curved)
    return collect(prepare(truth.volume, settings), truth, settings, number)


def _voxels(scan: Scan, truth: Simulation, settings: Settings, number: int) -> Examples:
    return voxel_examples(scan, truth.needles, settings, _effort(number), VOXELS_PER_NEEDLE)


def _lines(scan: Scan, truth: Simulation, settings: Settings, number: int, model: Model) -> Examples:
    return line_examples(scan, truth.needles, settings, model, _effort(number))


def _tubes(
    scan: Scan, truth: Simulation, settings: Settings, number: int, model: Model, term: int
) -> list[TubeExample]:
    rng = np.random.default_rng([2, number, term])
    proposed = propose_lines(scan, settings, model, _effort(number + term)).lines
    needles = [truth.needles[n] for n in rng.permutation(len(truth.needles))[:MOST_NEEDLES]]
    lines = [disturbed(needle, scan.unit_mm, rng) for needle in needles]
    lines += [proposed[n] for n in rng.permutation(min(len(proposed), settings.count + 12))[:ROUGH_LINES]]
    strays = [stray(scan, needles, rng) for _ in range(4 * STRAY_LINES)]
    lines += strays[:STRAY_LINES]
    if term:
        # The lines that the reader settles on are those that decide, and its most convincing mistakes.
        settled = [reading.line for reading in settle(scan, proposed, settings, model)]
        lines += settled[: settings.count + WRONG_LINES][-MOST_NEEDLES - WRONG_LINES :]
        lines += [reading.line for reading in settle(scan, strays, settings, model)[:STRAY_LINES]]
    return [
        example
        for share in range(2)
        for example in tube_examples(misjudged(scan, rng), lines[share::2], truth, settings.diameter_mm)
    ]


def _effort(number: int) -> Effort:
    return (QUICK, THOROUGH)[number % 2]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=("default", "papers"), help="retrain only these")
    parser.add_argument("--output", type=Path, default=BUNDLED_FOLDER, help="default: in place")
    arguments = parser.parse_args()
    if arguments.only != "papers":
        save_model(train_default(Course()), arguments.output / "default.npz")
    if arguments.only != "default":
        from .papers import bundled_models

        for model in bundled_models():
            save_model(model, arguments.output / f"{model.method}.npz")


if __name__ == "__main__":
    main()
