"""The default method."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from .classify.perceptron import log_odds, probability
from .features.ridges import strongest
from .features.voxels import GRID_UNITS, USUAL_GRID_VOXELS, VoxelFeatures, describe_voxels
from .fit.ransac import ransac_lines
from .geometry import Array
from .model import Model, bundled_model
from .preprocess.greys import glance
from .preprocess.grid import cropped_around
from .recipe import Proposal, Recipe, Scan
from .refine.finish import finish_lines
from .result import Candidates
from .settings import Settings
from .volume import Volume

FEATURE_SETTINGS = {"voxel_features": 2, "tubes": 2}
"""Versions of what the model's parts take as input. A change needs a migration in `stored.py`."""
VOTE_OFFSET = 3.0
"""Added to the log-odds, so that a long row of faint voxels can outvote a short bright fibre."""
CANDIDATE_PROBABILITY = 0.5
HINT_REACH_UNITS = 25
MOST_GROWTH = 2.5
"""RANSAC's time and memory grow with its square."""


@dataclass(frozen=True)
class Effort:
    grid_units: float
    least_breadth: float
    """How many times the usual number of voxels are described, however small the grid."""
    voters: int
    """The best voxels, which vote in RANSAC; more for each further needle."""
    trials: int
    rival_lines: int
    """Rough lines proposed beyond those for the wanted needles."""
    fibre_favour: float
    """Keeps one muscle's fascicles from taking every place on the list, unless many needles are wanted."""


QUICK = Effort(GRID_UNITS, least_breadth=1, voters=800, trials=500, rival_lines=16, fibre_favour=0.8)
THOROUGH = Effort(1.3, least_breadth=2, voters=1200, trials=900, rival_lines=42, fibre_favour=0.65)
"""A finer grid keeps more of a thin, faint echo; where it rounds to the same voxel, more breadth does."""


def default_recipe(model: Model | None = None) -> Recipe:
    model = model or bundled_model("default")
    propose = partial(propose_lines, model=model)
    return Recipe(propose, partial(finish_lines, model=model), partial(propose, effort=THOROUGH))


def propose_lines(scan: Scan, settings: Settings, model: Model, effort: Effort = QUICK) -> Proposal:
    """Features, voxel classification and RANSAC."""
    voxels = searched_voxels(scan, settings, effort)
    scores, points = log_odds(voxels.features, model.part("voxels")), voxels.points
    if settings.region is not None:
        scores[~settings.region.contains(points)] = -np.inf
    # More tissue brings more rivals, for each voxel's vote and for each place on the list.
    usual_volumes = voxels.grid.array.size * (effort.grid_units / GRID_UNITS) ** 3 / USUAL_GRID_VOXELS
    growth = float(np.clip(np.sqrt(usual_volumes), 1, MOST_GROWTH))
    voters = strongest(scores, int(growth * effort.voters) + 50 * (settings.count - 1))
    voters = voters[np.isfinite(scores[voters])]
    voxel_mm = voxels.grid.spacing_mm.mean()
    lines = ransac_lines(
        points[voters],
        tolerance_mm=1.25 * voxel_mm,
        count=int(growth * effort.rival_lines + 1.5 * settings.count),
        rng=np.random.default_rng(0),
        trials=int(growth * effort.trials) + 15 * settings.count,
        weights=np.logaddexp(0, scores[voters] + VOTE_OFFSET) + 1e-6,
        directions=voxels.directions[voters],
        longest_gap_mm=8 * voxel_mm,
        parallel_favour=effort.fibre_favour ** (1 / settings.count**2),
    )
    return Proposal(lines, _candidates(voxels, probability(scores)))


def searched_voxels(scan: Scan, settings: Settings, effort: Effort) -> VoxelFeatures:
    part = searched_part(scan, settings)
    return describe_voxels(scan, part, settings.count, effort.grid_units, effort.least_breadth)


def searched_part(scan: Scan, settings: Settings) -> Volume:
    """The scan without wide empty borders, and without what the region or the hint rules out."""
    volume, glanced = scan.volume, glance(scan.volume)
    if settings.hint is not None:
        return cropped_around(volume, settings.hint[None], HINT_REACH_UNITS * scan.unit_mm)
    if settings.region is not None:
        return cropped_around(volume, settings.region.corners, 8 * scan.unit_mm)
    filled = glanced.array > 0
    if filled.mean() < 0.02:  # water: a glance may have missed the wires
        return volume
    spans = [np.flatnonzero(filled.any(axis=others))[[0, -1]] for others in ((0, 1), (0, 2), (1, 2))]
    part = cropped_around(
        volume, glanced.to_world(np.add(np.transpose(spans), [[-1], [1]])), 4 * scan.unit_mm
    )
    return part if part.array.size < 0.7 * volume.array.size else volume


def _candidates(voxels: VoxelFeatures, chances: Array) -> Candidates:
    """Only the crest of an echo is classified; its six neighbours share the verdict."""
    scores = np.zeros(voxels.grid.array.shape, np.float32)
    order = np.argsort(chances)
    cross = np.vstack([np.zeros(3, int), np.eye(3, dtype=int), -np.eye(3, dtype=int)])
    i, j, k = (voxels.ijk[order, None] + cross).clip(0, voxels.grid.size - 1).reshape(-1, 3).T
    scores[k, j, i] = np.repeat(chances[order], len(cross))
    return Candidates(Volume(scores, voxels.grid.ijk_to_world), CANDIDATE_PROBABILITY)
