"""Folders for the results of long runs."""

import itertools
from pathlib import Path
from tempfile import TemporaryFile

from .errors import InputError


def unused_folder(name: str) -> Path:
    """`name`, or else `name-2` and so on, so that no run replaces an earlier one unasked."""
    candidates = (Path(name if number == 1 else f"{name}-{number}") for number in itertools.count(1))
    return next(path for path in candidates if not path.exists())


def require_writable(folder: Path) -> None:
    """Makes the folder, to find out before the work and not after it that results cannot be written."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        TemporaryFile(dir=folder).close()
    except OSError as error:
        raise InputError(f"Cannot write in {folder}: {error.strerror}. Choose another place.") from error
