"""Tracking: the Track switch, whole sequences, and the OpenIGTLink connection."""

from functools import partial

import qt

from ..core.result import Result
from ..errors import InputError
from ..mrml import link
from ..mrml.sequences import SequenceTracking, browser_of
from ..mrml.state import Role
from ..mrml.tracking import LiveTracking, SnapshotTracker
from ..mrml.volumes import Snapshot
from . import words
from .form import Form
from .packages import ensure_packages_for_method
from .runner import Progress, Task

AGE_INTERVAL_MS = 200
"""The result's age must go on growing when the volumes stop."""


class LiveSection:
    def __init__(self, form: Form) -> None:
        self._form, ui = form, form.ui
        self._tracking: LiveTracking | None = None
        self._age_timer = qt.QTimer()
        self._age_timer.connect("timeout()", self._on_age_timer)
        form.on(ui.trackButton, "toggled(bool)", self._switch_tracking)
        form.on(ui.trackSequenceButton, "clicked()", self._start_sequence)
        form.bind(ui.hostEdit, "text", "textChanged(QString)", "host")
        form.bind(ui.portBox, "value", "valueChanged(int)", "port")
        form.on(
            ui.connectButton,
            "toggled(bool)",
            lambda on: (link.connect if on else link.disconnect)(form.state),
        )

    def render(self) -> None:
        ui, state, idle = self._form.ui, self._form.state, not self._form.runner.busy
        ui.trackButton.checked = self._tracking is not None
        ui.trackButton.enabled = self._tracking is not None or (idle and state.get(Role.INPUT) is not None)
        ui.trackSequenceButton.enabled = idle and browser_of(state) is not None
        ui.trackLabel.text = words.tracking_status(self._tracking)
        link_state = link.link_state(state)
        ui.connectButton.checked = link_state is not link.LinkState.OFF
        ui.hostEdit.enabled = ui.portBox.enabled = link_state is link.LinkState.OFF
        ui.linkLabel.text = words.link_status(link_state)

    def _switch_tracking(self, on: bool) -> None:
        if on:
            ensure_packages_for_method(self._form.state.options)
            self._form.start(self._track(), shows_progress=False)
        else:
            self._form.runner.cancel()

    def _track(self) -> Task:
        self._tracking = tracking = LiveTracking(self._form.state, self._form.runner.wake)
        self._age_timer.start(AGE_INTERVAL_MS)
        last_failed = False
        try:
            while tracking.is_intact:
                try:
                    if (snapshot := tracking.take_newest()) is None:
                        yield None
                        continue
                    result = yield partial(_update, tracking.tracker, snapshot)
                except InputError as error:
                    # One bad frame does not end a procedure.
                    tracking.show_nothing()
                    self._form.show_error(error)
                    last_failed = True
                    continue
                if tracking.is_intact:
                    tracking.show(snapshot, result)
                if last_failed:
                    self._form.show_error(None)
                    last_failed = False
        finally:
            self._age_timer.stop()
            self._tracking = None
            tracking.stop()

    def _on_age_timer(self) -> None:
        self._form.ui.trackLabel.text = words.tracking_status(self._tracking)
        if self._tracking is not None and not self._tracking.is_intact:
            self._form.runner.wake()

    def _start_sequence(self) -> None:
        ensure_packages_for_method(self._form.state.options)
        self._form.start(self._track_sequence())

    def _track_sequence(self) -> Task:
        tracking = SequenceTracking(self._form.state)
        try:
            while (snapshot := tracking.take_next()) is not None:
                self._form.runner.fraction = tracking.fraction_done
                tracking.record(snapshot, (yield partial(_update, tracking.tracker, snapshot)))
        finally:
            tracking.rewind()
        tracking.finish()


def _update(tracker: SnapshotTracker, snapshot: Snapshot, _progress: Progress) -> Result:
    return tracker.update(snapshot)
