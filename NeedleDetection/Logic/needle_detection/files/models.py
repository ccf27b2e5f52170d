"""Writing model files. `core.model` defines and reads them."""

from pathlib import Path

from ..core.model import Model
from .atomic import written_whole


def save_model(model: Model, path: Path | str) -> None:
    with written_whole(Path(path)) as draft:
        draft.write_bytes(model.to_bytes())
