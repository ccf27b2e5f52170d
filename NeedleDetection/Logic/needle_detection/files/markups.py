"""Slicer's markups files: .mrk.json, and the .fcsv of Slicer 3 to 5."""

import csv
import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from ..core.geometry import Array
from ..errors import InputError
from .atomic import write_text
from .headers import MILLIMETRES_PER_UNIT
from .text import read_text

SCHEMA = (
    "https://raw.githubusercontent.com/slicer/slicer/master/Modules/Loadable/Markups/Resources/Schema/"
    "markups-schema-v1.0.3.json#"
)
# Slicer 4 wrote the coordinate system as a number.
SIGNS_TO_LPS = {"LPS": (1, 1, 1), "1": (1, 1, 1), "RAS": (-1, -1, 1), "0": (-1, -1, 1)}
NEEDLE_TYPES = ("Line", "Curve", "Fiducial")
PLACED = "2"  # An .fcsv's position status for a point that has been put down.


def is_markups(path: Path) -> bool:
    return path.suffix.lower() in (".json", ".fcsv")


def read_markups(path: Path) -> list[Array]:
    """The placed control points (n, 3) of each line, curve and point list in the file, in LPS."""
    text = read_text(path)
    try:
        markups = [_parse_fcsv(text)] if path.suffix.lower() == ".fcsv" else _parse_json(text)
    except InputError as error:
        raise InputError(f"{path}: {error}") from error
    except (ValueError, KeyError, TypeError, AttributeError, RecursionError, csv.Error) as error:
        raise InputError(
            f"{path} is damaged or is no markups file ({error}); save it from Slicer as .mrk.json."
        ) from error
    if not any(map(len, markups)):
        raise InputError(f"{path} holds no placed line, curve or point; draw one in Slicer and save it.")
    return [points for points in markups if len(points)]


def read_lines(path: Path) -> list[Array]:
    """The file's needles, each (n, 3) from entry to tip in LPS."""
    lines = read_markups(path)
    if any(len(points) < 2 or not np.diff(points, axis=0).any(axis=1).all() for points in lines):
        raise InputError(f"{path}: A needle needs two or more distinct points; mark its entry, then its tip.")
    return lines


def write_lines(
    path: Path, lines: Sequence[Array], descriptions: Sequence[str] = (), name: str = "Needle"
) -> None:
    """Writes LPS polylines, entry to tip, as lines and curves. Each description is put on its tip."""
    markups = [
        _markup(points, f"{name} {index + 1}", descriptions[index] if descriptions else "")
        for index, points in enumerate(lines)
    ]
    write_text(path, json.dumps({"@schema": SCHEMA, "markups": markups}, indent=1) + "\n")


def _markup(points: Array, name: str, description: str) -> dict[str, Any]:
    control_points = [{"label": "", "position": position} for position in points.round(4).tolist()]
    control_points[0] |= {"label": "entry"}
    control_points[-1] |= {"label": "tip", "description": description}
    return {
        "type": "Line" if len(points) == 2 else "Curve",
        "name": name,
        "coordinateSystem": "LPS",
        "coordinateUnits": "mm",
        "controlPoints": control_points,
    }


def _parse_json(text: str) -> list[Array]:
    markups = []
    for markup in json.loads(text)["markups"]:
        if markup["type"] not in NEEDLE_TYPES:
            continue
        units = markup.get("coordinateUnits") or "mm"
        units = units if isinstance(units, str) else units[0]  # A coded entry starts with its UCUM code.
        if units not in MILLIMETRES_PER_UNIT:
            raise InputError(f"The unit {units!r} is unknown; save the markups in mm.")
        positions = [
            point["position"]
            for point in markup.get("controlPoints", ())
            if point.get("positionStatus", "defined") == "defined"
        ]
        markups.append(
            _in_lps(positions, markup.get("coordinateSystem", "LPS")) * MILLIMETRES_PER_UNIT[units]
        )
    return markups


def _parse_fcsv(text: str) -> Array:
    lines = [line.strip() for line in text.split("\n") if line.strip(", \t")]
    comments = (line.strip('#", ').partition("=") for line in lines if line.startswith(("#", '"#')))
    header = {key.strip().lower(): value.strip() for key, _, value in comments}
    rows = csv.reader(line for line in lines if not line.startswith(("#", '"#')))
    # Slicer 3 knew only RAS, and did not say so.
    from_slicer_3 = header.get("columns", "").startswith("label,")
    system = header.get("coordinatesystem", "RAS" if from_slicer_3 else None)
    if system is None:
        raise InputError("It names no coordinate system; add the line '# CoordinateSystem = LPS' (or RAS).")
    return _in_lps([row[1:4] for row in rows if len(row) < 15 or row[14].strip() in (PLACED, "")], system)


def _in_lps(positions: Sequence[Sequence[Any]], system: object) -> Array:
    signs = SIGNS_TO_LPS.get(str(system).upper())
    if signs is None:
        raise InputError(f"The coordinate system {system!r} is unknown; save the markups in LPS or RAS.")
    points = np.array(positions, dtype=float).reshape(len(positions), 3)
    if not np.isfinite(points).all():
        raise InputError("A point's position is not a number; place it again in Slicer.")
    return points * signs
