"""The self-test: presses Detect on a simulated volume, and holds the scene against the truth."""

import time
from typing import Any
from unittest import TestCase

import numpy as np
import slicer

from ..core.geometry import distances_to_polyline, transform_points, unit
from ..mrml.nodes import placed_points, read_matrix, to_array
from ..mrml.samples import add_sample, simulate_sample
from ..mrml.state import Role

AXIS_TOLERANCE_MM, TIP_TOLERANCE_MM = 1.0, 2.0
PATIENCE_SECONDS = 120


def run_self_test(test: TestCase, widget: Any) -> None:
    form, sample = widget.panel.form, simulate_sample()
    was_active, state, truth = form.active, form.state, sample.needles[0]
    widget.enter()
    try:
        add_sample(state, sample, "SelfTest")
        form.render()
        form.ui.detectButton.click()
        deadline = time.monotonic() + PATIENCE_SECONDS
        while form.runner.busy and time.monotonic() < deadline:
            slicer.app.processEvents()
        test.assertEqual(len(state.lines), 1, f"{form.ui.verdictLabel.text} {form.ui.errorLabel.text}")
    finally:
        if not was_active:
            widget.exit()

    line = placed_points(state.lines[0])
    test.assertLess(distances_to_polyline(line, truth, extended=True).mean(), AXIS_TOLERANCE_MM)
    tip_to_world = read_matrix(state.ensure(Role.TIP, "vtkMRMLLinearTransformNode").GetMatrixTransformToWorld)
    test.assertLess(float(np.linalg.norm(tip_to_world[:3, 3] - truth[-1])), TIP_TOLERANCE_MM)
    test.assertGreater(tip_to_world[:3, 2] @ unit(truth[-1] - truth[0]), 0.99)
    # Without a main window there are no views.
    if (red := state.scene.GetSingletonNode("Red", "vtkMRMLSliceNode")) is not None:
        off_plane_mm = transform_points(np.linalg.inv(to_array(red.GetSliceToRAS())), truth)[:, 2]
        test.assertLess(np.abs(off_plane_mm).max(), AXIS_TOLERANCE_MM)
