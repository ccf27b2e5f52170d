"""Applies a small multilayer perceptron. With no hidden layer it is a linear classifier."""

from collections.abc import Mapping

import numpy as np

from ..geometry import Array


def log_odds(features: Array, layers: Mapping[str, Array]) -> Array:
    """One value for each row of features, from the arrays `weights0`, `bias0`, `weights1`, ..."""
    values = features @ layers["weights0"] + layers["bias0"]
    for layer in range(1, len(layers) // 2):
        values = np.maximum(values, 0) @ layers[f"weights{layer}"] + layers[f"bias{layer}"]
    return values[:, 0]


def probability(log_odds: Array | float) -> Array:
    return 0.5 + 0.5 * np.tanh(np.asarray(log_odds) / 2)
