"""Trains the reader. This alone needs PyTorch (the `retrain` extra); the result runs in NumPy."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import repeat

import numpy as np
import torch
from joblib import cpu_count
from numpy.random import Generator
from torch import Tensor
from torch.nn import functional

from ..core.geometry import Array
from ..core.refine import reader
from ..core.refine.tubes import CONTEXT, SECTION
from .optimiser import Soap
from .tubes import GREY_RANGE, TubeExample

SECTION_WIDTH, WIDTH, SUMMARY_WIDTH = 144, 80, 48
STATIONS_PER_BATCH = 1400
BATCHES_PER_STEP = 4
"""A batch holds tubes of one length; a step should see several. Each has a thread."""
LOSS_WEIGHTS = {"score": 3.0, "ends": 0.8, "presence": 1.0, "offset": 0.8, "verdicts": 1.0}
WARM_UP, COOL_DOWN = 0.03, 0.7
"""The shares of a fit in which the learning rate rises from zero, and falls to it."""


def fresh_weights(rng: Generator) -> dict[str, Array]:
    """An untrained `reader` part of a model."""
    gains = {"section": 1.0, "contrast": 1.0, "station": 1.4, "level": 0.1, "tissue": 0.1, "grain": 0.1}
    return {
        name: rng.normal(0, (len(shape) > 1) * gains.get(name, 0.5) / shape[0] ** 0.5, shape).astype("f4")
        for name, shape in reader.weight_shapes(SECTION_WIDTH, WIDTH, SUMMARY_WIDTH).items()
    }


def fit_reader(
    examples: Sequence[TubeExample],
    start: Mapping[str, Array],
    epochs: int,
    rng: Generator,
    report: Callable[[str], None],
    rate: float,
) -> dict[str, Array]:
    weights = {name: torch.tensor(array, requires_grad=True) for name, array in start.items()}
    optimisers = [Soap(weight) for weight in weights.values()]

    def gradients(batch: list[TubeExample], luck: Generator) -> tuple[Tensor, ...]:
        """Of every weight, followed by the losses."""
        greys, seen, context, stations, line = _augmented(batch, luck)
        per_station, verdicts, _ = reader.read(greys, seen, context, weights, Stacked())
        losses = _losses(per_station, verdicts, stations, line)
        total = losses @ torch.tensor(list(LOSS_WEIGHTS.values())) / 64
        return *torch.autograd.grad(total, list(weights.values())), losses.detach()

    # The matrices are too small to share out among cores, but whole batches are not.
    threads = min(BATCHES_PER_STEP, cpu_count())
    with ThreadPoolExecutor(threads, initializer=torch.set_num_threads, initargs=(1,)) as pool:
        for epoch in range(epochs):
            batches, totals = list(_batches(examples, rng)), torch.zeros(len(LOSS_WEIGHTS))
            steps = np.array_split(rng.permutation(len(batches)), -(-len(batches) // BATCHES_PER_STEP))
            for number, step in enumerate(steps):
                parts = pool.map(gradients, [batches[n] for n in step], rng.spawn(len(step)))
                *summed, losses = (torch.stack(part).sum(dim=0) for part in zip(*parts, strict=True))
                totals += losses
                done = (epoch + (number + 0.5) / len(steps)) / epochs
                now = rate * min(done / WARM_UP, 1, (1 - done) / COOL_DOWN)
                list(pool.map(Soap.step, optimisers, summed, repeat(now)))
            means = ", ".join(f"{loss:.4f}" for loss in totals / len(examples))
            report(f"Epoch {epoch + 1} of {epochs}; losses of {', '.join(LOSS_WEIGHTS)}: {means}")
    return {name: weight.detach().numpy() for name, weight in weights.items()}


class Stacked:
    """The reader's layout for tubes of one length: (lines, stations, channels)."""

    def beside(self, values: Tensor, dilation: int) -> Tensor:
        return torch.cat([self._shifted(values, dilation), values, self._shifted(values, -dilation)], dim=2)

    def positive(self, values: Tensor) -> Tensor:
        return values.relu()

    def mean(self, values: Tensor) -> Tensor:
        return values.mean(dim=1)

    def max(self, values: Tensor) -> Tensor:
        return values.max(dim=1).values

    def spread(self, values: Tensor) -> Tensor:
        return values[:, None]

    def _shifted(self, values: Tensor, stations: int) -> Tensor:
        return functional.pad(values, (0, 0, stations, -stations))


