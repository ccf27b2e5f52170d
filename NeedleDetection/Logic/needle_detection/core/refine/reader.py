"""A small convolutional network that reads a tube from end to end.

At each station it says whether the needle is there, how far off its centre lies and whether it ends there.
Of the whole line it says whether it is a needle at all, which end is the tip, and where the probe is.
"""

from collections.abc import Mapping
from typing import Any, Protocol

import numpy as np

from ..geometry import Array
from .tubes import CONTEXT, OUTER_SAMPLES, SECTION, Tubes

DILATIONS = (1, 2, 4, 8, 1, 3)
WHOLE_LINE_AFTER = 4
"""After this many layers each station is told of the whole line."""
PRESENT, FIRST, LAST, OFFSET, SPREAD = 0, 1, 2, slice(3, 5), 5
"""Columns of the output for stations. The offset is in units, and its expected error is exp(spread)."""
IS_NEEDLE, TIP_IS_LAST, PASSES_THROUGH, BEAM_AGREES = range(4)
"""Columns of the output for lines, as log-odds."""
LEAST_GRAIN, CONTRAST_PER_GRAIN, MOST_CONTRAST = 0.015, 0.4, 6
"""In water there is no speckle to measure an echo by."""


def weight_shapes(section: int, station: int, summary: int) -> dict[str, tuple[int, ...]]:
    """The arrays of a reader with so many channels for a cross-section, a station and a line."""
    biased = {
        "section": (len(SECTION), section), "station": (section, station), "stations": (station, 6),
        "whole_mean": (station, station), "summary_mean": (station, summary), "lines": (summary, 4),
        **{f"along{layer}": (3 * station, station) for layer in range(len(DILATIONS))},
    }  # fmt: skip
    return {
        **biased, **{f"{name}_bias": shape[1:] for name, shape in biased.items()},
        "contrast": (len(SECTION), section), "context": (len(CONTEXT), section),
        "level": (1, section), "tissue": (1, section), "grain": (1, section),
        "whole_max": (station, station), "summary_max": (station, summary),
    }  # fmt: skip


class Layout(Protocol):
    """How stations are arranged. It lets NumPy and, in training, PyTorch run the same `read`."""

    def beside(self, values: Any, dilation: int) -> Any:
        """Each station's values joined to those `dilation` before and after it; zero past the ends."""

    def positive(self, values: Any) -> Any: ...
    def mean(self, values: Any) -> Any: ...
    def max(self, values: Any) -> Any: ...
    def spread(self, values: Any) -> Any:
        """Each line's values at all of its stations."""


def read(
    greys: Any, seen: Any, context: Any, weights: Mapping[str, Any], layout: Layout
) -> tuple[Any, Any, Any]:
    """The outputs for stations, the outputs for lines, and each line's summary."""

    def dense(name: str, values: Any) -> Any:
        return values @ weights[name] + weights[f"{name}_bias"]

    def pooled(name: str, values: Any) -> Any:
        return dense(f"{name}_mean", layout.mean(values)) + layout.max(values) @ weights[f"{name}_max"]

    level, (tissue, grain) = _tube_mean(greys, layout), _speckle(greys, seen, layout)
    contrast = ((greys - tissue) * seen * (CONTRAST_PER_GRAIN / grain)).clip(-MOST_CONTRAST, MOST_CONTRAST)
    whole_tube = level * weights["level"] + tissue * weights["tissue"] + grain**0.5 * weights["grain"]
    section = dense("section", greys - level) + contrast @ weights["contrast"] + context @ weights["context"]
    hidden = dense("station", layout.positive(section + whole_tube))
    for layer, dilation in enumerate(DILATIONS):
        if layer == WHOLE_LINE_AFTER:
            hidden = hidden + layout.spread(pooled("whole", layout.positive(hidden)))
        hidden = hidden + dense(f"along{layer}", layout.beside(layout.positive(hidden), dilation))
    hidden = layout.positive(hidden)
    summary = layout.positive(pooled("summary", hidden))
    return dense("stations", hidden), dense("lines", summary), summary


def read_tubes(tubes: Tubes, weights: Mapping[str, Array]) -> tuple[Array, Array, Array]:
    return read(tubes.greys, tubes.seen, tubes.context, weights, _EndToEnd(tubes.starts))


def _speckle(greys: Any, seen: Any, layout: Layout) -> tuple[Any, Any]:
    """The mean and the grain of the tissue around each line.

    Speckle spans the same decibels on any scanner, so its grain is a yardstick that no knob changes.
    """
    greys, seen = greys[..., -OUTER_SAMPLES:], seen[..., -OUTER_SAMPLES:]
    share = _tube_mean(seen, layout) + 0.02
    steps = abs(greys[..., 1:] - greys[..., :-1]) * seen[..., 1:] * seen[..., :-1]
    return _tube_mean(greys * seen, layout) / share, _tube_mean(steps, layout) / share + LEAST_GRAIN


def _tube_mean(samples: Any, layout: Layout) -> Any:
    return layout.spread(layout.mean(samples.mean(-1)[..., None]))


class _EndToEnd:
    """Lines of any lengths, one after another along axis 0."""

    def __init__(self, starts: Array) -> None:
        self.starts, self.lengths = starts[:-1], np.diff(starts)

    def beside(self, values: Array, dilation: int) -> Array:
        joined = np.empty((len(values), 3, values.shape[1]), values.dtype)
        joined[dilation:, 0], joined[:, 1], joined[:-dilation, 2] = (
            values[:-dilation],
            values,
            values[dilation:],
        )
        first = self.starts[:, None] + np.arange(dilation)
        joined[first, 0] = joined[first - dilation, 2] = 0
        return joined.reshape(len(values), -1)

    def positive(self, values: Array) -> Array:
        return np.maximum(values, 0)

    def mean(self, values: Array) -> Array:
        return np.add.reduceat(values, self.starts) / self.lengths[:, None].astype(np.float32)

    def max(self, values: Array) -> Array:
        return np.array(
            [
                values[start : start + length].max(axis=0)
                for start, length in zip(self.starts, self.lengths, strict=True)
            ]
        )

    def spread(self, values: Array) -> Array:
        return np.repeat(values, self.lengths, axis=0)
