"""The Python interface: `detect` for one volume, `Tracker` for a stream of them."""

from collections.abc import Callable
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any, Self, TypeAlias

import SimpleITK as sitk
from numpy.typing import ArrayLike

from .choices import DEFAULT_DIAMETER_MM
from .core.checks import as_volume, check_search, check_volume, checked_spacing
from .core.model import Model
from .core.pipeline import find_needles
from .core.recipe import Recipe
from .core.result import Result, TrackState
from .core.settings import Region, Settings
from .core.tracking import VolumeTracker
from .core.volume import Volume
from .errors import InputError
from .files.images import read_volume, volume_from_image
from .methods import recipe_for

Image: TypeAlias = "str | PathLike[str] | sitk.Image | Volume"


def detect(
    image: Image,
    diameter_mm: float = DEFAULT_DIAMETER_MM,
    count: int = 1,
    curved: bool = False,
    *,
    region: Region | ArrayLike | None = None,
    hint: ArrayLike | None = None,
    beam: ArrayLike | None = None,
    spacing_mm: ArrayLike | None = None,
    method: str | Recipe | None = None,
    model: Model | str | Path | None = None,
) -> Result:
    """Finds at most `count` needles in a 3D ultrasound volume.

    Points and directions, given and returned, are in LPS millimetres; for a `Volume`, in its own world.

    Args:
        image: A file, a folder of DICOM slices, a SimpleITK image or a `Volume`. It is never modified.
        diameter_mm: The needle's outer diameter; 18G unless given.
        curved: Whether the needle may be bent.
        region: Where to search: two opposite corners of a box, or a `Region`.
        hint: A point near the wanted needle.
        beam: The direction in which the probe looks; estimated unless given.
        spacing_mm: The voxel's size along the image's three axes, in place of the stated one.
        method: One of `choices.METHODS`, or a `Recipe`; the model's own unless given.
        model: A model made by training, or its file; the bundled one unless given.

    Raises:
        InputError: The image or a setting cannot be used. The message names the cause and the next step.
    """
    settings = _settings(diameter_mm, count, curved, region, hint, beam)
    recipe = _recipe(method, model)
    return detect_volume(_volume(image, spacing_mm), settings, recipe)


def detect_volume(
    volume: Volume,
    settings: Settings,
    recipe: Recipe | None = None,
    progress: Callable[[float], None] | None = None,
) -> Result:
    """`detect` for callers that hold a volume and its settings already."""
    notes = check_volume(volume, settings)
    check_search(volume, settings)
    return _with_notes(find_needles(volume, settings, recipe, progress), notes)


class Tracker:
    """Follows needles from one volume to the next. The arguments are those of `detect`."""

    def __init__(
        self,
        diameter_mm: float = DEFAULT_DIAMETER_MM,
        count: int = 1,
        curved: bool = False,
        *,
        region: Region | ArrayLike | None = None,
        hint: ArrayLike | None = None,
        beam: ArrayLike | None = None,
        spacing_mm: ArrayLike | None = None,
        method: str | Recipe | None = None,
        model: Model | str | Path | None = None,
    ) -> None:
        settings = _settings(diameter_mm, count, curved, region, hint, beam)
        self._tracker = VolumeTracker(settings, _recipe(method, model))
        self._spacing_mm = None if spacing_mm is None else checked_spacing(spacing_mm)

    @classmethod
    def from_settings(cls, settings: Settings, recipe: Recipe | None = None) -> Self:
        return cls(**vars(settings), method=recipe)

    @property
    def state(self) -> TrackState:
        return self._tracker.state

    def update(self, image: Image) -> Result:
        """The needles in the newest volume; none while they are lost. A refused image changes nothing."""
        volume = _volume(image, self._spacing_mm)
        notes = check_volume(volume, self._tracker.settings)
        return _with_notes(self._tracker.update(volume), notes)

    def reset(self) -> None:
        """Forgets the last pose, so that the next volume is searched whole."""
        self._tracker.reset()


def _settings(diameter_mm: float, count: int, curved: bool, region: Any, hint: Any, beam: Any) -> Settings:
    if region is not None and not isinstance(region, Region):
        try:
            corner, opposite = region
        except (TypeError, ValueError):
            raise InputError(f"The region is {region!r}; give two opposite corners of a box.") from None
        region = Region.between(corner, opposite)
    return Settings(diameter_mm, count, curved, region, hint, beam)


def _recipe(method: str | Recipe | None, model: Model | str | Path | None) -> Recipe:
    if not isinstance(method, Recipe):
        return recipe_for(method, model)
    if model is not None:
        raise InputError("A recipe holds its own model; give a method's name with the model instead.")
    return method


def _volume(image: Image, spacing_mm: ArrayLike | None) -> Volume:
    if isinstance(image, Volume):
        return as_volume(image.array, image.ijk_to_world, spacing_mm)
    if isinstance(image, sitk.Image):
        return volume_from_image(image, spacing_mm)
    if isinstance(image, str | PathLike):
        return read_volume(Path(image), spacing_mm)
    raise InputError(
        f"A {type(image).__name__} has no geometry; give a path, a SimpleITK image or "
        "`Volume(array, ijk_to_world)`."
    )


def _with_notes(result: Result, notes: tuple[str, ...]) -> Result:
    return replace(result, notes=notes + result.notes)
