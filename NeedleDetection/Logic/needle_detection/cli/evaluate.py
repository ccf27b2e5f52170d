"""Score a method on volumes whose needles are known.

Writes results.csv, needles.csv, summary.csv and report.html, after Ctrl+C too.
A row's own diameter_mm, count and curved override the options.
"""

import signal
from argparse import ArgumentParser, Namespace
from pathlib import Path

from .console import BAD_INPUT, report_error
from .options import (
    add_jobs_option,
    add_method_options,
    add_needle_options,
    add_spacing_option,
    settings_from,
)
from .progress import show_progress


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("cases", type=Path, metavar="CASES.csv", help="a list with columns volume and truth")
    parser.add_argument("--output", type=Path, metavar="DIR", help="default: a new folder `evaluation`")
    add_jobs_option(parser)
    add_spacing_option(parser)
    add_needle_options(parser)
    add_method_options(parser)


def run(arguments: Namespace) -> int:
    from ..destination import unused_folder
    from ..evaluation.api import REPORT_NAME, Interrupted, evaluate
    from ..evaluation.summary import Evaluation

    def tell(evaluation: Evaluation) -> None:
        for error in evaluation.errors:
            report_error(error)
        print(evaluation.headline)
        if evaluation.score.found:
            print(evaluation.error_line)
        if evaluation.outcomes:
            print(f"Report: {output / REPORT_NAME}")

    settings, output = settings_from(arguments), arguments.output or unused_folder("evaluation")
    # A cluster's scheduler ends a job with SIGTERM, which should keep finished cases as Ctrl+C does.
    on_terminate = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        evaluation = evaluate(
            arguments.cases,
            settings.diameter_mm,
            settings.count,
            settings.curved,
            spacing_mm=arguments.spacing,
            method=arguments.method,
            model=arguments.model,
            output=output,
            jobs=arguments.jobs,
            progress=show_progress,
        )
    except Interrupted as interruption:
        tell(interruption.evaluation)
        raise
    finally:
        signal.signal(signal.SIGTERM, on_terminate)
    tell(evaluation)
    return BAD_INPUT if evaluation.errors else 0
