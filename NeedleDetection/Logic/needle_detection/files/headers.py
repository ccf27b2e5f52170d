"""What SimpleITK does not tell about a file: whether it states a spacing, and whether it is whole.

SimpleITK reads an unstated spacing as 1 mm, and the missing end of some files as voxels.
"""

import gzip
import math
import re
import struct
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from ..core.checks import check_voxel_count
from ..errors import InputError
from .formats import DAMAGED, GZIP_MAGIC

MILLIMETRES_PER_UNIT = {"mm": 1.0, "um": 1e-3, "µm": 1e-3, "micron": 1e-3, "cm": 10.0, "m": 1e3}
MAX_LINE_BYTES = CHUNK_BYTES = 1 << 20
NIFTI_HEADER_BYTES = 348
METAIMAGE_BYTES = {"CHAR": 1, "SHORT": 2, "INT": 4, "LONG": 4, "LONG_LONG": 8, "FLOAT": 4, "DOUBLE": 8}


@dataclass(frozen=True)
class Header:
    states_spacing: bool
    has_time_axis: bool = False
    millimetres_per_unit: float = 1.0


def nrrd_header(path: Path) -> Header:
    fields, _ = _text_fields(path, ": ", last_key="")
    _data_file(path, fields.get("data file") or fields.get("datafile"))
    steps = re.findall(r"\((.*?)\)", fields.get("space directions", "")) or fields.get("spacings", "").split()
    lengths = np.array([np.linalg.norm(np.array(step.split(","), dtype=float)) for step in steps])
    units = re.findall(r'"(.+?)"', fields.get("space units") or fields.get("units", ""))
    axes = zip(fields.get("kinds", "").split(), fields["sizes"].split(), strict=False)
    return Header(
        states_spacing=bool(np.count_nonzero(lengths > 0) >= 3),
        has_time_axis=any(kind in ("list", "time") and int(size) > 1 for kind, size in axes),
        millimetres_per_unit=MILLIMETRES_PER_UNIT.get(units[0], 1.0) if units else 1.0,
    )


def metaimage_header(path: Path, max_voxels: int) -> Header:
    """Also refuses a file whose voxels are not all there."""
    fields, header_bytes = _text_fields(path, "=", last_key="ElementDataFile")
    size = [int(count) for count in fields["DimSize"].split()]
    check_voxel_count(size, max_voxels)
    element = fields["ElementType"].removeprefix("MET_").removeprefix("U").removesuffix("_ARRAY")
    wanted = math.prod(size) * int(fields.get("ElementNumberOfChannels", 1)) * METAIMAGE_BYTES[element]
    local = fields["ElementDataFile"].upper() == "LOCAL"
    if data := (path if local else _data_file(path, fields["ElementDataFile"])):
        start = header_bytes if local else max(int(fields.get("HeaderSize", 0)), 0)
        if fields.get("CompressedData", "").lower() == "true":
            _check_stream(data, start, int(fields.get("CompressedDataSize", 0)) or math.inf, wanted)
        else:
            _at_least(data, start + wanted)
    spacing = np.array((fields.get("ElementSpacing") or fields.get("ElementSize", "")).split(), dtype=float)
    if not (np.abs(spacing) > 0).all():  # ITK would refuse it even with another spacing given.
        raise InputError("Its ElementSpacing is zero or no number; write the true one into the header.")
    return Header(states_spacing=len(spacing) >= 3)


@contextmanager
def plain_nifti(path: Path, max_voxels: int) -> Iterator[tuple[Path, Header]]:
    """The file as a whole, uncompressed .nii, with its header.

    Given `a.nii.gz`, ITK takes the voxels of an `a.nii` beside it, and it checks no checksum. So anything
    but a plain .nii is unpacked into a private folder.
    """
    with path.open("rb") as file:
        compressed = file.read(2) == GZIP_MAGIC
    with gzip.open(path) if compressed else path.open("rb") as file:
        head = file.read(NIFTI_HEADER_BYTES)
        order = "<" if int.from_bytes(head[:4], "little") == NIFTI_HEADER_BYTES else ">"
        dimension, *size = struct.unpack_from(f"{order}8h", head, 40)
        bits, *spacing, offset = struct.unpack_from(f"{order}h6x3f16xf", head, 72)
        check_voxel_count(size[:dimension], max_voxels)
        wanted = int(offset) + math.prod(size[:dimension]) * bits // 8
        header = Header(states_spacing=all(abs(step) > 0 for step in spacing))
        if path.suffix == ".nii" and not compressed:
            yield _at_least(path, wanted), header
            return
        with TemporaryDirectory() as folder:
            with (plain := Path(folder, "volume.nii")).open("wb") as copy:
                copy.write(head)
                while copy.tell() <= wanted and (chunk := file.read(CHUNK_BYTES)):
                    copy.write(chunk)
            yield _at_least(plain, wanted), header


def _at_least(path: Path, byte_count: int) -> Path:
    if path.stat().st_size < byte_count:
        raise InputError(DAMAGED)
    return path


def _text_fields(path: Path, separator: str, last_key: str) -> tuple[dict[str, str], int]:
    """The fields of a text header up to `last_key`, and the header's length in bytes."""
    fields = {}
    with path.open("rb") as file:
        while line := file.readline(MAX_LINE_BYTES):
            key, _, value = line.decode(errors="replace").partition(separator)
            fields[key.strip()] = value.strip()
            if key.strip() == last_key:
                break
        return fields, file.tell()


def _data_file(header: Path, name: str | None) -> Path | None:
    """The one file that holds a detached header's voxels; None for a list or pattern of files."""
    if not name or name.startswith("LIST") or re.search(r"%\d*d", name):
        return None
    if not (data := header.parent / name).is_file():
        raise InputError(f"Its voxels are in {name}, which is missing; put that file beside it.")
    return data


def _check_stream(path: Path, start: int, packed_bytes: float, wanted: int) -> None:
    """Refuses a zlib or gzip stream unless it ends within `packed_bytes` and holds just `wanted` bytes."""
    inflater, total = zlib.decompressobj(wbits=32 + zlib.MAX_WBITS), 0
    with path.open("rb") as file:
        file.seek(start)
        # Small pieces, since one may grow a thousandfold.
        while total <= wanted and not inflater.eof and (piece := file.read(1 << 16)):
            total += len(inflater.decompress(piece))
        if (
            total != wanted
            or not inflater.eof
            or file.tell() - len(inflater.unused_data) > start + packed_bytes
        ):
            raise InputError(DAMAGED)
