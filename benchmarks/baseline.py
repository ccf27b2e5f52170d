"""What a user would assemble today: SimpleITK's vesselness at full size, then scikit-image's RANSAC."""

import numpy as np
import SimpleITK as sitk
from scipy import ndimage
from skimage.measure import LineModelND, ransac

from needle_detection.core.geometry import Array
from needle_detection.core.result import Candidates
from needle_detection.core.volume import Volume

BEST_VOXELS = 2000
TRIALS = 500


def baseline(volume: Volume, diameter_mm: float) -> Array | None:
    """The best line as (2, 3) world points, or None.

    It cannot tell tip from entry, so score it with `directed=False`.
    """
    return baseline_line(baseline_candidates(volume, diameter_mm), diameter_mm)


def baseline_candidates(volume: Volume, diameter_mm: float) -> Candidates:
    image = sitk.GetImageFromArray(volume.array.astype(np.float32))
    image.SetSpacing(volume.spacing_mm.tolist())
    smooth = sitk.SmoothingRecursiveGaussian(image, diameter_mm / 2)
    objectness = sitk.ObjectnessMeasure(smooth, objectDimension=1, brightObject=True)
    scores = sitk.GetArrayViewFromImage(objectness) * _interior(volume, margin_mm=1.5 * diameter_mm)
    responding = scores[scores > 0]
    cut = (
        np.partition(responding, -BEST_VOXELS - 1)[-BEST_VOXELS - 1]
        if len(responding) > BEST_VOXELS
        else scores.max()
    )
    return Candidates(Volume(scores, volume.ijk_to_world), float(cut))


def baseline_line(candidates: Candidates, diameter_mm: float) -> Array | None:
    scores = candidates.scores
    best = np.flatnonzero(scores.array > candidates.threshold)
    if len(best) <= 2:
        return None
    points = scores.to_world(np.column_stack(np.unravel_index(best, scores.array.shape)[::-1]))
    line, inliers = ransac(points, LineModelND, 2, diameter_mm, max_trials=TRIALS, rng=0)
    if inliers is None:
        return None
    along = (points[inliers] - line.origin) @ line.direction
    return line.origin + np.outer([along.min(), along.max()], line.direction)


def _interior(volume: Volume, margin_mm: float) -> Array:
    """The field of view without its rim, which looks like a ridge. Lone zeros in speckle are not its edge."""
    seen = ndimage.maximum_filter((volume.array > 0).view(np.uint8), 3)
    widths = 2 * np.ceil(margin_mm / volume.spacing_mm[::-1]).astype(int) + 3
    return ndimage.minimum_filter(seen, widths, mode="constant")
