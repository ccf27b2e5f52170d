"""Model files: plain arrays, and the settings of the features that they were trained on."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from .geometry import Array

FORMAT_VERSION = 1
BUNDLED_FOLDER = Path(__file__).parent.parent / "models"


@dataclass(frozen=True, eq=False)
class Model:
    method: str
    feature_settings: Mapping[str, Any]
    arrays: Mapping[str, Array]

    def part(self, name: str) -> dict[str, Array]:
        """The arrays stored as `name.key`, by key."""
        prefix = f"{name}."
        return {
            key.removeprefix(prefix): array for key, array in self.arrays.items() if key.startswith(prefix)
        }


def save_model(model: Model, path: Path) -> None:
    header = {"format_version": FORMAT_VERSION, "method": model.method, "features": model.feature_settings}
    with path.open("wb") as file:
        np.savez_compressed(file, allow_pickle=False, header=json.dumps(header), **model.arrays)


def load_model(path: Path) -> Model:
    with np.load(path, allow_pickle=False) as archive:
        arrays = dict(archive)
    header = json.loads(str(arrays.pop("header")))
    return Model(header["method"], header["features"], arrays)


@cache
def bundled_model(method: str) -> Model:
    return load_model(BUNDLED_FOLDER / f"{method}.npz")
