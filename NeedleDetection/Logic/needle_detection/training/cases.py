"""What training learns from: a volume and its true needles, in memory or in files."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from ..core.checks import check_volume
from ..core.geometry import Array
from ..core.settings import Settings
from ..core.volume import Volume
from ..errors import InputError
from ..evaluation.labels import lines_from_labels
from ..evaluation.voxels import needle_mask
from ..files.cases import read_cases
from ..files.images import read_labels, read_volume
from ..files.markups import is_markups, read_lines


@dataclass(frozen=True, eq=False)
class TrainingCase:
    volume: Volume | Path
    truth: Sequence[ArrayLike] | Volume | Path
    """(n, 3) lines in the volume's world, a label volume, or a file of either. Empty for no needle."""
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
        lines = self._lines()
        if not all(needle_mask(volume, [line], self.settings.diameter_mm).any() for line in lines):
            raise InputError(
                "A true needle lies outside the volume; check that they belong together, "
                "and that both were saved with their transforms hardened."
            )
        return volume, lines, replace(self.settings, count=max(self.settings.count, len(lines)))

    def _lines(self) -> list[Array]:
        truth = self.truth
        if isinstance(truth, Path | str):
            truth = read_lines(Path(truth)) if is_markups(Path(truth)) else read_labels(Path(truth))
        if isinstance(truth, Volume):
            return lines_from_labels(truth, self.settings.curved)
        lines = [np.asarray(line, dtype=float) for line in truth]
        if not all(
            line.shape[1:] == (3,) and np.isfinite(line).all() and (line != line[:1]).any() for line in lines
        ):
            raise InputError(
                "The truth must be a list of lines, each with two or more different (x, y, z) points."
            )
        return lines


def listed_cases(path: Path, defaults: Settings, spacing_mm: ArrayLike | None = None) -> list[TrainingCase]:
    """The rows of a CASES.csv."""
    return [
        TrainingCase(case.volume, case.truth or (), case.settings(defaults), str(case.volume), spacing_mm)
        for case in read_cases(path)
    ]


def fingerprint(volume: Volume) -> bytes:
    """The same for a volume and its copies, flipped or with their axes swapped."""
    return hashlib.sha256(np.sort(volume.array, axis=None, kind="stable").tobytes()).digest()
