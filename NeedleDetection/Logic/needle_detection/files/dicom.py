"""DICOM volumes: a folder of slices, or one multi-frame file.

SimpleITK decodes the pixels. The geometry is taken from the tags here, because ITK falls back to 1 mm for
most of those that ultrasound uses (DICOM PS3.3: A.59, Enhanced US Volume; C.8.5.5, US Region Calibration).
"""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pydicom
import SimpleITK as sitk
from numpy.typing import ArrayLike
from pydicom.errors import BytesLengthException, InvalidDicomError

from ..core.checks import (
    CINE_LOOP,
    LABEL_MAP,
    MIN_SLICES,
    NO_SPACING,
    SWEEP,
    TIME_SERIES,
    as_volume,
    check_size,
    check_voxel_count,
)
from ..core.geometry import Array
from ..core.volume import Volume
from ..errors import InputError
from .formats import DAMAGED, VENDOR_FORMAT, is_dicom
from .readers import itk_reader

# Private creators under which GE, Philips and Eigen keep volumes, or their geometry.
VENDOR_CREATORS = ("KRETZ_US", "GEMS_Ultrasound_MovieGroup", "Philips US Imaging DD 03", "Philips3D", "Eigen")
PHILIPS_CARTESIAN_CLASS = "1.2.840.113543.6.6.1.3.10002"
CENTIMETRES = 3
"""The code for cm in Physical Units X Direction and Y Direction."""
UNDEFINED_LENGTH = 0xFFFFFFFF
MAX_SLICE_OFFSET = 0.25
"""How far from an even stack a slice may lie, in slice steps; exporters round positions."""


@dataclass(frozen=True)
class Frame:
    """One slice: a whole file, or a frame of a multi-frame file."""

    path: Path
    dataset: pydicom.Dataset
    index: int

    def grouped(self, macro: str, keyword: str) -> Any:
        """An attribute from this frame's functional groups or the shared ones; None if neither has it."""
        own = self.dataset.get("PerFrameFunctionalGroupsSequence") or ()
        for group in (
            *own[self.index : self.index + 1],
            *self.dataset.get("SharedFunctionalGroupsSequence", ()),
        ):
            for item in group.get(macro, ()):
                if value := item.get(keyword):
                    return value
        return None

    def get(self, macro: str, keyword: str) -> Any:
        return self.grouped(macro, keyword) or self.dataset.get(keyword)


def read_dicom(path: Path, spacing_mm: ArrayLike | None = None) -> Volume:
    with warnings.catch_warnings(action="ignore"):  # pydicom remarks on every tag that bends the standard.
        try:
            frames = _frames(_series(path))
            frames, ijk_to_lps = _stack(frames, spacing_needed=spacing_mm is None)
        except (InvalidDicomError, BytesLengthException, AttributeError, TypeError) as error:
            raise InputError(DAMAGED) from error
    pixels = {file: _pixels(file) for file in {frame.path for frame in frames}}
    return as_volume(np.stack([pixels[frame.path][frame.index] for frame in frames]), ijk_to_lps, spacing_mm)


def _series(path: Path) -> dict[Path, pydicom.Dataset]:
    """The files of the one series at `path`, by instance number."""
    files = sorted(filter(is_dicom, path.iterdir())) if path.is_dir() else [path]
    datasets = {file: _dataset(file) for file in files if file.name.upper() != "DICOMDIR"}
    images = {file: dataset for file, dataset in datasets.items() if "Rows" in dataset}
    if not images:
        _refuse_vendor_format(list(datasets.values()))
        raise InputError(
            "It holds no DICOM image; give a volume's file, or the folder that holds its slices."
        )
    series = {dataset.get("SeriesInstanceUID") for dataset in images.values()}
    if len(series) > 1:
        raise InputError(f"The folder holds {len(series)} DICOM series; give each a folder of its own.")
    if len(images) > 1 and any(_frame_count(dataset) > 1 for dataset in images.values()):
        raise InputError("The folder holds several multi-frame DICOM files; give the files themselves.")
    return dict(sorted(images.items(), key=lambda image: image[1].get("InstanceNumber") or 0))


def _dataset(path: Path) -> pydicom.Dataset:
    dataset = pydicom.dcmread(path, defer_size=1024)
    if "Rows" in dataset:
        check_voxel_count([dataset.Columns, dataset.Rows, _frame_count(dataset)])
        # GDCM would fill the missing part with zeros.
        pixels: Any = dataset.get_item("PixelData", keep_deferred=True)
        if pixels is None:
            raise InputError(DAMAGED)
        if pixels.length != UNDEFINED_LENGTH and not dataset.file_meta.TransferSyntaxUID.is_deflated:
            wanted = dataset.Columns * dataset.Rows * _frame_count(dataset) * dataset.BitsAllocated // 8
            if path.stat().st_size - pixels.value_tell < max(pixels.length, wanted):
                raise InputError(DAMAGED)
    elif not dataset or ("SOPClassUID" in dataset and "Image Storage" in dataset.SOPClassUID.name):
        raise InputError(DAMAGED)
    return dataset


def _frame_count(dataset: pydicom.Dataset) -> int:
    return int(dataset.get("NumberOfFrames") or 1)


