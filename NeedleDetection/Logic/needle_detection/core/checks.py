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
MAX_COLOUR_CHANNELS = 4
MIN_SLICES = 4
"""With fewer there is no cross-section of a needle to be seen."""
MAX_VOXEL_DIAMETERS = 2.5
"""In voxels wider than this many diameters, a needle's echo is averaged away."""
MIN_EXTENT_DIAMETERS = 3.0
SPECKLE_SHARE = 0.15
"""In ultrasound, far more of the changes in value are followed at once by a third value."""
FEW_LABELS, MAX_LABELS = 12, 100
SEARCH_SLACK_MM = 3.0

PLACEHOLDER_SPACING_NOTE = (
    "The spacing is exactly 1 mm on all axes, which is often a placeholder; "
    "if it is, give the true spacing, or all sizes will be wrong."
)
LABEL_MAP = "This is a label map, not an ultrasound image; choose the volume that it was drawn on."
TIME_SERIES = "This is a 4D sequence of volumes; follow the needle through it with `needle-detection track`."
CINE_LOOP = "This is a 2D cine loop, whose third axis is time; export a 3D volume from the scanner."
SWEEP = (
    "This is a tracked sweep of 2D frames, not a volume; "
    "reconstruct it first with Plus's VolumeReconstructor or SlicerIGT's Volume Reconstruction."
)
NO_SPACING = "The file does not state its voxel spacing; give it in mm with --spacing X Y Z."


def check_size(size: Sequence[int]) -> None:
    """Refuses a grid, given as its voxels along each axis, that is no volume or is over the limit."""
    shape = " x ".join(map(str, size))
    if len(size) < 3 or min(size[:3]) <= 1:
        raise InputError(f"This is a 2D image ({shape}), not a volume; export a 3D volume from the scanner.")
    if math.prod(size[3:]) > 1:
        raise InputError(TIME_SERIES)
    if min(size[:3]) < MIN_SLICES:
        raise InputError(f"This image ({shape}) is too thin; give a volume of {MIN_SLICES} or more slices.")
    check_voxel_count(size)


def check_voxel_count(size: Sequence[int], limit: int = MAX_VOXELS, channels: int = 1) -> None:
    """Channels past those of a colour are the frames of a sequence, and count as voxels."""
    size = [*size, channels] if channels > MAX_COLOUR_CHANNELS else size
    if math.prod(size) > limit:
        raise InputError(
            f"The size of {' x '.join(map(str, size))} is over the limit of {limit // 10**6} million voxels; "
            "crop the volume, or export it again if its header is damaged."
        )


def check_attributes(names: Iterable[str]) -> None:
    """Refuses what the names of a file's header fields, or of a node's attributes, show to be no volume."""
    for name in names:
        # Plus writes `Kinds = domain domain list` for reconstructed volumes too: only a second frame tells.
        if name.startswith("Seq_Frame0001_"):
            raise InputError(SWEEP)
        if name.startswith("Segment0_"):
            raise InputError(LABEL_MAP)


def as_volume(array: Array, ijk_to_world: Array, spacing_mm: ArrayLike | None = None) -> Volume:
    """A checked grey volume from voxels indexed [k, j, i] or [k, j, i, channel]. Grey voxels are not copied.

    `spacing_mm` replaces the matrix's spacing along i, j and k; its origin and directions stay.
    """
    if array.ndim > 4:
        raise InputError(TIME_SERIES)
    check_size(array.shape[:3][::-1])
    if array.dtype.kind not in "buif":
        raise InputError(f"The voxels are of type {array.dtype}; export the B-mode (grey) volume.")
    matrix = np.array(ijk_to_world, dtype=float)
    if matrix.shape != (4, 4):
        raise InputError(f"The volume's matrix has the shape {matrix.shape}; give a 4x4 matrix.")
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
    if channels > MAX_COLOUR_CHANNELS:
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


def check_search(volume: Volume, settings: Settings) -> None:
    """Refuses a hint or a region beside the volume: "no needle" would hide that RAS was given for LPS."""
    places = {
        "hint": None if settings.hint is None else settings.hint[None],
        "region": None if settings.region is None else settings.region.corners,
    }
    slack = SEARCH_SLACK_MM / volume.spacing_mm
    for name, points in places.items():
        if points is None:
            continue
        ijk = volume.to_ijk(points)
        if (ijk.max(axis=0) < -slack).any() or (ijk.min(axis=0) > volume.size - 1 + slack).any():
            raise InputError(
                f"The {name} lies outside the volume; give it in the volume's world, which for files is LPS "
                "(Slicer's R and A with their signs changed)."
            )


def _is_label_map(array: Array) -> bool:
    """Whether the voxels are flat patches of a few values. A few slices settle it for most ultrasound."""
    if _has_speckle(array[len(array) // 8 :: max(len(array) // 3, 1)]) or array.min() == array.max():
        return False
    if _has_speckle(array) or len(values := np.unique(array)) > MAX_LABELS:
        return False
    # A dim, smooth image is flat too, but it passes through its levels one by one.
    before, after = array[..., :-1], array[..., 1:]
    changed = before != after
    steps = np.searchsorted(values, after[changed]) - np.searchsorted(values, before[changed])
    return len(values) <= FEW_LABELS or bool(np.count_nonzero(np.abs(steps) == 1) < len(steps) / 2)


def _has_speckle(slices: Array) -> bool:
    """Grey levels change from voxel to voxel; a label changes once, at its edge, and then stays."""
    for rows in (slices, slices.swapaxes(1, 2)):
        changes = rows[..., 1:] != rows[..., :-1]
        onwards = changes[..., 1:] & changes[..., :-1] & (rows[..., 2:] != rows[..., :-2])
        if np.count_nonzero(onwards) > SPECKLE_SHARE * np.count_nonzero(changes):
            return True
    return False


def _millimetres(sizes: Array) -> str:
    return " x ".join(f"{size:.3g}" for size in sizes) + " mm"
