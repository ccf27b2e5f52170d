"""One examination: a probe on some tissue, instruments in it, and the volume that is recorded."""

import zlib
from collections.abc import Container, Iterator
from dataclasses import dataclass, replace

import numpy as np
from numpy.random import Generator

from ..core.geometry import Array, transform_points
from ..core.probe import Probe
from ..core.volume import Volume
from ..errors import InputError
from . import anatomy, kinds, recording
from .echoes import draw_echoes
from .imaging import Scanner, form_image
from .instruments import Instrument, place, place_on_template
from .kinds import Kind
from .medium import Medium
from .transducer import FLAT_MM, Transducer

SAMPLE_SEED = 2


@dataclass(frozen=True, eq=False)
class Simulation:
    volume: Volume
    needles: tuple[Array, ...]
    """The truth: each first echo as (n, 3) world points from entry to tip."""
    diameter_mm: float
    count: int
    curved: bool
    probe: Probe
    tips_in_view: tuple[bool, ...]


def simulate(
    kind: str,
    seed: int,
    *,
    empty: bool = False,
    size: float = 1.0,
    varied: bool = False,
    crowded: bool = False,
) -> Simulation:
    """A volume of a kind in `choices.KINDS`. The same arguments give the same volume.

    `empty` leaves the needles out, `size` scales the number of voxels along each axis. For training,
    `varied` draws a relative of the kind, and `crowded` puts several needles in it.
    """
    chosen, rng = _kind_and_generator(kind, seed)
    if varied:
        chosen = kinds.varied(chosen, rng)
    if crowded:
        chosen = kinds.crowded(chosen, rng)
    x, y, z = (max(16, round(count * size)) for count in chosen.size)
    examination = _Examination(replace(chosen, size=(x, y, z)), rng, varied=varied)
    return examination.record([] if empty else examination.insert())


def simulate_insertion(
    kind: str,
    seed: int,
    frames: int,
    *,
    shape: tuple[int, int, int] | None = None,
    absent: Container[int] = (),
) -> Iterator[Simulation]:
    """One needle that advances and retracts under a still probe, and is out in the `absent` frames.

    `shape` is the arrays' [k, j, i], if not the kind's own.
    """
    chosen, rng = _kind_and_generator(kind, seed)
    deep = replace(chosen.approach, length_mm=(max(22, chosen.approach.length_mm[0]), 60), through=False)
    size = shape[::-1] if shape else chosen.size
    chosen = replace(chosen, size=size, approach=deep, count=(1, 1), freehand=0, slice_mm=None)
    examination = _Examination(chosen, rng, posed=False)
    (needle,) = examination.insert()
    for frame in range(frames):
        share = 0.75 - 0.25 * np.cos(2 * np.pi * frame / frames)
        yield examination.record([] if frame in absent else [needle.withdrawn_to(share)])


def sample() -> Simulation:
    """A small volume with an 18G needle in muscle, for the demo and the self-test."""
    kind = replace(kinds.KINDS["muscle147"], size=(128, 112, 80), voxel_mm=0.28, diameter_mm=1.27)
    examination = _Examination(kind, np.random.default_rng(SAMPLE_SEED), posed=False)
    examination.level_db = 29
    examination.scanner = replace(examination.scanner, dynamic_range_db=52, tissue_grey=0.33, gamma=1)
    return examination.record([Instrument(np.array([[-17.7, 6.0, -3.0], [6.0, 17.0, 2.0]]))])


def _kind_and_generator(kind: str, seed: int) -> tuple[Kind, Generator]:
    if kind not in kinds.KINDS:
        raise InputError(f"There is no kind {kind!r}; choose from {', '.join(kinds.KINDS)}.")
    if seed < 0:
        raise InputError(f"The seed is {seed}; give a whole number from 0 up.")
    return kinds.KINDS[kind], np.random.default_rng([zlib.crc32(kind.encode()), seed])


