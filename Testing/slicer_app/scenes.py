"""Volumes, transforms and needles to put in a scene, and ways to read it back."""

import gc
from functools import cache

import numpy as np
import slicer
from scipy.spatial.transform import Rotation

from needle_detection import simulation
from needle_detection.core.geometry import distances_to_polyline
from needle_detection.core.result import Needle, Result
from needle_detection.core.volume import Volume
from needle_detection.mrml.nodes import nodes_of_class, read_matrix, set_points, to_array, to_vtk
from needle_detection.mrml.results import show_result
from needle_detection.mrml.volumes import add_volume, take_snapshot

sample = cache(simulation.sample)


def truth():
    return sample().needles[0][[0, -1]]


def add_sample_volume(scene):
    return add_volume(scene, sample().volume, "Ultrasound")


def shifted_sample(voxels):
    """The sample's voxels moved along k, and its truth."""
    volume = sample().volume
    return np.roll(volume.array, voxels, axis=0), truth() + voxels * volume.ijk_to_world[:3, 2]


@cache
def two_needles():
    """The sample beside itself, and both truths."""
    volume = sample().volume
    offset = len(volume.array) * volume.ijk_to_world[:3, 2]
    return Volume(np.concatenate([volume.array] * 2), volume.ijk_to_world), (truth(), truth() + offset)


def add_sequence(scene, arrays):
    """A browser, and its proxy volume."""
    sequence, proxy = scene.AddNewNodeByClass("vtkMRMLSequenceNode", "Recording"), add_sample_volume(scene)
    for n, array in enumerate(arrays):
        slicer.util.updateVolumeFromArray(proxy, array)
        sequence.SetDataNodeAtValue(proxy, f"{n / 10:g}")
    browser = scene.AddNewNodeByClass("vtkMRMLSequenceBrowserNode")
    browser.SetAndObserveMasterSequenceNodeID(sequence.GetID())
    scene.RemoveNode(proxy)
    browser.SetSelectedItemNumber(0)
    proxy = browser.GetProxyNode(sequence)
    proxy.CreateDefaultDisplayNodes()
    return browser, proxy


def pose(seed, scale=1.0):
    random, matrix = np.random.default_rng(seed), np.eye(4)
    matrix[:3, :3] = Rotation.from_quat(random.normal(size=4)).as_matrix() * scale
    matrix[:3, 3] = random.uniform(-40, 40, 3)
    return matrix


def put_under(node, matrix):
    transform = node.GetScene().AddNewNodeByClass("vtkMRMLLinearTransformNode")
    transform.SetMatrixTransformToParent(to_vtk(matrix))
    node.SetAndObserveTransformNodeID(transform.GetID())
    return transform


def add_markup(scene, class_name, points):
    node = scene.AddNewNodeByClass(class_name)
    set_points(node, np.array(points, dtype=float))
    return node


def needle_along(points, confidence=0.9):
    return Needle(np.array(points, dtype=float), confidence, np.array([0.0, 1.0, 0.0]))


def parallel_needles(*confidences):
    return tuple(needle_along([[0, 5, 5 * n], [20, 15, 5 * n]], one) for n, one in enumerate(confidences))


def show(state, volume_node, needles, alternatives=()):
    """For tests of what happens after a detection, whatever it found."""
    show_result(state, take_snapshot(volume_node), Result(tuple(needles), tuple(alternatives)))


def is_on(points, true_points):
    """Whether a line has the true axis and the true tip."""
    off_axis_mm = distances_to_polyline(points, true_points, extended=True).mean()
    return off_axis_mm < 0.7 and np.linalg.norm(points[-1] - true_points[-1]) < 2


def world_matrix(transform):
    return read_matrix(transform.GetMatrixTransformToWorld)


def view_matrix(core, name):
    return to_array(core.view(name).GetSliceToRAS())


def node_ids(scene):
    return {node.GetID() for node in nodes_of_class(scene, "vtkMRMLNode")}


def python_observers(subject):
    """How many Python callbacks observe a VTK object."""
    return sum(callable(one) and not isinstance(one, type) for one in gc.get_referents(subject))
