"""Tracking in a scene. As in detection, a frame is read, searched on any thread, and then shown."""

import time
from collections import deque
from collections.abc import Callable
from dataclasses import replace

from ..api import Tracker
from ..core.result import Result, TipState, TrackState
from ..errors import InputError
from ..methods import recipe_for
from . import lines
from .detection import chosen_settings
from .follower import changing
from .nodes import Node, Observers
from .results import begin_run, claim_nodes
from .state import STOPPED, Role, State
from .volumes import Snapshot, has_voxels, take_snapshot

RATE_WINDOW_SECONDS = 2.0


class SnapshotTracker:
    """A tracker of one needle, with the parameter node's settings as they were at the start."""

    def __init__(self, state: State) -> None:
        if (volume := state.get(Role.INPUT)) is None:
            raise InputError(
                "There is no volume to follow; choose the one that the scanner or sequence updates."
            )
        options = state.options
        self.volume_node, self.line_class = volume, lines.CURVE_CLASS if options.curved else lines.LINE_CLASS
        recipe = recipe_for(options.method or None, options.model_path or None)
        self._tracker = Tracker.from_settings(replace(chosen_settings(state), count=1), recipe)

    def update(self, snapshot: Snapshot) -> Result:
        """Touches no node."""
        return self._tracker.update(snapshot.volume())


class LiveTracking:
    """Follows whatever updates the chosen volume node. It makes all its nodes at the start."""

    def __init__(self, state: State, on_frame: Callable[[], None]) -> None:
        self.state, self.tracker, self._on_frame = state, SnapshotTracker(state), on_frame
        self.track_state = TrackState.SEARCHING
        volume = self.tracker.volume_node
        self._waiting_since = time.monotonic() if has_voxels(volume) else None
        self._taken_since = 0.0
        self._shown_since: float | None = None
        self._shown_at: deque[float] = deque(maxlen=256)
        with changing(state, recentre=True):
            begin_run(state, volume)
            (self._line,) = claim_nodes(state, [self.tracker.line_class])
            lines.write_line(self._line, None, 1, lines.Origin.TRACKED)
            # The next frame would overwrite an edit.
            self._line.SetLocked(True)
            ensure_status_node(state).SetText(self.track_state.value)
        self._start_notes = state.load("run")["notes"]
        self._observers = Observers()
        self._observers.watch([(volume, volume.ImageDataModifiedEvent, self._on_voxels_changed)])

    @property
    def is_intact(self) -> bool:
        """False once the user has deleted the volume or the line."""
        return self.tracker.volume_node.GetScene() is not None and self._line in self.state.lines

    @property
    def rate_hz(self) -> float:
        now = time.monotonic()
        recent = [moment for moment in self._shown_at if now - moment < RATE_WINDOW_SECONDS]
        return (len(recent) - 1) / (recent[-1] - recent[0]) if len(set(recent)) > 1 else 0.0

    @property
    def age_seconds(self) -> float | None:
        """Since the volume arrived whose result is shown."""
        return None if self._shown_since is None else time.monotonic() - self._shown_since

    def take_newest(self) -> Snapshot | None:
        """The volume, if it has changed since it was last taken. Those in between are skipped."""
        if self._waiting_since is None:
            return None
        self._taken_since, self._waiting_since = self._waiting_since, None
        return take_snapshot(self.tracker.volume_node)

    def show(self, snapshot: Snapshot, result: Result) -> None:
        needle = result.needles[0].transformed(snapshot.world_to_parent) if result.needles else None
        self.track_state = result.state or TrackState.SEARCHING
        with changing(self.state):
            self.state.store("run", {"notes": [*self._start_notes, *result.notes]})
            lines.write_line(self._line, needle, 1, lines.Origin.TRACKED)
        doubt = "" if needle is None or needle.tip_state is TipState.SEEN else f": tip {needle.tip_state}"
        _set_status(self.state, self.track_state.value + doubt)
        self._shown_since = self._taken_since
        self._shown_at.append(time.monotonic())

    def show_nothing(self) -> None:
        """For a frame that could not be used: the last pose is not current any more."""
        if self.track_state is TrackState.TRACKING:
            self.track_state = TrackState.LOST
        lines.write_line(self._line, None, 1, lines.Origin.TRACKED)
        _set_status(self.state, self.track_state.value)

    def stop(self) -> None:
        """The last needle stays, as an ordinary result."""
        self._observers.clear()
        _set_status(self.state, STOPPED)
        if self._line not in self.state.lines or self.state.scene.IsClosing():
            return
        with changing(self.state):
            self._line.SetLocked(False)
            lines.amend(self._line, origin=lines.Origin.DETECTED)
            if lines.read_line(self._line) is None:
                claim_nodes(self.state, [])

    def _on_voxels_changed(self, *_event: object) -> None:
        self._waiting_since = time.monotonic()
        self._on_frame()


def ensure_status_node(state: State) -> Node:
    status = state.ensure(Role.STATUS, "vtkMRMLTextNode")
    if not status.GetText():
        status.SetText(STOPPED)
    return status


def _set_status(state: State, text: str) -> None:
    if (status := state.get(Role.STATUS)) is not None:
        status.SetText(text)
