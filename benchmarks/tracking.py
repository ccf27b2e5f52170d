"""The tracker on simulated insertions: speed beside the baseline, tips, jumps, and a needle that leaves."""

import argparse
import statistics
from collections.abc import Iterator

import numpy as np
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


def rows(seeds: int) -> Iterator[list[object]]:
    totals = np.zeros((4, 2), int)
    for kind in MAIN_KINDS:
        seconds, tips, gone, back, jumps = [], [], [], [], []
        for seed in range(FIRST_SEED, FIRST_SEED + seeds):
            frames = list(simulate_insertion(kind, seed, FRAMES, absent=ABSENT))
            tracker = Tracker(frames[0].diameter_mm)
            for number, frame in enumerate(frames):
                following = tracker.state == "tracking"
                took, result = timed(tracker.update, frame.volume)
                if number in ABSENT:
                    gone.append(not result.needles)
                    continue
                tips.append(tip_error_mm(result, frame) <= 1)
                seconds += [took] * following
                back += [np.isfinite(tip_error_mm(result, frame))] * (number - 1 in ABSENT)
            tracker.reset()
            if tracker.update(before_a_jump(frames[8], np.random.default_rng(seed))).needles:
                jumps.append(np.isfinite(tip_error_mm(tracker.update(frames[8].volume), frames[8])))
        update, rival = (
            statistics.median(seconds),
            timed(baseline, frames[0].volume, frames[0].diameter_mm)[0],
        )
        counts = [(int(sum(outcomes)), len(outcomes)) for outcomes in (tips, gone, back, jumps)]
        totals += counts
        yield [kind, f"{1e3 * update:.1f}", f"{rival / update:.0f}", *(share(*count) for count in counts)]
    yield ["**all**", "", "", *(share(*count) for count in totals)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=5, help="insertions of each kind")
    header = [
        "Kind",
        "Update, ms",
        "Times the baseline",
        "Tips within 1 mm",
        "Lost when out",
        "Found when back",
    ]
    print_table([*header, "Found after a jump"], rows(parser.parse_args().seeds))


if __name__ == "__main__":
    main()
