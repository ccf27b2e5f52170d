"""Accuracy of the default method on simulated volumes that it has never seen, beside the baseline."""

import argparse
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from itertools import pairwise
from pathlib import Path

import numpy as np
from joblib import Parallel, delayed

from needle_detection import Volume, detect
from needle_detection.choices import KINDS, MAIN_KINDS
from needle_detection.core.result import TipState
from needle_detection.evaluation.scoring import Score, line_errors, score_lines
from needle_detection.simulation import Simulation, simulate
from needle_detection.simulation.processing import processed
from needle_detection.simulation.recording import reordered, thick_sliced

from .baseline import baseline
from .tables import print_table, share

FIRST_SEED = 300_000
"""Above the seeds that development looks at, and below those of training."""
MANY = ("multi", "prostate", "wires")
BINS = (0, 0.1, 0.3, 0.5, 0.7, 0.9, 0.97, 1.0001)


def regraded(case: Simulation, curve: Callable[[np.ndarray], np.ndarray]) -> Simulation:
    table = np.rint(255 * curve(np.arange(256) / 255).clip(0, 1)).astype(np.uint8)
    return replace(case, volume=Volume(table[case.volume.array], case.volume.ijk_to_world))


CHANGES: dict[str, Callable[[Simulation, int], Simulation]] = {
    "Diameter x 1.5": lambda case, _: replace(case, diameter_mm=case.diameter_mm * 1.5),
    "Diameter / 1.5": lambda case, _: replace(case, diameter_mm=case.diameter_mm / 1.5),
    "Axes flipped and swapped": lambda case, seed: replace(
        case, volume=reordered(case.volume, np.roll(range(3), 1 + seed % 2), np.arange(3) != seed % 3)
    ),
    "Gain x 0.5 or x 1.3": lambda case, seed: regraded(case, lambda grey: grey * (0.5, 1.3)[seed % 2]),
    "Gamma 0.6 or 1.6": lambda case, seed: regraded(case, lambda grey: grey ** (0.6, 1.6)[seed % 2]),
    "Voxels 3 times as long on one axis": lambda case, seed: replace(
        case, volume=thick_sliced(case.volume, seed % 3, 3, averaged=True)
    ),
}


@dataclass(frozen=True)
class Trial:
    kind: str
    score: Score
    best: tuple[float, bool] | None
    """The best line's confidence, whether reported or not, and whether it lies on a needle."""
    tips: list[tuple[TipState, bool]]
    """For each reported line on a needle: what was said of its tip, and whether it is the right end."""
    others: dict[str, Score]
    """The same volume under the baseline, the changes, or a scanner's processing."""
    stayed_straight: bool | None = None


def run(case: Simulation, kind: str) -> Trial:
    result = detect(case.volume, case.diameter_mm, case.count, case.curved)
    lines = [needle.points for needle in result.needles]

    def lies_on_needle(line: np.ndarray, directed: bool = False) -> bool:
        return any(line_errors(truth, line, directed=directed).found for truth in case.needles)

    ranked = (*result.needles, *result.alternatives)
    return Trial(
        kind,
        score_lines(case.needles, lines, directed=kind != "wires"),
        (ranked[0].confidence, lies_on_needle(ranked[0].points)) if ranked else None,
        [(n.tip_state, lies_on_needle(n.points, True)) for n in result.needles if lies_on_needle(n.points)],
        {},
    )


def trial(kind: str, number: int, empty: bool, changed: int, compared: int) -> Trial:
    seed = FIRST_SEED + number + 100_000 * empty
    case = simulate(kind, seed, empty=empty)
    done = run(case, kind)
    if number < changed and kind not in MANY:
        shown = replace(case, volume=processed(case.volume, np.random.default_rng(seed)))
        done.others["processed"] = run(shown, kind).score
    if empty or kind not in MAIN_KINDS:
        return done
    if number < compared:
        line = baseline(case.volume, case.diameter_mm)
        done.others["baseline"] = score_lines(case.needles, [] if line is None else [line], directed=False)
    if number < changed:
        done.others.update({name: run(change(case, seed), kind).score for name, change in CHANGES.items()})
        if bendable := detect(case.volume, case.diameter_mm, curved=True).needles:
            return replace(done, stayed_straight=len(bendable[0].points) == 2)
    return done


def accuracy_rows(trials: list[Trial]) -> Iterator[list[object]]:
    groups = {kind: (kind,) for kind in MAIN_KINDS} | {"**these six**": MAIN_KINDS}
    for name, kinds in (groups | {kind: (kind,) for kind in KINDS if kind not in MAIN_KINDS}).items():
        own = [done for done in trials if done.kind in kinds]
        if not own:
            continue
        score = Score.total(done.score for done in own)
        rival = Score.total(done.others["baseline"] for done in own if "baseline" in done.others)
        tips = np.array([errors.tip_mm for errors in score.errors])
        yield [
            name, share(score.found, score.needles), score.missed, score.wrong + score.false_alarms,
            f"{score.spread('position_mm').mean:.2f}", f"{score.spread('angle_degrees').mean:.2f}",
            *(["-", "-"] if name == "wires" else [f"{np.median(tips):.2f}", f"{np.mean(tips <= 1.5):.0%}"]),
            share(rival.found, rival.needles),
        ]  # fmt: skip


