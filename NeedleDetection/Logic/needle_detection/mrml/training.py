"""The volumes and truths that the user has paired for training."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import slicer
from vtk.util import numpy_support

from ..core.geometry import Array
from ..core.settings import Settings
from ..core.volume import Volume
from ..errors import InputError
from .nodes import Node, parent_to_world, placed_points, read_matrix
from .state import State
from .volumes import Snapshot, take_snapshot

_PAIRS = "training_pairs"


@dataclass(frozen=True)
class Pair:
    key: int
    volume: Node
    truth: Node | None
    """A line, a curve or a segmentation; None says that the volume holds no needle."""
    diameter_mm: float
    curved: bool


@dataclass(frozen=True, eq=False)
class Labelled:
    """One volume with all its truth, read from the scene."""

    name: str
    snapshot: Snapshot
    truth: Sequence[Array] | Volume
    settings: Settings


def training_pairs(state: State) -> list[Pair]:
    """A pair that has lost a node is dropped: without its truth, it would teach that there is no needle."""
    pairs = []
    for record in state.load(_PAIRS, ()):
        volume, truth = map(state.get, _roles(record["key"]))
        if volume is not None and (truth is not None or record["empty"]):
            pairs.append(Pair(record["key"], volume, truth, record["diameter_mm"], record["curved"]))
    return pairs


def add_pair(state: State, volume: Node | None, truth: Node | None) -> None:
    """Pairs them at the needle size now chosen. A volume may have several lines, or one segmentation."""
    if volume is None:
        raise InputError("There is no volume to pair; choose one at the top of the panel.")
    for pair in training_pairs(state):
        if truth is not None and truth == pair.truth:
            raise InputError(f"{truth.GetName()} is already paired with {pair.volume.GetName()}.")
        if pair.volume is volume and not (_is_line(truth) and _is_line(pair.truth)):
            raise InputError(f"{volume.GetName()} already has its truth; only lines can be added to lines.")
    records = state.load(_PAIRS, [])
    key = max((record["key"] for record in records), default=0) + 1
    for role, node in zip(_roles(key), (volume, truth), strict=True):
        state.set(role, node)
    needle = {"diameter_mm": state.options.diameter_mm, "curved": state.options.curved}
    state.store(_PAIRS, [*records, {"key": key, "empty": truth is None, **needle}])


def remove_pair(state: State, pair: Pair) -> None:
    for role in _roles(pair.key):
        state.set(role, None)
    state.store(_PAIRS, [record for record in state.load(_PAIRS) if record["key"] != pair.key])


def pairs_by_volume(state: State) -> list[list[Pair]]:
    groups: dict[Node, list[Pair]] = {}
    for pair in training_pairs(state):
        groups.setdefault(pair.volume, []).append(pair)
    return list(groups.values())


def read_labelled(pairs: Sequence[Pair]) -> Labelled:
    """From the pairs of one volume."""
    volume, diameter_mm, node = pairs[0].volume, pairs[0].diameter_mm, pairs[0].truth
    truth: Sequence[Array] | Volume
    if node is None or _is_line(node):
        truth = [_polyline(pair.truth) for pair in pairs if pair.truth is not None]
        settings = Settings(diameter_mm, max(len(truth), 1), any(len(line) > 2 for line in truth))
    else:
        truth = _labels(node)
        settings = Settings(diameter_mm, node.GetSegmentation().GetNumberOfSegments(), pairs[0].curved)
    return Labelled(volume.GetName(), take_snapshot(volume), truth, settings)


def _roles(key: int) -> tuple[str, str]:
    return f"TrainingVolume{key}", f"TrainingTruth{key}"


def _is_line(node: Node | None) -> bool:
    return node is not None and node.IsA("vtkMRMLMarkupsNode")


def _polyline(node: Node) -> Array:
    if len(points := placed_points(node)) < 2:
        raise InputError(f"{node.GetName()} has fewer than two points; draw it from the entry to the tip.")
    return points


def _labels(node: Node) -> Volume:
    """All segments, each with a value of its own."""
    image = slicer.vtkOrientedImageData()
    node.CreateBinaryLabelmapRepresentation()
    node.GenerateMergedLabelmapForAllSegments(
        image, slicer.vtkSegmentation.EXTENT_UNION_OF_EFFECTIVE_SEGMENTS
    )
    scalars = image.GetPointData().GetScalars()
    if image.IsEmpty() or scalars is None or not scalars.GetRange()[1]:
        raise InputError(
            f"{node.GetName()} is empty; paint the needle in it, or pair the volume with no needle."
        )
    array = np.array(numpy_support.vtk_to_numpy(scalars)).reshape(image.GetDimensions()[::-1])
    ijk_to_world = parent_to_world(node) @ read_matrix(image.GetImageToWorldMatrix)
    return Volume(array, ijk_to_world).regridded(array, 1, image.GetExtent()[::2])
