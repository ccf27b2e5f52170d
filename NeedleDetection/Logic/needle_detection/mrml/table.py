"""Needles as rows of a table node."""

import math
from collections.abc import Sequence

import vtk

from ..core.result import Needle
from .lines import Line
from .nodes import Node, one_event

_NUMBER_COLUMNS = (
    "confidence",
    "length_mm",
    "insertion_angle_degrees",
    *(f"{end}_RAS_{axis}_mm" for end in ("tip", "entry") for axis in "xyz"),
)
Cell = str | int | float


def needle_cells(needle: Needle | None) -> dict[str, Cell]:
    """The columns that describe a needle; blank for none."""
    if needle is None:
        return {**dict.fromkeys(_NUMBER_COLUMNS, math.nan), "tip_state": ""}
    numbers = (
        needle.confidence,
        needle.length_mm,
        needle.insertion_angle_degrees,
        *needle.tip,
        *needle.entry,
    )
    rounded = (round(float(number), 3) for number in numbers)
    return {**dict(zip(_NUMBER_COLUMNS, rounded, strict=True)), "tip_state": needle.tip_state.value}


def line_row(line: Line) -> dict[str, Cell]:
    origin = "edited" if line.edited else line.origin.value
    return {"needle": line.number, **needle_cells(line.needle), "origin": origin}


def write_rows(node: Node, rows: Sequence[dict[str, Cell]]) -> None:
    array_classes = {str: vtk.vtkStringArray, int: vtk.vtkIntArray, float: vtk.vtkDoubleArray}
    table = vtk.vtkTable()
    for name, first in rows[0].items() if rows else ():
        column = array_classes[type(first)]()
        column.SetName(name)
        for row in rows:
            column.InsertNextValue(row[name])
        table.AddColumn(column)
    with one_event(node):
        node.SetAndObserveTable(table)
        node.SetUseColumnTitleAsColumnHeader(True)
        node.SetLocked(True)
