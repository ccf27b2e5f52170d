"""Detection from Python beside the baseline, from a simulated volume in memory to the result."""

import argparse
import multiprocessing
import resource
import statistics
import time
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, TypeVar

import numpy as np

from needle_detection import Volume, detect
from needle_detection.choices import MAIN_KINDS
from needle_detection.simulation import Simulation, simulate
from needle_detection.simulation.recording import thick_sliced

from .accuracy import FIRST_SEED
from .baseline import baseline
from .tables import print_table

Value = TypeVar("Value")
REPEATS = 3


def timed(function: Callable[..., Value], *arguments: Any) -> tuple[float, Value]:
    started = time.perf_counter()
    value = function(*arguments)
    return time.perf_counter() - started, value


def detection_seconds(case: Simulation) -> float:
    arguments = case.volume, case.diameter_mm, case.count, case.curved
    return statistics.median(timed(detect, *arguments)[0] for _ in range(REPEATS))


def baseline_rows(seeds: int) -> Iterator[list[object]]:
    ratios = []
    for kind in MAIN_KINDS:
        cases = [simulate(kind, FIRST_SEED + number) for number in range(seeds)]
        ours = statistics.mean(map(detection_seconds, cases))
        theirs = statistics.mean(timed(baseline, case.volume, case.diameter_mm)[0] for case in cases)
        ratios.append(theirs / ours)
        voxels = statistics.mean(case.volume.array.size for case in cases) / 1e6
        yield [kind, f"{voxels:.1f}", f"{1e3 * ours:.0f}", f"{1e3 * theirs:.0f}", f"{ratios[-1]:.0f}"]
    yield ["**geometric mean**", "", "", "", f"**{statistics.geometric_mean(ratios):.0f}**"]


def other_rows() -> Iterator[list[object]]:
    make = partial(simulate, seed=FIRST_SEED)
    limb, prostate = make("limb"), make("prostate")
    cases = {
        "limb": limb,
        "limb, no needle": make("limb", empty=True),
        "limb, half the size": make("limb", size=0.5),
        "limb, thick slices": replace(limb, volume=thick_sliced(limb.volume, 2, 3, averaged=True)),
        "limb, float32": replace(limb, volume=replace(limb.volume, array=limb.volume.array.astype("f4"))),
        "echo": make("echo"),
        "curved": make("curved"),
        "multi, count 8": make("multi"),
        "prostate, count 1": replace(prostate, count=1),
        "prostate, count 20": replace(prostate, count=20),
    }
    for name, case in cases.items():
        yield [name, f"{case.volume.array.size / 1e6:.1f}", f"{1e3 * detection_seconds(case):.0f}"]


def in_fresh_process(voxels: Path, ijk_to_world: np.ndarray, diameter_mm: float) -> list[object]:
    volume = Volume(np.load(voxels), ijk_to_world)
    (first, result), *later = (timed(detect, volume, diameter_mm) for _ in range(1 + REPEATS))
    peak_mb = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    times = [f"{1e3 * seconds:.0f}" for seconds in (first, statistics.median(took for took, _ in later))]
    return [f"{volume.array.size / 1e6:.0f}", len(result.needles), *times, f"{peak_mb:.0f}"]


def fresh_process_rows() -> Iterator[list[object]]:
    cases = {f"limb {number + 1}": simulate("limb", FIRST_SEED + number) for number in range(3)}
    cases["limb, no needle"] = simulate("limb", FIRST_SEED, empty=True)
    # A forked server starts small; a child of this process would inherit its peak memory.
    context = multiprocessing.get_context("forkserver")
    with TemporaryDirectory() as folder:
        for name, case in cases.items():
            small, path = case.volume.array, Path(folder, "voxels.npy")
            # Mirror images of the same tissue make a large volume with no seams.
            large = np.pad(small, [(0, round(1.154 * count)) for count in small.shape], "symmetric")
            for array in (small, large):
                np.save(path, array)
                with context.Pool(1) as pool:
                    arguments = path, case.volume.ijk_to_world, case.diameter_mm
                    yield [name, *pool.apply(in_fresh_process, arguments)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=6, help="volumes of each kind")
    seeds = parser.parse_args().seeds
    print_table(
        ["Kind", "Million voxels", "`detect`, ms", "Baseline, ms", "Times as fast"], baseline_rows(seeds)
    )
    print_table(["Input", "Million voxels", "`detect`, ms"], other_rows())
    header = ["Input", "Million voxels", "Needles", "First call, ms", "Later calls, ms", "Peak memory, MB"]
    print_table(header, fresh_process_rows())


if __name__ == "__main__":
    main()
