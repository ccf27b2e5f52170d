"""What training learns from: a volume and its true needles, in memory or in files."""

import hashlib
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from ..core.checks import check_volume
from ..core.geometry import Array
from ..core.settings import Settings
from ..core.volume import Volume
from ..evaluation.truth import Truth, true_lines
from ..files.cases import read_cases
from ..files.images import read_volume


@dataclass(frozen=True, eq=False)
class TrainingCase:
    volume: Volume | Path
    truth: Truth
    settings: Settings = field(default_factory=Settings)
    name: str = ""
    spacing_mm: ArrayLike | None = None
    """In place of the spacing that the volume's file states."""

    def load(self) -> tuple[Volume, list[Array], Settings]:
        """Files are read on each call, so that hundreds of cases need the memory of one."""
        volume = (
            self.volume
            if isinstance(self.volume, Volume)
            else read_volume(Path(self.volume), self.spacing_mm)
        )
        check_volume(volume, self.settings)
        lines, _ = true_lines(self.truth, volume, self.settings, "the volume")
        return volume, lines, replace(self.settings, count=max(self.settings.count, len(lines)))


def listed_cases(path: Path, defaults: Settings, spacing_mm: ArrayLike | None = None) -> list[TrainingCase]:
    """The rows of a CASES.csv."""
    return [
        TrainingCase(case.volume, case.truth or (), case.settings(defaults), str(case.volume), spacing_mm)
        for case in read_cases(path)
    ]


def fingerprint(volume: Volume) -> bytes:
    """The same for a volume and its copies, flipped or with their axes swapped."""
    return hashlib.sha256(np.sort(volume.array, axis=None, kind="stable").tobytes()).digest()
