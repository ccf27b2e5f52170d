"""Volume nodes to the detector's volumes, and back."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import vtk
from numpy.typing import ArrayLike
from vtk.util import numpy_support

from ..core import checks
from ..core.geometry import Array
from ..core.volume import Volume
from ..errors import InputError
from .fallback import check_against_file, suspect_file
from .nodes import Node, Scene, nodes_of_class, parent_to_world, read_matrix, to_vtk

BEAM_AXES = ("+i", "-i", "+j", "-j", "+k", "-k")
_ORIGINAL_ROLE = "NeedleDetection.Original"


@dataclass(frozen=True, eq=False)
class Snapshot:
    """A volume node at one moment. Only the main thread may use `node`."""

    node: Node
    voxels: Array
    """[k, j, i] or [k, j, i, channel]"""
    ijk_to_parent: Array
    parent_to_world: Array
    suspect_file: Path | None

    @property
    def ijk_to_world(self) -> Array:
        return self.parent_to_world @ self.ijk_to_parent

    @property
    def world_to_parent(self) -> Array:
        return np.linalg.inv(self.parent_to_world)

    def volume(self) -> Volume:
        """In world millimetres, so that a scaling transform counts."""
        volume = checks.as_volume(self.voxels, self.ijk_to_world)
        if self.suspect_file is not None:
            check_against_file(self.suspect_file, np.linalg.norm(self.ijk_to_parent[:3, :3], axis=0))
        return volume


def take_snapshot(node: Node | None, *, copy: bool = True) -> Snapshot:
    """Another thread needs a `copy`: scanners and sequences overwrite a node's voxels in place."""
    if node is None or not node.IsA("vtkMRMLVolumeNode"):
        raise InputError("There is no volume to search; choose an ultrasound volume.")
    if node.IsA("vtkMRMLLabelMapVolumeNode"):
        raise InputError(checks.LABEL_MAP)
    checks.check_attributes(node.GetAttributeNames())
    if not has_voxels(node):
        raise InputError(f"{node.GetName()} holds no voxels; load an ultrasound volume.")
    image = node.GetImageData()
    checks.check_size(image.GetDimensions())
    voxels = numpy_support.vtk_to_numpy(image.GetPointData().GetScalars())
    voxels = voxels.reshape(image.GetDimensions()[::-1] + voxels.shape[1:])
    voxels = voxels.copy() if copy else voxels
    return Snapshot(node, voxels, ijk_to_parent(node), parent_to_world(node), suspect_file(node))


def has_voxels(node: Node) -> bool:
    image = node.GetImageData()
    return image is not None and image.GetPointData().GetScalars() is not None


def ijk_to_parent(node: Node) -> Array:
    """From the indices of the node's array, whose first voxel need not be the image's (0, 0, 0)."""
    matrix = read_matrix(node.GetIJKToRASMatrix)
    if (image := node.GetImageData()) is not None:
        matrix[:3, 3] += matrix[:3, :3] @ image.GetExtent()[::2]
    return matrix


def beam_along(node: Node, axis: str) -> Array:
    """The world direction of one of `BEAM_AXES`."""
    index, backwards = divmod(BEAM_AXES.index(axis), 2)
    return (parent_to_world(node) @ ijk_to_parent(node))[:3, index] * (-1 if backwards else 1)


def fill_image(image: vtk.vtkImageData, array: Array) -> None:
    image.SetDimensions(array.shape[::-1])
    image.GetPointData().SetScalars(numpy_support.numpy_to_vtk(array.ravel(), deep=True))


def add_volume(scene: Scene, volume: Volume, name: str) -> Node:
    """A new volume node, for a volume whose world is RAS."""
    image = vtk.vtkImageData()
    fill_image(image, volume.array)
    node = scene.AddNewNodeByClass("vtkMRMLScalarVolumeNode", scene.GenerateUniqueName(name))
    node.SetIJKToRASMatrix(to_vtk(volume.ijk_to_world))
    node.SetAndObserveImageData(image)
    node.CreateDefaultDisplayNodes()
    return node


def respaced(scene: Scene, node: Node, spacing_mm: ArrayLike) -> Node:
    """A copy of the volume with the true spacing, so that the views and all lengths are right too.

    The original is left as it is, and has one such copy at most.
    """
    spacing = checks.checked_spacing(spacing_mm)
    take_snapshot(node, copy=False)
    original = node.GetNodeReference(_ORIGINAL_ROLE) or node
    volumes = nodes_of_class(scene, original.GetClassName())
    copy = next((other for other in volumes if other.GetNodeReference(_ORIGINAL_ROLE) is original), None)
    if copy is None:
        copy = scene.AddNewNodeByClass(original.GetClassName(), f"{original.GetName()} respaced")
        copy.SetNodeReferenceID(_ORIGINAL_ROLE, original.GetID())
    copy.CopyContent(original)
    copy.SetSpacing(*spacing)
    copy.SetAndObserveTransformNodeID(original.GetTransformNodeID())
    copy.CreateDefaultDisplayNodes()
    return copy
