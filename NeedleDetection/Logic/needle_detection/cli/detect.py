"""Find needles in volumes.

Prints each needle's entry and tip in LPS millimetres. The exit status is 0 if every volume was searched,
needle or not, and 2 if some input was bad.
"""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from .console import BAD_INPUT, report_error
from .options import (
    add_jobs_option,
    add_method_options,
    add_needle_options,
    add_search_options,
    add_spacing_option,
    recipe_from,
    settings_from,
)


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "volumes", nargs="+", metavar="VOLUME", help="NRRD, MetaImage, NIfTI, or a DICOM file or folder"
    )
    add_spacing_option(parser)
    add_jobs_option(parser)
    add_needle_options(parser)
    add_search_options(parser)
    add_method_options(parser)
    group = parser.add_argument_group("the output")
    group.add_argument(
        "--output",
        type=Path,
        metavar="DIR",
        help="write markups, candidates, transforms and a picture to a folder in DIR for each volume",
    )
    group.add_argument("--json", action="store_true", help="print one line of JSON for each volume")
    group.add_argument("--alternatives", action="store_true", help="give the next-best lines too")


def run(arguments: Namespace) -> int:
    from ..core.checks import checked_spacing
    from .search import Search, search_all

    search = Search(
        settings_from(arguments),
        recipe_from(arguments),
        None if arguments.spacing is None else checked_spacing(arguments.spacing),
        arguments.alternatives,
    )
    status = 0
    for report in search_all(search, arguments.volumes, arguments.output, arguments.jobs):
        if report.error:
            report_error(report.error)
            status = BAD_INPUT
        if arguments.json:
            print(report.as_json(), flush=True)
        elif not report.error:
            print(report.as_text(), flush=True)
    return status
