"""An evaluation as one HTML page that needs no other file and runs no script."""

import math
from base64 import b64encode
from dataclasses import astuple

from jinja2 import Environment, PackageLoader, StrictUndefined

from ..batch import Outcome
from ..files.cases import Case
from .case import CaseResult
from .curves import curves_svg
from .scoring import ERROR_NAMES, FOUND_ANGLE_DEGREES, FOUND_POSITION_MM
from .summary import Evaluation

TITLES = {
    "position_mm": "Position (mm)",
    "angle_degrees": "Angle (°)",
    "azimuth_degrees": "Azimuth (°)",
    "elevation_degrees": "Elevation (°)",
    "tip_mm": "Tip (mm)",
    "curve_mm": "Curve (mm)",
    "seconds": "Time a case (s)",
}


def report_html(evaluation: Evaluation) -> str:
    environment = Environment(
        loader=PackageLoader(__package__, "."),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {
        "base64": lambda data: b64encode(data).decode(),
        "number": lambda value: "\N{EN DASH}" if math.isnan(value) else f"{value:.2f}",
        "percent": lambda value, digits=1: "\N{EN DASH}" if math.isnan(value) else f"{value:.{digits}%}",
        "values": astuple,
    }
    voxels = evaluation.voxels
    return environment.get_template("report.html").render(
        evaluation=evaluation,
        outcomes=sorted(evaluation.outcomes, key=_badness, reverse=True),
        curves=curves_svg(voxels) if voxels and voxels.needle[-1] else None,
        titles=TITLES,
        error_names=ERROR_NAMES,
        found_mm=FOUND_POSITION_MM,
        found_degrees=FOUND_ANGLE_DEGREES,
    )


def _badness(outcome: Outcome[Case, CaseResult]) -> tuple[float, ...]:
    """A wrong line shown with confidence is worse than no line."""
    if not outcome.value:
        return (math.inf,)
    score = outcome.value.score
    return score.wrong + score.false_alarms, score.missed, max((e.tip_mm for e in score.errors), default=0)
