import nrrd
import numpy as np
import pytest
import SimpleITK as sitk
import slicer
from live.peer import MATRIX, SPECKLE
from slicer import util

from needle_detection import InputError, Volume
from needle_detection.files.images import image_from_volume
from needle_detection.files.sequences import read_frames

# Three, which a careless reader takes for the colours of one volume.
ARRAYS = np.array([SPECKLE + step for step in range(3)])
RAS = np.diag([-1, -1, 1, 1]) @ MATRIX


def assert_read_whole(path, seconds):
    frames = read_frames([path])
    np.testing.assert_array_equal([frame.read().array for frame in frames], ARRAYS)
    np.testing.assert_allclose(frames[-1].read().ijk_to_world, MATRIX, atol=1e-5)
    assert [frame.seconds for frame in frames] == pytest.approx(seconds)


def write_list_first(path, **changes):
    """As Slicer wrote sequences up to 5.8."""
    header = {
        "space": "right-anterior-superior",
        "kinds": ["list", "domain", "domain", "domain"],
        "space directions": np.vstack([np.full(3, np.nan), RAS[:3, :3].T]),
        "space origin": RAS[:3, 3],
        "units": ["ms", "", "", ""],
        "axis 0 index values": "0 40 90",
    } | changes
    nrrd.write(str(path), ARRAYS.transpose(0, 3, 2, 1), {k: v for k, v in header.items() if v is not None})
    return path


@pytest.mark.parametrize("colour", [False, True], ids=["grey", "RGB"])
def test_a_sequence_saved_by_slicer_is_read_whole(tmp_path, colour):
    scene = slicer.vtkMRMLScene()
    sequence = scene.AddNewNodeByClass("vtkMRMLSequenceNode")
    node = scene.AddNewNodeByClass("vtkMRMLVectorVolumeNode" if colour else "vtkMRMLScalarVolumeNode")
    node.SetIJKToRASMatrix(util.vtkMatrixFromArray(RAS))
    if colour:
        node.SetVoxelVectorType(node.VoxelVectorTypeColorRGB)
    for seconds, array in zip(("2.0", "2.5", "3.25"), ARRAYS, strict=True):
        util.updateVolumeFromArray(node, np.stack([array] * 3, axis=-1) if colour else array)
        sequence.SetDataNodeAtValue(node, seconds)
    storage = scene.AddNewNodeByClass("vtkMRMLVolumeSequenceStorageNode")
    storage.SetFileName(str(tmp_path / "a.seq.nrrd"))
    assert storage.WriteData(sequence)
    assert_read_whole(tmp_path / "a.seq.nrrd", [2, 2.5, 3.25])


@pytest.mark.parametrize(
    ("changes", "seconds"),
    [({}, [0, 0.04, 0.09]), ({"units": None}, [None] * 3), ({"axis 0 index values": "a b c"}, [None] * 3)],
)
def test_an_older_sequence_in_ras_is_read_whole(tmp_path, changes, seconds):
    assert_read_whole(write_list_first(tmp_path / "a.seq.nrrd", **changes), seconds)


@pytest.mark.parametrize(
    ("name", "seconds"), [("a.nii.gz", [0, 0.05, 0.1]), ("a.nrrd", [None] * 3), ("a.mha", [None] * 3)]
)
def test_a_4d_image_is_read_whole(tmp_path, name, seconds):
    images = [image_from_volume(Volume(array, MATRIX)) for array in ARRAYS]
    sitk.WriteImage(sitk.JoinSeries(images, 0, 0.05), tmp_path / name)
    assert_read_whole(tmp_path / name, seconds)


def test_one_colour_volume_is_one_frame(tmp_path):
    sitk.WriteImage(sitk.Compose([image_from_volume(Volume(SPECKLE, MATRIX))] * 3), tmp_path / "rgb.nrrd")
    (frame,) = read_frames([tmp_path / "rgb.nrrd"])
    np.testing.assert_array_equal(frame.read().array, SPECKLE)


def test_frames_stored_as_the_values_of_a_vector_are_frames(tmp_path):
    images = [image_from_volume(Volume(SPECKLE + step, MATRIX)) for step in range(5)]
    sitk.WriteImage(sitk.Compose(images), tmp_path / "a.nrrd")
    arrays = [frame.read().array for frame in read_frames([tmp_path / "a.nrrd"])]
    np.testing.assert_array_equal(arrays, [SPECKLE + step for step in range(5)])


def test_a_list_of_2d_frames_is_refused_as_such(tmp_path):
    nrrd.write(str(tmp_path / "cine.nrrd"), SPECKLE, {"kinds": ["domain", "domain", "list"]})
    with pytest.raises(InputError, match="2D cine loop"):
        read_frames([tmp_path / "cine.nrrd"])


def test_a_sequence_without_a_spacing_needs_one_given(tmp_path):
    path = write_list_first(tmp_path / "a.seq.nrrd", **{"space directions": None})
    with pytest.raises(InputError, match="--spacing"):
        read_frames([path])
    np.testing.assert_allclose(read_frames([path], [0.2, 0.3, 0.4])[0].read().spacing_mm, [0.2, 0.3, 0.4])


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda data: data[:-2000], "damaged"),
        (lambda data: data.replace(b"sizes: 3 32", b"sizes: 3 x"), "damaged"),
        (lambda data: data.replace(b"sizes: 3 32", b"sizes: 30000 32000"), "limit"),
    ],
)
def test_a_spoilt_sequence_is_refused_by_name(tmp_path, spoil, message):
    path = write_list_first(tmp_path / "a.seq.nrrd")
    path.write_bytes(spoil(path.read_bytes()))
    with pytest.raises(InputError, match=rf"a\.seq\.nrrd.*{message}"):
        read_frames([path])
