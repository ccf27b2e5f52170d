"""Keeps transforms, views, table and guidance true to the needles' markups, with or without the panel."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
import vtk

from . import guidance, lines, looks, poses, table, views
from .nodes import Node, Observation, Observers, Scene, one_event, read_matrix
from .state import RESULTS_CHANGED_EVENT, STOPPED, Role, State

# A scene has a follower only while it has needles to follow.
_followers: dict[Scene, "_Follower"] = {}


@contextmanager
def changing(state: State, *, recentre: bool = False) -> Iterator[None]:
    """Change the results inside this, and all that depends on them follows once, at the end."""
    follower = _followers.get(state.scene) or _followers.setdefault(state.scene, _Follower(state))
    follower.recentre |= recentre
    try:
        with follower.paused():
            yield
    finally:
        follower.refresh()


def follow_scene(scene: Scene) -> None:
    """Takes up the results of a scene that has just been loaded."""
    state = State(scene)
    with changing(state):
        # It may have been saved while tracking.
        if (status := state.get(Role.STATUS)) is not None and status.GetText() != STOPPED:
            status.SetText(STOPPED)
            for node in state.lines:
                node.SetLocked(False)


class _Follower:
    def __init__(self, state: State) -> None:
        self.state, self.recentre = state, False
        self._observers, self._pauses = Observers(), 0
        self._dragged_in = ""
        """The view in which the user holds a point. Were it to move, the point would run from the mouse."""
        self._last_tracked: tuple[Node, float] | None = None
        self._anchor: tuple[Node, str | None, Any] | None = None
        """The results' volume, with its parent and its matrix when last seen."""

    @contextmanager
    def paused(self) -> Iterator[None]:
        self._pauses += 1
        try:
            with one_event(self.state.node):
                yield
        finally:
            self._pauses -= 1

    def refresh(self, *_event: object) -> None:
        state = self.state
        if state.node.GetScene() is None:
            self._close()
        elif not (self._pauses or state.scene.IsImporting() or state.scene.IsClosing()):
            with self.paused():
                self._observers.watch(self._observations())
                self._stay_with_volume()
                self._update()
            if not state.lines:
                self._close()
            state.node.InvokeEvent(RESULTS_CHANGED_EVENT)

    def _close(self, *_event: object) -> None:
        self._observers.clear()
        _followers.pop(self.state.scene, None)

    def _update(self) -> None:
        state, options, selected = self.state, self.state.options, self.state.selected_line
        for node in state.lines:
            looks.highlight(node, selected=node is selected)
        line = None if selected is None else lines.read_line(selected)
        needle = line.needle if line else None
        is_tracked = line is not None and line.origin is lines.Origin.TRACKED and not line.edited
        tracked = (selected, options.short_axis_offset_mm) if is_tracked else None
        poses.update_poses(state, needle, steady=is_tracked and tracked == self._last_tracked)
        self._last_tracked = tracked
        guidance.update_extension(state, needle)
        if (table_node := state.get(Role.TABLE)) is not None:
            table.write_rows(
                table_node, [*map(table.line_row, filter(None, map(lines.read_line, state.lines)))]
            )
        if selected is None or not options.drive_views:
            views.release(state)
        elif needle is not None and (self.recentre or not views.are_driven(state)):
            views.take_over(state, except_view=self._dragged_in)
            self.recentre = False

    def _stay_with_volume(self) -> None:
        """When the volume is given another parent, or is hardened, so are its results."""
        state, last = self.state, self._anchor
        if (volume := state.get(Role.SOURCE)) is None:
            self._anchor = None
            return
        parent_id, matrix = volume.GetTransformNodeID(), read_matrix(volume.GetIJKToRASMatrix)
        self._anchor = (volume, parent_id, matrix)
        if last is None or last[0] is not volume or last[1] == parent_id:
            return
        hardened = parent_id is None and not np.allclose(matrix, last[2])
        for node in (*state.lines, *state.get_all(Role.CANDIDATES)):
            if node.GetTransformNodeID() != last[1]:
                continue
            if not hardened:
                node.SetAndObserveTransformNodeID(parent_id)
            elif node.IsA("vtkMRMLMarkupsNode"):
                lines.harden(node)
            else:
                node.HardenTransform()

    def _observations(self) -> Iterator[Observation]:
        state, scene = self.state, self.state.scene
        yield scene, scene.StartCloseEvent, self._close
        yield scene, scene.NodeRemovedEvent, self.refresh
        yield scene, scene.EndImportEvent, self.refresh
        yield state.node, vtk.vtkCommand.ModifiedEvent, self.refresh
        for node in state.get_all(Role.SOURCE):
            yield node, node.TransformModifiedEvent, self.refresh
        for node in (*state.lines, *state.get_all(Role.TARGET)):
            yield node, node.PointAddedEvent, self.refresh
            yield node, node.PointModifiedEvent, self.refresh
            yield node, node.PointRemovedEvent, self.refresh
            yield node, node.TransformModifiedEvent, self.refresh
        for node in state.lines:
            yield node, node.PointStartInteractionEvent, self._on_drag_started
            yield node, node.PointEndInteractionEvent, self._on_drag_ended
        for role in views.VIEW_ROLES.values():
            for node in state.get_all(role):
                yield node, node.TransformModifiedEvent, self._on_plane_moved

    def _on_plane_moved(self, transform: Node, _event: object) -> None:
        for name, role in views.VIEW_ROLES.items():
            if (
                self.state.get(role) is transform
                and name != self._dragged_in
                and views.are_driven(self.state)
            ):
                views.follow(self.state, name)

    def _on_drag_started(self, node: Node, _event: object) -> None:
        self._dragged_in = node.GetAttribute("Markups.MovingInSliceView") or ""
        self.state.set(Role.SELECTED, node)

    def _on_drag_ended(self, *_event: object) -> None:
        name, self._dragged_in = self._dragged_in, ""
        if name in views.VIEW_ROLES and views.are_driven(self.state):
            views.follow(self.state, name)
