"""`evaluate`: a method over a list of cases."""

import os
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from os import PathLike
from pathlib import Path

from numpy.typing import ArrayLike

from .. import __version__
from ..batch import Outcome, run_batch
from ..choices import DEFAULT_DIAMETER_MM
from ..core.checks import checked_spacing
from ..core.model import Model, load_model
from ..core.recipe import Recipe
from ..core.settings import Settings
from ..destination import require_writable
from ..errors import InputError
from ..files.atomic import write_text
from ..files.cases import Case, read_cases
from ..methods import recipe_for
from .case import CaseResult, evaluate_case
from .report import report_html
from .summary import Evaluation
from .tables import TABLE_NAMES, write_tables

REPORT_NAME = "report.html"


class Interrupted(KeyboardInterrupt):
    """Ctrl+C, with the cases that had finished."""

    def __init__(self, evaluation: Evaluation) -> None:
        super().__init__()
        self.evaluation = evaluation


def evaluate(
    cases: str | PathLike[str] | Sequence[Case],
    diameter_mm: float = DEFAULT_DIAMETER_MM,
    count: int = 1,
    curved: bool = False,
    *,
    spacing_mm: ArrayLike | None = None,
    method: str | Recipe | None = None,
    model: Model | str | Path | None = None,
    output: str | PathLike[str] | None = None,
    jobs: int | None = None,
    progress: Callable[[int, int], None] | None = None,
) -> Evaluation:
    """Detects in each case's volume as `detect` does, and scores the result against its truth.

    A case that cannot be read is listed in `errors`, and the others go on.

    Args:
        cases: A CASES.csv, or its rows. A row's own diameter, count and curved override the arguments.
        output: A folder for the tables and the report. They are written after Ctrl+C too.
        jobs: How many cases to work on at once; chosen from the cores and the cases unless given.
        progress: Called with the number of cases done and listed.

    Raises:
        InputError: The list, a setting or the output folder cannot be used.
        Interrupted: On Ctrl+C; its `evaluation` holds the finished cases.
    """
    defaults = Settings(diameter_mm, count, curved)
    spacing = None if spacing_mm is None else checked_spacing(spacing_mm).tolist()
    if isinstance(cases, str | PathLike):
        case_list, listed = Path(cases), read_cases(Path(cases))
    else:
        case_list, listed = None, list(cases)
    folder = case_list.parent.absolute() if case_list else Path.cwd()
    recipe, described = _recipe_and_description(method, model)
    stated = {"diameter_mm": diameter_mm, "count": count, "curved": curved, "spacing_mm": spacing}
    if output is not None:
        _check_output(Path(output), case_list)

    # A cluster's workers have working folders of their own.
    absolute = [replace(c, volume=c.volume.absolute(), truth=c.truth and c.truth.absolute()) for c in listed]
    work = partial(evaluate_case, defaults=defaults, recipe=recipe, spacing_mm=spacing)
    outcomes: list[Outcome[Case, CaseResult]] = []
    interrupted = False
    try:
        for outcome in run_batch(work, absolute, jobs=jobs, progress=progress):
            outcomes.append(_as_listed(outcome, folder))
    except KeyboardInterrupt:
        interrupted = True

    evaluation = Evaluation(tuple(outcomes), len(listed), {"version": __version__, **described, **stated})
    if output is not None and outcomes:
        write_tables(Path(output), evaluation)
        write_text(Path(output, REPORT_NAME), report_html(evaluation))
    if interrupted:
        raise Interrupted(evaluation)
    return evaluation


def _as_listed(outcome: Outcome[Case, CaseResult], folder: Path) -> Outcome[Case, CaseResult]:
    """With paths from the list's folder, since reports are passed on; and an error that names its case."""

    def shortened(text: object) -> str:
        return str(text).replace(f"{folder}{os.sep}", "")

    case, error = outcome.item, outcome.error
    if error and str(case.volume) not in error:
        error = f"{case.volume}: {error}"
    case = replace(
        case, volume=Path(shortened(case.volume)), truth=case.truth and Path(shortened(case.truth))
    )
    return Outcome(case, outcome.value, error and shortened(error))


def _recipe_and_description(
    method: str | Recipe | None, model: Model | str | Path | None
) -> tuple[Recipe, dict[str, object]]:
    if isinstance(method, Recipe):
        if model is not None:
            raise InputError("A recipe holds its own model; give one or the other.")
        return method, {"method": "a recipe given in Python", "model": None}
    if isinstance(model, str | PathLike):
        name, model = Path(model).name, load_model(Path(model))
    else:
        name = "given in Python" if model else "bundled"
    method = method or (model.method if model else "default")
    return recipe_for(method, model), {"method": method, "model": name}


def _check_output(folder: Path, case_list: Path | None) -> None:
    if case_list and case_list.resolve() in [(folder / name).resolve() for name in TABLE_NAMES]:
        raise InputError(f"The results would replace {case_list}; choose another folder for the output.")
    require_writable(folder)
