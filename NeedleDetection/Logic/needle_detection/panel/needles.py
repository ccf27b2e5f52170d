"""The result in words, the list of needles, the views and the guidance."""

import math

import qt
from slicer.i18n import tr as _

from ..mrml import guidance, placing, results
from ..mrml.lines import Line
from ..mrml.state import Role
from . import words
from .form import Form

PAST_TIP_MM = 10.0


class NeedleSection:
    def __init__(self, form: Form) -> None:
        self._form, ui = form, form.ui
        self._rows: list[tuple[str, ...]] = []
        ui.needleTable.columnCount = 4
        ui.needleTable.setHorizontalHeaderLabels([_("Needle"), _("Confidence"), _("Length"), _("Note")])
        form.on(ui.needleTable, "currentCellChanged(int,int,int,int)", self._select_row)
        form.bind(ui.leastCertainCheck, "checked", "toggled(bool)", "least_certain_first")
        form.on(ui.nextBestButton, "clicked()", lambda: results.step_to_next_best(form.state))
        form.on(ui.swapButton, "clicked()", lambda: results.swap_selected(form.state))
        form.on(ui.removeButton, "clicked()", lambda: results.remove_selected(form.state))
        form.bind(ui.driveViewsCheck, "checked", "toggled(bool)", "drive_views")
        form.bind(ui.shortAxisSlider, "value", "valueChanged(double)", "short_axis_offset_mm")
        form.bind_node(ui.targetSelector, Role.TARGET, guidance.set_target)
        form.on(ui.placeTargetButton, "clicked()", lambda: placing.start_target(form.state))

    def render(self) -> None:
        ui, state, idle = self._form.ui, self._form.state, not self._form.runner.busy
        shown, run = results.shown_lines(state), state.load("run")
        line = next((line for line in shown if line.node is state.selected_line), None)
        ui.verdictLabel.text = words.verdict(run, len(shown), line, following=bool(state.lines))
        notes, source = words.notes(run, line, following=bool(state.lines)), state.get(Role.SOURCE)
        if source is not None and source is not state.get(Role.INPUT):
            notes.insert(0, _("This result belongs to {volume}.").format(volume=source.GetName()))
        ui.notesLabel.text = "\n".join(notes)
        ui.notesLabel.visible = bool(ui.notesLabel.text)
        # While tracking, rows that came and went with the needle would make the panel jump.
        ui.readoutFrame.visible = bool(state.lines)
        ui.confidenceLabel.text, ui.lengthLabel.text, ui.angleLabel.text, ui.tipLabel.text = words.readouts(
            line
        )
        ui.nextBestButton.enabled = idle and results.has_next_best(state)
        ui.swapButton.enabled = ui.removeButton.enabled = idle and line is not None
        ui.shortAxisSlider.enabled = line is not None
        if line is not None:
            ui.shortAxisSlider.minimum = min(
                -math.ceil(line.needle.length_mm), state.options.short_axis_offset_mm
            )
            ui.shortAxisSlider.maximum = PAST_TIP_MM
        ui.missLabel.text, ui.depthLabel.text = words.guidance(
            guidance.current_guidance(state, line.needle if line else None)
        )
        self._render_list(shown, line)

    def _render_list(self, shown: list[Line], selected: Line | None) -> None:
        table, rows = self._form.ui.needleTable, [words.list_row(line) for line in shown]
        self._form.ui.listFrame.visible = len(rows) > 1
        if len(rows) < 2:
            return
        if rows != self._rows:
            self._rows, table.rowCount = rows, len(rows)
            for row, texts in enumerate(rows):
                for column, text in enumerate(texts):
                    table.setItem(row, column, qt.QTableWidgetItem(text))
            table.resizeColumnsToContents()
        if selected is not None and table.currentRow() != shown.index(selected):
            table.setCurrentCell(shown.index(selected), 0)

    def _select_row(self, row: int, *_other_cells: int) -> None:
        shown = results.shown_lines(self._form.state)
        if 0 <= row < len(shown):
            results.select(self._form.state, shown[row].node)
