"""Volumes over time: Slicer's .seq.nrrd, any 4D image, or one file for each volume."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import nrrd
import numpy as np
import SimpleITK as sitk
from numpy.typing import ArrayLike

from ..core.checks import MAX_COLOUR_CHANNELS, NO_SPACING, as_volume, check_attributes, check_voxel_count
from ..core.geometry import Array
from ..core.volume import Volume
from ..errors import InputError
from .formats import DAMAGED, Format, format_of
from .headers import Header, nrrd_header
from .images import ijk_to_lps, read_volume
from .readers import read_image, reading

MAX_SEQUENCE_VOXELS = 4_000_000_000
"""A sequence in one file is read into memory whole."""
SECONDS_PER_UNIT = {"s": 1.0, "sec": 1.0, "ms": 1e-3, "msec": 1e-3}
NRRD_SIGNS_TO_LPS = {
    "right-anterior-superior": (-1, -1, 1),
    "ras": (-1, -1, 1),
    "left-anterior-superior": (1, -1, 1),
    "las": (1, -1, 1),
}
NIFTI_TIME_UNIT_BITS = 0b111000


@dataclass(frozen=True)
class Frame:
    source: Path
    seconds: float | None
    """None where the file states no time."""
    read: Callable[[], Volume]
    """Gives the volume in LPS, or raises InputError if this one is bad."""


@dataclass(frozen=True, eq=False)
class _Stack:
    arrays: Array
    """Indexed [time, k, j, i], and by channel if in colour."""
    ijk_to_lps: Array
    seconds: Iterable[float] | None


class _NoSequenceError(Exception):
    """Stops the reader at the header."""


def read_frames(paths: Sequence[Path], spacing_mm: ArrayLike | None = None) -> list[Frame]:
    """The frames in one file or, for several files, one frame each, to be read in its turn."""
    if len(paths) != 1:
        return [Frame(path, None, partial(read_volume, path, spacing_mm)) for path in paths]
    stack = _read_stack(paths[0], spacing_needed=spacing_mm is None)
    if stack is None:
        volume = read_volume(paths[0], spacing_mm)
        return [Frame(paths[0], None, lambda: volume)]

    def volume_of(array: Array) -> Volume:
        return as_volume(
            np.ascontiguousarray(array, array.dtype.newbyteorder("=")), stack.ijk_to_lps, spacing_mm
        )

    with reading(paths[0]):
        volume_of(stack.arrays[0])  # What is wrong with one frame's grid is wrong with all.
    times = [None] * len(stack.arrays) if stack.seconds is None else map(float, stack.seconds)
    return [
        Frame(paths[0], seconds, partial(volume_of, array))
        for seconds, array in zip(times, stack.arrays, strict=True)
    ]


def _read_stack(path: Path, spacing_needed: bool) -> _Stack | None:
    """None if the file is no sequence."""
    with reading(path):
        kind = format_of(path)
        if kind is Format.DICOM:
            return None
        if kind is Format.NRRD and (stack := _read_nrrd_list(path, spacing_needed)):
            return stack
        try:
            image = read_image(
                path, spacing_needed, max_voxels=MAX_SEQUENCE_VOXELS, inspect=_require_sequence
            )
        except _NoSequenceError:
            return None
    if image.GetDimension() == 3:
        return _Stack(np.moveaxis(sitk.GetArrayFromImage(image), 3, 0), ijk_to_lps(image), None)
    # Only NIfTI gives its fourth axis a unit, which ITK has turned into seconds.
    timed = kind is Format.NIfTI and int(image.GetMetaData("xyzt_units")) & NIFTI_TIME_UNIT_BITS
    seconds = image.GetOrigin()[3] + image.GetSpacing()[3] * np.arange(image.GetSize()[3])
    return _Stack(sitk.GetArrayFromImage(image), ijk_to_lps(image), seconds if timed else None)


def _require_sequence(reader: sitk.ImageFileReader, _: Header) -> None:
    frames_as_channels = reader.GetDimension() == 3 and reader.GetNumberOfComponents() > MAX_COLOUR_CHANNELS
    if not (frames_as_channels or reader.GetDimension() == 4):
        raise _NoSequenceError
    check_attributes(reader.GetMetaDataKeys())


def _read_nrrd_list(path: Path, spacing_needed: bool) -> _Stack | None:
    """ITK reads no colour sequence, and hides which axis is the list and what its unit is."""
    stated = nrrd_header(path)
    if not stated.has_time_axis:
        return None
    try:
        header = nrrd.read_header(str(path))
        kinds = header["kinds"]
        space = [axis for axis, kind in enumerate(kinds) if kind in ("domain", "space")]
        if len(space) != 3 or header.get("space dimension", 3) != 3:
            return None
        check_voxel_count(header["sizes"].tolist(), MAX_SEQUENCE_VOXELS)
        check_attributes(name for name in header if not name.startswith("MultiVolume."))
        if spacing_needed and not stated.states_spacing:
            raise InputError(NO_SPACING)
        voxels, _ = nrrd.read(str(path))
    except nrrd.NRRDError as error:
        raise InputError(DAMAGED) from error
    time = next(axis for axis, kind in enumerate(kinds) if kind in ("list", "time"))
    colour = [axis for axis in range(len(kinds)) if axis not in (time, *space)]
    matrix = _nrrd_matrix(header, space)
    matrix[:3] *= stated.millimetres_per_unit
    return _Stack(voxels.transpose(time, *space[::-1], *colour), matrix, _nrrd_seconds(header, time))


def _nrrd_matrix(header: Mapping[str, Any], space: list[int]) -> Array:
    matrix = np.eye(4)
    if "space directions" in header:
        matrix[:3, :3] = np.transpose([header["space directions"][axis] for axis in space])
    elif "spacings" in header:
        matrix[:3, :3] = np.diag(header["spacings"][space])
    matrix[:3, 3] = header.get("space origin", 0)
    return np.diag([*NRRD_SIGNS_TO_LPS.get(header.get("space", "").lower(), (1, 1, 1)), 1]) @ matrix


def _nrrd_seconds(header: Mapping[str, Any], time: int) -> Array | None:
    # Slicer calls the list "axis 3" even where colour makes it the fifth.
    values = header.get("axis 0 index values") or header.get("axis 3 index values", "")
    try:
        seconds = np.array(values.split(), dtype=float) * SECONDS_PER_UNIT[header["units"][time].strip('"')]
    except (ValueError, LookupError):  # The index is a name or a frame number, not a time.
        return None
    return seconds if len(seconds) == header["sizes"][time] else None
