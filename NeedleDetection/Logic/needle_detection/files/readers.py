"""SimpleITK's readers, behind the checks that they lack."""

import struct
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from gzip import BadGzipFile
from pathlib import Path

import SimpleITK as sitk

from ..core.checks import MAX_VOXELS, NO_SPACING, check_voxel_count
from ..errors import InputError
from .formats import DAMAGED, Format, format_of
from .headers import Header, metaimage_header, nrrd_header, plain_nifti

UNKNOWN_FORMAT = "This is no volume in a known format; give NRRD, MetaImage, NIfTI or DICOM."
# What the readers and the header parsers raise for bytes that make no sense.
DAMAGE = (
    RuntimeError,
    ValueError,
    LookupError,
    OverflowError,
    EOFError,
    BadGzipFile,
    struct.error,
    zlib.error,
)

Inspection = Callable[[sitk.ImageFileReader, Header], None]


def about(path: Path, error: InputError) -> str:
    """The error's message, led once by the file's name."""
    return f"{path}: {str(error).removeprefix(f'{path}: ')}"


@contextmanager
def reading(path: Path) -> Iterator[None]:
    """Turns whatever goes wrong with this file into one line that names it."""
    try:
        yield
    except InputError as error:
        raise InputError(about(path, error)) from error
    except MemoryError as error:
        raise InputError(f"{path}: The volume does not fit in this computer's memory; crop it.") from error
    except DAMAGE as error:
        raise InputError(f"{path}: {DAMAGED}") from error
    except OSError as error:
        raise InputError(f"{path}: {error.strerror or error}; check the file and its permissions.") from error


def read_image(
    path: Path,
    spacing_needed: bool = True,
    *,
    max_voxels: int = MAX_VOXELS,
    inspect: Inspection | None = None,
) -> sitk.Image:
    """The whole image, of any dimension, in a file that is not DICOM; in millimetres.

    `inspect` sees the header before any voxel is read, and may refuse it.
    """
    with reading(path), _opened(path, max_voxels) as (reader, header):
        check_voxel_count(reader.GetSize(), max_voxels, reader.GetNumberOfComponents())
        if inspect:
            inspect(reader, header)
        if spacing_needed and not header.states_spacing:
            raise InputError(NO_SPACING)
        image = reader.Execute()
    if (scale := header.millimetres_per_unit) != 1:
        image.SetSpacing([scale * step for step in image.GetSpacing()])
        image.SetOrigin([scale * position for position in image.GetOrigin()])
    return image


def itk_name(path: Path) -> str:
    try:
        str(path).encode()
    except UnicodeEncodeError:  # SimpleITK would abort the process.
        raise InputError("The path is not valid Unicode; rename the file or its folder.") from None
    return str(path)


def itk_reader(path: Path, image_io: str) -> sitk.ImageFileReader:
    """A reader that has read the header. Naming `image_io` frees it from the case of the file's ending."""
    reader = sitk.ImageFileReader()
    reader.SetImageIO(image_io)
    reader.SetFileName(itk_name(path))
    reader.ReadImageInformation()
    return reader


@contextmanager
def _opened(path: Path, max_voxels: int) -> Iterator[tuple[sitk.ImageFileReader, Header]]:
    match format_of(path):
        case Format.NRRD:
            header = nrrd_header(path)
            yield itk_reader(path, "NrrdImageIO"), header
        case Format.MetaImage:
            header = metaimage_header(path, max_voxels)
            yield itk_reader(path, "MetaImageIO"), header
        case Format.NIfTI:
            with plain_nifti(path, max_voxels) as (plain, header):
                yield itk_reader(plain, "NiftiImageIO"), header
        case Format.DICOM:
            raise InputError("DICOM cannot be used here; load it in Slicer and save it as .nrrd.")
        case _:
            try:
                reader = itk_reader(path, "")
            except RuntimeError:
                raise InputError(UNKNOWN_FORMAT) from None
            # These readers report exactly 1 for an axis that they know nothing of, as across a TIFF stack.
            yield reader, Header(states_spacing=1.0 not in reader.GetSpacing())
