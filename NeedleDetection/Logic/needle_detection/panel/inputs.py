"""The volume, the needle's size and the advanced settings."""

from slicer.i18n import tr as _

from ..choices import GAUGE_DIAMETERS_MM, METHODS
from ..mrml.nodes import Node, nodes_of_class
from ..mrml.samples import add_sample, simulate_sample
from ..mrml.state import Role
from ..mrml.volumes import BEAM_AXES, respaced
from .form import Form
from .runner import Task
from .sample_data import DEFAULT_SAMPLE, show_volume

_GAUGES_MM = list(GAUGE_DIAMETERS_MM.values())


class InputSection:
    def __init__(self, form: Form) -> None:
        self._form, ui = form, form.ui
        self._spacing_boxes = (ui.spacingIBox, ui.spacingJBox, ui.spacingKBox)
        self._shown_spacing: object = None
        ui.gaugeMenu.addItems([*(f"{gauge}G" for gauge in GAUGE_DIAMETERS_MM), _("Other")])
        form.on(ui.gaugeMenu, "currentIndexChanged(int)", self._choose_gauge)
        form.bind_node(ui.volumeSelector, Role.INPUT)
        form.bind(ui.diameterBox, "value", "valueChanged(double)", "diameter_mm")
        form.bind(ui.countBox, "value", "valueChanged(int)", "count")
        form.bind(ui.curvedCheck, "checked", "toggled(bool)", "curved")
        form.bind(ui.modelPath, "currentPath", "currentPathChanged(QString)", "model_path")
        form.bind_choice(ui.methodMenu, {"": _("Automatic"), **{name: name for name in METHODS}}, "method")
        form.bind_choice(ui.beamMenu, {"": _("Estimate"), **{axis: axis for axis in BEAM_AXES}}, "beam_axis")
        form.on(ui.sampleButton, "clicked()", lambda: form.start(self._load_sample()))
        form.on(ui.spacingButton, "clicked()", self._respace)

    def render(self) -> None:
        form, ui, state = self._form, self._form.ui, self._form.state
        if state.get(Role.INPUT) is None and not form.runner.busy:
            state.set(Role.INPUT, self._newest_volume())
        volume, diameter_mm = state.get(Role.INPUT), state.options.diameter_mm
        ui.gaugeMenu.currentIndex = [*_GAUGES_MM, diameter_mm].index(diameter_mm)
        ui.inputFrame.enabled = ui.advancedFrame.enabled = not form.runner.busy
        ui.spacingButton.enabled = volume is not None
        if volume is not None and (volume, volume.GetSpacing()) != self._shown_spacing:
            self._shown_spacing = (volume, volume.GetSpacing())
            for box, size_mm in zip(self._spacing_boxes, volume.GetSpacing(), strict=True):
                box.value = size_mm

    def _newest_volume(self) -> Node | None:
        volumes = nodes_of_class(self._form.scene, "vtkMRMLScalarVolumeNode")[::-1]
        usable = (
            node
            for node in volumes
            if not (node.IsA("vtkMRMLLabelMapVolumeNode") or node.GetHideFromEditors())
        )
        return next(usable, None)

    def _choose_gauge(self, index: int) -> None:
        if index < len(_GAUGES_MM):
            self._form.state.set_options(diameter_mm=_GAUGES_MM[index])
        else:
            self._form.ui.diameterBox.setFocus()
            self._form.ui.diameterBox.selectAll()

    def _load_sample(self) -> Task:
        sample = yield lambda _progress: simulate_sample()
        show_volume(add_sample(self._form.state, sample, DEFAULT_SAMPLE))

    def _respace(self) -> None:
        state = self._form.state
        copy = respaced(state.scene, state.get(Role.INPUT), [box.value for box in self._spacing_boxes])
        state.set(Role.INPUT, copy)
        show_volume(copy)
