"""Outputs are written whole or not at all."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from ..errors import InputError


@contextmanager
def draft_beside(path: Path) -> Iterator[Path]:
    """A free path on the disk of `path`, cleared afterwards. It has the same name: writers go by that."""
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory(dir=path.parent, prefix=".draft-") as folder:
            yield Path(folder, path.name)
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror or error}. Choose another place.") from error


@contextmanager
def written_whole(path: Path) -> Iterator[Path]:
    """A draft of a file or a new folder, which takes the place of `path` only if the block ends well."""
    with draft_beside(path) as draft:
        yield draft
        draft.replace(path)


def write_text(path: Path, text: str) -> None:
    with written_whole(path) as draft:
        draft.write_text(text, encoding="utf-8", newline="")
