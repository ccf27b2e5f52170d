"""The options that several commands share."""

from __future__ import annotations

from argparse import ArgumentParser, ArgumentTypeError, Namespace
from pathlib import Path
from typing import TYPE_CHECKING

from ..choices import DEFAULT_GAUGE, GAUGE_DIAMETERS_MM, METHODS

if TYPE_CHECKING:
    from ..core.recipe import Recipe
    from ..core.settings import Settings

XYZ = ("X", "Y", "Z")


def add_needle_options(parser: ArgumentParser) -> None:
    """What to look for. Read with `settings_from`."""
    group = parser.add_argument_group("the needle")
    size = group.add_mutually_exclusive_group()
    size.add_argument("--diameter", type=float, metavar="MM", help="outer diameter")
    size.add_argument(
        "--gauge",
        type=gauge,
        choices=GAUGE_DIAMETERS_MM,
        metavar="G",
        help=f"gauge, {min(GAUGE_DIAMETERS_MM)} to {max(GAUGE_DIAMETERS_MM)} (default: {DEFAULT_GAUGE})",
    )
    group.add_argument("--count", type=int, default=1, metavar="N", help="at most N needles (default: 1)")
    group.add_argument("--curved", action="store_true", help="the needle may be bent")
    parser.set_defaults(region=None, hint=None, beam=None)


def add_search_options(parser: ArgumentParser, world: str = "LPS") -> None:
    """Where to look. Read with `settings_from`."""
    group = parser.add_argument_group(f"where to look, in {world} millimetres")
    corners = ("X0", "Y0", "Z0", "X1", "Y1", "Z1")
    group.add_argument("--region", type=float, nargs=6, metavar=corners, help="opposite corners of a box")
    group.add_argument("--hint", type=float, nargs=3, metavar=XYZ, help="a point near the wanted needle")
    group.add_argument(
        "--beam", type=float, nargs=3, metavar=XYZ, help="the way the probe looks (default: estimated)"
    )


def add_method_options(parser: ArgumentParser) -> None:
    """How to look. Read with `recipe_from`."""
    group = parser.add_argument_group("the method")
    group.add_argument("--method", choices=METHODS, metavar="NAME", help=f"one of: {', '.join(METHODS)}")
    group.add_argument("--model", type=Path, metavar="FILE", help="a model made by `train`")


def add_spacing_option(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--spacing",
        type=float,
        nargs=3,
        metavar=XYZ,
        help="the voxel size in mm along the image's three axes, in place of the file's",
    )


def add_jobs_option(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--jobs", type=positive, metavar="N", help="processes to use (default: as many as pay off)"
    )


def positive(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise ArgumentTypeError(f"{text!r} is not a whole number from 1 up")
    return int(text)


def gauge(text: str) -> int:
    return int(text.upper().removesuffix("G"))


def settings_from(arguments: Namespace) -> Settings:
    from ..core.settings import Region, Settings

    diameter, box = arguments.diameter, arguments.region
    return Settings(
        diameter_mm=GAUGE_DIAMETERS_MM[arguments.gauge or DEFAULT_GAUGE] if diameter is None else diameter,
        count=arguments.count,
        curved=arguments.curved,
        region=Region.between(box[:3], box[3:]) if box else None,
        hint=arguments.hint,
        beam=arguments.beam,
    )


def recipe_from(arguments: Namespace) -> Recipe:
    from ..methods import recipe_for

    return recipe_for(arguments.method, arguments.model)
