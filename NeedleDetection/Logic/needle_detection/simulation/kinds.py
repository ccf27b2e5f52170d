"""The kinds of examination. The first five have the sizes and diameters of Table I in the 2017 paper."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
from numpy.random import Generator

from . import anatomy
from .instruments import Approach
from .medium import Medium
from .transducer import FLAT_MM

Range = tuple[float, float]


@dataclass(frozen=True)
class Kind:
    """Triples run along x (lateral), y (depth) and z (elevation); pairs are ranges to draw from."""

    tissue: Callable[[Medium, Generator], None]
    size: tuple[int, int, int]
    voxel_mm: float
    diameter_mm: float
    fwhm_mm: tuple[float, float, float] = (0.68, 0.4, 1.15)
    """A typical resolution; each examination draws its own around it."""
    radii_mm: tuple[float, float] = (FLAT_MM, FLAT_MM)
    """Of the lateral and the elevational fan."""
    half_angle_degrees: Range = (18, 36)
    approach: Approach = Approach()  # noqa: RUF009  (frozen)
    level_db: Range = (18, 30)
    """The needle's echo over plain tissue's, where the beam meets it squarely."""
    level_spread_db: float = 2
    """Between the needles of one volume."""
    tissue_grey: Range = (0.2, 0.55)
    smoothing: Range = (-1, 1.2)
    """Draws below zero leave the speckle as it is."""
    count: tuple[int, int] = (1, 1)
    template_pitch_mm: float | None = None
    slice_mm: Range | None = None
    ring_down: float = 0.0
    """The share of tips that ring."""
    rough: float = 0.0
    """The share of echoes that are grainy and uneven, as a nylon wire's is."""
    freehand: float = 0.0
    """The share of volumes that are reconstructed from a tracked sweep."""


_MUSCLE = Kind(anatomy.muscle, (168, 184, 136), 0.22, 0.72)
_LIMB = Kind(anatomy.limb, (188, 208, 204), 0.2, 0.72)
_HEART = Kind(
    anatomy.heart, (180, 172, 248), 0.4, 2.3, (1.8, 1.0, 2.0), (12, 12), (30, 44),
    Approach((-10, 45), (18, 50), least_beam_degrees=30), level_db=(14, 26), tissue_grey=(0.3, 0.65),
)  # fmt: skip

KINDS = {
    "gel": Kind(
        anatomy.gel, (156, 204, 156), 0.44, 0.6, (1.35, 0.75, 1.7), (30, 30),
        approach=Approach(length_mm=(18, 55)),
    ),
    "heart": _HEART,
    "muscle147": replace(_MUSCLE, size=(168, 160, 156), diameter_mm=1.47),
    "muscle072": _MUSCLE,
    "limb": _LIMB,
    "liver": Kind(
        anatomy.liver, (220, 200, 76), 0.5, 1.27, (1.6, 0.9, 2.2), (50, FLAT_MM), (26, 38),
        Approach((5, 50), (22, 60)), tissue_grey=(0.14, 0.4), smoothing=(0.2, 1.6), freehand=0.25,
    ),
    "short": replace(_MUSCLE, approach=Approach(length_mm=(5, 9))),
    "steep": replace(_LIMB, approach=Approach((42, 60), (11, 35))),
    "ringdown": replace(_HEART, ring_down=1.0),
    "echo": replace(
        _HEART, size=(144, 136, 128), voxel_mm=0.75, fwhm_mm=(3.1, 1.5, 3.5), radii_mm=(5, 5),
        approach=Approach((-80, 80), (18, 50), in_chamber=True), level_db=(7, 20), smoothing=(-0.3, 1.1),
        ring_down=0.75,
    ),
    "curved": replace(_MUSCLE, approach=Approach((0, 35), (22, 40), sag_mm=(0.8, 3))),
    "multi": Kind(
        anatomy.gel, (180, 140, 150), 0.35, 1.65, (1.1, 0.55, 1.6),
        level_db=(20, 32), count=(8, 8), template_pitch_mm=11,
    ),
    "prostate": Kind(
        anatomy.gel, (220, 170, 200), 0.3, 1.65, (1.2, 0.55, 1.8), (10, FLAT_MM), (55, 70),
        level_db=(21, 33), count=(16, 20), template_pitch_mm=5, slice_mm=(1, 5),
    ),
    "wires": Kind(
        anatomy.water, (100, 100, 72), 0.5, 1.0, (1.3, 0.65, 1.6),
        approach=Approach((-8, 8), (18, 60), through=True), level_db=(15, 38), tissue_grey=(-0.1, 0.25),
        level_spread_db=6, count=(2, 6), rough=0.65, freehand=1.0,
    ),
    "spine": Kind(
        anatomy.spine, (84, 110, 84), 0.5, 0.9, (1.3, 0.7, 1.9),
        approach=Approach((5, 45), (18, 40)), level_db=(20, 34), freehand=1.0,
    ),
}  # fmt: skip


