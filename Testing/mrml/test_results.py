import numpy as np
import pytest
from slicer_app import scenes
from slicer_app.core import SlicerCore
from slicer_app.rendering import RenderedView
from slicer_app.scenes import (
    needle_along,
    parallel_needles,
    python_observers,
    show,
    view_matrix,
    world_matrix,
)

from needle_detection.core.geometry import angle_degrees, distances_to_polyline
from needle_detection.mrml import State, detect_in_scene, guidance, looks, results, training
from needle_detection.mrml.follower import follow_scene
from needle_detection.mrml.lines import Origin
from needle_detection.mrml.nodes import nodes_of_class, placed_points, to_vtk
from needle_detection.mrml.poses import steadied
from needle_detection.mrml.state import Role

VIEWS = ("Red", "Yellow", "Green")


def tip_of(state):
    return world_matrix(state.get(Role.TIP))[:3, 3]


def test_many_needles_are_numbered_markups_and_a_table_that_follows_edits(state, volume):
    show(state, volume, parallel_needles(0.9, 0.8, 0.7))
    assert [node.GetName() for node in state.lines] == ["Needle 1", "Needle 2", "Needle 3"]
    state.lines[1].SetNthControlPointPosition(1, 22, 16, 6)
    table = state.get(Role.TABLE).GetTable()

    def column(name):
        return [table.GetColumnByName(name).GetValue(row) for row in range(table.GetNumberOfRows())]

    assert column("needle") == [1, 2, 3]
    assert column("confidence") == [0.9, 0.8, 0.7]
    assert column("tip_RAS_z_mm") == [0, 6, 10]
    assert column("origin") == ["detected", "edited", "detected"]


def test_a_bent_needle_is_a_curve_and_its_views_follow_the_tangent_at_the_tip(core, state, volume):
    angles = np.linspace(0, 0.7, 200)
    arc = 60 * np.column_stack([np.sin(angles), 1 - np.cos(angles), 0 * angles])
    show(state, volume, parallel_needles(0.9))
    show(state, volume, [needle_along(arc)])
    (curve,) = nodes_of_class(core.scene, "vtkMRMLMarkupsNode")
    assert curve.GetClassName() == "vtkMRMLMarkupsCurveNode"
    assert distances_to_polyline(placed_points(curve), arc).max() < 0.1
    assert angle_degrees(view_matrix(core, "Yellow")[:3, 2], np.array([np.cos(0.7), np.sin(0.7), 0])) < 0.2


def test_the_views_follow_their_transforms_at_the_user_s_zoom_and_are_given_back(core, state, volume):
    core.zoom(77)
    core.view("Red").SetXYZOrigin(5, 6, 0)
    before = {name: view_matrix(core, name) for name in VIEWS}
    show(state, volume, parallel_needles(0.9))
    state.get(Role.LONG_AXIS).SetMatrixTransformToParent(to_vtk(scenes.pose(1)))
    assert view_matrix(core, "Red") == pytest.approx(scenes.pose(1))
    assert core.view("Red").GetFieldOfView()[0] == 77

    state.set_options(drive_views=False)
    state.lines[0].SetNthControlPointPosition(1, 9, 9, 9)
    for name in VIEWS:
        assert view_matrix(core, name) == pytest.approx(before[name])
    assert core.view("Red").GetXYZOrigin() == (5, 6, 0)
    state.set_options(drive_views=True)
    assert view_matrix(core, "Yellow")[:3, 3] == pytest.approx([9, 9, 9])


def test_the_view_in_which_an_end_is_dragged_waits_for_the_drop(core, state, volume):
    show(state, volume, parallel_needles(0.9))
    line, red_before = state.lines[0], view_matrix(core, "Red")
    line.SetAttribute(line.GetDisplayNode().GetMovingInSliceViewAttributeName(), "Red")
    line.InvokeEvent(line.PointStartInteractionEvent)
    line.SetNthControlPointPosition(1, 25, 12, 0)
    assert view_matrix(core, "Red") == pytest.approx(red_before)
    assert view_matrix(core, "Yellow")[:3, 3] == pytest.approx([25, 12, 0])
    line.InvokeEvent(line.PointEndInteractionEvent)
    assert view_matrix(core, "Red")[:3, 3] == pytest.approx([12.5, 8.5, 0])


def test_the_rendered_line_runs_down_to_the_right_in_red_and_shows_in_3d(core, volume):
    red, three_d = RenderedView(core, "Red"), RenderedView(core, "3D")
    core.zoom(40)
    detect_in_scene(core.scene, volume)
    State(core.scene).lines[0].GetDisplayNode().SetTextScale(0)

    def marked(view):
        r, g, b = np.moveaxis(view.pixels().astype(int), 2, 0)
        return np.nonzero((r > b + 60) & (r >= g) & (g > looks.SELECTED_COLOUR[1] * r * 0.8))

    rows, columns = marked(red)
    assert np.corrcoef(rows, columns)[0, 1] > 0.9
    assert [rows.mean(), columns.mean()] == pytest.approx([200, 200], abs=25)
    assert len(marked(three_d)[0]) > 10


