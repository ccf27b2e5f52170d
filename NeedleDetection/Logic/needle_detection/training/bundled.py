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

from ..core.default import FEATURE_SETTINGS, propose_lines
from ..core.model import BUNDLED_FOLDER, Model
from ..core.preprocess.scan import prepare
from ..core.recipe import Scan
from ..core.refine.finish import rounds
from ..core.settings import Settings
from ..files.models import save_model
from ..simulation import Simulation
from .confidence import fit_line_score, line_examples, reader_score
from .syllabus import lesson
from .tubes import TubeExample, disturbed, misjudged, tube_examples
from .voxels import Examples, fit_voxel_classifier, voxel_examples

DISTURBED_LINES = 6
"""For each volume with a needle."""


@dataclass(frozen=True)
class Course:
    """How many simulated volumes each step takes, and for how long the reader trains on them."""

    voxels: int = 1500
    reader: tuple[tuple[int, int], ...] = ((2200, 4), (4600, 8), (6800, 6))
    """(volumes, epochs) for each term. After the first, the reader's own mistakes are among the examples."""
    calibration: int = 800
    lesson: Callable[[int], Simulation] = lesson


def train_default(course: Course, report: Callable[[str], None] = print) -> Model:
    from .reader import SUMMARY_WIDTH, fit_reader, fresh_weights

    def harvest(collect: Callable[..., Any], numbers: Iterable[int]) -> list[Any]:
        return Parallel(n_jobs=-1)(delayed(_visit)(course.lesson, number, collect) for number in numbers)

    rng = np.random.default_rng(0)
    report(f"Voxel classifier: {course.voxels} volumes")
    voxels = fit_voxel_classifier(harvest(_voxels, range(course.voxels)))
    model = Model("default", FEATURE_SETTINGS, {}).with_part("voxels", voxels)
    model = model.with_part("score", reader_score(SUMMARY_WIDTH))
    weights = fresh_weights(rng)
    examples: list[TubeExample] = []
    for term, (volumes, epochs) in enumerate(course.reader):
        report(f"Reader, term {term + 1}: {volumes} volumes")
        examples = [*examples[::2], *chain(*harvest(partial(_tubes, model=model, term=term), range(volumes)))]
        weights = fit_reader(examples, weights, epochs, rng, report)
        model = model.with_part("reader", weights)
    report(f"Confidence: {course.calibration} volumes that nothing has learnt from")
    unseen = max(course.voxels, *(volumes for volumes, _ in course.reader))
    lines = harvest(partial(_lines, model=model), range(unseen, unseen + course.calibration))
    return model.with_part("score", fit_line_score(lines, model, freedom=0.0))


def _visit(lesson: Callable[[int], Simulation], number: int, collect: Callable[..., Any]) -> Any:
    truth = lesson(number)
    # Users give the wrong gauge, too.
    diameter_mm = truth.diameter_mm * float(np.exp(np.random.default_rng([1, number]).normal(0, 0.22)))
    settings = Settings(diameter_mm, truth.count, truth.curved)
    return collect(prepare(truth.volume, settings), truth, settings, number)


def _voxels(scan: Scan, truth: Simulation, settings: Settings, _: int) -> Examples:
    return voxel_examples(scan, truth.needles, settings)


def _lines(scan: Scan, truth: Simulation, settings: Settings, number: int, model: Model) -> Examples:
    # A runner-up is what a volume without the needle would offer; this many make a third of the examples so.
    return line_examples(scan, truth.needles, settings, model, spare=number % 2)


def _tubes(
    scan: Scan, truth: Simulation, settings: Settings, number: int, model: Model, term: int
) -> list[TubeExample]:
    rng = np.random.default_rng([2, number, term])
    lines = list(propose_lines(scan, settings, model).lines)
    if term:
        history = list(rounds(scan, lines, settings, model))
        # The lines that the reader itself settles on include its most convincing mistakes.
        lines = lines[: settings.count + 4] + [
            reading.line
            for readings in history[:1] + history[-1:]
            for reading in readings[: settings.count + 4]
        ]
        lines = [lines[n] for n in rng.permutation(len(lines))[:22]]
    if truth.needles:
        chosen = rng.integers(len(truth.needles), size=DISTURBED_LINES)
        lines += [disturbed(truth.needles[n], scan.unit_mm, rng) for n in chosen]
    return [
        example
        for share in range(3)
        for example in tube_examples(misjudged(scan, rng), lines[share::3], truth, settings.diameter_mm)
    ]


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
