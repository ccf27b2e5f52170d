"""Where needles, catheters and wires lie."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.random import Generator

from ..core.geometry import Array, arc_lengths, distances_to_polyline, perpendicular, points_along, unit
from .medium import Medium, heading

PLACEMENT_TRIES = 3000
TRACE_STEP_MM = 0.25
TIP_MARGIN_MM = 3.0
"""A tip in view lies at least this far from the edge, along its path."""
DEEPEST_SHADOW_DB = 8.0
LEAST_CONTRAST_DB = 12.0
"""Behind a bone, or buried in tissue as bright as itself, a needle would leave nothing to find."""


@dataclass(frozen=True, eq=False)
class Instrument:
    path: Array
    """The first echo, from the entry to the tip, in the probe's frame."""
    tip_in_view: bool = True
    entry_at_edge: bool = True
    """False when the shaft fades in on the way, as a catheter does in the heart's chamber."""

    def points(self, start: float, stop: float, count: int) -> Array:
        """Evenly between two shares of the length."""
        return points_along(self.path, np.linspace(start, stop, count) * arc_lengths(self.path)[-1])

    def withdrawn_to(self, share: float) -> "Instrument":
        return replace(self, path=self.points(0, share, len(self.path)))


@dataclass(frozen=True)
class Approach:
    """The ranges from which an insertion is drawn."""

    dip_degrees: tuple[float, float] = (0, 42)
    length_mm: tuple[float, float] = (12, 45)
    sag_mm: tuple[float, float] = (0, 0)
    through: bool = False
    """From edge to edge, with no tip in view."""
    in_chamber: bool = False
    hidden_entry: bool = False
    least_beam_degrees: float = 20


def place(
    medium: Medium, rng: Generator, approach: Approach, level_db: float, others: list[Instrument]
) -> Instrument:
    """An instrument that can be seen and keeps clear of the others."""
    for attempt in range(PLACEMENT_TRIES):
        # A small or crowded volume cannot grant every wish, so ask for ever less.
        strictness = min(1, 2 - 2 * attempt / PLACEMENT_TRIES)
        share = rng.uniform(-1, 1)
        if approach.in_chamber:  # seen from the apex, a catheter mostly runs towards the probe or away
            share = np.sign(share) * abs(share) ** 0.5
        dip = np.radians(np.interp(share, (-1, 1), approach.dip_degrees))
        point = medium.random_points(rng, 1)[0] * [0.85, 0.8, 0.85]
        relaxed = replace(approach, length_mm=(approach.length_mm[0] * strictness, approach.length_mm[1]))
        found = _insert(medium, rng, point, heading(rng.uniform(0, 2 * np.pi), dip), relaxed)
        if found is None:
            continue
        shaft = found.points(0.05, 0.98, 24)
        index = medium.transducer.locate(shaft)[0]
        slack_db = 40 * (1 - strictness)
        visible = medium.shadow_db(index).max() < DEEPEST_SHADOW_DB + slack_db
        visible &= level_db - np.median(medium.echo_db(index)) > LEAST_CONTRAST_DB - slack_db
        if visible and all(distances_to_polyline(o.path, shaft).min() > 3.5 * strictness for o in others):
            return found
    raise ValueError("The simulated volume is too small to hold a needle.")


def place_on_template(
    medium: Medium, rng: Generator, count: int, pitch_mm: float, axis: Array, through: bool
) -> list[Instrument]:
    """Nearly parallel catheters through the holes of a grid, as in brachytherapy or a wire phantom."""
    extent = medium.transducer.extent_mm
    holes = (np.indices((9, 9)).reshape(2, -1).T - 4 + rng.random(2)) * pitch_mm
    holes = holes[np.argsort(np.linalg.norm(holes, axis=1) + rng.normal(0, 0.3 * pitch_mm, len(holes)))]
    span = abs(float(extent @ axis))
    approach = Approach(length_mm=(0.55 * span, 0.9 * span), through=through, least_beam_degrees=0)
    placed = []
    for across, down in holes:
        point = np.cross(axis, [0, 1, 0]) * across + [0, extent[1] * 0.45 + down, 0] + rng.normal(0, 0.25, 3)
        if found := _insert(medium, rng, point, unit(axis + rng.normal(0, 0.014, 3)), approach):
            placed.append(found)
    return placed[:count]


def _insert(
    medium: Medium, rng: Generator, point: Array, direction: Array, approach: Approach
) -> Instrument | None:
    transducer = medium.transducer
    reach = int(np.linalg.norm(transducer.extent_mm) / TRACE_STEP_MM)
    ray = point + np.arange(-reach, reach + 1)[:, None] * TRACE_STEP_MM * direction
    index, open_to = transducer.locate(ray)
    if approach.in_chamber and medium.chamber is not None:
        open_to[open_to] = medium.chamber[tuple(np.rint(index[open_to]).astype(int).T)]
    if not open_to[reach]:
        return None
    first, last = reach - np.argmin(open_to[reach::-1]) + 1, reach + np.argmin(open_to[reach:]) - 1
    room = (last - first) * TRACE_STEP_MM - (0 if approach.through else TIP_MARGIN_MM)
    if room < approach.length_mm[0]:
        return None
    shortest, longest = approach.length_mm
    length = room if approach.through else rng.uniform(shortest, min(room, longest))
    entry = ray[first] + approach.hidden_entry * rng.uniform(0, room - length) * direction
    t = np.linspace(0, 1, 17 if approach.sag_mm[1] else 2)[:, None]
    sag = rng.uniform(*approach.sag_mm) * min(1, length / 25) * perpendicular(direction, rng.normal(size=3))
    path = entry + t * length * direction + 4 * t * (1 - t) * (1 + rng.uniform(-0.4, 0.4) * (2 * t - 1)) * sag
    found = Instrument(path, not approach.through, not (approach.in_chamber or approach.hidden_entry))
    # A needle that only grazes the edge is half outside.
    girth = found.points(0.5, 0.5 if approach.through else 1, 4)[:, None] + np.kron(
        [[1.2], [-1.2]], np.eye(3)
    )
    if not transducer.locate(np.vstack([*girth, found.points(0.05, 0.98, 12)]))[1].all():
        return None
    along_beam = np.abs(transducer.beam_at(path[[0, -1]]) @ direction).max()
    return found if along_beam <= np.cos(np.radians(approach.least_beam_degrees)) else None
