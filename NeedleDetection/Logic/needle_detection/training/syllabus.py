"""Which simulated volumes the bundled default model learns from."""

from dataclasses import replace

import numpy as np
from numpy.random import Generator

from ..simulation import Simulation, simulate
from ..simulation.processing import processed
from .sketches import sketch

FIRST_SEED = 1_000_000
"""Tests and benchmarks use smaller seeds, so they never meet a training volume."""
SHARES = {
    "gel": 6, "heart": 9, "muscle147": 6, "muscle072": 9, "limb": 12, "liver": 15, "short": 9, "steep": 5,
    "ringdown": 6, "echo": 14, "curved": 3, "multi": 1, "prostate": 1, "wires": 4, "spine": 4,
}  # fmt: skip
DRILL_SHARES = {
    "heart": 15, "muscle147": 4, "muscle072": 8, "limb": 8, "liver": 22, "short": 20, "ringdown": 3,
    "echo": 13, "wires": 3, "spine": 4,
}  # fmt: skip
"""More of the kinds that the reader finds hard."""
SMALL_KINDS = ("echo", "wires", "spine")
SKETCH_EVERY = 50
EMPTY_SHARE = 0.08
"""Small, because every volume is full of lines that are no needle."""
PROCESSED_SHARE = 0.55


def lesson(number: int) -> Simulation:
    """A volume such as users have."""
    if number % SKETCH_EVERY == SKETCH_EVERY - 1:
        return sketch(FIRST_SEED + number)
    rng = np.random.default_rng(number)
    kind = _drawn(SHARES, rng)
    size = 1.0 if kind in SMALL_KINDS else rng.uniform(0.62, 0.92)
    raw = simulate(kind, FIRST_SEED + number, empty=rng.random() < EMPTY_SHARE, size=size, varied=True)
    return _as_shown(raw, FIRST_SEED + number)


def drill(number: int) -> Simulation:
    """A small volume with several needles: cheap examples for the reader, which sees one line at a time."""
    rng = np.random.default_rng([3, number])
    kind = _drawn(DRILL_SHARES, rng)
    size = rng.uniform(0.75, 1) if kind in SMALL_KINDS else rng.uniform(0.55, 0.75)
    raw = simulate(kind, 2 * FIRST_SEED + number, size=size, varied=True, crowded=True)
    return _as_shown(raw, 2 * FIRST_SEED + number)


def _as_shown(raw: Simulation, seed: int) -> Simulation:
    rng = np.random.default_rng([4, seed])
    return replace(raw, volume=processed(raw.volume, rng)) if rng.random() < PROCESSED_SHARE else raw


def _drawn(shares: dict[str, int], rng: Generator) -> str:
    return str(rng.choice(list(shares), p=np.array(list(shares.values())) / sum(shares.values())))
