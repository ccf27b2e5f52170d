"""Small helpers for any MRML node."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import Any, TypeAlias

import numpy as np
import vtk

from ..core.geometry import Array
from ..errors import InputError

Scene: TypeAlias = Any
Node: TypeAlias = Any
Observation: TypeAlias = tuple[Any, int, Callable[..., None]]
"""A VTK object, one of its events, and what to call."""


class Observers:
    """VTK observers that are replaced and removed together."""

    def __init__(self) -> None:
        self._tags: dict[Observation, int] = {}

    def watch(self, observations: Iterable[Observation]) -> None:
        """Makes these the only observations."""
        wanted = dict.fromkeys(observations)
        for observation in self._tags.keys() - wanted:
            observation[0].RemoveObserver(self._tags.pop(observation))
        for subject, event, callback in wanted:
            if (subject, event, callback) not in self._tags:
                self._tags[subject, event, callback] = subject.AddObserver(event, callback)

    def clear(self) -> None:
        self.watch(())


@contextmanager
def one_event(node: Node) -> Iterator[None]:
    """Holds back a node's events, so that observers never see it half changed."""
    was_modifying = node.StartModify()
    try:
        yield
    finally:
        node.EndModify(was_modifying)


def add_node(scene: Scene, class_name: str, name: str) -> Node:
    node = scene.AddNewNodeByClass(class_name, name)
    if node.IsA("vtkMRMLMarkupsNode") or node.IsA("vtkMRMLSegmentationNode"):
        node.CreateDefaultDisplayNodes()
    return node


def nodes_of_class(scene: Scene, class_name: str) -> list[Node]:
    return [scene.GetNthNodeByClass(n, class_name) for n in range(scene.GetNumberOfNodesByClass(class_name))]


def remove_node(node: Node | None) -> None:
    """Removes a node with its display and storage nodes."""
    if node is None or (scene := node.GetScene()) is None:
        return
    for part in (node, node.GetNodeReference("display"), node.GetNodeReference("storage")):
        if part is not None and part.GetScene() is not None:
            scene.RemoveNode(part)


def to_array(matrix: Any) -> Array:
    return np.array(matrix.GetData()).reshape(4, 4)


def to_vtk(matrix: Array) -> Any:
    result = vtk.vtkMatrix4x4()
    result.DeepCopy(matrix.ravel().tolist())
    return result


def read_matrix(getter: Callable[[Any], Any]) -> Array:
    """The matrix from one of VTK's getters that fill in their argument."""
    matrix = vtk.vtkMatrix4x4()
    getter(matrix)
    return to_array(matrix)


def parent_to_world(node: Node) -> Array:
    """All the transforms that a node is under, as one matrix."""
    parent = node.GetParentTransformNode()
    if parent is None:
        return np.eye(4)
    if not parent.IsTransformToWorldLinear():
        raise InputError(
            f"{node.GetName()} is under a non-linear transform; harden it in the Data module first."
        )
    return read_matrix(parent.GetMatrixTransformToWorld)


def placed_points(markups: Node, *, world: bool = True) -> Array:
    """The (n, 3) control points that have been placed; not the one that still follows the mouse."""
    position = markups.GetNthControlPointPositionWorld if world else markups.GetNthControlPointPositionVector
    placed = [
        tuple(position(n))
        for n in range(markups.GetNumberOfControlPoints())
        if markups.GetNthControlPointPositionStatus(n) == markups.PositionDefined
    ]
    return np.array(placed).reshape(-1, 3)


def set_points(markups: Node, points: Array) -> None:
    """Sets a markup's control points, given in its parent's coordinates."""
    with one_event(markups):
        if markups.GetNumberOfControlPoints() != len(points):
            markups.RemoveAllControlPoints()
            for point in points.tolist():
                markups.AddControlPoint(point)
        else:
            for n, point in enumerate(points.tolist()):
                markups.SetNthControlPointPosition(n, *point)
