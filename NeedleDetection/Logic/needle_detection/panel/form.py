"""What the panel's sections share: the widgets, the parameter node, the runner and the error line."""

import logging
import time
import traceback
from collections.abc import Callable
from typing import Any

import qt

from ..errors import InputError
from ..mrml.nodes import Scene
from ..mrml.state import Role, State
from . import words
from .runner import Runner, Task

Widget = Any
UNSEEN_SECONDS = 0.2
"""Work that ends sooner shows no progress bar and greys nothing out, which would only flicker."""


class Form:
    def __init__(self, ui: Any, scene: Scene, render: Callable[[], None]) -> None:
        self.ui, self.scene = ui, scene
        self.runner = Runner(self._on_runner_changed, self.show_error)
        self.active = False
        """Whether the module is the current one."""
        self.removals = 0
        """Nodes on their way out. A selector then falls on a neighbour, which the user never chose."""
        self._shows_progress, self._started_at = True, 0.0
        self._render, self._rendering, self._was_busy = render, False, False
        self._bindings: list[Callable[[State], None]] = []
        self._render_timer = qt.QTimer()
        self._render_timer.connect("timeout()", self.render)
        ui.errorDetailsButton.connect("toggled(bool)", ui.errorDetailsText.setVisible)
        self.on(ui.cancelButton, "clicked()", self.runner.cancel)
        self.show_error(None)

    @property
    def state(self) -> State:
        return State(self.scene)

    def on(self, widget: Widget, signal: str, action: Callable[..., object]) -> None:
        """Calls `action` for the user's changes only. Slicer would swallow its error, so it is shown here."""

        def slot(*arguments: Any) -> None:
            if self.active and not (self._rendering or self.removals or self.scene.IsBatchProcessing()):
                self.act(lambda: action(*arguments))

        widget.connect(signal, slot)

    def act(self, action: Callable[[], object]) -> None:
        self.show_error(None)
        try:
            action()
        except Exception as error:
            self.show_error(error)
        if not self._may_end_unseen():
            self.render()

    def start(self, task: Task, *, shows_progress: bool = True) -> None:
        if not self.runner.busy:
            self._shows_progress, self._started_at = shows_progress, time.monotonic()
            self.runner.start(task)

    def bind(self, widget: Widget, name: str, signal: str, option: str) -> None:
        """Ties a widget's property, by its `name` and the signal of its change, to an option."""

        def show(state: State) -> None:
            # Writing the same value again would upset what the user is typing.
            if getattr(widget, name) != (value := getattr(state.options, option)):
                setattr(widget, name, value)

        self.on(widget, signal, lambda value: self.state.set_options(**{option: value}))
        self._bindings.append(show)

    def bind_choice(self, menu: Widget, labels: dict[str, str], option: str) -> None:
        values = list(labels)

        def show(state: State) -> None:
            value = getattr(state.options, option)
            menu.currentIndex = values.index(value) if value in values else -1

        menu.addItems(list(labels.values()))
        self.on(
            menu, "currentIndexChanged(int)", lambda index: self.state.set_options(**{option: values[index]})
        )
        self._bindings.append(show)

    def bind_node(
        self, selector: Widget, role: Role, choose: Callable[[State, Any], None] | None = None
    ) -> None:
        def show(state: State) -> None:
            if selector.currentNode() is not (node := state.get(role)):
                selector.setCurrentNode(node)

        store = choose or (lambda state, node: state.set(role, node))
        self.on(selector, "currentNodeChanged(vtkMRMLNode*)", lambda node: store(self.state, node))
        self._bindings.append(show)

    def render_soon(self, *_event: object) -> None:
        """Many events make one render, and none runs inside the scene's own change."""
        if self.active and not self._rendering and not self._render_timer.active:
            self._render_timer.start(0)

    def render(self) -> None:
        self._render_timer.stop()
        if not self.active or self._rendering or self.scene.IsBatchProcessing():
            return
        self._rendering = True
        try:
            self._render()
            state = self.state
            for show in self._bindings:
                show(state)
            self._was_busy = self.runner.busy
            self.ui.progressFrame.visible = self.runner.busy and self._shows_progress
        finally:
            self._rendering = False

    def show_error(self, error: Exception | None) -> None:
        """In the panel and not in a dialog, which would stop a procedure that is being tracked."""
        self.ui.errorFrame.visible = error is not None
        if error is None:
            self.ui.errorDetailsButton.checked = False
            self.ui.errorDetailsText.visible = False
            return
        details = "".join(traceback.format_exception(error))
        self.ui.errorLabel.text = words.error_message(error)
        self.ui.errorDetailsText.plainText = details
        if not isinstance(error, InputError):
            logging.error(details)

    def _on_runner_changed(self) -> None:
        if not self.runner.busy or not (self._was_busy or self._may_end_unseen()):
            self.render()
        if self._was_busy:
            self.ui.progressBar.value = round(100 * self.runner.fraction)

    def _may_end_unseen(self) -> bool:
        return (
            self.runner.busy and self._shows_progress and time.monotonic() < self._started_at + UNSEEN_SECONDS
        )
