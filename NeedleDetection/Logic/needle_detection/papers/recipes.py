"""The papers' four methods, and a way to vary them."""

from dataclasses import fields, is_dataclass, replace
from typing import Any

import numpy as np

from ..core.model import RETRAIN, Model, bundled_model
from ..core.recipe import Recipe
from ..errors import InputError
from .classifier import LinearClassifier
from .design import Design
from .finisher import Finisher
from .projection import ProjectionProposer

DESIGNS = {
    "anesthesia": Design(clahe="gaussian", vector="F_G"),
    "ablation": Design(beam_lines=True, vector="F_C"),
    "thesis": Design(
        background=True,
        median_passes=2,
        clahe="uniform",
        wavelet="thesis",
        part="magnitude",
        wavelength=7.0,
        bandwidth=2.0,
    ),
}
"""Table IV of the 2017 paper, and the thesis's section III. Training starts from these."""


def paper_recipe(method: str, model: Model | None = None) -> Recipe:
    if method == "projection":
        if model:
            raise InputError(
                "The projection method learns nothing, so it takes no model; leave the model out."
            )
        return Recipe(ProjectionProposer(DESIGNS["thesis"].denoise, DESIGNS["thesis"].enhance), Finisher())
    model = model or bundled_model(method)
    return Recipe(Design.stored(model.feature_settings).proposer(classifier_of(model)), Finisher())


def classifier_of(model: Model) -> LinearClassifier:
    layer, width = model.part("voxels"), Design.stored(model.feature_settings).feature_count
    if {name: array.shape for name, array in layer.items()} != {"weights": (width,), "bias": ()}:
        raise InputError(f"The model's classifier does not fit its features. {RETRAIN}")
    return LinearClassifier(layer["weights"].astype(np.float32), float(layer["bias"]))


def with_stages(recipe: Recipe, **stages: Any) -> Recipe:
    """The recipe with other stages in the place of the named ones, however deep they lie."""
    known = _stage_names(recipe)
    if unknown := [name for name in stages if name not in known]:
        raise InputError(f"This recipe has no stage {unknown[0]!r}; choose from {', '.join(known)}.")
    # A new proposer must not be helped out by the old one's second look.
    return _replaced(recipe, {"propose_harder": None} | stages if "propose" in stages else stages)


def _stage_names(stage: Any) -> list[str]:
    names = [field.name for field in fields(stage)] if is_dataclass(stage) else []
    return [found for name in names for found in (name, *_stage_names(getattr(stage, name)))]


def _replaced(stage: Any, stages: dict[str, Any]) -> Any:
    if not is_dataclass(stage) or isinstance(stage, type):
        return stage
    names = [field.name for field in fields(stage)]
    return replace(
        stage, **{n: stages[n] if n in stages else _replaced(getattr(stage, n), stages) for n in names}
    )
