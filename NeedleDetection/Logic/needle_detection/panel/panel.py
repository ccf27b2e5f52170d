"""The panel: its sections, and its life from setup to cleanup."""

from collections.abc import Iterator
from typing import Any

import slicer
import vtk

from ..mrml.follower import follow_scene
from ..mrml.nodes import Observation, Observers, Scene
from ..mrml.state import RESULTS_CHANGED_EVENT, Role
from .form import Form
from .inputs import InputSection
from .live import LiveSection
from .needles import NeedleSection
from .search import SearchSection
from .training import TrainingSection


class Panel:
    def __init__(self, widget: Any, scene: Scene) -> None:
        self._widget, self._observers = widget, Observers()
        self.form = form = Form(slicer.util.childWidgetVariables(widget), scene, self._render)
        widget.setMRMLScene(scene)
        self._search = SearchSection(form)
        self._sections = (
            InputSection(form),
            self._search,
            NeedleSection(form),
            LiveSection(form),
            TrainingSection(form),
        )

    def enter(self) -> None:
        self.form.active = True
        follow_scene(self.form.scene)
        self.form.render()

    def exit(self) -> None:
        """Stops all work and all watching. The views go on following the needle without the panel."""
        self.form.active, self.form.removals = False, 0
        self._observers.clear()
        self._stop_work()

    def cleanup(self) -> None:
        self.exit()
        self.form.runner.close()
        # Reload only hides the old widgets, whose selectors would go on watching the scene.
        self._widget.setMRMLScene(None)

    def _render(self) -> None:
        for section in self._sections:
            section.render()
        self._observers.watch(self._observations())

    def _observations(self) -> Iterator[Observation]:
        form, scene, state = self.form, self.form.scene, self.form.state
        yield scene, scene.StartCloseEvent, self._stop_work
        yield scene, scene.StartImportEvent, self._stop_work
        yield scene, scene.EndImportEvent, self._on_scene_loaded
        yield scene, scene.NodeAboutToBeRemovedEvent, self._on_removal_started
        yield scene, scene.NodeRemovedEvent, self._on_removal_ended
        for event in (scene.NodeAddedEvent, scene.EndBatchProcessEvent):
            yield scene, event, form.render_soon
        yield state.node, RESULTS_CHANGED_EVENT, form.render_soon
        for node in (state.node, *state.lines):
            yield node, vtk.vtkCommand.ModifiedEvent, form.render_soon
        for connector in state.get_all(Role.CONNECTOR):
            for event in (
                connector.ConnectedEvent,
                connector.DisconnectedEvent,
                vtk.vtkCommand.ModifiedEvent,
            ):
                yield connector, event, form.render_soon

    def _stop_work(self, *_event: object) -> None:
        self.form.runner.cancel()
        self._search.drop_hint()

    def _on_scene_loaded(self, *_event: object) -> None:
        follow_scene(self.form.scene)

    def _on_removal_started(self, *_event: object) -> None:
        self.form.removals += 1

    def _on_removal_ended(self, *_event: object) -> None:
        self.form.removals = max(self.form.removals - 1, 0)
        self.form.render_soon()
