"""The tracker on simulated insertions: speed beside the baseline, tips, jumps, and a needle that leaves."""

import argparse
import statistics
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import compress, islice

import numpy as np
from joblib import Parallel, delayed
from scipy import ndimage
from scipy.spatial.transform import Rotation

from needle_detection import Result, Tracker, Volume
from needle_detection.choices import MAIN_KINDS
from needle_detection.core.geometry import perpendicular, unit
from needle_detection.evaluation.scoring import line_errors
from needle_detection.simulation import Simulation, simulate_insertion

from .accuracy import FIRST_SEED
from .baseline import baseline
from .speed import timed
from .tables import print_table, share

FRAMES, ABSENT = 16, (10, 11)
JUMP_MM, JUMP_DEGREES = 4, 20
TIMED_INSERTIONS = 3


@dataclass(frozen=True)
class Insertion:
    kind: str
    tips_mm: list[float]
    """For each volume with the needle; infinite where it was not found."""
    wrong: int
    lost: list[bool]
    found_again: bool
    found_after_jump: bool | None


def tip_error_mm(result: Result, frame: Simulation) -> float:
    """Infinite when the needle was not found."""
    errors = [line_errors(frame.needles[0], needle.points) for needle in result.needles]
    return errors[0].tip_mm if errors and errors[0].found else np.inf


def before_a_jump(frame: Simulation, rng: np.random.Generator) -> Volume:
    """The frame with its content shifted and turned across the needle, under the same matrix."""
    volume, line = frame.volume, frame.needles[0]
    shift, pivot = (perpendicular(unit(line[-1] - line[0]), rng.normal(size=3)) for _ in range(2))
    motion = np.eye(4)
    motion[:3, :3] = Rotation.from_rotvec(pivot * JUMP_DEGREES, degrees=True).as_matrix()
    motion[:3, 3] = line.mean(axis=0) - motion[:3, :3] @ (line.mean(axis=0) + JUMP_MM * shift)
    ijk = volume.world_to_ijk @ motion @ volume.ijk_to_world
    return Volume(ndimage.affine_transform(volume.array.T, ijk, order=0).T.copy(), volume.ijk_to_world)


def follow(kind: str, seed: int) -> Insertion:
    frames = list(simulate_insertion(kind, seed, FRAMES, absent=ABSENT))
    tracker = Tracker(frames[0].diameter_mm)
    results = [tracker.update(frame.volume) for frame in frames]
    tips = {n: tip_error_mm(results[n], frames[n]) for n in range(FRAMES) if n not in ABSENT}
    tracker.reset()
    jumped = tracker.update(before_a_jump(frames[8], np.random.default_rng(seed))).needles
    return Insertion(
        kind,
        list(tips.values()),
        sum(bool(results[n].needles) for n, tip in tips.items() if np.isinf(tip)),
        [not results[n].needles for n in ABSENT],
        bool(np.isfinite(tips[ABSENT[-1] + 1])),
        bool(np.isfinite(tip_error_mm(tracker.update(frames[8].volume), frames[8]))) if jumped else None,
    )


def accuracy_rows(insertions: list[Insertion]) -> Iterator[list[object]]:
    for name, kinds in ({kind: (kind,) for kind in MAIN_KINDS} | {"**all**": MAIN_KINDS}).items():
        own = [insertion for insertion in insertions if insertion.kind in kinds]
        tips = np.concatenate([insertion.tips_mm for insertion in own])
        outcomes = (
            np.isfinite(tips),
            tips <= 1,
            [lost for insertion in own for lost in insertion.lost],
            [insertion.found_again for insertion in own],
            [insertion.found_after_jump for insertion in own if insertion.found_after_jump is not None],
        )
        found, *others = (share(int(np.sum(each)), len(each)) for each in outcomes)
        yield [name, found, sum(insertion.wrong for insertion in own), *others]


def speed_rows() -> Iterator[list[object]]:
    for kind in MAIN_KINDS:
        seconds, following = [], []
        for seed in range(FIRST_SEED, FIRST_SEED + TIMED_INSERTIONS):
            frames = list(islice(simulate_insertion(kind, seed, FRAMES), FRAMES // 2))
            tracker = Tracker(frames[0].diameter_mm)
            tracker.update(frames[0].volume)
            for frame in frames[1:]:
                following.append(tracker.state == "tracking")
                seconds.append(timed(tracker.update, frame.volume)[0])
        rival = timed(baseline, frames[0].volume, frames[0].diameter_mm)[0]
        median, mean = statistics.median(compress(seconds, following)), statistics.mean(seconds)
        voxels = frames[0].volume.array.size / 1e6
        yield [kind, f"{voxels:.1f}", f"{1e3 * median:.1f}", f"{1e3 * mean:.1f}", f"{rival / median:.0f}"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=10, help="insertions of each kind")
    seeds = range(FIRST_SEED, FIRST_SEED + parser.parse_args().seeds)
    print_table(
        ["Kind", "Million voxels", "Update, ms", "Mean with searches, ms", "Times the baseline"], speed_rows()
    )
    insertions = Parallel(n_jobs=-1)(delayed(follow)(kind, seed) for kind in MAIN_KINDS for seed in seeds)
    header = ["Kind", "Found", "Wrong", "Tips within 1 mm", "Lost when out", "Found when back"]
    print_table([*header, "Found after a jump"], accuracy_rows(insertions))


if __name__ == "__main__":
    main()
