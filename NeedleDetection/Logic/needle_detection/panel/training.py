"""Training a model on volumes that the user has labelled."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import qt
from slicer.i18n import tr as _

from ..mrml import training
from ..mrml.state import Role
from .form import Form
from .packages import chosen_method, ensure_packages_for_training
from .runner import Progress, Task

if TYPE_CHECKING:
    from ..training.api import Training


class TrainingSection:
    def __init__(self, form: Form) -> None:
        self._form, ui = form, form.ui
        self._rows: list[str] = []
        form.bind_node(ui.truthSelector, Role.TRUTH)
        form.on(ui.addPairButton, "clicked()", self._add_pair)
        form.on(ui.removePairButton, "clicked()", self._remove_pair)
        form.on(ui.trainButton, "clicked()", self._ask_and_train)

    def render(self) -> None:
        ui, state = self._form.ui, self._form.state
        rows = [_describe(pair) for pair in training.training_pairs(state)]
        if rows != self._rows:
            self._rows = rows
            ui.pairList.clear()
            ui.pairList.addItems(rows)
            ui.pairList.currentRow = len(rows) - 1
        ui.trainingFrame.enabled = not self._form.runner.busy
        ui.removePairButton.enabled = ui.trainButton.enabled = bool(rows)
        if ui.trainingText.plainText != (summary := state.load("training_summary", "")):
            ui.trainingText.plainText = summary
        ui.trainingText.visible = bool(summary)

    def _add_pair(self) -> None:
        state = self._form.state
        training.add_pair(state, state.get(Role.INPUT), state.get(Role.TRUTH))

    def _remove_pair(self) -> None:
        state = self._form.state
        training.remove_pair(state, training.training_pairs(state)[self._form.ui.pairList.currentRow])

    def _ask_and_train(self) -> None:
        method = chosen_method(self._form.state.options)
        ensure_packages_for_training(method)
        path = qt.QFileDialog.getSaveFileName(
            self._form.ui.trainButton, _("Save the model as"), "needle-model.npz", _("Needle models (*.npz)")
        )
        if path:
            self._form.start(self._train(method, Path(path)))

    def _train(self, method: str, path: Path) -> Task:
        volumes = []
        for pairs in training.pairs_by_volume(self._form.state):
            volumes.append(training.read_labelled(pairs))
            # The event loop gets a turn between the copies.
            yield lambda _progress: None
        trained = yield lambda progress: _train(volumes, method, progress)
        trained.save(path)
        state = self._form.state
        if trained.beats_bundled:
            state.set_options(model_path=str(path))
            outcome = _("Saved as {path}. Detect now uses it.")
        else:
            outcome = _("Saved as {path}. To use it all the same, choose it under Advanced > Model.")
        report = [outcome.format(path=path), trained.summary(), *trained.errors]
        state.store("training_summary", "\n".join(report))


def _train(volumes: Sequence[training.Labelled], method: str, progress: Progress) -> "Training":
    # scikit-learn is optional in Slicer, and slow to import.
    from ..training.api import TrainingCase, train

    cases = [TrainingCase(one.snapshot.volume(), one.truth, one.settings, one.name) for one in volumes]
    return train(cases, method, progress=progress)


def _describe(pair: training.Pair) -> str:
    if pair.truth is None:
        return _("{volume}: no needle").format(volume=pair.volume.GetName())
    return _("{volume}: {truth}, {diameter:g} mm").format(
        volume=pair.volume.GetName(), truth=pair.truth.GetName(), diameter=pair.diameter_mm
    )
