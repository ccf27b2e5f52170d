"""Detect, and the ways to steer it: a region and a clicked hint."""

from collections.abc import Callable

import qt

from ..core.geometry import Array
from ..mrml import placing, results
from ..mrml.detection import Search, chosen_search
from ..mrml.nodes import Observers
from ..mrml.state import Role
from .form import Form
from .packages import ensure_packages_for_method
from .runner import Task


class SearchSection:
    def __init__(self, form: Form) -> None:
        self._form, ui = form, form.ui
        self._hint_adds: bool | None = None
        """While a click is awaited: whether its needle is one more, or replaces the selected one."""
        self._hint_observers = Observers()
        self._hint_timer = qt.QTimer()
        self._hint_timer.connect("timeout()", self._check_hint)
        form.bind_node(ui.regionSelector, Role.REGION)
        form.on(ui.detectButton, "clicked()", self._detect)
        form.on(ui.newRegionButton, "clicked()", lambda: placing.add_region(form.state))
        form.on(ui.hintButton, "toggled(bool)", lambda on: self._await_hint(on, adds=False))
        form.on(ui.addButton, "toggled(bool)", lambda on: self._await_hint(on, adds=True))

    def render(self) -> None:
        ui = self._form.ui
        ready = self._form.state.get(Role.INPUT) is not None and not self._form.runner.busy
        for widget in (ui.detectButton, ui.newRegionButton, ui.regionSelector, ui.hintButton, ui.addButton):
            widget.enabled = ready
        ui.hintButton.checked, ui.addButton.checked = self._hint_adds is False, self._hint_adds is True
        ui.hintLabel.visible = self._hint_adds is not None

    def drop_hint(self) -> Array | None:
        """Stops waiting for a click. Returns the point if there has been one."""
        self._hint_timer.stop()
        self._hint_observers.clear()
        was_waiting, self._hint_adds = self._hint_adds is not None, None
        return placing.take_hint(self._form.state) if was_waiting else None

    def _detect(self) -> None:
        self.drop_hint()
        self._start(None, results.show_result)

    def _start(self, hint: Array | None, show: Callable[..., None]) -> None:
        ensure_packages_for_method(self._form.state.options)
        self._form.start(self._search(chosen_search(self._form.state, hint), show))

    def _search(self, search: Search, show: Callable[..., None]) -> Task:
        result = yield search.run
        if search.snapshot.node.GetScene() is not None:
            show(self._form.state, search.snapshot, result)

    def _await_hint(self, on: bool, *, adds: bool) -> None:
        self.drop_hint()
        if not on:
            return
        state, self._hint_adds = self._form.state, adds
        hint, interaction = placing.start_hint(state), placing.interaction_node(state)
        self._hint_observers.watch(
            [
                (hint, hint.PointPositionDefinedEvent, self._check_hint_soon),
                (interaction, interaction.InteractionModeChangedEvent, self._check_hint_soon),
                (state.scene, state.scene.NodeRemovedEvent, self._check_hint_soon),
            ]
        )

    def _check_hint_soon(self, *_event: object) -> None:
        # Not now: the view that places the point is still using its node.
        self._hint_timer.start(0)

    def _check_hint(self) -> None:
        self._hint_timer.stop()
        if not placing.awaits_hint(self._form.state):
            self._form.act(self._use_hint)

    def _use_hint(self) -> None:
        adds = bool(self._hint_adds)
        if (hint := self.drop_hint()) is not None:
            self._start(hint, lambda *outcome: results.show_hinted(*outcome, add=adds))