def varied(kind: Kind, rng: Generator) -> Kind:
    """A relative of the kind, with another probe, instrument and approach, for training."""
    zoom = float(np.exp(rng.normal(0, 0.2)))
    blur = zoom * np.exp(rng.normal(0, 0.15))
    kind = replace(
        kind,
        voxel_mm=kind.voxel_mm * zoom,
        fwhm_mm=(kind.fwhm_mm[0] * blur, kind.fwhm_mm[1] * blur, kind.fwhm_mm[2] * blur),
        diameter_mm=float(np.clip(kind.diameter_mm * np.exp(rng.normal(0, 0.3)), 0.5, 3)),
        level_db=(kind.level_db[0] - 2, kind.level_db[1] + 2),
        ring_down=max(kind.ring_down, 0.12),
        freehand=max(kind.freehand, 0.06),
        count=(kind.count[0], max(kind.count[1], 3)),
    )
    if rng.random() < 0.05 and not kind.approach.in_chamber:
        kind = replace(kind, tissue=anatomy.water, tissue_grey=(-0.1, 0.3))
    if rng.random() < 0.15 and kind.radii_mm[0] == FLAT_MM:
        kind = replace(kind, radii_mm=(FLAT_MM, rng.uniform(30, 90)), half_angle_degrees=(10, 20))
    if (
        kind.approach.through and rng.random() < 0.5
    ):  # in layers, where a wire passes for its neighbour's echo
        kind = replace(kind, template_pitch_mm=rng.uniform(4, 8), count=(3, 8))
    return replace(kind, approach=_varied_approach(kind, rng))


def crowded(kind: Kind, rng: Generator) -> Kind:
    """The kind with more needles and less usual ones, so that a volume teaches more for its cost."""
    blur = np.exp(rng.normal(0.05, 0.15, 3))
    return replace(
        kind,
        fwhm_mm=(kind.fwhm_mm[0] * blur[0], kind.fwhm_mm[1] * blur[1], kind.fwhm_mm[2] * blur[2]),
        count=(2, 3) if kind.approach.in_chamber else (3, 5),
        level_spread_db=max(kind.level_spread_db, 4),
        rough=max(kind.rough, 0.12),
    )


def _varied_approach(kind: Kind, rng: Generator) -> Approach:
    approach, (shortest, longest) = kind.approach, kind.approach.length_mm
    if approach.through and rng.random() < 0.35:
        approach = Approach()
    elif not approach.in_chamber and rng.random() < 0.06:
        approach = replace(approach, through=True)
    elif rng.random() < (0.3 if approach.in_chamber else 0.05) and longest > 20:
        approach = replace(approach, hidden_entry=True, length_mm=(max(shortest, 18), longest))
    elif not approach.in_chamber and rng.random() < 0.06:
        approach = replace(approach, dip_degrees=(-35, 60))
    return replace(approach, sag_mm=(0.2, 3)) if rng.random() < 0.12 else approach
