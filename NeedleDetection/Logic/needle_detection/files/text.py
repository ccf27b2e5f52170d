"""Small text files."""

from pathlib import Path

from ..errors import InputError

MAX_TEXT_BYTES = 50_000_000


def read_text(path: Path) -> str:
    """The file's UTF-8 text, without a byte-order mark and with every line ending as a line feed."""
    try:
        if path.stat().st_size > MAX_TEXT_BYTES:
            raise InputError(f"{path} is over the limit of {MAX_TEXT_BYTES // 10**6} MB; check the name.")
        return path.read_text(encoding="utf-8-sig")
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}. Check the path.") from error
    except UnicodeDecodeError as error:
        raise InputError(f"{path} is not UTF-8 text; save it as UTF-8 (in Excel, 'CSV UTF-8').") from error
