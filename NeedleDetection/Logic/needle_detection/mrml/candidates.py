"""The candidate voxels as a segmentation."""

import slicer

from ..core.volume import Volume
from .looks import CANDIDATE_COLOUR
from .nodes import Node, one_event, to_vtk
from .state import Role, State
from .volumes import fill_image

SEGMENT_ID = "Candidates"


def show_candidates(state: State, mask: Volume, volume_node: Node) -> None:
    """`mask` is in the coordinates of the volume's parent. It keeps its coarse grid, for speed."""
    is_new = state.get(Role.CANDIDATES) is None
    node = state.ensure(Role.CANDIDATES, "vtkMRMLSegmentationNode")
    if is_new:
        node.GetDisplayNode().SetOpacity2DFill(0.0)
        node.GetDisplayNode().SetOpacity2DOutline(0.5)
    labelmap = slicer.vtkOrientedImageData()
    fill_image(labelmap, mask.array)
    labelmap.SetImageToWorldMatrix(to_vtk(mask.ijk_to_world))
    segment = slicer.vtkSegment()
    segment.SetName("Candidate voxels")
    segment.SetColor(*CANDIDATE_COLOUR)
    segment.AddRepresentation(slicer.vtkSegmentationConverter.GetBinaryLabelmapRepresentationName(), labelmap)
    with one_event(node):
        clear_candidates(state)
        node.SetAndObserveTransformNodeID(volume_node.GetTransformNodeID())
        node.SetReferenceImageGeometryParameterFromVolumeNode(volume_node)
        node.GetSegmentation().AddSegment(segment, SEGMENT_ID)


def clear_candidates(state: State) -> None:
    """Segments that the user added stay."""
    node = state.get(Role.CANDIDATES)
    if node is not None and node.GetSegmentation().GetSegment(SEGMENT_ID) is not None:
        node.GetSegmentation().RemoveSegment(SEGMENT_ID)