def _frames(series: dict[Path, pydicom.Dataset]) -> list[Frame]:
    """The B-mode frames; an Enhanced US Volume may hold flow frames at the same places."""
    if any(dataset.get("Modality") == "SEG" for dataset in series.values()):
        raise InputError(LABEL_MAP)
    frames = [
        Frame(path, data, index) for path, data in series.items() for index in range(_frame_count(data))
    ]
    kinds = [frame.grouped("ImageDataTypeSequence", "DataType") for frame in frames]
    frames = [frame for frame, kind in zip(frames, kinds, strict=True) if kind in (None, "TISSUE_INTENSITY")]
    if not frames:
        raise InputError("It holds no B-mode frames; export the grey volume.")
    return frames


def _stack(frames: list[Frame], spacing_needed: bool) -> tuple[list[Frame], Array]:
    """The frames in slice order, and the matrix from (column, row, slice) to LPS."""
    first = frames[0]
    positions, orientations = _placements(frames)
    row, column = orientations[0].reshape(2, 3)
    normal = np.cross(row, column)
    if not np.allclose(orientations, orientations[0], atol=1e-3):
        raise InputError(SWEEP)
    if np.ptp(positions, axis=0).any():
        order = np.argsort(positions @ normal)
        frames, positions = [frames[index] for index in order], positions[order]
        step = _even_step(positions)
    else:
        step = normal * _slice_spacing(frames, spacing_needed)
    check_size([first.dataset.Columns, first.dataset.Rows, len(frames)])
    width, height = _pixel_spacing(first) if spacing_needed else (1.0, 1.0)
    ijk_to_lps = np.eye(4)
    ijk_to_lps[:3] = np.column_stack([row * width, column * height, step, positions[0]])
    return frames, ijk_to_lps


def _placements(frames: list[Frame]) -> tuple[Array, Array]:
    """Each frame's position and orientation: in the patient if the file says so, else in its own volume."""
    for space, macro in (("Patient", "Sequence"), ("Volume", "VolumeSequence")):
        positions = [frame.get(f"PlanePosition{macro}", f"ImagePosition{space}") for frame in frames]
        orientations = [frame.get(f"PlaneOrientation{macro}", f"ImageOrientation{space}") for frame in frames]
        if all(positions):
            break
    return (
        np.array([position or (0, 0, 0) for position in positions], dtype=float),
        np.array([orientation or (1, 0, 0, 0, 1, 0) for orientation in orientations], dtype=float),
    )


def _even_step(positions: Array) -> Array:
    places = np.unique(positions.round(3), axis=0, return_counts=True)[1]
    if places.min() > 1:
        raise InputError(f"{TIME_SERIES} Save it from Slicer as .seq.nrrd first.")
    step = (positions[-1] - positions[0]) / (len(positions) - 1)
    offsets = positions - np.linspace(positions[0], positions[-1], len(positions))
    if np.linalg.norm(offsets, axis=1).max() > MAX_SLICE_OFFSET * np.linalg.norm(step):
        raise InputError(
            "The slices are unevenly spaced, or some are missing or repeated; export them again."
        )
    return step


def _slice_spacing(frames: list[Frame], spacing_needed: bool) -> float:
    """The distance between frames that have no positions of their own. Slice Thickness is not that."""
    dataset = frames[0].dataset
    if dataset.get("SOPClassUID") == PHILIPS_CARTESIAN_CLASS:
        raise InputError(VENDOR_FORMAT)
    spacing = frames[0].get("PixelMeasuresSequence", "SpacingBetweenSlices")
    if spacing and len(frames) > 1:
        return float(spacing)
    _refuse_vendor_format([dataset])
    if len(frames) == 1:
        raise InputError("This is one 2D DICOM image; give the folder that holds all the volume's slices.")
    if "FrameTime" in dataset or "FrameTimeVector" in dataset or len(frames) < MIN_SLICES:
        raise InputError(CINE_LOOP)
    if spacing_needed:
        raise InputError(
            "It states no spacing between its frames, so it is probably a 2D cine loop whose third axis is "
            "time; export a 3D volume or, if it is one, give --spacing X Y Z."
        )
    return 1.0


def _pixel_spacing(frame: Frame) -> tuple[float, float]:
    """A pixel's width and height in mm."""
    stated = [
        (10 * abs(region.PhysicalDeltaX), 10 * abs(region.PhysicalDeltaY))
        for region in frame.dataset.get("SequenceOfUltrasoundRegions", ())
        if region.get("PhysicalUnitsXDirection") == region.get("PhysicalUnitsYDirection") == CENTIMETRES
    ]
    if spacing := frame.get("PixelMeasuresSequence", "PixelSpacing"):
        height, width = map(float, spacing)
        # Beside a calibrated region, exactly 1 mm is a placeholder.
        if not (stated and width == height == 1):
            stated.append((width, height))
    if not stated or not np.min(stated) > 0:
        raise InputError(NO_SPACING)
    if not np.allclose(stated, stated[0], rtol=0.01):
        raise InputError("Its tags state different pixel sizes; give the right one with --spacing X Y Z.")
    return stated[0]


def _refuse_vendor_format(datasets: Sequence[pydicom.Dataset]) -> None:
    for dataset in datasets:
        tags = [tag for tag in dataset.keys() if tag.is_private_creator]  # noqa: SIM118 (iterating reads all)
        if any(str(dataset[tag].value).startswith(VENDOR_CREATORS) for tag in tags):
            raise InputError(VENDOR_FORMAT)


def _pixels(path: Path) -> Array:
    """A file's frames, indexed [frame, row, column] and perhaps by colour."""
    return sitk.GetArrayFromImage(itk_reader(path, "GDCMImageIO").Execute())
