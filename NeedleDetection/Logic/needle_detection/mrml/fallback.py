"""Slicer loads a cine loop, a sweep or an unstated spacing as 1 mm voxels, without a word. The file tells."""

from contextlib import suppress
from functools import lru_cache
from pathlib import Path

import numpy as np

from ..core.geometry import Array
from ..errors import InputError
from ..files.formats import is_dicom
from ..files.images import read_volume
from .nodes import Node


def suspect_file(node: Node) -> Path | None:
    """The one file that the node was loaded from, if its spacing may be Slicer's fallback."""
    storage, spacing = node.GetStorageNode(), node.GetSpacing()
    if (
        spacing[2] != 1
        or storage is None
        or storage.GetNumberOfFileNames() > 1
        or node.GetModifiedSinceRead()
    ):
        return None
    path = Path(storage.GetFullNameFromFileName())
    return path if path.is_file() and (spacing == (1, 1, 1) or is_dicom(path)) else None


def check_against_file(path: Path, loaded_spacing_mm: Array) -> None:
    """Refuses what the command line would, and a spacing other than the one that the file states."""
    # DICOM needs pydicom, which Slicer brings but slicer-core does not.
    with suppress(ImportError):
        stated_mm = _stated_spacing(path, path.stat().st_mtime_ns)
        if not np.allclose(stated_mm, loaded_spacing_mm, rtol=1e-3):
            sizes = " x ".join(f"{size:.4g}" for size in stated_mm)
            raise InputError(
                f"The file states {sizes} mm voxels, which Slicer missed; give that with --spacing X Y Z."
            )


@lru_cache(maxsize=16)
def _stated_spacing(path: Path, _modified_at: int) -> Array:
    return read_volume(path).spacing_mm
