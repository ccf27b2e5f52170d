"""Which format a file holds, judged by its first bytes and held against its name."""

import re
import zlib
from enum import Enum
from pathlib import Path

from ..core.checks import CINE_LOOP
from ..errors import InputError

VENDOR_FORMAT = (
    "This is a scanner maker's own format; "
    "import it with Slicer's SlicerHeart extension and save the volume as .nrrd."
)
DAMAGED = "The file is damaged or cut short; copy or export it again."
VENDOR_SUFFIXES = (".vol", ".v00", ".mvl", ".4dv", ".3dd")
VIDEO_SUFFIXES = (".avi", ".mp4", ".mov", ".mkv", ".wmv", ".gif")
GZIP_MAGIC = b"\x1f\x8b"
HEAD_BYTES = 4096


class Format(Enum):
    """Each with the endings of its file names."""

    NRRD = (".nrrd", ".nhdr")
    MetaImage = (".mha", ".mhd")
    NIfTI = (".nii", ".nii.gz")
    DICOM = (".dcm",)
    OTHER = ()


def format_of(path: Path) -> Format:
    """Refuses a file that is empty, misnamed, or known to need other software."""
    if path.is_dir():
        return Format.DICOM
    if not path.is_file():
        raise InputError("There is no such file; check the path.")
    head = _head(path)
    if not head:
        raise InputError("The file is empty; copy or export it again.")
    held = _by_content(head)
    named = next((kind for kind in Format if path.name.lower().endswith(kind.value)), Format.OTHER)
    if head.startswith(b"KRETZFILE") or (held is Format.OTHER and path.suffix.lower() in VENDOR_SUFFIXES):
        raise InputError(VENDOR_FORMAT)
    if path.suffix.lower() in VIDEO_SUFFIXES:
        raise InputError(CINE_LOOP)
    if named in (held, Format.OTHER):
        return held
    if held is Format.OTHER:
        raise InputError(f"The file is named as {named.name} but holds something else; export it again.")
    raise InputError(
        f"The file is named as {named.name} but holds {held.name}; rename it to {held.value[0]}."
    )


def is_dicom(path: Path) -> bool:
    return path.is_file() and _by_content(_head(path)) is Format.DICOM


def _head(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(HEAD_BYTES)


def _by_content(head: bytes) -> Format:
    if head.startswith(b"NRRD000"):
        return Format.NRRD
    if head[128:132] == b"DICM":
        return Format.DICOM
    if re.search(rb"^\s*(ObjectType|NDims)\s*=", head, re.MULTILINE):
        return Format.MetaImage
    if head.startswith(GZIP_MAGIC):
        head = zlib.decompressobj(wbits=31).decompress(head, HEAD_BYTES)
    return Format.NIfTI if head[344:348] == b"n+1\0" else Format.OTHER
