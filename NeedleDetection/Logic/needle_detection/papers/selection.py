"""Dropping candidate voxels that cannot be a needle's (thesis III-D4; 2017 II-C)."""

import numpy as np
from scipy import ndimage

from ..core.geometry import Array


def away_from_border(seen: Array, distance: int) -> Array:
    """The voxels more than `distance` voxels, along each axis, inside the volume and its field of view."""
    return ndimage.minimum_filter(seen, 2 * distance + 1, mode="constant")


def blob_axes(labels: Array, count: int) -> Array:
    """The axis lengths, shortest first, of the ellipsoid or ellipse with the second moments of each blob.

    Rows are for labels 1 to `count`. Voxels count as solid cubes, so no length is zero.
    """
    where = np.nonzero(labels)
    blob = labels[where] - 1
    sizes = np.bincount(blob, minlength=count)

    def mean(values: Array) -> Array:
        return np.bincount(blob, values, count) / sizes

    offsets = [along - mean(along)[blob] for along in where]
    covariances = np.array([[mean(first * second) for first in offsets] for second in offsets]).T
    return 2 * np.sqrt((labels.ndim + 2) * (np.linalg.eigvalsh(covariances) + 1 / 12))


def label_blobs(mask: Array) -> tuple[Array, int]:
    """Blobs of voxels that touch, if only at a corner, as those of an oblique thin line do."""
    return ndimage.label(mask, np.ones((3,) * mask.ndim))


def elongated_blobs(mask: Array, least_voxels: int = 4, least_elongation: float = 1.5) -> Array:
    """`mask` without the blobs that are too small, or too short for their width."""
    labels, count = label_blobs(mask)
    axes = blob_axes(labels, count)
    large = np.bincount(labels[mask], minlength=count + 1)[1:] >= least_voxels
    return np.concatenate([[False], large & (axes[:, -1] >= least_elongation * axes[:, 0])])[labels]
