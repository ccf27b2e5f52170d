"""Examples for the line score, and its fit. The score is the log-odds of the confidence."""

from collections.abc import Sequence

import numpy as np

from ..core.default import QUICK, Effort, propose_lines
from ..core.geometry import Array
from ..core.model import Model
from ..core.recipe import Scan
from ..core.refine.finish import line_features, settle
from ..core.settings import Settings
from ..evaluation.scoring import line_errors
from .voxels import Examples, corrected_layer

FIBRES_FREEDOM = 2.0


def line_examples(
    scan: Scan, truths: Sequence[Array], settings: Settings, model: Model, effort: Effort = QUICK
) -> Examples:
    """The features of the best lines, and which of them count as found.

    The runner-up is what a volume without the needle would offer.
    """
    readings = settle(scan, propose_lines(scan, settings, model, effort).lines, settings, model)
    if not readings:
        return Examples(np.empty((0, len(model.part("score")["weights0"])), np.float32), np.empty(0, bool))
    contenders = readings[: settings.count + 1]
    found = [any(line_errors(truth, r.line, directed=False).found for truth in truths) for r in contenders]
    return Examples(line_features(scan, readings, settings)[: len(contenders)], np.array(found))


def reader_score(summary_width: int) -> dict[str, Array]:
    """A `score` part that takes the reader at its word."""
    weights = np.zeros((2 + summary_width, 1), np.float32)
    weights[0] = 1
    return {"weights0": weights, "bias0": np.zeros(1, np.float32)}


def fit_line_score(parts: Sequence[Examples], start: Model, freedom: float = 0.02) -> dict[str, Array]:
    """The model's `score` part, as a correction of `start`'s. `freedom` is that of the reader's summary."""
    old = start.part("score")
    freedoms = np.full(len(old["weights0"]), freedom)
    freedoms[1] = FIBRES_FREEDOM
    weights, bias = corrected_layer(Examples.joined(parts), old["weights0"], old["bias0"], freedoms)
    return {"weights0": weights, "bias0": bias}