@pytest.mark.parametrize(
    "make_it_the_user_s",
    [
        lambda state: state.lines[0].SetNthControlPointPosition(1, 21, 15, 0),
        results.swap_selected,
        lambda state: training.add_pair(state, state.get(Role.SOURCE), state.lines[0]),
    ],
    ids=["dragged", "swapped", "paired for training"],
)
@pytest.mark.parametrize("found", [0, 1])
def test_a_later_detect_keeps_the_user_s_line_and_says_so(state, volume, make_it_the_user_s, found):
    show(state, volume, parallel_needles(0.9))
    make_it_the_user_s(state)
    kept, points = state.lines[0], placed_points(state.lines[0])
    show(state, volume, [needle_along([[1, 1, 1], [9, 9, 9]])] * found)
    assert kept.GetScene() is state.scene
    assert placed_points(kept) == pytest.approx(points)
    assert kept not in state.lines
    assert len(state.lines) == found
    assert kept.GetName() in state.load("run")["notes"][0]


def test_next_best_steps_through_the_alternatives_and_comes_round(state, volume):
    needle, *others = parallel_needles(0.9, 0.3, 0.1)
    show(state, volume, [needle], others)
    scenes.put_under(volume, np.array([[1, 0, 0, 7], [0, 1, 0, 0], [0, 0, 1, 0], [0, 0, 0, 1.0]]))
    for wanted, origin in zip([*others, needle], [Origin.NEXT_BEST] * 2 + [Origin.DETECTED], strict=True):
        results.step_to_next_best(state)
        assert tip_of(state) == pytest.approx(wanted.tip + np.array([7, 0, 0]))
        assert results.selected_line(state).origin is origin
    assert state.scene.GetNumberOfNodesByClass("vtkMRMLMarkupsNode") == 1


def test_guidance_separates_the_miss_from_the_depth_and_draws_the_extension(state, volume):
    show(state, volume, [needle_along([[0, 0, 0], [10, 0, 0]])])
    target = scenes.add_markup(state.scene, "vtkMRMLMarkupsFiducialNode", [[22, 3, 4]])
    guidance.set_target(state, target)
    assert guidance.current_guidance(state, results.selected_line(state).needle) == guidance.Guidance(5, 12)
    assert placed_points(state.get(Role.EXTENSION)).tolist() == [[10, 0, 0], [22, 0, 0]]
    target.SetNthControlPointPosition(0, 8, 0, 1)
    assert guidance.current_guidance(state, results.selected_line(state).needle) == guidance.Guidance(1, -2)
    assert state.get(Role.EXTENSION).GetNumberOfControlPoints() == 0


def test_a_saved_bundle_reopens_with_its_results_settings_and_driven_views(core, state, volume, tmp_path):
    scenes.put_under(volume, scenes.pose(1))
    axial = view_matrix(core, "Red")
    detect_in_scene(core.scene, volume, diameter_mm=1.3)
    state.set_options(model_path='C:\\a;b|c "d" 50% é.npz')
    guidance.set_target(state, scenes.add_markup(core.scene, "vtkMRMLMarkupsFiducialNode", [[1, 2, 3]]))
    saved = results.selected_line(state).needle
    core.save(tmp_path / "scene.mrb")

    later = SlicerCore()
    later.load(tmp_path / "scene.mrb")
    follow_scene(later.scene)
    reopened = State(later.scene)
    line = results.selected_line(reopened)
    assert reopened.options == state.options
    assert line.needle.points == pytest.approx(saved.points)
    assert (line.needle.confidence, line.edited) == (saved.confidence, False)
    assert reopened.get(Role.CANDIDATES).GetSegmentation().GetNumberOfSegments() == 1
    assert view_matrix(later, "Red") == pytest.approx(view_matrix(core, "Red"), abs=1e-3)
    line.node.SetNthControlPointPositionWorld(1, 1, 2, 3)
    assert view_matrix(later, "Yellow")[:3, 3] == pytest.approx([1, 2, 3])
    heading = results.selected_line(reopened).needle.direction
    reopened.get(Role.TARGET).SetNthControlPointPosition(0, *([1, 2, 3] + 5 * heading))
    assert placed_points(reopened.get(Role.EXTENSION))[1] == pytest.approx([1, 2, 3] + 5 * heading)
    reopened.set_options(drive_views=False)
    assert view_matrix(later, "Red") == pytest.approx(axial)
    later.scene.Clear()


@pytest.mark.parametrize(
    "end",
    [
        lambda state: state.scene.Clear(),
        results.remove_selected,
        lambda state: state.scene.RemoveNode(state.node),
    ],
    ids=["scene closed", "line deleted", "parameter node deleted"],
)
def test_no_observer_outlives_the_results(core, state, volume, end):
    show(state, volume, parallel_needles(0.9))
    watched = [core.scene, state.node, volume, *state.lines, state.get(Role.LONG_AXIS)]
    assert all(map(python_observers, watched))
    end(state)
    assert not any(map(python_observers, watched))


def test_a_steadied_plane_ignores_noise_and_does_not_flip_but_follows_real_movement():
    previous = scenes.pose(1)

    def moved(x=0.0, z=0.0, signs=(1, 1, 1, 1)):
        plane = previous * signs
        plane[:3, 3] += previous[:3, :3] @ [x, 0, z]
        return steadied(plane, previous, pan_mm=10)

    assert moved(x=4, z=0.1) == pytest.approx(previous)
    assert moved(signs=(-1, 1, -1, 1)) == pytest.approx(previous)
    assert moved(x=4, z=1)[:3, 3] == pytest.approx(previous[:3, 3] + previous[:3, 2])
    assert moved(x=12)[:3, 3] == pytest.approx(previous[:3, 3] + 12 * previous[:3, 0])
