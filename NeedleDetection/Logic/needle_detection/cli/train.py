"""Fit a method to your own probe and needles.

Searches the voxel classifier's parameters, reports leave-one-out figures, and says whether the model beats
the bundled one. A row's own diameter_mm, count and curved override the options.
"""

import sys
from argparse import ArgumentParser, Namespace
from pathlib import Path

from ..choices import METHODS
from ..errors import InputError
from .console import BAD_INPUT, report_error
from .options import add_jobs_option, add_needle_options, add_spacing_option, settings_from

TRAINABLE = tuple(method for method in METHODS if method != "projection")


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("cases", type=Path, metavar="CASES.csv", help="a list with columns volume and truth")
    parser.add_argument("--output", type=Path, metavar="MODEL", required=True, help="such as my-probe.npz")
    parser.add_argument("--method", default="default", metavar="NAME", help=f"one of: {', '.join(TRAINABLE)}")
    add_jobs_option(parser)
    add_spacing_option(parser)
    add_needle_options(parser)


def run(arguments: Namespace) -> int:
    from ..training.api import train
    from ..training.cases import listed_cases

    cases = listed_cases(arguments.cases, settings_from(arguments), arguments.spacing)
    _require_room_for_model(arguments.output)
    tenths = 0

    def tell(fraction: float) -> None:
        nonlocal tenths
        while tenths < round(100 * fraction) // 10:
            tenths += 1
            print(f"{10 * tenths}%", file=sys.stderr, flush=True)

    training = train(cases, arguments.method, jobs=arguments.jobs, progress=tell)
    training.save(arguments.output)
    for error in training.errors:
        report_error(error)
    print(training.summary())
    print(f"Model: {arguments.output}")
    return BAD_INPUT if training.errors else 0


def _require_room_for_model(path: Path) -> None:
    from ..core.model import load_model
    from ..destination import require_writable

    require_writable(path.parent)
    if path.exists():
        try:
            load_model(path)
        except InputError:
            raise InputError(
                f"{path} exists and is no model, so it is not replaced; choose another name."
            ) from None
