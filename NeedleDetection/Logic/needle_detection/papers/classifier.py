"""LDA and the linear SVM differ only in how they are trained: both come down to one hyperplane."""

from dataclasses import dataclass

from ..core.geometry import Array


@dataclass(frozen=True, eq=False)
class LinearClassifier:
    weights: Array
    bias: float

    def __call__(self, features: Array) -> Array:
        """A score for each row of features; a needle's voxels score above zero."""
        return features @ self.weights + self.bias


def strongest_feature(features: Array) -> Array:
    """A score that needs no training."""
    return features.max(axis=1)
