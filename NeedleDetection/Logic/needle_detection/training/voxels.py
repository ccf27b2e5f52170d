"""Examples for the default method's voxel classifier, and its fit."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..core.classify.perceptron import last_hidden
from ..core.default import QUICK, Effort, searched_voxels
from ..core.geometry import Array, distances_to_polyline
from ..core.model import Model
from ..core.recipe import Scan
from ..core.settings import Settings

HIDDEN = (96, 32)
NEEDLE_VOXELS, CLEAR_VOXELS = 1.2, 3.0
"""Distances from the truth, in working voxels. Between them lie an echo's flanks, which teach nothing."""
OTHER_VOXELS = 400
RATES = (2e-3, 5e-4, 1e-4)
EPOCHS_PER_RATE, UPDATES_PER_RATE = 4, 500
"""At least so many of each."""
BATCH = 512
WHITENING_FLOOR = 0.02
"""Neighbouring samples of a patch are much alike, which slows Adam; the faintest differences are noise."""


@dataclass(frozen=True, eq=False)
class Examples:
    features: Array
    labels: Array

    @classmethod
    def joined(cls, parts: Sequence["Examples"]) -> "Examples":
        return cls(np.concatenate([p.features for p in parts]), np.concatenate([p.labels for p in parts]))


def voxel_examples(
    scan: Scan, truths: Sequence[Array], settings: Settings, effort: Effort = QUICK, each: float = np.inf
) -> Examples:
    """The described voxels on a true line, about `each` of them at most, and some of those well away."""
    voxels = searched_voxels(scan, settings, effort)
    distances = np.reshape(
        [distances_to_polyline(t, voxels.points) for t in truths], (len(truths), len(voxels.ijk))
    )
    distances = distances / voxels.grid.spacing_mm.mean()
    luck, on_lines = np.random.default_rng(0).random(len(voxels.ijk)), distances < NEEDLE_VOXELS
    labels = (on_lines & (luck * on_lines.sum(axis=1, keepdims=True) < each)).any(axis=0)
    kept = labels | ((luck * len(luck) < OTHER_VOXELS) & (distances > CLEAR_VOXELS).all(axis=0))
    return Examples(voxels.features[kept], labels[kept])


def fit_voxel_classifier(
    parts: Sequence[Examples], penalty: float = 1e-3, seed: int = 0, start: Model | None = None
) -> dict[str, Array]:
    """The model's `voxels` part. `penalty` is the L2 weight; raise it when there are few volumes.

    With `start`, only that model's last layer is corrected, which a handful of volumes is enough for.
    """
    examples = Examples.joined(parts)
    if start is None:
        return _fit_perceptron(examples, penalty, seed)
    layers = start.part("voxels")
    last = len(layers) // 2 - 1
    hidden = Examples(last_hidden(examples.features, layers), examples.labels)
    freedom = 1 / np.sqrt(penalty * 1e4)
    weights, bias = corrected_layer(hidden, layers[f"weights{last}"], layers[f"bias{last}"], freedom)
    return layers | {f"weights{last}": weights, f"bias{last}": bias}


def corrected_layer(
    examples: Examples, weights: Array, bias: Array, freedom: Array | float
) -> tuple[Array, Array]:
    """A linear classifier, recalibrated and corrected by logistic regression. Both labels must occur.

    `freedom` is the prior spread of the corrections, for all features or each; 0 only recalibrates.
    """
    from sklearn.linear_model import LogisticRegression

    features = np.column_stack([examples.features @ weights + bias, freedom * examples.features])
    regression = LogisticRegression(max_iter=1000).fit(features, examples.labels)
    slope, corrections = regression.coef_[0, 0], (freedom * regression.coef_[0, 1:])[:, None]
    weights, bias = slope * weights + corrections, slope * bias + regression.intercept_
    return weights.astype(np.float32), bias.astype(np.float32)


def _fit_perceptron(examples: Examples, penalty: float, seed: int) -> dict[str, Array]:
    from sklearn.exceptions import ConvergenceWarning
    from sklearn.neural_network import MLPClassifier

    mean, scale = (
        examples.features.mean(axis=0, dtype=float),
        examples.features.std(axis=0, dtype=float) + 1e-3,
    )
    sample = (examples.features[:: 1 + len(examples.labels) // 100_000] - mean) / scale
    variances, axes = np.linalg.eigh(np.cov(sample.T))
    whitening = (axes / np.sqrt(variances + WHITENING_FLOOR) / scale[:, None]).astype(np.float32)
    whitened = (examples.features - mean.astype(np.float32)) @ whitening
    batch = min(BATCH, len(examples.labels))
    epochs = max(EPOCHS_PER_RATE, UPDATES_PER_RATE * batch // len(examples.labels))
    network = MLPClassifier(
        HIDDEN, alpha=penalty, batch_size=batch, max_iter=epochs, random_state=seed, warm_start=True
    )
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):  # the epochs are the budget
        for rate in RATES:
            network.set_params(learning_rate_init=rate).fit(whitened, examples.labels)
    # Folding the whitening into the first layer leaves plain matrices to store.
    weights, biases = list(network.coefs_), list(network.intercepts_)
    weights[0] = whitening @ weights[0]
    biases[0] = biases[0] - mean @ weights[0]
    layers = {f"weights{n}": array for n, array in enumerate(weights)}
    layers |= {f"bias{n}": array for n, array in enumerate(biases)}
    return {name: array.astype(np.float32) for name, array in layers.items()}
