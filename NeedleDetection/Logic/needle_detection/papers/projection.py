"""The projection method (thesis III-C): a line seen from the probe, then a blob in the plane below it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy import ndimage

from ..core.default import searched_part
from ..core.fit.ransac import least_squares_line
from ..core.geometry import Array
from ..core.recipe import Proposal, Scan
from ..core.settings import Settings
from .proposer import LEAST_VOXELS, Filter, apply_filters
from .selection import away_from_border, blob_axes, label_blobs
from .upright import field_of_view, upright, working_grid

EDGE_SHARE = 0.04
"""Of the projection's pixels, those with the steepest gradient are edges."""
BORDER_PIXELS = 2
SLAB = (-2, -1, 0, 1, 2)
"""The section spans these offsets, in voxels: Hough's line is the needle's edge, and not its middle."""
BRIGHT_SHARE = 0.03
LEAST_ELONGATION = 3.0


def maximum_projection(voxels: Array) -> Array:
    return voxels.max(axis=0)


def prewitt_edges(image: Array) -> Array:
    """The pixels with the largest Prewitt gradient, apart from the outline of the field of view."""
    gradient = np.hypot(ndimage.prewitt(image, 0), ndimage.prewitt(image, 1))
    gradient *= away_from_border(image > 0, BORDER_PIXELS) if (image > 0).mean() > 0.5 else 1
    return gradient > np.quantile(gradient, 1 - EDGE_SHARE)


def hough_lines(edges: Array, count: int) -> list[tuple[float, float]]:
    """The strongest lines i cos(angle) + j sin(angle) = distance, as (angle, distance)."""
    from skimage.transform import hough_line, hough_line_peaks

    if not edges.any():
        return []
    _, angles, distances = hough_line_peaks(*hough_line(edges), min_distance=len(SLAB), num_peaks=count)
    return list(zip(angles.tolist(), distances.tolist(), strict=True))


def planar_section(voxels: Array, angle: float, distance: float) -> tuple[Array, Array]:
    """The upright plane through a Hough line: its image [k, along], and each pixel's (i, j, k)."""
    normal, tangent = np.array([[np.cos(angle), np.sin(angle), 0], [-np.sin(angle), np.cos(angle), 0]])
    reach = int(np.hypot(*voxels.shape[1:]))
    plane = np.arange(-reach, reach + 1)[:, None] * tangent + np.arange(len(voxels))[:, None, None] * [
        0,
        0,
        1,
    ]
    ijk = plane + np.add(distance, SLAB)[:, None, None, None] * normal
    slab = ndimage.map_coordinates(voxels, np.moveaxis(ijk, -1, 0)[::-1], order=1)
    return slab.max(axis=0), np.take_along_axis(ijk, slab.argmax(axis=0)[None, ..., None], axis=0)[0]


def elongated_blob(section: Array) -> Array:
    """The mask of the longest bright blob that is narrow enough for a needle; empty if there is none."""
    if not section.any():
        return np.zeros(section.shape, bool)
    labels, count = label_blobs(section >= np.quantile(section[section > 0], 1 - BRIGHT_SHARE))
    minor, major = blob_axes(labels, count).T
    lengths = major * (major >= LEAST_ELONGATION * minor)
    return (labels == lengths.argmax() + 1) & lengths.any()


@dataclass(frozen=True)
class ProjectionProposer:
    """Each field is a stage, in the order in which they run."""

    denoise: Sequence[Filter]
    enhance: Sequence[Filter]
    project: Filter = maximum_projection
    edges: Filter = prewitt_edges
    hough: Callable[[Array, int], list[tuple[float, float]]] = hough_lines
    section: Callable[[Array, float, float], tuple[Array, Array]] = planar_section
    blob: Filter = elongated_blob
    rivals: int = 7
    """Planes tried beyond the wanted count. The thesis takes only the strongest."""

    def __call__(self, scan: Scan, settings: Settings) -> Proposal:
        volume = upright(searched_part(scan, settings), scan.probe.axis)
        seen = field_of_view(working_grid(volume, scan.unit_mm).array)
        if min(seen.shape) < LEAST_VOXELS:
            return Proposal([])
        grid = working_grid(replace(volume, array=apply_filters(self.denoise, volume.array)), scan.unit_mm)
        voxels = apply_filters(self.enhance, grid.array) * seen
        lines = []
        for angle, distance in self.hough(self.edges(self.project(voxels)), settings.count + self.rivals):
            section, ijk = self.section(voxels, angle, distance)
            if (blob := self.blob(section)).any():
                lines.append(least_squares_line(grid.to_world(ijk[blob])))
        return Proposal(lines)
