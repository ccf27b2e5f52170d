"""The papers' tables, repeated in form on simulated volumes, as Markdown: python -m benchmarks.papers"""

import argparse
from collections.abc import Iterable, Sequence
from functools import partial

import numpy as np
from joblib import Parallel, delayed

from needle_detection.choices import MAIN_KINDS, METHODS
from needle_detection.core.pipeline import find_needles
from needle_detection.core.settings import Settings
from needle_detection.evaluation.scoring import Score
from needle_detection.methods import recipe_for
from needle_detection.papers.features import VECTORS
from needle_detection.simulation import Simulation, simulate

from .baseline import baseline
from .paper_rows import PENALTIES, THESIS_KINDS, Row, Rows, measure, timed
from .tables import print_table

THESIS_ROWS = ("projection", "Gabor", "Gabor + descent", "default", "baseline")
PAPERS_BEST = {"gel": "F_C", "heart": "F_C", "muscle147": "F_G", "muscle072": "F_G", "limb": "F_G"}
"""With the linear SVM, in the 2017 paper's Table III."""
TIMED_KINDS = ("limb", "heart")
"""Eight million voxels each, from a linear and from a phased probe."""


def table(title: str, header: Sequence[str], lines: Iterable[Sequence[object]]) -> None:
    print(f"\n### {title}")
    print_table(header, lines)


def best_vector(rows: Rows) -> str:
    return max(VECTORS, key=lambda vector: rows[f"LSVM {vector}"].f2)


def voxel_table(results: dict[str, Rows]) -> None:
    def cell(row: Row) -> str:
        best = [counts.best_rates for counts in row.voxels]
        rates = 100 * np.nan_to_num([(each.recall, each.precision, each.specificity) for each in best])
        mean, spread = rates.mean(axis=0), rates.std(axis=0)
        precision, specificity = f"{mean[1]:.0f} ± {spread[1]:.0f}", f"{mean[2]:.1f} ± {spread[2]:.1f}"
        return f"{mean[0]:.0f} / {precision} / {specificity} ({100 * row.f2:.0f})"

    learnt = [f"{classifier} {vector}" for classifier in PENALTIES for vector in VECTORS]
    names = [*learnt, "default", "baseline"]
    lines = ([name, *(cell(rows[name]) for rows in results.values())] for name in names)
    table(
        "2017, Table II: mean recall / precision / specificity (F2) in %, at each volume's highest F2",
        ["", *results],
        lines,
    )


def axis_table(results: dict[str, Rows]) -> None:
    lines = [
        [
            kind,
            name,
            f"{row.score.found} of {row.score.needles}",
            *row.means("position_mm", "angle_degrees"),
            f"{np.median(row.seconds):.2f}",
        ]
        for kind, rows in results.items()
        for name in (f"LSVM {best_vector(rows)}", "default", "baseline")
        for row in [rows[name]]
    ]
    header = ["Kind", "Method", "Found", "Position, mm", "Angle, °", "Time on one core, s"]
    table("2017, Table III: the axis; errors are means over the found needles", header, lines)


def thesis_table(results: dict[str, Rows]) -> None:
    lines = [
        [
            name,
            kind,
            f"{100 - 100 * row.score.found / row.score.needles:.0f}%",
            *row.means("curve_mm", "azimuth_degrees", "elevation_degrees"),
        ]
        for name in THESIS_ROWS
        for kind in THESIS_KINDS
        for row in [results[kind][name]]
    ]
    table(
        "Thesis, Table III", ["Method", "Kind", "Fails", "Position, mm", "Azimuth, °", "Elevation, °"], lines
    )


def recipe_table(results: dict[str, Rows], size: float) -> None:
    def detect(method: str, truth: Simulation) -> object:
        if method == "baseline":
            return baseline(truth.volume, truth.diameter_mm)
        return find_needles(truth.volume, Settings(truth.diameter_mm), recipe_for(method))

    large, lines = [simulate(kind, 0, size=size) for kind in TIMED_KINDS], []
    for method in (*METHODS, "baseline"):
        total = Score.total(
            rows.get(f"bundled {method}", rows.get(method, Row())).score for rows in results.values()
        )
        seconds = [np.median([timed(partial(detect, method, truth))[1] for _ in range(3)]) for truth in large]
        errors = [*Row([total]).means("position_mm", "angle_degrees"), f"{total.spread('tip_mm').median:.2f}"]
        lines.append(
            [method, total.found, total.missed, total.wrong, *errors, *(f"{s:.2f}" for s in seconds)]
        )
    times = [
        f"{kind}, {t.volume.array.size / 1e6:.1f} M voxels, s"
        for kind, t in zip(TIMED_KINDS, large, strict=True)
    ]
    header = ["Method", "Found", "Missed", "Wrong", "Position, mm", "Angle, °", "Median tip, mm", *times]
    table("The methods as shipped, with their bundled models, on all kinds", header, lines)


def orderings(results: dict[str, Rows]) -> None:
    def ranked(values: dict[str, float]) -> str:
        return ", ".join(f"{name} ({values[name]:.2g})" for name in sorted(values, key=values.__getitem__))

    lines = [
        [f"Best vector, {kind}", theirs, best_vector(results[kind])] for kind, theirs in PAPERS_BEST.items()
    ]
    weakest = sum(min(VECTORS, key=lambda v: results[kind][f"LSVM {v}"].f2) == "F_L" for kind in PAPERS_BEST)
    lines.append(["Kinds where F_L is the weakest vector", "all", f"{weakest} of {len(PAPERS_BEST)}"])
    f2 = {c: np.mean([rows[f"{c} {v}"].f2 for rows in results.values() for v in VECTORS]) for c in PENALTIES}
    lines.append(["Better classifier by mean F2", "LSVM", ", ".join(f"{c} {100 * f2[c]:.0f}%" for c in f2)])
    totals = {
        name: Score.total(results[kind][name].score for kind in THESIS_KINDS) for name in THESIS_ROWS[:3]
    }
    fails = {name: score.needles - score.found for name, score in totals.items()}
    lines.append(
        [
            "Fewest fails first",
            "both Gabor methods, projection",
            ranked({n: float(f) for n, f in fails.items()}),
        ]
    )
    errors = {name: score.spread("curve_mm").mean for name, score in totals.items() if score.found}
    lines.append(["Smallest position error first, mm", "Gabor + descent, projection, Gabor", ranked(errors)])
    table("Where the ordering differs from the papers'", ["", "The papers", "Here"], lines)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--volumes", type=int, default=8, help="of each kind; at least 2 (default: 8)")
    parser.add_argument(
        "--size", type=float, default=1.0, help="scales the voxels along each axis (default: 1)"
    )
    parser.add_argument("--jobs", type=int, default=2, help="processes (default: 2)")
    arguments = parser.parse_args()
    work = delayed(partial(measure, volumes=arguments.volumes, size=arguments.size))
    results = dict(zip(MAIN_KINDS, Parallel(arguments.jobs)(map(work, MAIN_KINDS)), strict=True))
    print(f"Simulated volumes: {arguments.volumes} of each kind, seeds from 0.")
    voxel_table(results)
    axis_table(results)
    thesis_table(results)
    recipe_table(results, arguments.size)
    orderings(results)


if __name__ == "__main__":
    main()
