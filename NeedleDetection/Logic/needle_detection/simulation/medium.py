"""What the sound meets, sampled in beam space, and the shapes that anatomy is drawn with."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.random import Generator
from numpy.typing import ArrayLike

from ..core.geometry import Array, unit
from .transducer import SIGMA_SAMPLES, Transducer

STRAND_STEP_MM = 0.12
"""Between the points of a strand; finer than any point-spread function."""


def amplitude(decibels: ArrayLike) -> Array:
    return np.exp(np.asarray(decibels, dtype=np.float32) * np.float32(np.log(10) / 20))


def smooth_weights(count: int, period: float) -> Array:
    """The matrix that turns white noise into `count` samples of variance 1 that vary over `period`."""
    knots = np.arange(-2, count / period + 2)
    weights = np.exp(-((np.arange(count)[:, None] / period - knots) ** 2))
    return unit(weights).astype(np.float32)


def ripple(rng: Generator, count: int, period: float) -> Array:
    """Smooth noise along a line."""
    weights = smooth_weights(count, period)
    return weights @ rng.standard_normal(weights.shape[1])


@dataclass(eq=False)
class Medium:
    """Amplitudes are relative to plain tissue's speckle."""

    transducer: Transducer
    scatter: Array
    """Diffuse echo: becomes speckle."""
    mirror: Array
    """Specular echo: stays smooth."""
    loss_db: Array
    """Taken from everything deeper on the same beam."""
    chamber: Array | None = None
    """Where there is blood, in a heart."""

    @classmethod
    def plain(cls, transducer: Transducer) -> "Medium":
        shape = transducer.shape
        return cls(transducer, np.ones(shape, "f4"), np.zeros(shape, "f4"), np.zeros(shape, "f4"))

    def copy(self) -> "Medium":
        return replace(
            self, scatter=self.scatter.copy(), mirror=self.mirror.copy(), loss_db=self.loss_db.copy()
        )

    def noise(self, rng: Generator, period_mm: ArrayLike) -> Array:
        """Smooth noise of variance 1 that varies over `period_mm` along x, y and z (infinite: not at all)."""
        periods = np.broadcast_to(period_mm, 3)[[1, 2, 0]] / self.transducer.extent_mm[[1, 2, 0]]
        deep, planes, beams = (
            smooth_weights(count, max(period * count, 1)) if np.isfinite(period) else np.ones((1, 1), "f4")
            for count, period in zip(self.scatter.shape, periods, strict=True)
        )
        white = rng.standard_normal((deep.shape[1], planes.shape[1], beams.shape[1]), dtype=np.float32)
        return np.tensordot(deep, planes @ white @ beams.T, axes=1)

    def along(self, point: Array, direction: Array) -> Array:
        """Each sample's coordinate along `direction`, from `point`."""
        (x, y, z), (dx, dy, dz) = self.transducer.positions, direction.tolist()
        return y * dy + z * dz + (x * dx - float(point @ direction))

    def below_sheet(self, rng: Generator, depth_mm: float, slope: float, waves_mm: float) -> Array:
        """The signed distance below a tilted, wavy sheet."""
        normal = unit([rng.normal(0, slope), 1, rng.normal(0, slope)])
        period = rng.uniform(5, 16, 3) * [1, np.inf, 1] * max(1, self.transducer.extent_mm[1] / 60)
        return self.along(np.array([0, depth_mm, 0]), normal) + float(waves_mm) * self.noise(rng, period)

    def outside_tube(self, rng: Generator, centre: Array, axis: Array, radius_mm: float) -> Array:
        """The signed distance outside a tube that is a little flattened, and straight or a little bent."""
        side = unit(np.cross(axis, [0, 1, 0]))
        wide = self.along(centre, side * rng.uniform(0.65, 1))
        high = self.along(centre, np.cross(axis, side))
        high += max(rng.uniform(-0.5, 0.5), 0) * self.noise(rng, [14, np.inf, 14])
        return np.sqrt(wide * wide + high * high) - float(radius_mm)

    def fill(self, outside: Array, decibels: ArrayLike, edge_mm: float = 0.3) -> None:
        """Gives the inside of a shape another echogenicity."""
        inside = np.clip(0.5 - outside / float(edge_mm), 0, 1)
        self.scatter += inside * (amplitude(decibels) - self.scatter)

    def interface(
        self, outside: Array, decibels: ArrayLike, thickness_mm: float, roughness: float, focus: float = 0
    ) -> None:
        """An echo at a shape's surface. `focus` dims it where the beam grazes it."""
        thickness_mm = float(max(thickness_mm, 0.8 * self.transducer.step_mm))
        profile = np.maximum(1 - (outside / (1.5 * thickness_mm)) ** 2, 0) ** 2
        near = np.flatnonzero(profile > 0)
        echo = profile.flat[near] * np.broadcast_to(amplitude(decibels), profile.shape).flat[near]
        if focus:
            deeper = np.minimum(near + profile[0].size, profile.size - 1)
            facing = np.abs(outside.flat[deeper] - outside.flat[near]) / self.transducer.step_mm
            echo *= np.minimum(facing, 1) ** focus
        self.scatter.flat[near] += echo * roughness
        self.mirror.flat[near] += echo * (1 - roughness)

    def splat(self, field: Array, points: Array, tangents: Array, peaks: ArrayLike) -> None:
        """Adds strands of points `STRAND_STEP_MM` apart, whose blurred echoes will peak at `peaks`."""
        index = self.transducer.locate(points)[0]
        stride = np.linalg.norm(self.transducer.locate(points + tangents * STRAND_STEP_MM)[0] - index, axis=1)
        weights = peaks * stride * 2 * np.pi * SIGMA_SAMPLES**2
        kept = ((index >= 0) & (index < np.array(field.shape) - 1)).all(axis=1)
        corner, fraction = np.divmod(index[kept], 1)
        deep, across, beside = np.stack([1 - fraction.T, fraction.T], axis=1)
        shares = deep[:, None, None] * across[:, None] * (beside * weights[kept])
        flat, steps = (
            np.ravel_multi_index(tuple(at), field.shape)
            for at in (corner.T.astype(int), np.indices((2, 2, 2)))
        )
        np.add.at(field.reshape(-1), (flat + steps[..., None]).ravel(), shares.astype(np.float32).ravel())

    def strands(
        self, rng: Generator, centres: Array, axes: Array, lengths_mm: Array, decibels: Array, bend: float
    ) -> None:
        """Fibres that fade towards their ends. `bend` is the typical sag as a share of the length."""
        counts = (lengths_mm / STRAND_STEP_MM).astype(int) + 2
        owner = np.repeat(np.arange(len(counts)), counts)
        if not len(owner):
            return
        t = np.concatenate([np.linspace(-1, 1, count) for count in counts])[:, None]
        sag, twist = rng.normal(0, bend, (2, len(counts), 3))[:, owner]
        points = centres[owner] + lengths_mm[owner, None] * (t * axes[owner] / 2 + t**2 * sag + t**3 * twist)
        beads = rng.uniform(0.5, 4) * np.interp(
            np.arange(len(t)) / rng.uniform(6, 25), np.arange(len(t)), rng.standard_normal(len(t))
        )
        peaks = amplitude(decibels[owner] + beads) * (1 - np.abs(t[:, 0]) ** rng.uniform(2, 10))
        roughness = rng.choice([1, rng.uniform(0.2, 1)])
        # Speckle adds up in power, not in amplitude, which makes a thin rough strand brighter.
        self.splat(self.scatter, points, axes[owner], peaks * roughness * 0.65)
        self.splat(self.mirror, points, axes[owner], peaks * (1 - roughness))

    def shadow_db(self, index: Array) -> Array:
        """The loss on the way to beam-space positions (n, 3)."""
        return np.array([self.loss_db[:depth, plane, beam].sum() for depth, plane, beam in index.astype(int)])

    def echo_db(self, index: Array) -> Array:
        """The tissue's own level at beam-space positions (n, 3)."""
        where = tuple(index.astype(int).T)
        return 20 * np.log10(self.scatter[where] + self.mirror[where] + 1e-6)

    def random_points(self, rng: Generator, count: int) -> Array:
        return self.transducer.origin + rng.random((count, 3)) * self.transducer.extent_mm


def heading(azimuth: ArrayLike, dip: ArrayLike) -> Array:
    """Unit vectors `dip` radians below the probe's face."""
    return np.stack([np.cos(dip) * np.cos(azimuth), np.sin(dip), np.cos(dip) * np.sin(azimuth)], axis=-1)


def random_heading(rng: Generator, dip_spread: float, count: int | None = None) -> Array:
    return heading(rng.uniform(0, 2 * np.pi, count), rng.normal(0, dip_spread, count))
