"""What training returns, and how it reads."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ..core.model import Model
from ..evaluation.scoring import Score
from ..evaluation.voxels import VoxelCounts
from ..files.models import save_model

CLEAR_F2_GAIN = 0.02
"""With as many needles right, a model is better only if its voxel F2 is higher by this much."""


@dataclass(frozen=True, eq=False)
class Figures:
    """How one model does on the cases."""

    score: Score
    voxels: VoxelCounts

    @property
    def merit(self) -> int:
        """A wrong line costs as much as a found needle earns."""
        return self.score.found - self.score.wrong - self.score.false_alarms

    def column(self) -> dict[str, str]:
        score, rates = self.score, self.voxels.rates
        counts = {
            "Found": score.found,
            "Missed": score.missed,
            "Wrong": score.wrong,
            "False alarms": score.false_alarms,
        }
        measures = {
            "Mean position error, mm": score.spread("position_mm").mean,
            "Median tip error, mm": score.spread("tip_mm").median,
            "Voxel recall": rates.recall,
            "Voxel precision": rates.precision,
            "Voxel F2": rates.f2,
        }
        cells = {name: "-" if np.isnan(value) else f"{value:.2f}" for name, value in measures.items()}
        return {name: str(count) for name, count in counts.items()} | cells


@dataclass(frozen=True, eq=False)
class Training:
    model: Model
    """Fitted to all of the cases."""
    cases: int
    volumes: int
    """Different ones among the cases."""
    folds: int
    search: dict[str, float]
    """The cross-validated voxel F2 of each set of parameters, best first."""
    line_score: str
    """Whether the line score and the confidence were fitted, and why."""
    trained: Figures
    """Each case is judged by a model that did not learn from it."""
    bundled: Figures
    errors: tuple[str, ...] = ()
    """One line for each case that was left out."""

    @property
    def beats_bundled(self) -> bool:
        if self.trained.merit != self.bundled.merit:
            return self.trained.merit > self.bundled.merit
        return self.trained.voxels.rates.f2 >= self.bundled.voxels.rates.f2 + CLEAR_F2_GAIN

    def save(self, path: Path | str) -> None:
        save_model(self.model, path)

    def summary(self) -> str:
        copies = (
            f" ({self.volumes} different volumes; copies share a fold)" if self.volumes < self.cases else ""
        )
        scheme = "Leave-one-out" if self.folds == self.volumes else f"{self.folds}-fold cross-validation"
        trained, bundled = self.trained.column(), self.bundled.column()
        return "\n".join([
            f"Trained the {self.model.method} method on {self.cases} cases{copies}.",
            *([f"Left out {len(self.errors)} that could not be used."] if self.errors else []),
            f"Voxel classifier: {next(iter(self.search))} (the best of {len(self.search)} tried).",
            f"Line score and confidence: {self.line_score}.",
            "",
            f"{scheme:<26}{'trained':>9}{'bundled':>9}",
            *(f"{name:<26}{trained[name]:>9}{bundled[name]:>9}" for name in trained),
            "",
            self._verdict(),
        ])  # fmt: skip

    def _verdict(self) -> str:
        if not self.beats_bundled:
            return "The trained model does not beat the bundled one on these volumes; keep the bundled one."
        reason = (
            "more needles right"
            if self.trained.merit > self.bundled.merit
            else "as many needles right, and a higher voxel F2"
        )
        return f"The trained model beats the bundled one on these volumes: {reason}."
