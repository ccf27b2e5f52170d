"""From a method's name, and perhaps a user's model, to its recipe."""

from pathlib import Path

from .choices import METHODS
from .core.model import Model, load_model
from .core.recipe import Recipe
from .errors import InputError

METHODS_NEEDING_SCIKIT_IMAGE = ("anesthesia", "thesis", "projection")


def recipe_for(method: str | None = None, model: Model | Path | str | None = None) -> Recipe:
    """The recipe of one of `choices.METHODS`, with its bundled model unless one is given.

    Without a method it is the one that the model was trained for, or else the default.
    """
    if model is not None and not isinstance(model, Model):
        model = load_model(model)
    method = method or (model.method if model else "default")
    require_method(method)
    if model and model.method != method:
        raise InputError(
            f"The model was trained for the method {model.method!r}, not {method!r}; "
            "choose that method or another model."
        )
    if method == "default":
        from .core.default import default_recipe
        from .core.stored import usable

        return default_recipe(model and usable(model))

    from .papers.recipes import paper_recipe

    return paper_recipe(method, model)


def require_method(method: str) -> None:
    if method not in METHODS:
        raise InputError(f"There is no method {method!r}; choose from {', '.join(METHODS)}.")
