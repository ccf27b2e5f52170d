"""Drives the slice views from the reslice transforms, and gives them back as they were."""

from collections.abc import Iterator

import numpy as np

from .nodes import Node, one_event, read_matrix, to_array, to_vtk
from .state import Role, State

VIEW_ROLES = {"Red": Role.LONG_AXIS, "Yellow": Role.SHORT_AXIS, "Green": Role.SECOND_LONG_AXIS}
_BEFORE = "views_before"
_SHOWN_ROLE = "ShownVolume"


def are_driven(state: State) -> bool:
    return state.load(_BEFORE) is not None


def take_over(state: State, *, except_view: str = "") -> None:
    """Shows the results' volume and centres the needle, at the user's zoom."""
    if not are_driven(state):
        _remember(state)
    volume = state.get(Role.SOURCE)
    state.set(_SHOWN_ROLE, volume)
    for name, view, layers in _slice_views(state):
        if volume is not None and layers is not None:
            layers.SetBackgroundVolumeID(volume.GetID())
        if name != except_view:
            follow(state, name, recentre=True)
        if name == "Red":
            # The slice shows one needle in its tissue, but would hide many.
            view.SetSliceVisible(len(state.lines) == 1)
    camera, plane = _camera(state), state.get(Role.LONG_AXIS)
    if camera is not None and plane is not None:
        centre = read_matrix(plane.GetMatrixTransformToWorld)[:3, 3]
        _place_camera(camera, centre + np.subtract(camera.GetPosition(), camera.GetFocalPoint()), centre)


def follow(state: State, name: str, *, recentre: bool = False) -> None:
    """A slice node cannot be put under a transform, so the matrix is copied into it."""
    view, transform = state.scene.GetSingletonNode(name, "vtkMRMLSliceNode"), state.get(VIEW_ROLES[name])
    if view is None or transform is None or not transform.IsTransformToWorldLinear():
        return
    with one_event(view):
        transform.GetMatrixTransformToWorld(view.GetSliceToRAS())
        if recentre:
            view.SetXYZOrigin(0, 0, 0)
        view.UpdateMatrices()


def release(state: State) -> None:
    if (before := state.load(_BEFORE)) is None:
        return
    shown = state.get(_SHOWN_ROLE)
    for name, view, layers in _slice_views(state):
        if name not in before:
            continue
        was, (width, height, depth) = before[name], view.GetFieldOfView()
        with one_event(view):
            view.GetSliceToRAS().DeepCopy(to_vtk(np.array(was["slice_to_ras"])))
            view.SetXYZOrigin(*was["pan"])
            # The view may have been resized since; its pixels must stay square.
            view.SetFieldOfView(was["width_mm"], was["width_mm"] * height / width, depth)
            view.SetSliceVisible(was["in_3d"])
            view.UpdateMatrices()
        background = state.get(f"{name}Background")
        # A volume that the user has shown since then stays.
        if layers and shown and background and layers.GetBackgroundVolumeID() == shown.GetID():
            layers.SetBackgroundVolumeID(background.GetID())
    if (camera := _camera(state)) is not None and "camera" in before:
        _place_camera(camera, *before["camera"])
    state.store(_BEFORE, None)


def _remember(state: State) -> None:
    before: dict[str, object] = {}
    for name, view, layers in _slice_views(state):
        before[name] = {
            "slice_to_ras": to_array(view.GetSliceToRAS()).tolist(),
            "pan": view.GetXYZOrigin(),
            "width_mm": view.GetFieldOfView()[0],
            "in_3d": view.GetSliceVisible(),
        }
        background_id = None if layers is None else layers.GetBackgroundVolumeID()
        state.set(f"{name}Background", state.scene.GetNodeByID(background_id) if background_id else None)
    if (camera := _camera(state)) is not None:
        before["camera"] = (camera.GetPosition(), camera.GetFocalPoint())
    state.store(_BEFORE, before)


def _slice_views(state: State) -> Iterator[tuple[str, Node, Node]]:
    """Each view that exists, with the node that holds its layers."""
    for name in VIEW_ROLES:
        if (view := state.scene.GetSingletonNode(name, "vtkMRMLSliceNode")) is not None:
            yield name, view, state.scene.GetSingletonNode(name, "vtkMRMLSliceCompositeNode")


def _camera(state: State) -> Node | None:
    return state.scene.GetFirstNodeByClass("vtkMRMLCameraNode")


def _place_camera(camera: Node, position: object, focal_point: object) -> None:
    with one_event(camera):
        camera.SetPosition(position)
        camera.SetFocalPoint(focal_point)
    camera.ResetClippingRange()
