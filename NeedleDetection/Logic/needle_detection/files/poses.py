"""A tracked sequence as a table and a plot."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from ..core.result import Needle, Result
from .atomic import written_whole
from .records import result_record
from .tables import write_table

FORMAT_VERSION = 1
POSE_COLUMNS = (
    *(f"{name}_{axis}" for name in ("tip", "entry", "direction") for axis in "xyz"),
    "length_mm", "insertion_angle_degrees", "confidence",
)  # fmt: skip
COLUMNS = (
    "frame", "time_s", "state", "needle", *POSE_COLUMNS, "tip_state", "coordinate_system", "update_ms",
    "volume", "error", "format_version",
)  # fmt: skip


@dataclass(frozen=True, eq=False)
class Tracked:
    """One frame, with a result or the reason why there is none."""

    source: Path
    seconds: float | None
    result: Result | None = None
    error: str | None = None

    @property
    def needles(self) -> tuple[Needle, ...]:
        return self.result.needles if self.result else ()


def as_record(index: int, frame: Tracked) -> dict[str, object]:
    """The frame as `detect --json` prints a volume, with its place in time and the tracker's state."""
    record = {"volume": str(frame.source), "frame": index, "time": frame.seconds}
    if not frame.result:
        return {**record, "coordinateSystem": "LPS", "error": frame.error}
    return {**record, "state": frame.result.state, **result_record(frame.result)}


def write_poses(path: Path, frames: Sequence[Tracked]) -> None:
    """A row for each needle in each frame; a frame without one has a row with no pose."""
    write_table(path, COLUMNS, ([row.get(name) for name in COLUMNS] for row in _rows(frames)))


def write_plot(path: Path, frames: Sequence[Tracked]) -> None:
    """Each needle's tip and confidence over time, shaded where there is no needle."""
    timed = all(frame.seconds is not None for frame in frames)
    times = np.array([frame.seconds if timed else index for index, frame in enumerate(frames)], dtype=float)
    values = np.full((len(frames), max(len(frame.needles) for frame in frames), 4), np.nan)
    for index, frame in enumerate(frames):
        for number, needle in enumerate(frame.needles):
            values[index, number] = *needle.tip, needle.confidence
    edges = np.concatenate([times[:1], (times[1:] + times[:-1]) / 2, times[-1:]])
    empty = [not frame.needles for frame in frames]
    gaps = np.flatnonzero(np.diff([False, *empty, False])).reshape(-1, 2)

    figure = Figure(figsize=(8, 7), layout="constrained")
    rows = figure.subplots(4, sharex=True)
    for column, label in enumerate(("tip L (mm)", "tip P (mm)", "tip S (mm)", "confidence")):
        axes = rows[column]
        axes.plot(times, values[..., column], marker=".")
        for start, stop in gaps:
            axes.axvspan(edges[start], edges[stop], color="0.88", zorder=0)
        axes.set(ylabel=label)
        axes.spines[["top", "right"]].set_visible(False)
    rows[0].set_title(f"A needle in {empty.count(False)} of {len(frames)} volumes (grey: none)")
    rows[-1].set(xlabel="time (s)" if timed else "frame", ylim=(0, 1.05))
    with written_whole(path) as draft:
        figure.savefig(draft, dpi=110)


def _rows(frames: Sequence[Tracked]) -> Iterator[dict[str, object]]:
    for index, frame in enumerate(frames):
        row: dict[str, object] = {
            "frame": index,
            "time_s": None if frame.seconds is None else round(frame.seconds, 6),
            "state": frame.result.state if frame.result else "skipped",
            "update_ms": round(frame.result.seconds * 1e3, 1) if frame.result else None,
            "coordinate_system": "LPS",
            "volume": frame.source,
            "error": frame.error,
            "format_version": FORMAT_VERSION,
        }
        if not frame.needles:
            yield row
        for number, needle in enumerate(frame.needles, start=1):
            pose = [*needle.tip, *needle.entry, *needle.direction]
            pose += [needle.length_mm, needle.insertion_angle_degrees, needle.confidence]
            rounded = dict(zip(POSE_COLUMNS, np.round(pose, 4).tolist(), strict=True))
            yield row | rounded | {"needle": number, "tip_state": needle.tip_state}
