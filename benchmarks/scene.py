"""What Slicer's side adds to a detection: the scene function, the Detect button, tracking and sequences.

It runs on slicer-core and the tests' stand-ins, under an event loop that holds the GIL as Slicer's does.
The times include reslicing the three views, but not drawing them.
"""

import argparse
import statistics
import sys
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

sys.path.insert(0, str(Path(__file__).parents[1] / "Testing"))

from slicer_app.application import Application

from needle_detection import Tracker, detect
from needle_detection.choices import MAIN_KINDS
from needle_detection.mrml import State, detect_in_scene
from needle_detection.mrml.samples import add_sample
from needle_detection.mrml.state import Role
from needle_detection.mrml.volumes import add_volume
from needle_detection.simulation import simulate, simulate_insertion

from .tables import print_table

SEQUENCE_SHAPE = (116, 188, 160)


def milliseconds(action: Callable[[], object]) -> float:
    started = time.perf_counter()
    action()
    return 1e3 * (time.perf_counter() - started)


def reslice(app: Application) -> None:
    for view in app.slices.values():
        if view.GetBackgroundLayer().GetVolumeNode() is not None:
            view.GetBackgroundLayer().GetReslice().Update()


def press(app: Application, button: Any, blocks_ms: list[float]) -> None:
    """Until the work is done and the views are resliced. Notes how long the panel stood still."""
    click_ms = milliseconds(button.click)
    longest_turn_ms = 1e3 * app.run_event_loop_until(lambda: not app.widget.panel.form.runner.busy)
    blocks_ms.append(max(click_ms, longest_turn_ms))
    reslice(app)
    if app.ui.errorFrame.visible:
        raise RuntimeError(app.ui.errorDetailsText.plainText)


def time_detection(app: Application, kind: str, seed: int, repeats: int) -> tuple[object, ...]:
    case = simulate(kind, seed)
    app.scene.Clear()
    node = add_sample(State(app.scene), case, kind)
    app.settle()
    needle = (case.diameter_mm, case.count, case.curved)
    blocks_ms: list[float] = []

    def in_scene() -> None:
        detect_in_scene(app.scene, node, *needle)
        reslice(app)

    found = len(detect(case.volume, *needle).needles)
    doors = (
        lambda: press(app, app.ui.detectButton, blocks_ms),
        lambda: detect(case.volume, *needle),
        in_scene,
    )
    # In turn, so that a change in the machine's load falls on all three.
    rounds = [[milliseconds(door) for door in doors] for _ in range(repeats)]
    button, plain, scene = map(statistics.median, zip(*rounds, strict=True))
    added = (f"{door:.0f} ({door / plain - 1:+.0%})" for door in (scene, button))
    return kind, f"{case.volume.array.size / 1e6:.1f}", found, f"{plain:.0f}", *added, f"{max(blocks_ms):.0f}"


def time_sequence(app: Application, seed: int, frames: int) -> Iterator[tuple[str, ...]]:
    cases = list(simulate_insertion("muscle147", seed, frames, shape=SEQUENCE_SHAPE))
    app.scene.Clear()
    sequence = app.scene.AddNewNodeByClass("vtkMRMLSequenceNode")
    for n, case in enumerate(cases):
        node = add_volume(app.scene, case.volume, "Frame")
        sequence.SetDataNodeAtValue(node, str(n))
        app.scene.RemoveNode(node)
    browser = app.scene.AddNewNodeByClass("vtkMRMLSequenceBrowserNode")
    browser.SetAndObserveMasterSequenceNodeID(sequence.GetID())
    browser.SetSelectedItemNumber(0)
    state = State(app.scene)
    state.set(Role.INPUT, browser.GetProxyNode(sequence))
    state.set_options(diameter_mm=cases[0].diameter_mm)
    app.settle()

    tracker = Tracker(cases[0].diameter_mm)
    plain = milliseconds(lambda: [tracker.update(case.volume) for case in cases]) / frames
    yield "`Tracker.update`", f"{plain:.1f}", ""

    runner, blocks_ms = app.widget.panel.form.runner, []

    def play() -> None:
        app.ui.trackButton.click()
        for n in range(frames):
            browser.SetSelectedItemNumber(n)
            blocks_ms.append(1e3 * app.run_event_loop_until(lambda: runner.sleeping or not runner.busy))
            reslice(app)
        app.ui.trackButton.click()

    yield "Track, while a browser plays", f"{milliseconds(play) / frames:.1f}", f"{max(blocks_ms):.0f}"
    whole = milliseconds(lambda: press(app, app.ui.trackSequenceButton, blocks_ms)) / frames
    yield "Track whole sequence", f"{whole:.1f}", f"{blocks_ms[-1]:.0f}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kinds", nargs="*", default=[*MAIN_KINDS, "curved", "multi", "prostate"])
    parser.add_argument("--seed", type=int, default=9000)
    parser.add_argument("--repeats", type=int, default=7)
    parser.add_argument("--frames", type=int, default=30)
    arguments = parser.parse_args()

    app = Application()
    app.enter()
    print_table(
        (
            "Kind",
            "Million voxels",
            "Needles",
            "`detect`, ms",
            "Scene function",
            "Button",
            "Longest block, ms",
        ),
        (time_detection(app, kind, arguments.seed, arguments.repeats) for kind in arguments.kinds),
    )
    print_table(
        ("Sequence", "ms a volume, the first search included", "Longest block, ms"),
        time_sequence(app, arguments.seed, arguments.frames),
    )
    app.quit()


if __name__ == "__main__":
    main()
