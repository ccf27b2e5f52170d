"""What differs between the methods in training: their examples, the parameters to try, and the fit."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any, Protocol

import numpy as np

from ..core.classify.perceptron import log_odds, probability
from ..core.default import CANDIDATE_PROBABILITY
from ..core.geometry import Array
from ..core.model import Model, bundled_model
from ..core.recipe import Scan
from ..core.settings import Settings
from ..errors import InputError
from ..evaluation.voxels import VoxelCounts
from ..methods import require_method
from ..papers.design import Design
from ..papers.recipes import DESIGNS, classifier_of
from .confidence import fit_line_score, line_examples
from .linear import CellExamples, cell_examples, fit_linear
from .voxels import Examples, fit_voxel_classifier, voxel_examples

LEAST_LINES = 10
"""The line score is refitted only when it has this many right lines to learn from, and as many wrong ones."""


class Learner(Protocol):
    """A study is whatever `study` returns, and a trial is one of `trials`."""

    @property
    def trials(self) -> Sequence[Any]:
        """The parameters to try; each describes itself as text. The first wins a tie."""

    def study(self, scan: Scan, truths: Sequence[Array], settings: Settings) -> Any:
        """All that the fits need of one volume."""

    def shows_needle(self, study: Any) -> bool: ...
    def fit(self, studies: Sequence[Any], trial: Any) -> Model: ...
    def f2(self, model: Model, studies: Sequence[Any], trial: Any) -> float: ...
    def line_score_note(self, studies: Sequence[Any]) -> str: ...


def learner_for(method: str) -> Learner:
    require_method(method)
    if method == "projection":
        raise InputError("The projection method learns nothing; train one of the others.")
    return DefaultLearner() if method == "default" else PaperLearner(method)


@dataclass(frozen=True)
class PerceptronTrial:
    afresh: bool
    penalty: float

    def __str__(self) -> str:
        start = "a new perceptron" if self.afresh else "the bundled perceptron with its last layer corrected"
        return f"{start}, penalty {self.penalty:g}"


@dataclass(frozen=True, eq=False)
class DefaultStudy:
    voxels: Examples
    lines: Examples


class DefaultLearner:
    """The reader, which takes thousands of volumes to train, always stays the bundled one."""

    trials = (
        *(PerceptronTrial(False, penalty) for penalty in (1e-1, 1e-2, 1e-4)),
        PerceptronTrial(True, 1e-1),
    )

    def study(self, scan: Scan, truths: Sequence[Array], settings: Settings) -> DefaultStudy:
        lines = line_examples(scan, truths, settings, bundled_model("default"))
        return DefaultStudy(voxel_examples(scan, truths, settings), lines)

    def shows_needle(self, study: DefaultStudy) -> bool:
        return bool(study.voxels.labels.any())

    def fit(self, studies: Sequence[DefaultStudy], trial: PerceptronTrial) -> Model:
        bundled = bundled_model("default")
        start = None if trial.afresh else bundled
        model = bundled.with_part(
            "voxels", fit_voxel_classifier([s.voxels for s in studies], trial.penalty, start=start)
        )
        if min(_line_counts(studies)) < LEAST_LINES:
            return model
        return model.with_part("score", fit_line_score([study.lines for study in studies], bundled))

    def f2(self, model: Model, studies: Sequence[DefaultStudy], trial: PerceptronTrial) -> float:
        examples = Examples.joined([study.voxels for study in studies])
        passed = probability(log_odds(examples.features, model.part("voxels"))) > CANDIDATE_PROBABILITY
        return _f2(examples.labels, passed, np.ones(len(passed)))

    def line_score_note(self, studies: Sequence[DefaultStudy]) -> str:
        right, wrong = _line_counts(studies)
        if min(right, wrong) >= LEAST_LINES:
            return f"fitted to {right} right and {wrong} wrong lines"
        return f"kept as bundled ({right} right and {wrong} wrong lines; it takes {LEAST_LINES} of each)"


def _line_counts(studies: Sequence[DefaultStudy]) -> tuple[int, int]:
    labels = np.concatenate([study.lines.labels for study in studies])
    return int(labels.sum()), int((~labels).sum())


@dataclass(frozen=True)
class LinearTrial:
    design: Design
    kind: str
    penalty: float

    def __str__(self) -> str:
        design = self.design
        return f"{self.kind} on {design.vector}, penalty {self.penalty:g}, wavelength {design.wavelength:g}"


PaperStudy = dict[Design, CellExamples]


@dataclass(frozen=True)
class PaperLearner:
    method: str
    stretches: tuple[float, ...] = (1, 0.8, 1.3)
    """The sizes of the filters to try, relative to the recipe's own."""

    @property
    def trials(self) -> list[LinearTrial]:
        own = DESIGNS[self.method]
        designs = [replace(own, wavelength=own.wavelength * s, sigma=own.sigma * s) for s in self.stretches]
        kind, penalties = ("LDA", (0.3, 0.03)) if self.method == "thesis" else ("LSVM", (0.1, 1.0))
        return [LinearTrial(design, kind, penalty) for design in designs for penalty in penalties]

    def study(self, scan: Scan, truths: Sequence[Array], settings: Settings) -> PaperStudy:
        designs = dict.fromkeys(trial.design for trial in self.trials)
        return {design: cell_examples(scan, truths, settings, design) for design in designs}

    def shows_needle(self, study: PaperStudy) -> bool:
        return all((examples.labels & examples.clear).sum() > 1 for examples in study.values())

    def fit(self, studies: Sequence[PaperStudy], trial: LinearTrial) -> Model:
        classifier = fit_linear([study[trial.design] for study in studies], trial.kind, trial.penalty)
        arrays = {"voxels.weights": classifier.weights, "voxels.bias": np.array(classifier.bias)}
        return Model(self.method, asdict(trial.design), arrays)

    def f2(self, model: Model, studies: Sequence[PaperStudy], trial: LinearTrial) -> float:
        examples = CellExamples.joined([study[trial.design] for study in studies])
        return _f2(examples.labels, classifier_of(model)(examples.features) > 0, examples.shares)

    def line_score_note(self, studies: Sequence[PaperStudy]) -> str:
        return "kept as bundled; the papers' methods have none of their own"


def _f2(labels: Array, passed: Array, shares: Array) -> float:
    """0 where there is neither a needle nor a candidate, alike for every trial."""
    needle, background = (
        np.array([shares[part & passed].sum(), shares[part].sum()]) for part in (labels, ~labels)
    )
    return float(np.nan_to_num(VoxelCounts(needle, background).curves()[3, 0]))
