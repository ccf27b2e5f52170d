"""Applies a small multilayer perceptron. With no hidden layer it is a linear classifier."""

from collections.abc import Mapping

import numpy as np

from ..geometry import Array


def log_odds(features: Array, layers: Mapping[str, Array]) -> Array:
    """One value for each row of features, from the arrays `weights0`, `bias0`, `weights1`, ..."""
    last = len(layers) // 2 - 1
    return (last_hidden(features, layers) @ layers[f"weights{last}"] + layers[f"bias{last}"])[:, 0]


def last_hidden(features: Array, layers: Mapping[str, Array]) -> Array:
    """What the last layer is given."""
    for layer in range(len(layers) // 2 - 1):
        features = np.maximum(features @ layers[f"weights{layer}"] + layers[f"bias{layer}"], 0)
    return features


def probability(log_odds: Array | float) -> Array:
    return 0.5 + 0.5 * np.tanh(np.asarray(log_odds) / 2)