def _batches(examples: Sequence[TubeExample], rng: Generator) -> Iterator[list[TubeExample]]:
    by_length = defaultdict(list)
    for n in rng.permutation(len(examples)):
        by_length[len(examples[n].greys)].append(examples[n])
    for length, group in by_length.items():
        size = STATIONS_PER_BATCH // length
        yield from (group[start : start + size] for start in range(0, len(group), size))


def _mirrored(signs: tuple[int, int]) -> Array:
    return np.linalg.norm(SECTION[:, None] * signs - SECTION, axis=2).argmin(axis=1)


_UPSIDE_DOWN, _SIDEWAYS = _mirrored((-1, 1)), _mirrored((1, -1))
_LEVELS = (GREY_RANGE[0] + np.linspace(0, 1, 256) ** 2 * np.ptp(GREY_RANGE)).astype(np.float32)


def _augmented(batch: list[TubeExample], rng: Generator) -> tuple[Tensor, ...]:
    """Mirrored in every way that leaves a tube true, under another gain and gamma."""
    packed, context, stations, line = (
        np.stack([getattr(example, name) for example in batch])
        for name in ("greys", "context", "stations", "line")
    )
    context, stations = context.astype(np.float32), stations.astype(np.float32)
    backwards, sideways, upside_down = rng.random((3, len(batch))) < 0.5
    for array in (packed, context, stations):
        array[backwards] = array[backwards, ::-1]
    context[backwards, :, CONTEXT.index("descent")] *= -1
    line[backwards, 1:4] = [packed.shape[1] - 1, packed.shape[1] - 1, 1] - line[backwards][:, [2, 1, 3]]
    packed[sideways] = packed[sideways][..., _SIDEWAYS]
    stations[sideways, :, 2] *= -1
    upside_down &= context[:, 0, CONTEXT.index("certain")] == 0
    packed[upside_down] = packed[upside_down][..., _UPSIDE_DOWN]
    stations[upside_down, :, 1] *= -1
    line[upside_down, 5] = 1 - line[upside_down, 5]
    gamma, gain = np.exp(rng.normal(0, 0.15, (2, len(batch), 1))).astype(np.float32)
    curves = np.where(_LEVELS > 0, gain * np.abs(_LEVELS) ** gamma, _LEVELS)
    curves[:, 0] = [example.blank_grey for example in batch]
    greys = curves.take(packed + 256 * np.arange(len(batch))[:, None, None])
    seen = (packed > 0).astype(np.float32)
    return tuple(torch.from_numpy(array) for array in (greys, seen, context, stations, line))


def _losses(per_station: Tensor, verdicts: Tensor, stations: Tensor, line: Tensor) -> Tensor:
    def binary(log_odds: Tensor, target: Tensor) -> Tensor:
        known = ~target.isnan()
        return functional.binary_cross_entropy_with_logits(
            log_odds, target.nan_to_num(), known, reduction="sum"
        )

    index, present = torch.arange(per_station.shape[1]), stations[..., 0]
    # Sharing an end between two stations teaches where it lies between them.
    shares = (1 - (index[:, None] - line[:, None, 1:3]).abs()).clip(min=0).nan_to_num()
    ends = -(shares * per_station[..., [reader.FIRST, reader.LAST]].log_softmax(dim=1)).sum()
    errors = ((per_station[..., reader.OFFSET] - stations[..., 1:]).square().sum(dim=2) + 1e-3).sqrt()
    spread = per_station[..., reader.SPREAD].clip(-2.5, 3)
    offsets = ((errors * (-spread).exp() + spread + 2.5) * present).sum(dim=1) / present.sum(dim=1).clip(
        min=10
    )
    presence = binary(per_station[..., reader.PRESENT], present) / len(index)
    score = binary(verdicts[:, reader.IS_NEEDLE], line[:, 0])
    others = binary(verdicts[:, reader.TIP_IS_LAST :], line[:, 3:])
    return torch.stack([score, ends, presence, offsets.sum(), others])
