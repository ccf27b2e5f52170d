"""Volumes to and from files and SimpleITK images."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np
import SimpleITK as sitk
from numpy.typing import ArrayLike

from ..core.checks import CINE_LOOP, MAX_COLOUR_CHANNELS, TIME_SERIES, as_volume, check_attributes, check_size
from ..core.geometry import Array
from ..core.volume import Volume
from ..errors import InputError
from .atomic import written_whole
from .formats import Format, format_of
from .headers import Header
from .readers import itk_name, read_image, reading


def read_volume(path: Path, spacing_mm: ArrayLike | None = None) -> Volume:
    """The checked grey volume in a file or DICOM folder. `spacing_mm` replaces the stated spacing."""
    with reading(path):
        if format_of(path) is Format.DICOM:
            from .dicom import read_dicom  # Importing pydicom takes longer than a detection.

            return read_dicom(path, spacing_mm)
        image = read_image(path, spacing_needed=spacing_mm is None, inspect=_refuse_non_volume)
        return volume_from_image(image, spacing_mm)


def read_labels(path: Path) -> Volume:
    """A label volume or a Slicer segmentation."""
    with reading(path):
        image = read_image(path)
        if image.GetNumberOfComponentsPerPixel() > 1:
            raise InputError("Its segments overlap; export the needles from Slicer as one label map.")
        return _as_volume(image)


def volume_from_image(image: sitk.Image, spacing_mm: ArrayLike | None = None) -> Volume:
    """A checked grey copy of an image."""
    check_attributes(image.GetMetaDataKeys())
    return _as_volume(image, spacing_mm)


def _as_volume(image: sitk.Image, spacing_mm: ArrayLike | None = None) -> Volume:
    check_size(image.GetSize())
    # A sequence of one volume is that volume.
    array = sitk.GetArrayFromImage(image)[(0,) * (image.GetDimension() - 3)]
    return as_volume(array, ijk_to_lps(image), spacing_mm)


def _refuse_non_volume(reader: sitk.ImageFileReader, header: Header) -> None:
    size, channels = reader.GetSize(), reader.GetNumberOfComponents()
    if len(size) <= 3:
        check_attributes(reader.GetMetaDataKeys())
    # ITK reads a sequence's frames as channels, so that three of them would pass for RGB.
    if header.has_time_axis or channels > MAX_COLOUR_CHANNELS:
        raise InputError(TIME_SERIES if len(size) + (channels > 1) > 3 else CINE_LOOP)
    check_size(size)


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
        try:
            sitk.WriteImage(image, itk_name(draft), useCompression=True, compressionLevel=1)
        except RuntimeError as error:
            raise OSError("the disk is full or does not take this file") from error
