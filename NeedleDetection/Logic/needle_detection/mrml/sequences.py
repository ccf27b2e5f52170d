"""Tracks a whole sequence into sequences of lines and tip transforms, and a table."""

from typing import Any

import slicer

from ..core.planes import tip_transform
from ..core.result import Result
from ..errors import InputError
from . import lines, looks, poses
from .follower import changing
from .nodes import Node, Scene, add_node, nodes_of_class, to_vtk
from .results import begin_run, claim_nodes
from .state import Role, State
from .table import Cell, needle_cells, write_rows
from .tracking import SnapshotTracker
from .volumes import Snapshot, take_snapshot


def browser_of(state: State) -> Node | None:
    """The sequence browser that plays the chosen volume."""
    volume = state.get(Role.INPUT)
    browsers = [] if volume is None else nodes_of_class(state.scene, "vtkMRMLSequenceBrowserNode")
    return next((browser for browser in browsers if browser.GetSequenceNode(volume) is not None), None)


class SequenceTracking:
    """Steps the browser itself, so that a recorded probe transform moves with the volumes.

    Nothing enters the scene before `finish`.
    """

    def __init__(self, state: State) -> None:
        self.state, self.tracker = state, SnapshotTracker(state)
        if (browser := browser_of(state)) is None or not browser.GetNumberOfItems():
            raise InputError(
                "This volume is not played from a sequence; load a sequence and choose its volume."
            )
        browser.SetPlaybackActive(False)
        self._browser, self._timeline = browser, browser.GetMasterSequenceNode()
        self._item_before, self._count = browser.GetSelectedItemNumber(), browser.GetNumberOfItems()
        self._lines, self._tips = slicer.vtkMRMLSequenceNode(), slicer.vtkMRMLSequenceNode()
        for sequence in (self._lines, self._tips):
            sequence.SetIndexName(self._timeline.GetIndexName())
            sequence.SetIndexUnit(self._timeline.GetIndexUnit())
            sequence.SetIndexType(self._timeline.GetIndexType())
        self._rows: list[dict[str, Cell]] = []

    @property
    def fraction_done(self) -> float:
        return len(self._rows) / self._count

    def take_next(self) -> Snapshot | None:
        """None after the last volume."""
        parts = (self._browser, self._timeline, self.tracker.volume_node)
        if any(node.GetScene() is None for node in parts) or self._browser.GetNumberOfItems() != self._count:
            raise InputError("The sequence was changed or deleted while it was tracked; track it again.")
        if len(self._rows) == self._count:
            return None
        self._browser.SetSelectedItemNumber(len(self._rows))
        return take_snapshot(self.tracker.volume_node)

    def record(self, snapshot: Snapshot, result: Result) -> None:
        index = self._timeline.GetNthIndexValue(len(self._rows))
        needle = result.needles[0] if result.needles else None
        line = getattr(slicer, self.tracker.line_class)()
        line.GetMeasurement("length").SetEnabled(False)
        lines.write_line(
            line, needle and needle.transformed(snapshot.world_to_parent), 1, lines.Origin.TRACKED
        )
        self._lines.SetDataNodeAtValue(line, index)
        if needle is not None:
            tip = slicer.vtkMRMLLinearTransformNode()
            tip.SetMatrixTransformToParent(to_vtk(tip_transform(needle)))
            self._tips.SetDataNodeAtValue(tip, index)
        self._rows.append(
            {"frame": len(self._rows), "index": index, "state": str(result.state), **needle_cells(needle)}
        )

    def rewind(self) -> None:
        self._browser.SetSelectedItemNumber(self._item_before)

    def finish(self) -> Node:
        """Adds the results to the browser, whose line the views then follow. Returns the table."""
        state, scene, volume = self.state, self.state.scene, self.tracker.volume_node
        found = sum(row["state"] == "tracking" for row in self._rows)
        name = scene.GenerateUniqueName("Needle track")
        with changing(state, recentre=True):
            begin_run(state, volume, [f"The needle was found in {found} of {self._count} volumes."])
            claim_nodes(state, [])
            line = add_node(scene, self.tracker.line_class, name)
            looks.style_needle(line)
            line.SetAndObserveTransformNodeID(volume.GetTransformNodeID())
            self._add_to_browser(self._lines, line)
            # So that a line which the user corrects stays corrected.
            self._browser.SetSaveChanges(self._lines, True)
            self._add_to_browser(self._tips, add_node(scene, "vtkMRMLLinearTransformNode", f"{name} tip"))
            # Where the needle is lost there is no item, and the last pose must not stand in for it.
            self._browser.SetMissingItemMode(self._tips, self._browser.MissingItemSetToDefault)
            state.set(Role.LINES, line)
            poses.ensure_pose_nodes(state)
            table = add_node(scene, "vtkMRMLTableNode", f"{name} table")
            write_rows(table, self._rows)
            self.rewind()
            self._browser.Modified()
        return table

    def _add_to_browser(self, sequence: Node, proxy: Node) -> None:
        sequence.SetName(f"{proxy.GetName()} sequence")
        self.state.scene.AddNode(sequence)
        self._browser.AddSynchronizedSequenceNode(sequence)
        self._browser.AddProxyNode(proxy, sequence, False)


def track_sequence(scene: Scene, volume_node: Node, **options: Any) -> Node:
    """What the Track whole sequence button does, after setting these `Options`. Returns the table."""
    state = State(scene)
    state.set(Role.INPUT, volume_node)
    state.set_options(**options)
    tracking = SequenceTracking(state)
    while (snapshot := tracking.take_next()) is not None:
        tracking.record(snapshot, tracking.tracker.update(snapshot))
    return tracking.finish()
