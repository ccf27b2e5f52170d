"""The selected needle's transform nodes: three reslice planes and the tip, all rigid and in the world."""

import numpy as np

from ..core import planes
from ..core.geometry import Array
from ..core.result import Needle
from .nodes import read_matrix, to_vtk
from .state import Role, State

POSE_ROLES = (Role.LONG_AXIS, Role.SHORT_AXIS, Role.SECOND_LONG_AXIS, Role.TIP)
CURRENT_ATTRIBUTE = "NeedleDetection.Current"
"""Is "false" while there is no needle. The matrix then stays: any other value would be sent on as a pose."""

# While tracking, a view ignores changes below these: they are noise, and shake the whole picture.
STEADY_MM, STEADY_DEGREES = 0.2, 1.0
STEADY_PAN_MM = 10.0
"""A long-axis view lets the needle advance this far across it, so that the tissue stands still."""


def ensure_pose_nodes(state: State) -> None:
    """Users hang models and connectors on these nodes, so they outlive any one result."""
    for role in POSE_ROLES:
        state.ensure(role, "vtkMRMLLinearTransformNode")


def pose_matrices(needle: Needle, short_axis_offset_mm: float) -> dict[Role, Array]:
    return {
        Role.LONG_AXIS: planes.long_axis_plane(needle),
        Role.SHORT_AXIS: planes.short_axis_plane(needle, short_axis_offset_mm),
        Role.SECOND_LONG_AXIS: planes.second_long_axis_plane(needle),
        Role.TIP: planes.tip_transform(needle),
    }


def update_poses(state: State, needle: Needle | None, *, steady: bool) -> None:
    """With `steady`, the planes carry on calmly from where they are. The tip is always exact."""
    matrices = {} if needle is None else pose_matrices(needle, state.options.short_axis_offset_mm)
    for role in POSE_ROLES:
        if (node := state.get(role)) is None:
            continue
        node.SetAttribute(CURRENT_ATTRIBUTE, "true" if matrices else "false")
        if not matrices:
            continue
        matrix, previous = matrices[role], read_matrix(node.GetMatrixTransformToParent)
        if steady and role is not Role.TIP:
            matrix = steadied(matrix, previous, STEADY_MM if role is Role.SHORT_AXIS else STEADY_PAN_MM)
        if np.abs(matrix - previous).max() > 1e-9:
            node.SetMatrixTransformToParent(to_vtk(matrix))


def steadied(plane: Array, previous: Array, pan_mm: float) -> Array:
    """The same plane, seen from the side and the place that are most like the last view's."""
    half_turns = np.array([[1, 1, 1, 1], [1, -1, -1, 1], [-1, 1, -1, 1], [-1, -1, 1, 1]])
    cosines = (plane[:3, :3] * previous[:3, :3]).sum(axis=0)
    plane = plane * half_turns[np.argmax(half_turns[:, :3] @ cosines)]
    shift = plane[:3, :3].T @ (previous[:3, 3] - plane[:3, 3])
    if np.hypot(*shift[:2]) > pan_mm:
        return plane
    if abs(shift[2]) < STEADY_MM and np.abs(cosines).min() > np.cos(np.radians(STEADY_DEGREES)):
        return previous
    plane[:3, 3] += plane[:3, :2] @ shift[:2]
    return plane
