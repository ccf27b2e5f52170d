"""DICOM: the geometry comes from the tags that ultrasound uses."""

import numpy as np
import pytest
from files import dicom_files as dicom
from pydicom import uid

from needle_detection import Volume
from needle_detection.files.images import read_volume


def assert_same(read, volume):
    np.testing.assert_array_equal(read.array, volume.array)
    np.testing.assert_allclose(read.ijk_to_world, volume.ijk_to_world, atol=1e-4)


def unplaced(volume):
    return Volume(volume.array, np.diag([*volume.spacing_mm, 1]))


def test_a_folder_of_slices_is_stacked_by_position(speckle, tmp_path, capfd):
    slices = dicom.slices(speckle)
    for number, dataset in enumerate(reversed(slices)):
        dataset.InstanceNumber = number
    folder = dicom.save_series(slices, tmp_path / "série 1")
    (folder / "README.txt").write_text("exported by the scanner")
    assert_same(read_volume(folder), speckle)
    assert capfd.readouterr() == ("", "")


def test_slices_that_step_askew_keep_their_places(speckle, tmp_path):
    shear = np.eye(4)
    shear[1, 2] = 0.3
    tilted = Volume(speckle.array, speckle.ijk_to_world @ shear)
    assert_same(read_volume(dicom.save_series(dicom.slices(tilted), tmp_path)), tilted)


def test_slices_without_positions_are_stacked_by_number(speckle, tmp_path):
    tags = {"SequenceOfUltrasoundRegions": [dicom.region(0.3, 0.4)], "SpacingBetweenSlices": 0.5}
    slices = [
        dicom.image(frame, uid.UltrasoundImageStorage, InstanceNumber=k, **tags)
        for k, frame in enumerate(speckle.array)
    ]
    assert_same(read_volume(dicom.save_series(slices, tmp_path)), unplaced(speckle))


@pytest.mark.parametrize("name", ["v.dcm", "V.DCM", "IM_0001"])
def test_a_multi_frame_file_is_calibrated_by_its_region(speckle, tmp_path, capfd, name):
    path = dicom.save(dicom.multi_frame(speckle), tmp_path / name)
    assert_same(read_volume(path), unplaced(speckle))
    assert_same(read_volume(tmp_path), unplaced(speckle))
    assert capfd.readouterr() == ("", "")


def test_compressed_colour_frames_become_grey(speckle, tmp_path):
    dataset = dicom.multi_frame(speckle, np.stack([speckle.array] * 3, axis=-1))
    dataset.compress(uid.RLELossless)
    assert_same(read_volume(dicom.save(dataset, tmp_path / "v.dcm")), unplaced(speckle))


@pytest.mark.parametrize("space", ["Volume", "Patient"])
@pytest.mark.parametrize("data_types", [["TISSUE_INTENSITY"], ["FLOW_VELOCITY", "TISSUE_INTENSITY"]])
def test_an_enhanced_volume_gives_its_b_mode_frames_in_place(speckle, tmp_path, capfd, space, data_types):
    assert_same(read_volume(dicom.save(dicom.enhanced(speckle, space, data_types), tmp_path / "v")), speckle)
    assert capfd.readouterr() == ("", "")


def test_a_placeholder_pixel_spacing_yields_to_the_region_but_a_rival_does_not(speckle, tmp_path, refusal):
    dataset = dicom.multi_frame(speckle)
    dataset.PixelSpacing = [1, 1]
    assert_same(read_volume(dicom.save(dataset, tmp_path / "v.dcm")), unplaced(speckle))
    dataset.PixelSpacing = [0.8, 0.6]
    assert "different pixel sizes" in refusal(dicom.save(dataset, tmp_path / "v.dcm"))


@pytest.mark.parametrize("tags", [{}, {"SpacingBetweenSlices": 0.5}, {"PixelSpacing": [0.4, 0.3]}])
def test_a_spacing_that_is_not_stated_in_full_must_be_given(speckle, tmp_path, refusal, tags):
    path = dicom.save(dicom.image(speckle.array, **tags), tmp_path / "v.dcm")
    assert "--spacing" in refusal(path)
    assert_same(read_volume(path, [0.3, 0.4, 0.5]), unplaced(speckle))


