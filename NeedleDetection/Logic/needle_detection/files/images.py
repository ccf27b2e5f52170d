"""Volumes to and from files and SimpleITK images."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np
import SimpleITK as sitk
from numpy.typing import ArrayLike

from ..core.checks import as_volume, check_attributes, check_size
from ..core.geometry import Array
from ..core.volume import Volume
from ..errors import InputError
from .atomic import written_whole


def read_volume(path: Path, spacing_mm: ArrayLike | None = None) -> Volume:
    """The checked grey volume in a file or DICOM folder. `spacing_mm` replaces the stated spacing."""
    try:
        return volume_from_image(sitk.ReadImage(path), spacing_mm)
    except RuntimeError as error:
        raise InputError(f"{path}: cannot be read") from error


def volume_from_image(image: sitk.Image, spacing_mm: ArrayLike | None = None) -> Volume:
    check_attributes(image.GetMetaDataKeys())
    check_size(image.GetSize())
    return as_volume(sitk.GetArrayFromImage(image), ijk_to_lps(image), spacing_mm)


def ijk_to_lps(image: sitk.Image) -> Array:
    """The 4x4 matrix of an image's first three axes."""
    matrix = np.eye(4)
    matrix[:3, :3] = (np.reshape(image.GetDirection(), (image.GetDimension(), -1)) * image.GetSpacing())[
        :3, :3
    ]
    matrix[:3, 3] = image.GetOrigin()[:3]
    return matrix


def image_from_volume(volume: Volume) -> sitk.Image:
    image = sitk.GetImageFromArray(volume.array, isVector=False)
    image.SetSpacing(volume.spacing_mm.tolist())
    image.SetDirection((volume.ijk_to_world[:3, :3] / volume.spacing_mm).ravel().tolist())
    image.SetOrigin(volume.ijk_to_world[:3, 3].tolist())
    return image


def write_volume(path: Path, volume: Volume, fields: Mapping[str, str] | None = None) -> None:
    """Writes a single-file format, with no header fields but the geometry and `fields`."""
    image = image_from_volume(volume)
    for name, value in (fields or {}).items():
        image.SetMetaData(name, value)
    with written_whole(path) as draft:
        sitk.WriteImage(image, draft, useCompression=True, compressionLevel=1)


def read_labels(path: Path) -> Volume:
    """A label volume or a Slicer segmentation."""
    image = sitk.ReadImage(path)
    return as_volume(sitk.GetArrayFromImage(image), ijk_to_lps(image))
