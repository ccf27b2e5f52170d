"""CASES.csv: volumes paired with their truth, as people and spreadsheets save such a list."""

import csv
import io
import re
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import takewhile
from pathlib import Path, PureWindowsPath

from ..choices import GAUGE_DIAMETERS_MM
from ..core.settings import Settings
from ..errors import InputError
from .tables import FORMULA_STARTS, write_table
from .text import read_text

COLUMNS = ("volume", "truth", "diameter_mm", "count", "curved")
SYNONYMS = {"diameter": "diameter_mm"}
# Spreadsheets write their booleans in the user's language.
YES = ("true", "yes", "y", "t", "x", "1", "wahr", "vrai", "verdadero", "vero", "waar")
NO = ("false", "no", "n", "f", "0", "falsch", "faux", "falso", "onwaar")
SUMMARIES = ("total", "totals", "grand total", "sum", "mean", "average", "summe", "gesamt", "ergebnis")
"""What a spreadsheet's last rows are called."""


@dataclass(frozen=True)
class Case:
    """One row. A setting is None where the row leaves it open."""

    volume: Path
    truth: Path | None
    """None for a volume without a needle."""
    diameter_mm: float | None = None
    count: int | None = None
    curved: bool | None = None

    def settings(self, defaults: Settings) -> Settings:
        """`defaults`, with what this row says in their place."""
        stated = {name: getattr(self, name) for name in COLUMNS[2:]}
        return replace(defaults, **{name: value for name, value in stated.items() if value is not None})


def read_cases(path: Path) -> list[Case]:
    """The listed cases. Relative paths start at the list's folder; the files need not exist."""
    header, rows = _table(path)
    locate = partial(_path, folder=path.parent, shared_depth=_shared_depth(header, rows))
    cases = []
    for line, cells in rows:
        label = next(filter(None, cells))
        if label.lower().rstrip(":") in SUMMARIES and not _names_a_file(header, cells, locate):
            continue
        try:
            cases.append(_case(header, cells, locate))
        except InputError as error:
            raise InputError(f"{path}, line {line}: {error}") from error
    if not cases:
        raise InputError(f"{path} lists no volumes; add a row for each below the header.")
    return cases


def write_cases(path: Path, cases: Sequence[Case]) -> None:
    """Writes cases whose files lie in or below the list's folder."""

    def relative(file: Path | None) -> str:
        name = file.relative_to(path.parent).as_posix() if file else ""
        return f"./{name}" if name.startswith(FORMULA_STARTS) else name

    rows = (
        (relative(case.volume), relative(case.truth), case.diameter_mm, case.count, case.curved)
        for case in cases
    )
    write_table(path, COLUMNS, rows)


def cases_to_extend(path: Path) -> list[Case]:
    """The cases that `write_cases` put at `path`, if any. Refuses a list that it would not keep whole."""
    if not path.exists():
        return []
    cases = read_cases(path)
    files = [file for case in cases for file in (case.volume, case.truth) if file]
    if not read_text(path).startswith(",".join(COLUMNS) + "\n") or any(
        f.parent != path.parent for f in files
    ):
        raise InputError(f"{path} is a list of your own, which would be overwritten; choose another folder.")
    return cases


def _table(path: Path) -> tuple[list[str], list[tuple[int, list[str]]]]:
    """The column names, and the rows below them with their line numbers.

    The header is the first row, under any separator, that names both required columns.
    """
    text = read_text(path)
    for separator in ",;\t|":
        reader = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True)
        try:
            rows = [(reader.line_num, [cell.strip() for cell in cells]) for cells in reader]
        except csv.Error:
            continue
        for index, (_, cells) in enumerate(rows):
            header = [_column_name(cell) for cell in cells]
            if {"volume", "truth"} <= set(header):
                if repeated := [name for name in COLUMNS if header.count(name) > 1]:
                    raise InputError(f"{path} has two columns named {repeated[0]!r}; remove one.")
                return header, [row for row in rows[index + 1 :] if any(row[1]) and row[1] != cells]
    raise InputError(f"{path} has no header with the columns 'volume' and 'truth'; add one, and save as CSV.")


def _column_name(cell: str) -> str:
    name = "_".join(re.findall(r"[^\W_]+", cell.lower()))
    return SYNONYMS.get(name, name)


def _names_a_file(header: list[str], cells: list[str], locate: Callable[[str], Path]) -> bool:
    files = [locate(cell) for name, cell in zip(header, cells, strict=False) if cell and name in COLUMNS[:2]]
    return any(file.suffix or file.exists() for file in files)


def _case(header: list[str], cells: list[str], locate: Callable[[str], Path]) -> Case:
    if any(cells[len(header) :]):
        raise InputError("There are more cells than columns; put quotes around a cell that holds a comma.")
    row = defaultdict(str, zip(header, cells, strict=False))
    if not row["volume"]:
        raise InputError("The volume is missing; name its file, or remove the row.")
    count = _number(row["count"], "count")
    case = Case(
        locate(row["volume"]),
        locate(row["truth"]) if row["truth"] else None,
        _number(row["diameter_mm"].removesuffix("mm"), "diameter")
        if row["diameter_mm"]
        else _gauge(row["gauge"]),
        int(count) if count is not None and count.is_integer() else count,  # type: ignore[arg-type]
        _boolean(row["curved"]),
    )
    case.settings(Settings())  # Refuses values out of range, and a fractional count.
    return case


def _shared_depth(header: list[str], rows: list[tuple[int, list[str]]]) -> int:
    """How many leading parts the list's absolute Windows paths have in common."""
    columns = [header.index("volume"), header.index("truth")]
    paths = [PureWindowsPath(cells[column]) for _, cells in rows for column in columns if column < len(cells)]
    levels = zip(*(path.parent.parts for path in paths if path.drive), strict=False)
    return len(list(takewhile(lambda names: len(set(names)) == 1, levels)))


def _path(cell: str, folder: Path, shared_depth: int) -> Path:
    path = Path(cell.replace("\\", "/"))
    written = PureWindowsPath(cell)
    if not written.drive or path.exists():
        return folder / path
    # The list came from another PC along with its files. Only the start that all its paths share may be
    # dropped, or two patients' `volume.nrrd` would become one file.
    tails = (folder.joinpath(*written.parts[start:]) for start in range(1, shared_depth + 1))
    return next((tail for tail in tails if tail.exists()), path)


def _number(cell: str, name: str) -> float | None:
    # No setting reaches a thousand, so a comma can only be a decimal one.
    try:
        return float(cell.replace(",", ".")) if cell else None
    except ValueError:
        raise InputError(f"The {name} is {cell!r}; write a plain number.") from None


def _gauge(cell: str) -> float | None:
    gauge = _number(cell.upper().removesuffix("G"), "gauge")
    if gauge is not None and gauge not in GAUGE_DIAMETERS_MM:
        raise InputError(f"The gauge {cell!r} is unknown; give the size in the column diameter_mm.")
    return None if gauge is None else GAUGE_DIAMETERS_MM[int(gauge)]


def _boolean(cell: str) -> bool | None:
    if cell and cell.lower() not in YES + NO:
        raise InputError(f"'curved' is {cell!r}; write true or false.")
    return cell.lower() in YES if cell else None
