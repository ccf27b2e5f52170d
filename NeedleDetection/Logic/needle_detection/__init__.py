"""Find a needle or catheter and its tip in 3D ultrasound."""

from importlib import import_module
from typing import Any

__version__ = "0.3.0"

# Names load on first use, so that `--help` and Slicer's start import nothing heavy.
_HOMES = {
    "detect": "api",
    "Tracker": "api",
    "evaluate": "evaluation.api",
    "train": "training.api",
    "InputError": "errors",
    "Needle": "core.result",
    "Result": "core.result",
    "Region": "core.settings",
    "Volume": "core.volume",
    "simulate": "simulation",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
