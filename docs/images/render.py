"""Renders the manual's pictures, the samples' thumbnails and the icon: `python docs/images/render.py`.

The views are drawn by Slicer's own code, from slicer-core. The panel is drawn by Qt, with the tests'
stand-ins for CTK's widgets, so it looks a little plainer than in Slicer.
"""

import sys
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageQt
from scipy import ndimage

IMAGES = Path(__file__).parent
ICONS = IMAGES.parents[1] / "NeedleDetection" / "Resources" / "Icons"
sys.path.insert(0, str(IMAGES.parents[1] / "Testing"))

from slicer_app.application import Application  # noqa: E402
from slicer_app.rendering import RenderedView  # noqa: E402

from needle_detection import Needle, simulate  # noqa: E402
from needle_detection.core.planes import long_axis_plane  # noqa: E402
from needle_detection.panel.sample_data import SAMPLE_KINDS, load_sample  # noqa: E402

VIEW_SIZE, PANEL_WIDTH, BAR_HEIGHT = (480, 372), 420, 8
TILE = 340
# Slicer's four-up layout.
VIEW_COLOURS = {"Red": "#f34a33", "3D": "#7483e9", "Green": "#6eb04b", "Yellow": "#edd54c"}


def render_sample(name: str) -> Image.Image:
    """Saves the sample's thumbnail, and returns the window after Detect."""
    app = Application(view_size=VIEW_SIZE)
    views = {view: RenderedView(app, view) for view in VIEW_COLOURS}
    app.enter()
    load_sample(name)
    # The second run shows the time that users see all day.
    for _ in range(2):
        app.click(app.ui.detectButton)
    needle = app.widget.logic.needles[0]
    app.zoom(max(50, 1.7 * needle.length_mm))
    thumbnail = Image.fromarray(app.resliced("Red")).resize((240, 186))
    thumbnail.save(ICONS / f"{name}.png", optimize=True)
    if app.ui.countBox.value == 1:
        app.click(app.ui.placeTargetButton)
        app.click_in_view(needle.tip + 8 * needle.direction + 1.5 * needle.beam)
    app.ui.shortAxisSlider.value = -2.0
    turn_3d_view(views["3D"], app)
    picture = window(app, views)
    app.quit()
    return picture


def turn_3d_view(view: RenderedView, app: Application) -> None:
    red = app.view("Red").GetSliceToRAS()
    right, up, normal, centre = (np.array([red.GetElement(row, n) for row in range(3)]) for n in range(4))
    camera = view.renderer.GetActiveCamera()
    camera.SetPosition(centre + 100 * normal + 70 * right + 45 * up)
    camera.SetViewUp(up)
    view.node.SetBoxVisible(False)
    view.node.SetAxisLabelsVisible(False)
    view.renderer.ResetCameraClippingRange()


def window(app: Application, views: dict[str, RenderedView]) -> Image.Image:
    width, height = VIEW_SIZE[0], VIEW_SIZE[1] + BAR_HEIGHT
    picture = Image.new("RGB", (PANEL_WIDTH + 2 * width, 2 * height), "#efefef")
    picture.paste(panel(app, 2 * height))
    for n, (name, view) in enumerate(views.items()):
        left, top = PANEL_WIDTH + n % 2 * width, n // 2 * height
        picture.paste(VIEW_COLOURS[name], (left, top, left + width, top + BAR_HEIGHT))
        picture.paste(Image.fromarray(view.pixels()), (left, top + BAR_HEIGHT))
    return picture


def panel(app: Application, height: int) -> Image.Image:
    app.settle()
    app.window.resize(PANEL_WIDTH, height)
    app.settle()
    return ImageQt.fromqpixmap(app.window.grab())


def simulated() -> Image.Image:
    """Six kinds, each in the plane of its true needle."""
    picture = Image.new("L", (3 * TILE, 2 * TILE))
    for n, kind in enumerate(("muscle072", "limb", "liver", "ringdown", "echo", "gel")):
        case = simulate(kind, seed=1)
        needle = Needle(case.needles[0], 1.0, case.probe.axis)
        plane, width_mm = long_axis_plane(needle), 1.05 * np.median(case.volume.size * case.volume.spacing_mm)
        centre = case.volume.to_world((case.volume.size - 1) / 2)
        centre -= plane[:3, 2] * ((centre - needle.tip) @ plane[:3, 2])
        down, right = (np.indices((TILE, TILE))[..., None] / TILE - 0.5) * width_mm
        ijk = case.volume.to_ijk(centre + right * plane[:3, 0] - down * plane[:3, 1])
        tile = Image.fromarray(ndimage.map_coordinates(case.volume.array.T, ijk.transpose(2, 0, 1), order=1))
        ImageDraw.Draw(tile).text((8, 6), kind, fill=255, font_size=16, stroke_width=2, stroke_fill=0)
        picture.paste(tile, (n % 3 * TILE, n // 3 * TILE))
    return picture


def icon() -> Image.Image:
    """A needle in an ultrasound fan, drawn large and shrunk for smooth edges."""
    picture = Image.new("RGBA", (1024, 1024))
    pen = ImageDraw.Draw(picture)
    for radius, grey in ((900, "#1d2733"), (690, "#33455a"), (470, "#4d6683"), (250, "#7893b3")):
        pen.pieslice((512 - radius, 70 - radius, 512 + radius, 70 + radius), 56, 124, fill=grey)
    pen.line((50, 330, 640, 720), fill="#ffd91a", width=56)
    pen.ellipse((575, 655, 705, 785), fill="white", outline="#ffd91a", width=26)
    return picture.resize((128, 128), Image.Resampling.LANCZOS)


if __name__ == "__main__":
    simulated().save(IMAGES / "simulated.png", optimize=True)
    icon().save(ICONS / "NeedleDetection.png", optimize=True)
    for sample_name, file_name in zip(SAMPLE_KINDS, ("needle", "bent", "catheters"), strict=True):
        render_sample(sample_name).save(IMAGES / f"slicer-{file_name}.png", optimize=True)