class _Examination:
    """Holds what stays the same from one frame to the next."""

    def __init__(self, kind: Kind, rng: Generator, *, varied: bool = False, posed: bool = True) -> None:
        self.kind, self.rng, self.varied, self.posed = kind, rng, varied, posed
        fwhm_mm = np.array(kind.fwhm_mm) * np.exp(rng.uniform(-0.2, 0.25) + rng.uniform(-0.15, 0.2, 3))
        half_angles = np.radians(rng.uniform(*kind.half_angle_degrees, 2))
        self.transducer = Transducer.covering(
            np.array(kind.size), np.full(3, kind.voxel_mm), kind.radii_mm, half_angles, fwhm_mm
        )
        self.scanner = Scanner.random(rng, kind.tissue_grey, kind.smoothing)
        self.tissue = Medium.plain(self.transducer)
        kind.tissue(self.tissue, rng)
        if varied:
            anatomy.clutter(self.tissue, rng)
        self.level_db, self.echo_seed = rng.uniform(*kind.level_db), rng.integers(2**32)

    def insert(self) -> list[Instrument]:
        kind, rng = self.kind, self.rng
        count = int(rng.integers(kind.count[0], kind.count[1] + 1))
        if kind.template_pitch_mm:
            axis = np.eye(3)[2 if kind.slice_mm else 0] * rng.choice([-1, 1])
            return place_on_template(
                self.tissue, rng, count, kind.template_pitch_mm, axis, kind.approach.through
            )
        instruments: list[Instrument] = []
        for _ in range(count):
            instruments.append(place(self.tissue, rng, kind.approach, self.level_db, instruments))
        return instruments

    def record(self, instruments: list[Instrument]) -> Simulation:
        kind, rng, medium = self.kind, self.rng, self.tissue.copy()
        looks = np.random.default_rng(self.echo_seed)
        for instrument in instruments:
            level_db = self.level_db + looks.uniform(-kind.level_spread_db, kind.level_spread_db)
            ring_down, rough = (
                looks.random() < kind.ring_down,
                bool(kind.rough and looks.random() < kind.rough),
            )
            draw_echoes(medium, looks, instrument, kind.diameter_mm, level_db, ring_down, rough)
        probe_frame = np.diag([*self.transducer.spacing_mm, 1.0])
        probe_frame[:3, 3] = self.transducer.origin
        volume = self._stored(Volume(form_image(medium, self.scanner, rng), probe_frame))
        pose = np.eye(4)
        if self.posed and rng.random() < 0.6:
            volume = recording.reordered(volume, rng.permutation(3), rng.random(3) < 0.5)
            pose = recording.random_pose(rng)
        apex = self.transducer.apex
        return Simulation(
            volume=Volume(volume.array, pose @ volume.ijk_to_world),
            needles=tuple(transform_points(pose, instrument.path) for instrument in instruments),
            diameter_mm=kind.diameter_mm,
            count=max(len(instruments), 1),
            curved=kind.approach.sag_mm[1] > 0,
            probe=Probe(
                axis=pose[:3, 1],
                apex=None if apex is None else transform_points(pose, apex),
                swept_along=pose[:3, 2] if kind.radii_mm[1] == FLAT_MM else None,
            ),
            tips_in_view=tuple(instrument.tip_in_view for instrument in instruments),
        )

    def _stored(self, volume: Volume) -> Volume:
        kind, rng = self.kind, self.rng
        if kind.slice_mm:
            volume = recording.thick_sliced(
                volume, 2, round(rng.uniform(*kind.slice_mm) / kind.voxel_mm), averaged=False
            )
        elif rng.random() < kind.freehand:
            volume = recording.swept_by_hand(volume, rng)
            if rng.random() < 0.5:
                return recording.reconstructed(volume, rng)
        elif self.varied and rng.random() < 0.15:
            volume = recording.thick_sliced(
                volume, int(rng.integers(3)), int(rng.integers(2, 4)), averaged=rng.random() < 0.5
            )
        if self.varied and rng.random() < (0.25 if kind.slice_mm else 0.04):
            volume = recording.annotated(volume, rng)
        if self.varied and rng.random() < 0.1:
            volume = recording.padded(volume, rng.integers(0, 12, 3))
        return volume
