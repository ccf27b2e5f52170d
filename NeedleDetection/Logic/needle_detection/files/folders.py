"""Each volume's results get a folder that no other volume's can overwrite."""

import hashlib
import json
import os
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import count
from pathlib import Path
from typing import Any

from ..errors import InputError
from .atomic import draft_beside

MANIFEST = "result.json"
FORMAT_VERSION = 1
VOLUME_ENDING = re.compile(r"(?<=[^.])\.(nrrd|nhdr|mha|mhd|nii|nii\.gz|dcm)$", re.IGNORECASE)


def result_folders(output: Path, sources: Sequence[Path]) -> list[Path]:
    """A folder in `output` for each source: the one that it had before, or the first free one of its name."""
    folders: dict[str, Path] = {}
    for source in sources:
        name = VOLUME_ENDING.sub("", source.absolute().name).strip(".") or "volume"
        for number in count(1):
            folder = output / (name if number == 1 else f"{name}-{number}")
            # Windows and macOS take names that differ only in case for one.
            if folder.name.casefold() not in folders and _is_free_for(folder, source):
                break
        folders[folder.name.casefold()] = folder
    return list(folders.values())


@contextmanager
def written_results(folder: Path, source: Path, record: Mapping[str, Any]) -> Iterator[Path]:
    """An empty folder to fill, whose files reach `folder` with their manifest only if the block ends well.

    They replace the source's earlier results there. Files that the user has added stay.
    """
    with draft_beside(folder) as draft:
        draft.mkdir()
        yield draft
        files = sorted(file.name for file in draft.iterdir())
        manifest = {"formatVersion": FORMAT_VERSION, **record, "source": _fingerprint(source), "files": files}
        (draft / MANIFEST).write_text(json.dumps(manifest, indent=1) + "\n", encoding="utf-8")
        if not _is_free_for(folder, source):
            raise InputError(f"{folder} has meanwhile been taken by other results; run the command again.")
        if not folder.exists():
            draft.rename(folder)
            return
        earlier = _manifest(folder).get("files", ())
        for stale in [file for file in folder.iterdir() if file.name in earlier and file.name not in files]:
            stale.unlink()
        for name in (*files, MANIFEST):
            (draft / name).replace(folder / name)


def _is_free_for(folder: Path, source: Path) -> bool:
    return not os.path.lexists(folder) or _manifest(folder).get("source") == _fingerprint(source)


def _manifest(folder: Path) -> dict[str, Any]:
    try:
        return dict(json.loads((folder / MANIFEST).read_bytes()))
    except (OSError, ValueError, TypeError):
        return {}


def _fingerprint(source: Path) -> str:
    """Tells sources apart without recording their paths, which often name the patient."""
    return hashlib.sha256(os.fsencode(os.path.realpath(source))).hexdigest()[:16]
