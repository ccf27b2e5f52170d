"""An evaluation as CSV: a row for each case, a row for each needle, and the summary."""

import math
from collections.abc import Iterator
from dataclasses import astuple, fields
from pathlib import Path

from ..files.tables import write_table
from .scoring import ERROR_NAMES
from .summary import COUNT_NAMES, FORMAT_VERSION, Evaluation
from .voxels import Rates

SETTING_NAMES = ("diameter_mm", "count", "curved")
RATE_NAMES = tuple(f"voxel_{field.name}" for field in fields(Rates))
CASE_COLUMNS = (
    "volume", "truth", *SETTING_NAMES, *COUNT_NAMES, *ERROR_NAMES, *RATE_NAMES, "seconds", "notes", "error",
)  # fmt: skip
NEEDLE_COLUMNS = ("volume", "needle", "verdict", "confidence", "tip_state", *ERROR_NAMES)
TABLE_NAMES = ("results.csv", "needles.csv", "summary.csv")

Row = dict[str, object]


def write_tables(folder: Path, evaluation: Evaluation) -> None:
    summary = {"format_version": FORMAT_VERSION, **evaluation.settings, **evaluation.figures}
    tables = (
        (CASE_COLUMNS, _case_rows(evaluation)),
        (NEEDLE_COLUMNS, _needle_rows(evaluation)),
        (("name", "value"), ({"name": name, "value": value} for name, value in summary.items())),
    )
    for name, (columns, rows) in zip(TABLE_NAMES, tables, strict=True):
        write_table(folder / name, columns, ([_cell(row.get(column)) for column in columns] for row in rows))


def _case_rows(evaluation: Evaluation) -> Iterator[Row]:
    for outcome in evaluation.outcomes:
        row: Row = {"volume": outcome.item.volume, "truth": outcome.item.truth, "error": outcome.error}
        if result := outcome.value:
            row |= {name: getattr(result.settings, name) for name in SETTING_NAMES}
            row |= {name: getattr(result.score, name) for name in COUNT_NAMES}
            row |= {name: result.score.spread(name).mean for name in ERROR_NAMES}
            row |= {"seconds": result.seconds, "notes": " ".join(result.notes)}
            if result.voxels:
                row.update(zip(RATE_NAMES, astuple(result.voxels.rates), strict=True))
        yield row


def _needle_rows(evaluation: Evaluation) -> Iterator[Row]:
    for outcome in evaluation.outcomes:
        if not (result := outcome.value):
            continue
        for match in result.score.matches:
            row: Row = {"volume": outcome.item.volume, "verdict": match.verdict}
            if match.truth is not None:
                row["needle"] = match.truth + 1
            if match.detection is not None:
                needle = result.needles[match.detection]
                row |= {"confidence": needle.confidence, "tip_state": needle.tip_state}
            if match.errors:
                row.update(zip(ERROR_NAMES, astuple(match.errors), strict=True))
            yield row


def _cell(value: object) -> object:
    if isinstance(value, float):
        return None if math.isnan(value) else round(value, 6)
    return value