def test_frames_in_time_are_a_cine_loop_whatever_spacing_is_given(speckle, tmp_path, refusal):
    dataset = dicom.multi_frame(speckle)
    del dataset.SpacingBetweenSlices
    dataset.FrameTime = 33.3
    assert "cine loop" in refusal(dicom.save(dataset, tmp_path / "v.dcm"), [0.3, 0.4, 0.5])


def test_repeated_places_are_a_sequence(speckle, tmp_path, refusal):
    dataset = dicom.enhanced(speckle, data_types=["TISSUE_INTENSITY"] * 2)
    assert "needle-detection track" in refusal(dicom.save(dataset, tmp_path / "v.dcm"))


@pytest.mark.parametrize(
    ("keyword", "value", "cause"),
    [
        ("SeriesInstanceUID", "1.2.4", "2 DICOM series"),
        ("ImageOrientationPatient", [1, 0, 0, 0, 1, 0], "reconstruct it first"),
        ("Modality", "SEG", "label map"),
    ],
)
def test_a_folder_with_a_stray_slice_is_refused(speckle, tmp_path, refusal, keyword, value, cause):
    slices = dicom.slices(speckle)
    setattr(slices[5], keyword, value)
    assert cause in refusal(dicom.save_series(slices, tmp_path))


@pytest.mark.parametrize("missing", [1, 10])
def test_a_missing_slice_is_noticed(speckle, tmp_path, refusal, missing):
    slices = dicom.slices(speckle)
    del slices[missing]
    assert "some are missing" in refusal(dicom.save_series(slices, tmp_path))


def test_one_slice_is_pointed_to_its_folder(speckle, tmp_path, refusal):
    assert "give the folder" in refusal(dicom.save_series(dicom.slices(speckle), tmp_path) / "IM3")


@pytest.mark.parametrize("kept", [0.008, 0.02, 0.5, 0.99])
@pytest.mark.parametrize("compressed", [False, True])
def test_a_file_that_is_cut_short_is_refused(speckle, tmp_path, refusal, compressed, kept):
    dataset = dicom.multi_frame(speckle)
    if compressed:
        dataset.compress(uid.RLELossless)
    path = dicom.save(dataset, tmp_path / "v.dcm")
    path.write_bytes(path.read_bytes()[: int(kept * path.stat().st_size)])
    assert "cut short" in refusal(path)


def test_a_file_without_a_required_tag_is_refused(speckle, tmp_path, refusal):
    dataset = dicom.multi_frame(speckle)
    del dataset.Columns
    assert "damaged" in refusal(dicom.save(dataset, tmp_path / "v.dcm"))


@pytest.mark.parametrize(("frames", "cause"), [(21, "cut short"), (2_000_000_000, "over the limit")])
def test_a_file_that_claims_more_frames_than_it_has_is_refused(speckle, tmp_path, refusal, frames, cause):
    dataset = dicom.multi_frame(speckle)
    dataset.NumberOfFrames = frames
    assert cause in refusal(dicom.save(dataset, tmp_path / "v.dcm"))


@pytest.mark.parametrize("creator", ["KRETZ_US", "GEMS_Ultrasound_MovieGroup_001"])
def test_a_volume_in_private_tags_is_pointed_to_slicerheart(speckle, tmp_path, refusal, creator):
    dataset = dicom.image(speckle.array[0], uid.UltrasoundImageStorage)
    dataset.private_block(0x7FE1, creator, create=True).add_new(1, "OB", bytes(2000))
    assert "SlicerHeart" in refusal(dicom.save(dataset, tmp_path / "v.dcm"))


def test_a_philips_cartesian_export_is_pointed_to_slicerheart(speckle, tmp_path, refusal):
    dataset = dicom.image(speckle.array, "1.2.840.113543.6.6.1.3.10002", FrameTime=40)
    assert "SlicerHeart" in refusal(dicom.save(dataset, tmp_path / "v.dcm"))
