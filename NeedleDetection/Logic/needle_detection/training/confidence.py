"""Examples for the line score, and its fit. The score is the log-odds of the confidence."""

from collections.abc import Sequence

import numpy as np

from ..core.default import propose_lines
from ..core.geometry import Array
from ..core.model import Model
from ..core.recipe import Scan
from ..core.refine.finish import SPARE_LINES, settle
from ..core.settings import Settings
from ..evaluation.scoring import line_errors
from .voxels import Examples, corrected_layer


def line_examples(scan: Scan, truths: Sequence[Array], settings: Settings, model: Model) -> Examples:
    """The reader's summaries of the lines that contend for the result, and which of them count as found."""
    readings = settle(scan, propose_lines(scan, settings, model).lines, settings, model)
    readings = readings[: settings.count + SPARE_LINES]
    found = [any(line_errors(truth, r.line, directed=False).found for truth in truths) for r in readings]
    width = len(model.part("score")["weights0"])
    return Examples(
        np.array([r.summary for r in readings], np.float32).reshape(-1, width), np.array(found, bool)
    )


def fit_line_score(parts: Sequence[Examples], start: Model, freedom: float = 0.02) -> dict[str, Array]:
    """The model's `score` part, as a correction of `start`'s; see `corrected_layer`."""
    old = start.part("score")
    weights, bias = corrected_layer(Examples.joined(parts), old["weights0"], old["bias0"], freedom)
    return {"weights0": weights, "bias0": bias}
