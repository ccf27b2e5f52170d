"""Simulate B-mode volumes with their truth.

Writes KIND-SEED.nrrd and KIND-SEED.mrk.json, and lists them in cases.csv for `evaluate` and `train`.
The same options always give the same volumes.
"""

from argparse import ArgumentParser, Namespace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from ..choices import KINDS
from ..errors import InputError
from .options import add_jobs_option, positive

if TYPE_CHECKING:
    from ..files.cases import Case

SIZE_RANGE = (0.1, 2.5)


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--kind",
        nargs="+",
        choices=KINDS,
        default=["muscle147"],
        metavar="KIND",
        help=f"one or more of: {', '.join(KINDS)} (default: muscle147)",
    )
    parser.add_argument("--seed", type=int, default=1, help="of the first volume (default: %(default)s)")
    parser.add_argument(
        "--number", type=positive, default=1, metavar="N", help="volumes of each kind, with rising seeds"
    )
    parser.add_argument("--empty", action="store_true", help="leave the needles out")
    parser.add_argument(
        "--size", type=float, default=1.0, metavar="FACTOR", help="scales the voxel count along each axis"
    )
    parser.add_argument(
        "--frames", type=positive, metavar="N", help="N volumes of a needle that advances and retracts"
    )
    parser.add_argument(
        "--output", type=Path, default=Path("simulated"), metavar="DIR", help="default: %(default)s"
    )
    add_jobs_option(parser)


def run(arguments: Namespace) -> int:
    from ..batch import run_batch
    from ..files.cases import cases_to_extend, write_cases

    low, high = SIZE_RANGE
    if not low <= arguments.size <= high:
        raise InputError(f"The size is {arguments.size:g}; give a factor from {low:g} to {high:g}.")
    if arguments.frames and (arguments.empty or arguments.size != 1):
        raise InputError(
            "An insertion always has a needle and its kind's size; leave out --empty and --size."
        )
    listing = arguments.output / "cases.csv"
    cases = {case.volume: case for case in cases_to_extend(listing)}
    seeds = range(arguments.seed, arguments.seed + arguments.number)
    draws = [(kind, seed) for kind in arguments.kind for seed in seeds]
    for outcome in run_batch(partial(_write_draw, arguments), draws, jobs=arguments.jobs):
        if outcome.value is None:
            raise InputError(outcome.error)
        cases |= {case.volume: case for case in outcome.value}
        write_cases(listing, list(cases.values()))
        print(*(case.volume for case in outcome.value), sep="\n", flush=True)
    print(f"Listed with their truth in {listing}")
    return 0


def _write_draw(arguments: Namespace, draw: tuple[str, int]) -> "list[Case]":
    from ..files.simulations import write_simulation
    from ..simulation import simulate, simulate_insertion

    kind, seed = draw
    if arguments.frames:
        digits = len(str(arguments.frames))
        return [
            write_simulation(arguments.output, f"{kind}-{seed}-frame-{number:0{digits}}", frame)
            for number, frame in enumerate(simulate_insertion(kind, seed, arguments.frames), start=1)
        ]
    name = f"empty-{kind}-{seed}" if arguments.empty else f"{kind}-{seed}"
    return [
        write_simulation(
            arguments.output, name, simulate(kind, seed, empty=arguments.empty, size=arguments.size)
        )
    ]
