"""Optional Python packages, which Slicer installs after asking, when a feature first needs them."""

import tempfile
from importlib import metadata
from pathlib import Path
from subprocess import CalledProcessError

import slicer.packaging
from slicer.i18n import tr as _

from ..core.model import load_model
from ..errors import InputError
from ..methods import METHODS_NEEDING_SCIKIT_IMAGE
from ..mrml.state import Options

SCIKIT_IMAGE, SCIKIT_LEARN = "scikit-image>=0.25", "scikit-learn>=1.6"
PINNED = ("numpy", "scipy")
"""Slicer and its other extensions are built against these, so pip may not change them."""


def chosen_method(options: Options) -> str:
    return options.method or (
        load_model(Path(options.model_path)).method if options.model_path else "default"
    )


def ensure_packages_for_method(options: Options) -> None:
    if chosen_method(options) in METHODS_NEEDING_SCIKIT_IMAGE:
        _ensure([SCIKIT_IMAGE])


def ensure_packages_for_training(method: str) -> None:
    _ensure([SCIKIT_LEARN, SCIKIT_IMAGE] if method in METHODS_NEEDING_SCIKIT_IMAGE else [SCIKIT_LEARN])


def _ensure(requirements: list[str]) -> None:
    with tempfile.TemporaryDirectory() as folder:
        constraints = Path(folder, "constraints.txt")
        constraints.write_text("".join(f"{name}=={metadata.version(name)}\n" for name in PINNED))
        try:
            slicer.packaging.pip_ensure(requirements, constraints=constraints, requester="NeedleDetection")
        except (RuntimeError, CalledProcessError) as error:
            message = _("This needs {packages}, which was not installed; allow the install, while online.")
            raise InputError(message.format(packages=" and ".join(requirements))) from error
