"""What counts as a 3D ultrasound volume. The panel, the command line and Python share these rules."""

import math
from collections.abc import Iterable, Sequence

import numpy as np
from numpy.typing import ArrayLike

from ..errors import InputError
from .geometry import Array
from .settings import Settings, as_vector
from .volume import Volume

MAX_VOXELS = 500_000_000
MIN_SLICES = 4
"""With fewer there is no cross-section of a needle to be seen."""
MAX_VOXEL_DIAMETERS = 2.5
"""In voxels wider than this many diameters, a needle's echo is averaged away."""
MIN_EXTENT_DIAMETERS = 3.0
SPECKLE_SHARE = 0.15
"""In ultrasound, far more than this share of neighbouring voxels differ; inside labels, hardly any."""

PLACEHOLDER_SPACING_NOTE = (
    "The spacing is exactly 1 mm on all axes, which is often a placeholder; "
    "if it is, give the true spacing, or all sizes will be wrong."
)
LABEL_MAP = "This is a label map, not an ultrasound image; choose the volume that it was drawn on."
TIME_SERIES = "This is a 4D sequence of volumes; follow the needle through it with `needle-detection track`."
CINE_LOOP = "This is a 2D cine loop, whose third axis is time; export a 3D volume from the scanner."
NO_SPACING = "The file does not state its voxel spacing; give it in mm with --spacing X Y Z."


def check_size(size: Sequence[int]) -> None:
    """Refuses a grid, given as its voxels along each axis, that is no volume or is over the limit."""
    shape = " x ".join(map(str, size))
    if len(size) < 3 or min(size) <= 1:
        raise InputError(f"This is a 2D image ({shape}), not a volume; export a 3D volume from the scanner.")
    if len(size) > 3:
        raise InputError(TIME_SERIES)
    if min(size) < MIN_SLICES:
        raise InputError(f"This image ({shape}) is too thin; give a volume of {MIN_SLICES} or more slices.")
    if math.prod(size) > MAX_VOXELS:
        raise InputError(
            f"The size of {shape} is over the limit of {MAX_VOXELS // 10**6} million voxels; "
            "crop the volume, or export it again if its header is damaged."
        )


def check_attributes(names: Iterable[str]) -> None:
    """Refuses what the names of a file's header fields, or of a node's attributes, show to be no volume."""
    for name in names:
        # Plus keeps `Kinds = domain domain list` in reconstructed volumes too: only these fields tell.
        if name.startswith("Seq_Frame"):
            raise InputError(
                "This is a recorded sweep of 2D frames, not a volume; "
                "reconstruct it first with Plus's VolumeReconstructor or SlicerIGT's Volume Reconstruction."
            )
        if name.startswith(("Segment0_", "Segmentation_")):
            raise InputError(LABEL_MAP)
        if name.startswith("MultiVolume."):
            raise InputError(TIME_SERIES)


def as_volume(array: Array, ijk_to_world: Array, spacing_mm: ArrayLike | None = None) -> Volume:
    """A checked grey volume from voxels indexed [k, j, i] or [k, j, i, channel]. Grey voxels are not copied.

    `spacing_mm` replaces the matrix's spacing along i, j and k; its origin and directions stay.
    """
    check_size(array.shape[:3][::-1] + array.shape[4:])
    if array.dtype.kind not in "buif":
        raise InputError(f"The voxels are of type {array.dtype}; export the B-mode (grey) volume.")
    matrix = np.array(ijk_to_world, dtype=float)
    if not np.isfinite(matrix).all() or np.linalg.matrix_rank(matrix[:3, :3]) < 3:
        raise InputError("The volume's axes are flat or not numbers; correct its spacing and transforms.")
    if spacing_mm is not None:
        matrix[:3, :3] *= checked_spacing(spacing_mm) / np.linalg.norm(matrix[:3, :3], axis=0)
    return Volume(to_grey(array) if array.ndim == 4 else array, matrix)


def checked_spacing(spacing_mm: ArrayLike) -> Array:
    spacing = as_vector(spacing_mm, "spacing")
    if spacing.min() <= 0:
        raise InputError(f"The spacing is {_millimetres(spacing)}; give three sizes above zero.")
    return spacing


def to_grey(array: Array) -> Array:
    """The brightness of grey, grey-alpha, RGB or RGBA voxels [k, j, i, channel]."""
    channels = array.shape[3]
    if channels > 4:
        raise InputError(f"There are {channels} values in each voxel. {TIME_SERIES}")
    if channels < 3:
        return np.ascontiguousarray(array[..., 0])
    # The brightest channel: exact for grey, and in step with the echo under a scanner's sepia or blue tint.
    return np.maximum(np.maximum(array[..., 0], array[..., 1]), array[..., 2])


def check_volume(volume: Volume, settings: Settings) -> tuple[str, ...]:
    """Refuses a volume in which this needle could not be seen. Returns the notes for the result."""
    spacing, diameter = volume.spacing_mm, settings.diameter_mm
    remedy = "correct the spacing (--spacing X Y Z) or the diameter."
    # Thick slices are ordinary, so the coarsest axis does not count.
    if np.median(spacing) > MAX_VOXEL_DIAMETERS * diameter:
        raise InputError(
            f"A {diameter:g} mm needle cannot be seen at a spacing of {_millimetres(spacing)}; {remedy}"
        )
    extent = spacing * volume.size
    if np.median(extent) < MIN_EXTENT_DIAMETERS * diameter:
        raise InputError(
            f"At a spacing of {_millimetres(spacing)} the volume measures only {_millimetres(extent)}, "
            f"too little for a {diameter:g} mm needle; {remedy}"
        )
    if _is_label_map(volume.array):
        raise InputError(LABEL_MAP)
    return (PLACEHOLDER_SPACING_NOTE,) if np.allclose(spacing, 1, rtol=0, atol=1e-6) else ()


def _is_label_map(array: Array) -> bool:
    """Whether the voxels are flat patches on a background. A few slices settle it for real ultrasound."""
    few_slices = array[len(array) // 8 :: max(len(array) // 4, 1)]
    if _has_speckle(few_slices):
        return False
    return bool(np.fmin.reduce(array, axis=None) < np.fmax.reduce(array, axis=None)) and not _has_speckle(
        array
    )


def _has_speckle(slices: Array) -> bool:
    background = slices[0, 0, 0]
    inside = (slices != background) & (slices == slices)  # NaN is never inside.
    for ahead, behind in ((np.s_[..., 1:], np.s_[..., :-1]), (np.s_[:, 1:], np.s_[:, :-1])):
        pairs = inside[ahead] & inside[behind]
        differing = np.count_nonzero(pairs & (slices[ahead] != slices[behind]))
        if differing > SPECKLE_SHARE * np.count_nonzero(pairs):
            return True
    return False


def _millimetres(sizes: Array) -> str:
    return " x ".join(f"{size:.3g}" for size in sizes) + " mm"
