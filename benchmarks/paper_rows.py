"""The measurements behind `benchmarks.papers`: every method on the volumes of one kind."""

import time
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import TypeVar

import numpy as np

from needle_detection.choices import METHODS
from needle_detection.core.geometry import Array, unit
from needle_detection.core.pipeline import find_needles
from needle_detection.core.preprocess.scan import prepare
from needle_detection.core.recipe import Scan
from needle_detection.core.result import Candidates
from needle_detection.core.settings import Settings
from needle_detection.evaluation.scoring import Score, score_lines
from needle_detection.evaluation.voxels import VoxelCounts, voxel_counts
from needle_detection.methods import recipe_for
from needle_detection.papers.beam_lines import Space
from needle_detection.papers.design import Design
from needle_detection.papers.features import VECTORS, Cells
from needle_detection.papers.finisher import Finisher
from needle_detection.papers.recipes import DESIGNS, with_stages
from needle_detection.simulation import Simulation, simulate
from needle_detection.training.linear import fit_linear, sample_cells

from .baseline import baseline_candidates, baseline_line

Value = TypeVar("Value")

PENALTIES = {"LDA": 0.3, "LSVM": 0.1}
FAN_KINDS = ("gel", "heart", "liver")
"""Table IV: the beam-line transformation for curved and phased probes, CLAHE for linear ones."""
THESIS_KINDS = ("muscle072", "muscle147")
"""The thesis has two needles in chicken breast."""


@dataclass
class Row:
    """One method on the volumes of one kind."""

    scores: list[Score] = field(default_factory=list)
    voxels: list[VoxelCounts] = field(default_factory=list)
    seconds: list[float] = field(default_factory=list)

    def add(
        self, truth: Simulation, lines: Sequence[Array], seconds: float, candidates: Candidates | None
    ) -> None:
        beams = [unit(truth.probe.beam_at(line).mean(axis=0)) for line in lines]
        self.scores.append(score_lines(truth.needles, lines, beams, directed=False))
        self.seconds.append(seconds)
        if candidates:
            self.voxels.append(voxel_counts(candidates, truth.needles, truth.diameter_mm))

    @property
    def score(self) -> Score:
        return Score.total(self.scores)

    @property
    def f2(self) -> float:
        return float(np.mean([counts.best_rates.f2 for counts in self.voxels]))

    def means(self, *names: str) -> list[str]:
        return [f"{self.score.spread(name).mean:.2f}" if self.score.found else "-" for name in names]


Rows = dict[str, Row]


def timed(work: Callable[[], Value]) -> tuple[Value, float]:
    started = time.perf_counter()
    return work(), time.perf_counter() - started


def unscored(_: Scan, lines: Sequence[Array], __: Settings) -> Array:
    """The papers always give a line."""
    return np.ones(len(lines))


def measure(kind: str, volumes: int, size: float) -> Rows:
    truths, rows = [simulate(kind, seed, size=size) for seed in range(volumes)], defaultdict[str, Row](Row)
    for truth in truths:
        settings = Settings(truth.diameter_mm)
        for method in METHODS:
            result = find_needles(truth.volume, settings, recipe_for(method))
            name = method if method == "default" else f"bundled {method}"
            rows[name].add(
                truth, [needle.points for needle in result.needles], result.seconds, result.candidates
            )
        candidates, filtering = timed(partial(baseline_candidates, truth.volume, truth.diameter_mm))
        line, fitting = timed(partial(baseline_line, candidates, truth.diameter_mm))
        rows["baseline"].add(truth, [] if line is None else [line], filtering + fitting, candidates)
        if kind in THESIS_KINDS:
            proposer = with_stages(recipe_for("projection"), rivals=0).propose
            proposal, seconds = timed(partial(proposer, prepare(truth.volume, settings), settings))
            rows["projection"].add(truth, proposal.lines, seconds, None)
    design = replace(DESIGNS["ablation" if kind in FAN_KINDS else "anesthesia"], vector="F_E")
    leave_one_out(truths, design, VECTORS, PENALTIES, rows)
    if kind in THESIS_KINDS:
        leave_one_out(truths, DESIGNS["thesis"], {"thesis": slice(None)}, ["LDA"], rows)
        rows["Gabor"], rows["Gabor + descent"] = rows["LDA thesis, rough"], rows["LDA thesis"]
    return dict(rows)


def leave_one_out(
    truths: Sequence[Simulation],
    design: Design,
    vectors: dict[str, slice],
    classifiers: Iterable[str],
    rows: Rows,
) -> None:
    """Adds a row for each classifier and vector. As in the papers, the most inliers decide the line."""
    proposer, settings = replace(design.proposer(), rivals=0), Settings(truths[0].diameter_mm)

    def describe(truth: Simulation) -> tuple[Scan, Cells, Space, Array]:
        scan = prepare(truth.volume, settings)
        described = proposer.describe(scan, settings)
        assert described, "the volumes are too small"
        cells, space = described
        every = np.array_split(np.arange(cells.seen.array.size), 100)
        return (
            scan,
            replace(cells, vectors=np.asarray),
            space,
            np.vstack([cells.vectors(part) for part in every]),
        )

    described = [timed(partial(describe, truth)) for truth in truths]
    for vector, columns in vectors.items():
        views = [
            (replace(cells, vectors=features[:, columns].__getitem__), space)
            for (_, cells, space, features), _ in described
        ]
        examples = [
            sample_cells(*view, t.needles, t.diameter_mm) for view, t in zip(views, truths, strict=True)
        ]
        for classifier in classifiers:
            for n, (truth, ((scan, *_), describing)) in enumerate(zip(truths, described, strict=True)):
                learnt = fit_linear(examples[:n] + examples[n + 1 :], classifier, PENALTIES[classifier])
                started = time.perf_counter() - describing
                candidates = replace(proposer, classify=learnt).candidates(*views[n])
                rough = proposer.lines(candidates.scores, settings)
                lines = [needle.points for needle in Finisher(confidence=unscored)(scan, rough, settings)]
                seconds = time.perf_counter() - started
                rows[f"{classifier} {vector}"].add(truth, lines, seconds, candidates)
                rows[f"{classifier} {vector}, rough"].add(truth, rough, seconds, None)
