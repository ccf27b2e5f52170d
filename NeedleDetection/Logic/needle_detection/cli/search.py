"""From the names of volumes to what `detect` and `demo` print about each."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from ..api import detect_volume
from ..core.geometry import Array
from ..core.recipe import Recipe
from ..core.result import Needle, Result
from ..core.settings import Settings
from ..errors import InputError
from ..files.folders import result_folders
from ..files.images import read_volume
from ..files.readers import about
from ..files.records import result_record, verdict


@dataclass(frozen=True)
class Report:
    volume: str
    """As the user wrote it."""
    folder: Path | None = None
    result: Result = field(default_factory=Result)
    error: str | None = None

    def as_json(self) -> str:
        if self.error:
            return json.dumps({"volume": self.volume, "coordinateSystem": "LPS", "error": self.error})
        written = {"output": str(self.folder)} if self.folder else {}
        return json.dumps({"volume": self.volume, **result_record(self.result), **written})

    def as_text(self) -> str:
        count = len(self.result.needles)
        found = {0: "no needle", 1: "1 needle"}.get(count, f"{count} needles")
        lines = [f"{self.volume}: {found} found in {self.result.seconds:.2f} s"]
        for title, needles in (("needle", self.result.needles), ("alternative", self.result.alternatives)):
            lines += [_describe(f"{title} {number}", needle) for number, needle in enumerate(needles, 1)]
        lines += [f"  note: {note}" for note in self.result.notes]
        return "\n".join([*lines, f"  written to {self.folder}"] if self.folder else lines)


@dataclass(frozen=True)
class Search:
    settings: Settings
    recipe: Recipe | None = None
    spacing_mm: Array | None = None
    with_alternatives: bool = False

    def __call__(self, blank: Report) -> Report:
        """Fills in the report's result or its error, and its folder if it has one."""
        source = Path(blank.volume)
        try:
            volume = read_volume(source, self.spacing_mm)
            result = detect_volume(volume, self.settings, self.recipe)
            if not self.with_alternatives:
                result = replace(result, alternatives=())
            if blank.folder:
                from ..files.exports import export_result

                export_result(blank.folder, source, volume, result)
        except InputError as error:
            return replace(blank, error=about(source, error))
        # The candidates are large, and need not travel back from a worker.
        return replace(blank, result=replace(result, candidates=None))


def search_all(
    search: Search, volumes: Sequence[str], output: Path | None, jobs: int | None = None
) -> Iterator[Report]:
    """One report for each volume, in the order given."""
    folders = result_folders(output, list(map(Path, volumes))) if output else [None] * len(volumes)
    blanks = list(map(Report, volumes, folders))
    if len(blanks) == 1:  # Importing joblib takes as long as a detection.
        yield search(blanks[0])
        return

    from ..batch import run_batch

    for outcome in run_batch(search, blanks, jobs=jobs):
        yield outcome.value or replace(outcome.item, error=f"{outcome.item.volume}: {outcome.error}")


def _describe(title: str, needle: Needle) -> str:
    entry, tip = (" ".join(f"{value:8.2f}" for value in point) for point in (needle.entry, needle.tip))
    return (
        f"  {title}: {needle.length_mm:.1f} mm long, insertion angle {needle.insertion_angle_degrees:.0f} "
        f"degrees, {verdict(needle)}\n"
        f"    entry {entry} mm LPS\n"
        f"    tip   {tip} mm LPS"
    )
