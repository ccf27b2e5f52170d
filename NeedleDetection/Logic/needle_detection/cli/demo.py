"""Find the needle in a simulated volume, and write every output."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from ..errors import InputError


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--output", type=Path, default=Path("needle-demo"), metavar="DIR", help="default: %(default)s"
    )


def run(arguments: Namespace) -> int:
    from ..core.settings import Settings
    from ..evaluation.scoring import line_errors
    from ..files.simulations import write_simulation
    from ..simulation import sample
    from .search import Search, search_all

    truth = sample()
    case = write_simulation(arguments.output, "demo", truth)
    print(f"Simulated a {truth.diameter_mm:g} mm needle in muscle; its true line is in {case.truth}.\n")
    (report,) = search_all(Search(Settings(truth.diameter_mm)), [str(case.volume)], arguments.output)
    if report.error:
        raise InputError(report.error)
    print(report.as_text())
    if not report.result.needles:
        return 1
    errors = line_errors(truth.needles[0], report.result.needles[0].points)
    print(
        f"\nAgainst the simulated truth, the axis is off by {errors.position_mm:.2f} mm and "
        f"{errors.angle_degrees:.1f} degrees, and the tip by {errors.tip_mm:.2f} mm.\n"
        f"Look at {report.folder}/views.png, or drag the volume and that folder into 3D Slicer."
    )
    return 0
