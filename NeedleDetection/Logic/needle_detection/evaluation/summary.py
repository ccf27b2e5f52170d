"""The results of many cases, and what they add up to."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass
from functools import cached_property

from ..batch import Outcome
from ..files.cases import Case
from .case import CaseResult
from .scoring import ERROR_NAMES, Score, Spread
from .voxels import VoxelCounts

FORMAT_VERSION = 1
COUNT_NAMES = ("needles", "found", "missed", "wrong", "false_alarms")


@dataclass(frozen=True, eq=False)
class Evaluation:
    outcomes: tuple[Outcome[Case, CaseResult], ...]
    """In the order listed. After an interruption, only those that finished."""
    listed: int
    settings: Mapping[str, object]
    """The version, the method, and the settings of rows that state none."""

    @property
    def results(self) -> list[CaseResult]:
        return [outcome.value for outcome in self.outcomes if outcome.value]

    @property
    def errors(self) -> list[str]:
        """Why each case that could not be scored could not."""
        return [outcome.error for outcome in self.outcomes if outcome.error]

    @cached_property
    def score(self) -> Score:
        return Score.total(result.score for result in self.results)

    @cached_property
    def voxels(self) -> VoxelCounts | None:
        """Pooled over all cases."""
        counts = [result.voxels for result in self.results if result.voxels]
        return VoxelCounts.total(counts) if counts else None

    @property
    def spreads(self) -> dict[str, Spread]:
        """Of each error over the found needles, and of the time over the cases."""
        errors = {name: self.score.spread(name) for name in ERROR_NAMES}
        return errors | {"seconds": Spread.of(result.seconds for result in self.results)}

    @property
    def figures(self) -> dict[str, float]:
        """The whole summary, by name."""
        figures: dict[str, float] = {
            "cases": self.listed,
            "cases_scored": len(self.results),
            "cases_bad": len(self.errors),
            "cases_not_run": self.listed - len(self.outcomes),
        }
        figures |= {name: getattr(self.score, name) for name in COUNT_NAMES}
        for name, spread in self.spreads.items():
            figures |= {f"{name}_{statistic}": value for statistic, value in asdict(spread).items()}
        if self.voxels:
            figures |= {f"voxel_{name}": value for name, value in asdict(self.voxels.rates).items()}
        return figures

    @property
    def headline(self) -> str:
        score = self.score
        return (
            f"Scored {len(self.results)} of {self.listed} cases. Found {score.found} of {score.needles} "
            f"needles; missed {score.missed}, wrong {score.wrong}, false alarms {score.false_alarms}."
        )

    @property
    def error_line(self) -> str:
        position, angle, tip = map(self.score.spread, ("position_mm", "angle_degrees", "tip_mm"))
        return (
            f"Of those found: mean position error {position.mean:.2f} mm, "
            f"mean angle error {angle.mean:.2f} degrees, median tip error {tip.median:.2f} mm."
        )
