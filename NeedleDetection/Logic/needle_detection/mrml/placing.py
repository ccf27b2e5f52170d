"""Markups that steer the search: a region, a clicked hint and a clicked target."""

import numpy as np

from ..core.geometry import Array, transform_points
from . import looks
from .guidance import set_target
from .nodes import Node, add_node, placed_points, remove_node
from .state import Role, State
from .volumes import take_snapshot

POINT_LIST_CLASS = "vtkMRMLMarkupsFiducialNode"


def add_region(state: State) -> Node:
    """A box over the middle of the volume, for the user to drag into place."""
    snapshot = take_snapshot(state.get(Role.INPUT), copy=False)
    size = np.array(snapshot.voxels.shape[2::-1])
    roi = add_node(state.scene, "vtkMRMLMarkupsROINode", state.scene.GenerateUniqueName("Search region"))
    roi.SetAndObserveTransformNodeID(snapshot.node.GetTransformNodeID())
    roi.SetCenter(transform_points(snapshot.ijk_to_parent, (size - 1) / 2))
    roi.SetSize(np.abs(snapshot.ijk_to_parent[:3, :3]) @ size * 0.6)
    roi.GetDisplayNode().SetFillOpacity(0.0)
    roi.GetDisplayNode().SetHandlesInteractive(True)
    state.set(Role.REGION, roi)
    return roi


def start_hint(state: State) -> Node:
    """The next click in a view places the hint."""
    hint = state.ensure(Role.HINT, POINT_LIST_CLASS)
    hint.SetSaveWithScene(False)
    hint.GetDisplayNode().SetSaveWithScene(False)
    hint.RemoveAllControlPoints()
    _place_next_click(state, hint)
    return hint


def awaits_hint(state: State) -> bool:
    """False once the point is placed, or the user has left place mode or deleted the volume."""
    if (hint := state.get(Role.HINT)) is None or state.get(Role.INPUT) is None:
        return False
    return not len(placed_points(hint)) and _is_placing(state, hint)


def take_hint(state: State) -> Array | None:
    """The clicked point, if any. A hint is used once: left lying about, it would steer later searches."""
    if (hint := state.get(Role.HINT)) is None:
        return None
    points = placed_points(hint)
    if _is_placing(state, hint):
        interaction_node(state).SwitchToViewTransformMode()
    remove_node(hint)
    return points[-1] if len(points) else None


def start_target(state: State) -> None:
    """The next click in a view places a target, in a list of its own."""
    target = add_node(state.scene, POINT_LIST_CLASS, state.scene.GenerateUniqueName("Target"))
    target.SetControlPointLabelFormat("%N")
    looks.style_markup(target, looks.GUIDE_COLOUR)
    set_target(state, target)
    _place_next_click(state, target)


def interaction_node(state: State) -> Node:
    return state.scene.GetNodeByID("vtkMRMLInteractionNodeSingleton")


def _is_placing(state: State, markups: Node) -> bool:
    interaction = interaction_node(state)
    in_place_mode = interaction.GetCurrentInteractionMode() == interaction.Place
    return in_place_mode and _selection_node(state).GetActivePlaceNodeID() == markups.GetID()


def _selection_node(state: State) -> Node:
    return state.scene.GetNodeByID("vtkMRMLSelectionNodeSingleton")


def _place_next_click(state: State, markups: Node) -> None:
    _selection_node(state).SetReferenceActivePlaceNodeClassName(POINT_LIST_CLASS)
    _selection_node(state).SetReferenceActivePlaceNodeID(markups.GetID())
    interaction_node(state).SwitchToSinglePlaceMode()
