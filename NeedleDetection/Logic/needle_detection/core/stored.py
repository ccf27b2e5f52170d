"""Brings a user's model of the default method up to date, and checks that its arrays fit together."""

from dataclasses import replace

import numpy as np

from ..errors import InputError
from .default import FEATURE_SETTINGS
from .model import RETRAIN, Model, bundled_model
from .refine.reader import weight_shapes

RELEASE_0_1 = {"voxel_features": 1, "tubes": 1}


def usable(model: Model) -> Model:
    """The model in today's form, giving the verdicts that it always gave."""
    shapes = _expected_shapes(model)
    if model.feature_settings == RELEASE_0_1:
        model = _from_release_0_1(model, shapes)
    if model.feature_settings != FEATURE_SETTINGS:
        raise InputError(f"The model was trained on other features than this version computes. {RETRAIN}")
    for name, shape in shapes.items():
        if name not in model.arrays or model.arrays[name].shape != shape:
            raise InputError(f"The model's array {name!r} is missing or has the wrong size. {RETRAIN}")
    return model


def _expected_shapes(model: Model) -> dict[str, tuple[int, ...]]:
    """The reader may be of any width."""
    reader = model.part("reader")
    section, station, summary = (
        np.size(reader.get(f"{layer}_bias", ())) for layer in ("section", "station", "summary_mean")
    )
    return {
        **{f"voxels.{name}": array.shape for name, array in bundled_model("default").part("voxels").items()},
        **{f"reader.{name}": shape for name, shape in weight_shapes(section, station, summary).items()},
        "score.weights0": (2 + summary, 1),
        "score.bias0": (1,),
    }


def _from_release_0_1(model: Model, shapes: dict[str, tuple[int, ...]]) -> Model:
    """Its reader did not measure echoes by the speckle around them, so those inputs get no weight."""
    unknown = ("reader.contrast", "reader.tissue", "reader.grain")
    arrays = {**model.arrays, **{name: np.zeros(shapes[name], np.float32) for name in unknown}}
    return replace(model, feature_settings=FEATURE_SETTINGS, arrays=arrays)
