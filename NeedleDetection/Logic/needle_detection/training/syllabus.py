"""Which simulated volumes the bundled default model learns from."""

import numpy as np

from ..simulation import Simulation, simulate
from .sketches import sketch

FIRST_SEED = 1_000_000
"""Tests and benchmarks use smaller seeds, so they never meet a training volume."""
SHARES = {
    "gel": 6, "heart": 9, "muscle147": 6, "muscle072": 9, "limb": 12, "liver": 15, "short": 9, "steep": 5,
    "ringdown": 6, "echo": 14, "curved": 3, "multi": 1, "prostate": 1, "wires": 4, "spine": 4,
}  # fmt: skip
SKETCH_EVERY = 50
EMPTY_SHARE = 0.08
"""Small, because every volume is full of lines that are no needle."""


def lesson(number: int) -> Simulation:
    if number % SKETCH_EVERY == SKETCH_EVERY - 1:
        return sketch(FIRST_SEED + number)
    rng = np.random.default_rng(number)
    kind = str(rng.choice(list(SHARES), p=np.array(list(SHARES.values())) / sum(SHARES.values())))
    size = 1.0 if kind in ("echo", "wires", "spine") else rng.uniform(0.62, 0.92)
    return simulate(kind, FIRST_SEED + number, empty=rng.random() < EMPTY_SHARE, size=size, varied=True)
