"""A picture of each needle's long-axis view, beside its short-axis views through the tip."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import SimpleITK as sitk
from PIL import Image, ImageDraw, ImageFont

from ..core.geometry import Array, points_along, transform_points, unit
from ..core.planes import long_axis_plane, short_axis_plane
from ..core.preprocess.greys import as_greys
from ..core.result import Needle
from ..core.volume import Volume
from .atomic import written_whole
from .records import verdict

TILE_PIXELS = 150
LONG_AXIS_PIXELS = (4 * TILE_PIXELS, 3 * TILE_PIXELS)
SHORT_AXIS_MM = 16.0
SHORT_AXIS_OFFSETS_MM = {"3 mm before": -3.0, "tip": 0.0, "3 mm past": 3.0}
MIN_LONG_AXIS_MM = 40.0
SCALE_BAR_MM = 10
FOUND, TRUTH = "#ffd21f", "#35d0ff"  # Yellow and blue stay apart under colour blindness.
MARK_PIXELS = 9


@dataclass(frozen=True)
class View:
    """A plane of the world as a grid of pixels."""

    plane: Array
    pixels: tuple[int, int]
    width_mm: float

    @property
    def pixel_to_world(self) -> Array:
        step = self.width_mm / self.pixels[0]
        pixel_to_plane = np.diag([step, -step, step, 1.0])
        pixel_to_plane[:2, 3] = -step * (self.pixels[0] - 1) / 2, step * (self.pixels[1] - 1) / 2
        return self.plane @ pixel_to_plane

    def project(self, points: Array) -> Array:
        return transform_points(np.linalg.inv(self.pixel_to_world), points)[..., :2]


class Greys:
    """A volume's grey levels, stretched for the eye."""

    def __init__(self, volume: Volume) -> None:
        self.volume = as_greys(volume)
        self._image = sitk.GetImageFromArray(self.volume.array)
        brightest = max(int(self.volume.array.max()), 1)
        self._stretch = np.interp(np.arange(256), [0, brightest], [0, 255]).astype(np.uint8)

    def reslice(self, view: View) -> Array:
        pixel_to_ijk = self.volume.world_to_ijk @ view.pixel_to_world
        transform = sitk.AffineTransform(pixel_to_ijk[:3, :3].ravel().tolist(), pixel_to_ijk[:3, 3].tolist())
        resliced = sitk.Resample(self._image, [*view.pixels, 1], transform, sitk.sitkLinear)
        return self._stretch[sitk.GetArrayFromImage(resliced)[0]]


def views_picture(volume: Volume, needles: Sequence[Needle], truths: Sequence[Array] = ()) -> Image.Image:
    """One row for each needle, marked in yellow, with true lines projected in blue.

    Without needles, the volume's three central slices.
    """
    greys = Greys(volume)
    rows = [_needle_row(greys, needle, truths) for needle in needles]
    rows = rows or [_central_slices(greys, truths)]
    return Image.fromarray(np.vstack(rows))


def truth_picture(volume: Volume, line: Array, beam: Array) -> Image.Image:
    """The same row in the planes of a true line, which is marked in blue."""
    needle = Needle(line, confidence=1.0, beam=beam)
    return Image.fromarray(_needle_row(Greys(volume), needle, [line], found=False))


def write_picture(path: Path, picture: Image.Image) -> None:
    with written_whole(path) as draft:
        picture.save(draft, compress_level=1)


def _needle_row(greys: Greys, needle: Needle, truths: Sequence[Array], *, found: bool = True) -> Array:
    view = View(long_axis_plane(needle), LONG_AXIS_PIXELS, max(1.6 * needle.length_mm, MIN_LONG_AXIS_MM))
    caption = f"long axis, {verdict(needle)}" if found else "long axis of the true line"
    long_axis = _render(greys, view, caption, truths)
    if found:
        _mark_needle(long_axis, view, needle)
    _draw_scale_bar(long_axis, view)
    tiles = []
    for caption, offset_mm in SHORT_AXIS_OFFSETS_MM.items():
        view = View(short_axis_plane(needle, offset_mm), (TILE_PIXELS, TILE_PIXELS), SHORT_AXIS_MM)
        tiles.append(_render(greys, view, caption))
        centre = (TILE_PIXELS / 2, TILE_PIXELS / 2)
        ImageDraw.Draw(tiles[-1]).circle(centre, 2 * MARK_PIXELS, outline=FOUND if found else TRUTH)
    return np.hstack([np.asarray(long_axis), np.vstack([np.asarray(tile) for tile in tiles])])


def _central_slices(greys: Greys, truths: Sequence[Array]) -> Array:
    volume = greys.volume
    axes, extent = unit(volume.ijk_to_world[:3, :3].T), volume.spacing_mm * volume.size
    side = (LONG_AXIS_PIXELS[0] + TILE_PIXELS) // 3
    tiles: list[Array] = []
    for right, down, through in ((0, 1, 2), (2, 1, 0), (0, 2, 1)):
        plane = np.eye(4)
        centre = volume.to_world((volume.size - 1) / 2)
        plane[:3] = np.column_stack([axes[right], -axes[down], axes[through], centre])
        view = View(plane, (side, side), extent[[right, down]].max())
        tiles.append(np.asarray(_render(greys, view, "" if tiles else "no needle found", truths)))
    return np.hstack(tiles)


def _render(greys: Greys, view: View, caption: str, truths: Sequence[Array] = ()) -> Image.Image:
    picture = Image.fromarray(greys.reslice(view)).convert("RGB")
    draw = ImageDraw.Draw(picture)
    for truth in truths:
        draw.line(view.project(truth).ravel().tolist(), fill=TRUTH)
    draw.rectangle((0, 0, *view.pixels), outline="#555555")
    _write(draw, (6, 4), caption)
    return picture


def _mark_needle(picture: Image.Image, view: View, needle: Needle) -> None:
    """Dots along the shaft and a ring round the tip, which leave the echo itself in sight."""
    draw = ImageDraw.Draw(picture)
    for dot in view.project(points_along(needle.points, np.linspace(0, needle.length_mm, 12)[:-1])):
        draw.circle(dot.tolist(), 1.5, fill=FOUND)
    draw.circle(view.project(needle.tip).tolist(), MARK_PIXELS, outline=FOUND, width=2)


def _draw_scale_bar(picture: Image.Image, view: View) -> None:
    draw = ImageDraw.Draw(picture)
    left, level = 8, picture.height - 10
    draw.line((left, level, left + SCALE_BAR_MM * picture.width / view.width_mm, level), "white", width=2)
    _write(draw, (left, level - 20), f"{SCALE_BAR_MM} mm")


def _write(draw: ImageDraw.ImageDraw, corner: tuple[int, int], text: str) -> None:
    draw.text(corner, text, "white", ImageFont.load_default(14), stroke_width=1, stroke_fill="black")
