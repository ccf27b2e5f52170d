"""Model files: plain arrays, and the settings of the features that they were trained on.

A file is a NumPy .npz archive. Its `header` entry is JSON text and every other entry holds numbers, so
loading one never runs code.
"""

import io
import json
import math
import zipfile
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from ..errors import InputError
from .geometry import Array

FORMAT_VERSION = 1
BUNDLED_FOLDER = Path(__file__).parent.parent / "models"
MAX_BYTES = 64 * 2**20
"""Packed or unpacked. The bundled models are far smaller."""
RETRAIN = "Train it again with `needle-detection train`."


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

    def with_part(self, name: str, arrays: Mapping[str, Array]) -> "Model":
        """This model with `arrays` in the place of one part."""
        kept = {key: array for key, array in self.arrays.items() if not key.startswith(f"{name}.")}
        added = {f"{name}.{key}": array for key, array in arrays.items()}
        return Model(self.method, self.feature_settings, kept | added)

    def to_bytes(self) -> bytes:
        """The file's content; `files.models.save_model` writes it."""
        header = {"format_version": FORMAT_VERSION, "method": self.method, "features": self.feature_settings}
        file = io.BytesIO()
        np.savez_compressed(file, header=json.dumps(header), **self.arrays)  # type: ignore[arg-type]
        return file.getvalue()


def load_model(path: Path | str) -> Model:
    path = Path(path)
    try:
        with path.open("rb") as file:
            content = file.read(MAX_BYTES + 1)
    except OSError as error:
        raise InputError(f"Cannot read the model {path}: {error.strerror}. Check its path.") from error
    try:
        return _parse(content, path)
    except InputError:
        raise
    except Exception as error:  # zipfile, zlib, NumPy and json each fail in several ways of their own.
        raise InputError(f"{path} is damaged or is not a model file. {RETRAIN}") from error


@cache
def bundled_model(method: str) -> Model:
    return load_model(BUNDLED_FOLDER / f"{method}.npz")


def _parse(content: bytes, path: Path) -> Model:
    too_large = InputError(f"{path} holds more than {MAX_BYTES >> 20} MB, so it is no model. Check its path.")
    if len(content) > MAX_BYTES:
        raise too_large
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        if sum(entry.file_size for entry in archive.infolist()) > MAX_BYTES:
            raise too_large
        header = json.loads(str(_read_array(archive.read("header.npy"))))
        if header["format_version"] > FORMAT_VERSION:
            raise InputError(f"{path} was written by a newer NeedleDetection. Upgrade to use it.")
        names = [name for name in archive.namelist() if name != "header.npy"]
        arrays = {name.removesuffix(".npy"): _read_array(archive.read(name)) for name in names}
    if not (isinstance(header["method"], str) and isinstance(header["features"], dict)):
        raise ValueError("the header is malformed")
    if not all(array.dtype.kind in "biuf" and np.isfinite(array).all() for array in arrays.values()):
        raise ValueError("an array holds something other than finite numbers")
    return Model(header["method"], header["features"], arrays)


def _read_array(content: bytes) -> Array:
    # NumPy allocates what an array's own header claims, before it reads any of it.
    file = io.BytesIO(content)
    np.lib.format.read_magic(file)
    shape, _, dtype = np.lib.format.read_array_header_1_0(file)
    if math.prod(shape) * dtype.itemsize > len(content):
        raise ValueError("an array is shorter than its header claims")
    return np.load(io.BytesIO(content), allow_pickle=False)
