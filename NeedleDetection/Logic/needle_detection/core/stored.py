"""Brings a user's model of the default method up to date, and checks that its arrays fit together."""

from dataclasses import replace

import numpy as np

from ..errors import InputError
from .default import FEATURE_SETTINGS
from .features.patches import PATCH
from .features.voxels import FEATURES
from .model import RETRAIN, Model
from .refine.reader import weight_shapes

RELEASE_0_1 = {"voxel_features": 1, "tubes": 1}
RELEASE_0_2 = {"voxel_features": 1, "tubes": 2}


def usable(model: Model) -> Model:
    """The model in today's form, giving the verdicts that it always gave."""
    shapes = _expected_shapes(model)
    if model.feature_settings == RELEASE_0_1:
        model = _from_release_0_1(model, shapes)
    if model.feature_settings == RELEASE_0_2:
        model = _from_release_0_2(model)
    if model.feature_settings != FEATURE_SETTINGS:
        raise InputError(f"The model was trained on other features than this version computes. {RETRAIN}")
    for name, shape in shapes.items():
        if name not in model.arrays or model.arrays[name].shape != shape:
            raise InputError(f"The model's array {name!r} is missing or has the wrong size. {RETRAIN}")
    return model


def _expected_shapes(model: Model) -> dict[str, tuple[int, ...]]:
    """The hidden layers may be of any width."""

    def widths(*biases: str) -> list[int]:
        return [np.size(model.arrays.get(name, ())) for name in biases]

    section, station, summary = widths(
        "reader.section_bias", "reader.station_bias", "reader.summary_mean_bias"
    )
    layers = [FEATURES, *widths("voxels.bias0", "voxels.bias1"), 1]
    return {
        **{f"voxels.weights{n}": (layers[n], layers[n + 1]) for n in range(3)},
        **{f"voxels.bias{n}": (layers[n + 1],) for n in range(3)},
        **{f"reader.{name}": shape for name, shape in weight_shapes(section, station, summary).items()},
        "score.weights0": (2 + summary, 1),
        "score.bias0": (1,),
    }


def _from_release_0_1(model: Model, shapes: dict[str, tuple[int, ...]]) -> Model:
    """Its reader did not measure echoes by the speckle around them, so those inputs get no weight."""
    unknown = ("reader.contrast", "reader.tissue", "reader.grain")
    arrays = {**model.arrays, **{name: np.zeros(shapes[name], np.float32) for name in unknown}}
    return replace(model, feature_settings=RELEASE_0_2, arrays=arrays)


def _from_release_0_2(model: Model) -> Model:
    """Its voxel classifier saw no patches, so those inputs get no weight."""
    first = np.atleast_2d(model.arrays.get("voxels.weights0", ()))
    arrays = {**model.arrays, "voxels.weights0": np.insert(first, [len(first)] * len(PATCH), 0, axis=0)}
    return replace(model, feature_settings=FEATURE_SETTINGS, arrays=arrays)
