"""The hill-climbing tip (thesis III-E)."""

import numpy as np
from scipy import ndimage

from ..core.geometry import Array, perpendicular, unit
from ..core.volume import Volume
from .beam_lines import interpolate

SECTION_VOXELS = 4
"""The thesis's n_cs."""
WINDOW_VOXELS = 7
"""Its w_f, for which it gives no value."""
DROP_SHARE = 0.6
"""Its d_h, as a share of the shaft's contrast, so that it follows the gain."""
TISSUE_VOXELS = 8
"""How far beside the shaft the tissue's grey level is read."""


def axis_profile(volume: Volume, points: Array, beam: Array) -> tuple[Array, Array]:
    """At each point of an axis, the smoothed grey level of its cross-section and that of the tissue."""
    direction = unit(points[-1] - points[0])
    down = perpendicular(direction, beam)
    across = np.array([down, np.cross(direction, down)]) * volume.spacing_mm.min()
    square = np.indices((SECTION_VOXELS,) * 2).reshape(2, -1).T - (SECTION_VOXELS - 1) / 2
    # The shadow and the reverberations lie below a needle, so the tissue is read above and beside it.
    around = TISSUE_VOXELS * np.array([[-1, 0], [-0.7, 0.7], [-0.7, -0.7]])
    shaft, tissue = (interpolate(volume, points[:, None] + offsets @ across) for offsets in (square, around))
    return ndimage.uniform_filter1d(shaft.mean(axis=1), WINDOW_VOXELS, mode="nearest"), np.median(
        tissue, axis=1
    )


def hill_climb(profile: Array, start: int, drop: float) -> float:
    """The fractional index, from `start` on, half-way down the first fall of more than `drop`.

    A fall runs from a maximum to the minimum that follows. Ripples on the way down do not end it.
    """
    ahead = profile[start:]
    fallen = np.flatnonzero(np.maximum.accumulate(ahead) - ahead > drop)
    if not len(fallen):
        return len(profile) - 1
    top = int(ahead[: fallen[0]].argmax())
    bottom = fallen[0] + int(np.append(np.diff(ahead[fallen[0] :]) >= 0, True).argmax())
    half = (ahead[top] + ahead[bottom]) / 2
    above = top + np.flatnonzero(ahead[top:bottom] > half)[-1]
    return float(start + above + (ahead[above] - half) / (ahead[above] - ahead[above + 1]))


def climb_to_ends(volume: Volume, points: Array, rough: slice, beam: Array) -> tuple[float, float]:
    """Both ends of the needle, as fractional indices into `points`, which cross the volume a voxel apart.

    `rough` is the part that is taken for the shaft. The climb starts where that was last bright, and so
    passes the gaps in the echo that the classifier had bridged.
    """
    profile, tissue = axis_profile(volume, points, beam)
    shaft = np.median(profile[rough])
    drop = DROP_SHARE * max(shaft - np.median(tissue[rough]), 1)
    bright = rough.start + np.flatnonzero(profile[rough] >= shaft - drop / 3)
    last = len(profile) - 1
    return last - hill_climb(profile[::-1], last - bright[0], drop), hill_climb(profile, bright[-1], drop)
