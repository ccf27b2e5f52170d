"""The bundled models of the papers' methods, from the simulator."""

from collections.abc import Iterator
from functools import partial

from joblib import Parallel, delayed

from ..choices import MAIN_KINDS
from ..core.model import Model
from ..core.preprocess.scan import prepare
from ..core.settings import Settings
from ..papers.recipes import DESIGNS
from ..simulation import simulate
from .learners import PaperLearner, PaperStudy
from .syllabus import FIRST_SEED

VOLUMES = 120
SIZE = 0.7
"""A third of the voxels of a full volume: a linear classifier learns more from variety than from size."""


def bundled_models(volumes: int = VOLUMES, size: float = SIZE, jobs: int = -1) -> Iterator[Model]:
    """One model for each supervised recipe, with the recipe's own parameters."""
    learners = [PaperLearner(method, stretches=(1,)) for method in DESIGNS]
    studies = Parallel(jobs)(map(delayed(partial(_studies, learners, size)), range(volumes)))
    for learner, own in zip(learners, zip(*studies, strict=True), strict=True):
        yield learner.fit(own, learner.trials[0])


def _studies(learners: list[PaperLearner], size: float, number: int) -> list[PaperStudy]:
    truth = simulate(MAIN_KINDS[number % len(MAIN_KINDS)], FIRST_SEED + number, size=size)
    settings = Settings(truth.diameter_mm)
    scan = prepare(truth.volume, settings)
    return [learner.study(scan, truth.needles, settings) for learner in learners]