def report_special_kinds(trials: list[Trial]) -> None:
    scores = {kind: Score.total(done.score for done in trials if done.kind == kind) for kind in KINDS}
    rows = [
        [f"{kind}: within 0.6 mm", share(sum(e.position_mm <= 0.6 for e in score.errors), score.needles)]
        for kind in MANY
        for score in [scores[kind]]
    ]
    bent = sum(errors.curve_mm <= 0.4 and errors.tip_mm <= 1 for errors in scores["curved"].errors)
    rows.append(["curved: curve within 0.4 mm and tip within 1 mm", share(bent, scores["curved"].needles)])
    straight = [done.stayed_straight for done in trials if done.stayed_straight is not None]
    rows.append(["Straight needles that stay straight with `curved`", share(sum(straight), len(straight))])
    for state in (TipState.SEEN, TipState.AMBIGUOUS):
        ends = [
            right for done in trials if done.kind != "wires" for said, right in done.tips if said is state
        ]
        rows.append([f"Tip called {state}: the right end", share(sum(ends), len(ends))])
    wires = [said is not TipState.SEEN for done in trials if done.kind == "wires" for said, _ in done.tips]
    rows.append(["wires: no tip claimed", share(sum(wires), len(wires))])
    print_table(["Measure", "Result"], rows)


def change_rows(trials: list[Trial]) -> Iterator[list[object]]:
    changed = [done for done in trials if CHANGES.keys() <= done.others.keys()]
    scores = {"None": Score.total(done.score for done in changed)}
    scores |= {name: Score.total(done.others[name] for done in changed) for name in CHANGES}
    for name, score in scores.items():
        yield [name, share(score.found, score.needles), score.wrong]


def processed_rows(filled: list[Trial], empty: list[Trial]) -> Iterator[list[object]]:
    groups = {"The six main kinds": [done for done in filled if done.kind in MAIN_KINDS]}
    groups |= {kind: [done for done in filled if done.kind == kind] for kind in ("short", "ringdown", "echo")}
    for name, trials in (groups | {"No needle": empty}).items():
        pairs = [(done.score, done.others["processed"]) for done in trials if "processed" in done.others]
        raw, shown = map(Score.total, zip(*pairs, strict=True))
        found = [share(score.found, score.needles) for score in (raw, shown)]
        yield [name, len(pairs), *found, *(score.wrong + score.false_alarms for score in (raw, shown))]


def report_reliability(trials: list[Trial], picture: Path | None) -> None:
    confidences, right = np.array([done.best for done in trials if done.best]).T
    bins = [(confidences >= low) & (confidences < high) for low, high in pairwise(BINS)]
    points = [
        (confidences[inside].mean(), right[inside].mean(), inside.sum()) for inside in bins if inside.any()
    ]
    rows = [[f"{said:.2f}", f"{true:.2f}", count] for said, true, count in points]
    print_table(["Mean confidence", "Share on a needle", "Volumes"], rows)
    if picture:
        from matplotlib.figure import Figure

        axes = Figure(figsize=(4.2, 4), layout="constrained").subplots()
        axes.plot([0, 1], [0, 1], color="0.75")
        axes.plot(*np.transpose(points)[:2], "o-")
        for said, true, count in points:
            offset = (-12, -16) if said > BINS[-2] else (-20, 3)
            axes.annotate(f"{count}", (said, true), xytext=offset, textcoords="offset points", size=8)
        axes.margins(0.08)
        axes.set(xlabel="Confidence of a volume's best line", ylabel="Share that lie on a needle")
        axes.set_title("Simulated volumes, with the count in each bin", size=10)
        axes.get_figure(root=True).savefig(picture, dpi=110)  # type: ignore[union-attr]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=100, help="volumes of each kind with one needle")
    parser.add_argument("--picture", type=Path, help="where to draw the reliability curve")
    parser.add_argument("--only", choices=KINDS, help="measure just how well this kind is found")
    arguments = parser.parse_args()
    seeds = arguments.seeds
    one = partial(trial, changed=max(1, seeds // 2), compared=max(1, seeds // 8))
    plan = [(kind, n, False) for kind in KINDS for n in range(max(1, seeds // 5) if kind in MANY else seeds)]
    plan += [(kind, n, True) for kind in (*MAIN_KINDS, "echo", "spine") for n in range(max(1, seeds // 2))]
    if arguments.only:
        one, plan = partial(one, changed=0), [(arguments.only, n, False) for n in range(seeds)]
    trials = Parallel(n_jobs=-1)(delayed(one)(*step) for step in plan)
    filled = [done for done, (*_, empty) in zip(trials, plan, strict=True) if not empty]
    header = ["Kind", "Found", "Missed", "Wrong or extra", "Position, mm", "Angle, degrees", "Tip, mm"]
    print_table([*header, "Tips within 1.5 mm", "Baseline found"], accuracy_rows(filled))
    if arguments.only:
        return
    report_special_kinds(filled)
    print_table(["Change", "Found", "Wrong"], change_rows(filled))
    alarms = {
        kind: [bool(t.score.false_alarms) for t in trials[len(filled) :] if t.kind == kind] for kind in KINDS
    }
    rows = [[kind, share(sum(raised), len(raised))] for kind, raised in alarms.items() if raised]
    print_table(["No needle", "False alarms"], rows)
    header = ["Volumes", "Count", "Found", "Found, processed", "Wrong or extra", "Wrong or extra, processed"]
    print_table(header, processed_rows(filled, trials[len(filled) :]))
    report_reliability(trials, arguments.picture)


if __name__ == "__main__":
    main()
