"""A needle as a markups line or curve. An attribute holds what a markup has no place for."""

import json
import math
from dataclasses import dataclass, replace
from enum import StrEnum
from typing import Any

import numpy as np

from ..core.geometry import Array, arc_lengths, points_along, unit
from ..core.result import Needle, TipState
from .nodes import Node, one_event, placed_points, set_points

LINE_CLASS, CURVE_CLASS = "vtkMRMLMarkupsLineNode", "vtkMRMLMarkupsCurveNode"
HANDLE_SPACING_MM = 5.0
"""Between a curve's control points: few enough to edit, and their chords stay on the shaft."""
MOVED_MM = 1e-3
_ATTRIBUTE = "NeedleDetection.Needle"


class Origin(StrEnum):
    DETECTED = "detected"
    NEXT_BEST = "next best"
    """A line that the user stepped to; the detector does not claim that it is a needle."""
    TRACKED = "tracked"


@dataclass(frozen=True, eq=False)
class Line:
    """What a markup holds now."""

    node: Node
    number: int
    needle: Needle
    """In the world, with any edits."""
    origin: Origin
    edited: bool


def class_for(needle: Needle) -> str:
    return LINE_CLASS if len(needle.points) == 2 else CURVE_CLASS


def to_record(needle: Needle) -> dict[str, Any]:
    return {
        "points": needle.points.tolist(),
        "confidence": float(needle.confidence),
        "beam": needle.beam.tolist(),
        "tip_state": needle.tip_state,
    }


def from_record(record: dict[str, Any]) -> Needle:
    points, beam = np.array(record["points"]), np.array(record["beam"])
    return Needle(points, record["confidence"], beam, TipState(record["tip_state"]))


def write_line(node: Node, needle: Needle | None, number: int, origin: Origin) -> None:
    """Puts in a needle given in the node's parent's coordinates; None empties the markup."""
    record: dict[str, Any] = {"number": number, "origin": origin, "points": []}
    if needle is not None:
        record |= to_record(replace(needle, points=_handles(needle)))
    with one_event(node):
        node.SetAttribute(_ATTRIBUTE, json.dumps(record))
        _set_labelled_points(node, np.reshape(record["points"], (-1, 3)))


def read_line(node: Node) -> Line | None:
    """None while the markup holds no needle."""
    record, points = _record(node), _without_repeats(placed_points(node))
    if len(points) < 2 or "beam" not in record:
        return None
    needle = replace(from_record(record), points=_with_tip_tangent(points), beam=_world_beam(node, record))
    return Line(node, record["number"], needle, Origin(record["origin"]), is_edited(node))


def number_of(node: Node) -> int:
    return _record(node).get("number", 1)


def is_edited(node: Node) -> bool:
    """Compares the points with those written, so an edit counts wherever and whenever it was made."""
    now, written = placed_points(node, world=False), np.reshape(_record(node).get("points", []), (-1, 3))
    return len(now) > 0 and (now.shape != written.shape or bool(np.abs(now - written).max() > MOVED_MM))


def swap_ends(node: Node) -> None:
    _set_labelled_points(node, placed_points(node, world=False)[::-1])


def amend(node: Node, **changes: Any) -> None:
    node.SetAttribute(_ATTRIBUTE, json.dumps(_record(node) | changes))


def harden(node: Node) -> None:
    """Hardens the markup's transform, which is no edit."""
    line = read_line(node)
    node.HardenTransform()
    if line is not None:
        amend(node, beam=line.needle.beam.tolist())
        if not line.edited:
            amend(node, points=placed_points(node).tolist())


def _record(node: Node) -> dict[str, Any]:
    return json.loads(node.GetAttribute(_ATTRIBUTE) or "{}")


def _set_labelled_points(node: Node, points: Array) -> None:
    with one_event(node):
        set_points(node, points)
        for n in range(len(points)):
            node.SetNthControlPointLabel(n, {0: "entry", len(points) - 1: "tip"}.get(n, ""))


def _handles(needle: Needle) -> Array:
    if len(needle.points) == 2:
        return needle.points
    pieces = max(3, math.ceil(needle.length_mm / HANDLE_SPACING_MM))
    return points_along(needle.points, np.linspace(0, needle.length_mm, pieces + 1))


def _without_repeats(points: Array) -> Array:
    return points[np.diff(arc_lengths(points), prepend=-1) > MOVED_MM] if len(points) else points


def _with_tip_tangent(points: Array) -> Array:
    """Adds a point just before a curve's tip, on the parabola through its last three, for the tangent."""
    if len(points) < 3:
        return points
    along = arc_lengths(points[-3:])
    parabola = np.polynomial.polynomial.polyfit(along, points[-3:], 2)
    before_tip = np.polynomial.polynomial.polyval(0.02 * along[1] + 0.98 * along[2], parabola)
    return np.insert(points, -1, before_tip, axis=0)


def _world_beam(node: Node, record: dict[str, Any]) -> Array:
    """Taken through two points, so that it holds under any kind of transform."""
    start, ends = np.mean(record["points"], axis=0), np.zeros((2, 3))
    for local, world in zip((start, start + record["beam"]), ends, strict=True):
        node.TransformPointToWorld(local, world)
    return unit(ends[1] - ends[0])
