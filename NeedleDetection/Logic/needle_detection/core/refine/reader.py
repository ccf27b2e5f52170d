"""A small convolutional network that reads a tube from end to end.

At each station it says whether the needle is there, how far off its centre lies and whether it ends there.
Of the whole line it says whether it is a needle at all, which end is the tip, and where the probe is.
"""

from collections.abc import Mapping
from typing import Any, Protocol

import numpy as np

from ..geometry import Array
from .tubes import Tubes

DILATIONS = (1, 2, 4, 8, 1, 3)
WHOLE_LINE_AFTER = 4
"""After this many layers each station is told of the whole line."""
PRESENT, FIRST, LAST, OFFSET, SPREAD = 0, 1, 2, slice(3, 5), 5
"""Columns of the output for stations. The offset is in units, and its expected error is exp(spread)."""
IS_NEEDLE, TIP_IS_LAST, PASSES_THROUGH, BEAM_AGREES = range(4)
"""Columns of the output for lines, as log-odds."""


class Layout(Protocol):
    """How stations are arranged. It lets NumPy and, in training, PyTorch run the same `read`."""

    def beside(self, values: Any, dilation: int) -> Any:
        """Each station's values joined to those `dilation` before and after it; zero past the ends."""

    def mean(self, values: Any) -> Any: ...
    def max(self, values: Any) -> Any: ...
    def spread(self, values: Any) -> Any:
        """Each line's values at all of its stations."""


def read(greys: Any, context: Any, weights: Mapping[str, Any], layout: Layout) -> tuple[Any, Any, Any]:
    """The outputs for stations, the outputs for lines, and each line's summary."""

    def dense(name: str, values: Any) -> Any:
        return values @ weights[name] + weights[f"{name}_bias"]

    def pooled(name: str, values: Any) -> Any:
        return dense(f"{name}_mean", layout.mean(values)) + layout.max(values) @ weights[f"{name}_max"]

    level = layout.spread(layout.mean(greys).mean(-1)[..., None])
    section = dense("section", greys - level) + context @ weights["context"] + level * weights["level"]
    hidden = dense("station", section.clip(min=0))
    for layer, dilation in enumerate(DILATIONS):
        if layer == WHOLE_LINE_AFTER:
            hidden = hidden + layout.spread(pooled("whole", hidden.clip(min=0)))
        hidden = hidden + dense(f"along{layer}", layout.beside(hidden.clip(min=0), dilation))
    hidden = hidden.clip(min=0)
    summary = pooled("summary", hidden).clip(min=0)
    return dense("stations", hidden), dense("lines", summary), summary


def read_tubes(tubes: Tubes, weights: Mapping[str, Array]) -> tuple[Array, Array, Array]:
    return read(tubes.greys, tubes.context, weights, _EndToEnd(tubes.starts))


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
