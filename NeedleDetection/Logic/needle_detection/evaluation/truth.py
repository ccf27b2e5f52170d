"""True needles as lines, from whichever form the user has them in."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from ..core.geometry import Array
from ..core.settings import Settings
from ..core.volume import Volume
from ..errors import InputError
from ..files.images import read_labels
from ..files.markups import is_markups, read_lines
from .labels import lines_from_labels
from .voxels import needle_mask

Truth = Sequence[ArrayLike] | Volume | Path
"""(n, 3) lines in the volume's world, a label volume, or a file of either. Empty for no needle."""


def true_lines(
    truth: Truth, volume: Volume, settings: Settings, volume_name: object
) -> tuple[list[Array], bool]:
    """The lines, and whether their last point is known to be the tip."""
    name = "The truth"
    if isinstance(truth, Path | str):
        name, path = str(truth), Path(truth)
        truth = read_lines(path) if is_markups(path) else read_labels(path)
    lines = (
        lines_from_labels(truth, settings.curved) if isinstance(truth, Volume) else list(map(_line, truth))
    )
    if lines and not needle_mask(volume, lines, settings.diameter_mm).any():
        raise InputError(
            f"{name} lies outside {volume_name}; check that they belong together, "
            "and that both were saved with their transforms hardened."
        )
    return lines, not isinstance(truth, Volume)


def _line(points: ArrayLike) -> Array:
    line = np.asarray(points, dtype=float)
    if not (line.shape[1:] == (3,) and np.isfinite(line).all() and (line != line[:1]).any()):
        raise InputError(
            "The truth must be a list of lines, each with two or more different (x, y, z) points."
        )
    return line
