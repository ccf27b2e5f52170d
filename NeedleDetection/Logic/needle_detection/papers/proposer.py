"""The pipeline that both papers' supervised methods share (Fig. 1 of each), up to the rough line."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from ..core.default import searched_part
from ..core.features.ridges import strongest
from ..core.fit.ransac import ransac_lines
from ..core.geometry import Array
from ..core.probe import Probe
from ..core.recipe import Proposal, Scan
from ..core.result import Candidates
from ..core.settings import Settings
from ..core.volume import Volume
from .beam_lines import Space
from .features import Cells
from .selection import away_from_border, elongated_blobs
from .upright import field_of_view, filled_outside, upright, working_grid

Filter = Callable[[Array], Array]

BORDER_CELLS = 1
"""About the thesis's four voxels of the scanner."""
LEAST_VOXELS = 12
"""Along each axis of the working grid; a thinner one is all border."""
LEAST_CANDIDATES = 100
"""For each wanted needle. Where fewer cells pass the threshold, as with a faint needle, the best ones do."""
VOTERS = 300
"""At most this many candidates, the best ones, take part in RANSAC for each wanted needle."""
MOST_VOTERS = 4000
INLIER_CELLS = 1.5
LONGEST_GAP_CELLS = 8


def inner_cells(seen: Array) -> Array:
    return away_from_border(seen, BORDER_CELLS)


def consensus_lines(points: Array, cell_mm: float, count: int) -> list[Array]:
    """RANSAC, then least squares through each line's inliers."""
    rng = np.random.default_rng(0)
    return ransac_lines(
        points, INLIER_CELLS * cell_mm, count, rng, trials=2000, longest_gap_mm=LONGEST_GAP_CELLS * cell_mm
    )


@dataclass(frozen=True)
class VoxelProposer:
    """Its fields are the stages, and two settings."""

    denoise: Sequence[Filter]
    """On the scanner's own 8-bit voxels."""
    space: Callable[[Volume, Probe], Space]
    enhance: Sequence[Filter]
    """On the working grid, where tissue spans 0 to 1."""
    features: Callable[[Volume, Array, Array], Cells]
    classify: Filter
    border: Filter = inner_cells
    blobs: Filter = elongated_blobs
    fit: Callable[[Array, float, int], list[Array]] = consensus_lines
    probe: Probe | None = None
    """The fan's geometry, if it is known; otherwise it is estimated from the volume."""
    rivals: int = 7
    """Lines proposed beyond the wanted count. The papers take only the one with the most inliers."""

    def __call__(self, scan: Scan, settings: Settings) -> Proposal:
        if (described := self.describe(scan, settings)) is None:
            return Proposal([])
        candidates = self.candidates(*described)
        return Proposal(self.lines(candidates.scores, settings), candidates)

    def describe(self, scan: Scan, settings: Settings) -> tuple[Cells, Space] | None:
        """Preprocessing and features; None for a volume that is too thin to hold any."""
        probe = self.probe or scan.probe
        volume = upright(searched_part(scan, settings), probe.axis)
        grid = working_grid(volume, scan.unit_mm)
        seen = field_of_view(grid.array)
        if self.denoise:
            denoised = replace(volume, array=apply_filters(self.denoise, volume.array))
            grid = working_grid(denoised, scan.unit_mm)
        greys = (grid.array - np.float32(scan.dark)) / np.float32(scan.bright - scan.dark)
        grid = replace(grid, array=np.where(seen, greys, np.nan))
        space = self.space(grid, probe)
        grid = space.transform(grid)
        seen = np.isfinite(grid.array)
        if grid.size.min() < LEAST_VOXELS or not seen.any():
            return None
        filled = filled_outside(grid.array, seen)
        cells = self.features(replace(grid, array=apply_filters(self.enhance, filled)), seen, space.beam)
        return replace(cells, seen=replace(cells.seen, array=self.border(cells.seen.array))), space

    def candidates(self, cells: Cells, space: Space) -> Candidates:
        """The classifier's verdict on each cell, back in the world."""
        scores = space.inverse(cells.scored(self.classify))
        return Candidates(replace(scores, array=np.nan_to_num(scores.array, nan=-np.inf)), threshold=0)

    def lines(self, scores: Volume, settings: Settings) -> list[Array]:
        best = scores.array.take(strongest(scores.array.ravel(), LEAST_CANDIDATES * settings.count))
        kji = np.argwhere(self.blobs(scores.array > min(0, best.min())))
        points, strengths = scores.to_world(kji[:, ::-1]), scores.array[*kji.T]
        if settings.region is not None:
            inside = settings.region.contains(points)
            points, strengths = points[inside], strengths[inside]
        voters = points[strongest(strengths, min(VOTERS * settings.count, MOST_VOTERS))]
        return self.fit(voters, scores.spacing_mm.mean(), settings.count + self.rivals)


def apply_filters(filters: Sequence[Filter], voxels: Array) -> Array:
    for stage in filters:
        voxels = stage(voxels)
    return voxels
