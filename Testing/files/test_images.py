"""NRRD, MetaImage and NIfTI: the voxels and their place in the world, or a message."""

import re
import struct
from pathlib import Path

import numpy as np
import pytest
import SimpleITK as sitk

from needle_detection import Volume
from needle_detection.files.images import image_from_volume, read_labels, read_volume, write_volume

FORMATS = Path(__file__).parents[3] / "shared" / "data" / "formats"
SINGLE_FILES = [".nrrd", ".mha", ".nii", ".nii.gz"]
ENDINGS = [*SINGLE_FILES, ".nhdr", ".mhd"]


def saved(volume, path, compressed=False):
    sitk.WriteImage(image_from_volume(volume), path, compressed)
    return path


def edited(path, pattern, replacement):
    content, count = re.subn(pattern, replacement, path.read_bytes(), count=1)
    assert count == 1
    path.write_bytes(content)
    return path


def nrrd(path, array, *fields):
    sizes = " ".join(map(str, array.shape[::-1]))
    lines = [
        "NRRD0004",
        "type: uint8",
        f"dimension: {array.ndim}",
        f"sizes: {sizes}",
        "encoding: raw",
        *fields,
    ]
    path.write_bytes("\n".join([*lines, "", ""]).encode() + array.tobytes())
    return path


def assert_same(read, volume):
    np.testing.assert_array_equal(read.array, volume.array)
    np.testing.assert_allclose(read.ijk_to_world, volume.ijk_to_world, atol=1e-4)


@pytest.mark.parametrize("compressed", [False, True])
@pytest.mark.parametrize("ending", ENDINGS)
def test_every_format_keeps_oblique_left_handed_axes(speckle, tmp_path, ending, compressed):
    mirrored = speckle.regridded(speckle.array, [1, -1, 1], 0)
    assert_same(read_volume(saved(mirrored, tmp_path / f"v{ending}", compressed)), mirrored)


@pytest.mark.parametrize("case", [str.upper, str.title])
@pytest.mark.parametrize("ending", ENDINGS)
def test_names_may_have_any_case_spaces_and_other_scripts(speckle, tmp_path, ending, case):
    (folder := tmp_path / "игла 针 ü").mkdir()
    path = saved(speckle, folder / f"scan 1{ending}").rename(folder / f"Iğne 100%{case(ending)}")
    assert_same(read_volume(path), speckle)


def test_a_compressed_nifti_is_not_mixed_up_with_a_plain_one_of_its_name(speckle, tmp_path):
    saved(Volume(255 - speckle.array, speckle.ijk_to_world), tmp_path / "v.nii")
    assert_same(read_volume(saved(speckle, tmp_path / "v.nii.gz")), speckle)


@pytest.mark.parametrize("dtype", ["int8", "uint16", "int16", "int32", "int64", "float32", "float64"])
@pytest.mark.parametrize("ending", SINGLE_FILES)
def test_voxels_of_every_type_keep_their_values(speckle, tmp_path, ending, dtype):
    volume = Volume((speckle.array.astype(int) - 100).astype(dtype), speckle.ijk_to_world)
    assert_same(read_volume(saved(volume, tmp_path / f"v{ending}")), volume)


@pytest.mark.parametrize("alpha", [[], [255]])
@pytest.mark.parametrize("ending", SINGLE_FILES)
def test_tinted_colour_becomes_grey(speckle, tmp_path, ending, alpha):
    grey = speckle.array
    channels = [grey, grey // 2, grey // 3, *(np.full_like(grey, value) for value in alpha)]
    image = sitk.GetImageFromArray(np.stack(channels, axis=-1), isVector=True)
    image.CopyInformation(image_from_volume(speckle))
    sitk.WriteImage(image, path := tmp_path / f"v{ending}")
    assert_same(read_volume(path), speckle)


def test_a_nrrd_in_ras_and_centimetres_is_read_in_lps_millimetres(speckle, tmp_path):
    fields = ["space: RAS", "space directions: (.03,0,0) (0,.04,0) (0,0,.05)", "space origin: (1,2,3)"]
    volume = read_volume(nrrd(tmp_path / "v.nrrd", speckle.array, *fields, 'space units: "cm" "cm" "cm"'))
    np.testing.assert_allclose(volume.to_world([1, 1, 1]), [-10.3, -20.4, 30.5])


def test_a_reconstruction_by_plus_is_a_volume_despite_its_kinds(speckle, tmp_path):
    fields = b"Kinds = domain domain list\nSeq_Frame0000_ImageStatus = OK\nElementType"
    assert_same(read_volume(edited(saved(speckle, tmp_path / "v.mha"), b"ElementType", fields)), speckle)


def test_a_given_spacing_replaces_the_stated_one_and_keeps_origin_and_directions(speckle, tmp_path):
    volume = read_volume(saved(speckle, tmp_path / "v.nrrd"), [0.6, 0.4, 1.5])
    assert_same(volume, speckle.regridded(speckle.array, [2, 1, 3], 0))


def without_nifti_spacing(volume, path):
    content = bytearray(saved(volume, path).read_bytes())
    struct.pack_into("<3f", content, 80, 0, 0, 0)
    struct.pack_into("<2h", content, 252, 0, 0)  # Neither a qform nor an sform.
    path.write_bytes(content)
    return path


UNSTATED = {
    "bare.nrrd": lambda volume, path: nrrd(path, volume.array),
    "partial.nrrd": lambda volume, path: nrrd(path, volume.array, "spacings: 0.3 0.4 nan"),
    "bare.mha": lambda volume, path: edited(saved(volume, path), rb"ElementSpacing.*\n", b""),
    "zero.nii": without_nifti_spacing,
    "stack.tif": saved,
}


@pytest.mark.parametrize("name", UNSTATED)
def test_a_file_that_states_no_spacing_is_read_only_with_one(speckle, tmp_path, refusal, name):
    path = UNSTATED[name](speckle, tmp_path / name)
    assert "--spacing" in refusal(path)
    volume = read_volume(path, [0.3, 0.4, 0.5])
    np.testing.assert_array_equal(volume.array, speckle.array)
    np.testing.assert_allclose(volume.spacing_mm, [0.3, 0.4, 0.5])


def test_a_stated_spacing_of_zero_is_refused(speckle, tmp_path, refusal):
    path = edited(saved(speckle, tmp_path / "v.mha"), rb"ElementSpacing.*", b"ElementSpacing = 0 0 0")
    assert "ElementSpacing is zero" in refusal(path)


@pytest.mark.parametrize("ending", SINGLE_FILES)
def test_a_stated_spacing_of_one_is_taken(speckle, tmp_path, ending):
    volume = Volume(speckle.array, np.eye(4))
    assert_same(read_volume(saved(volume, tmp_path / f"v{ending}")), volume)


@pytest.mark.parametrize("kept", [0.003, 0.02, 0.5, 0.99])
@pytest.mark.parametrize("compressed", [False, True])
@pytest.mark.parametrize("ending", SINGLE_FILES)
def test_a_file_that_is_cut_short_is_refused(speckle, tmp_path, refusal, ending, compressed, kept):
    path = saved(speckle, tmp_path / f"v{ending}", compressed)
    path.write_bytes(path.read_bytes()[: int(kept * path.stat().st_size)])
    assert "export it again" in refusal(path)


@pytest.mark.parametrize("ending", [".nrrd", ".mha", ".nii.gz"])
def test_compressed_voxels_that_are_corrupt_are_refused(speckle, tmp_path, refusal, ending):
    path = saved(speckle, tmp_path / f"v{ending}", compressed=True)
    content = bytearray(path.read_bytes())
    content[len(content) // 2] ^= 0xFF
    path.write_bytes(content)
    assert "damaged" in refusal(path)


@pytest.mark.parametrize(
    ("pattern", "claim"), [(rb"CompressedDataSize.*", b"CompressedDataSize = 99"), (b"= 40 30", b"= 39 30")]
)
def test_compressed_voxels_that_belie_their_header_are_refused(speckle, tmp_path, refusal, pattern, claim):
    assert "damaged" in refusal(edited(saved(speckle, tmp_path / "v.mha", compressed=True), pattern, claim))


@pytest.mark.parametrize("ending", [".nhdr", ".mhd"])
def test_a_detached_header_needs_all_its_voxels(speckle, tmp_path, refusal, ending):
    path, voxels = saved(speckle, tmp_path / f"v{ending}"), tmp_path / "v.raw"
    voxels.write_bytes(voxels.read_bytes()[:-1])
    assert "cut short" in refusal(path)
    voxels.unlink()
    assert "v.raw, which is missing" in refusal(path)


@pytest.mark.parametrize(
    ("ending", "pattern", "claim"),
    [
        (".nrrd", b"sizes: 40 30 20", b"sizes: 30000 30000 30000"),
        (".mha", b"DimSize = 40 30 20", b"DimSize = 30000 30000 30000"),
        (".nii", re.escape(struct.pack("<3h", 40, 30, 20)), struct.pack("<3h", 30000, 30000, 30000)),
    ],
)
def test_a_header_that_claims_too_many_voxels_is_refused(speckle, tmp_path, refusal, ending, pattern, claim):
    path = edited(saved(speckle, tmp_path / f"v{ending}"), pattern, claim)
    assert "30000 x 30000 x 30000 is over the limit of 500 million voxels" in refusal(path)


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("v.nrrd", b"", "is empty"),
        ("v.mha", b"<html>Sign in to download</html>", "named as MetaImage but holds something else"),
        ("v.nii.gz", b"\x1f\x8b and no more", "damaged"),
        ("notes.txt", b"hello", "no volume in a known format"),
        ("fetus.vol", b"KRETZFILE 1.0   ", "SlicerHeart"),
        ("fetus.mvl", b"\0\1\2\3", "SlicerHeart"),
        ("clip.AVI", b"RIFF", "cine loop"),
    ],
)
def test_other_content_is_refused_with_its_cause(tmp_path, refusal, name, content, cause):
    (tmp_path / name).write_bytes(content)
    assert cause in refusal(tmp_path / name)


def test_a_misnamed_file_is_told_its_right_name(speckle, tmp_path, refusal):
    path = saved(speckle, tmp_path / "v.mha").rename(tmp_path / "v.nrrd")
    assert "holds MetaImage; rename it to .mha" in refusal(path)


def test_a_missing_file_and_an_empty_folder_are_refused(tmp_path, refusal):
    assert "no such file" in refusal(tmp_path / "v.nrrd")
    assert "no DICOM image" in refusal(tmp_path)


@pytest.mark.parametrize("ending", [".png", ".nrrd", ".mha", ".nii"])
def test_a_2d_image_is_refused(speckle, tmp_path, refusal, ending):
    sitk.WriteImage(sitk.GetImageFromArray(speckle.array[0]), path := tmp_path / f"v{ending}")
    assert "2D image" in refusal(path)


@pytest.mark.parametrize("ending", SINGLE_FILES)
def test_a_4d_file_is_pointed_to_track(speckle, tmp_path, refusal, ending):
    sitk.WriteImage(sitk.JoinSeries([image_from_volume(speckle)] * 2), path := tmp_path / f"v{ending}")
    assert "needle-detection track" in refusal(path)


@pytest.mark.parametrize("frames", [2, 3, 4, 9])
@pytest.mark.parametrize("list_axis", [0, 3])
def test_a_slicer_sequence_does_not_pass_for_colour(speckle, tmp_path, refusal, frames, list_axis):
    kinds, steps = ["domain"] * 3, ["(.3,0,0)", "(0,.3,0)", "(0,0,.3)"]
    kinds.insert(list_axis, "list")
    steps.insert(list_axis, "none")
    fields = ["space: LPS", f"kinds: {' '.join(kinds)}", f"space directions: {' '.join(steps)}"]
    array = np.stack([speckle.array] * frames, axis=3 - list_axis)
    assert "needle-detection track" in refusal(nrrd(tmp_path / "v.seq.nrrd", array, *fields))


@pytest.mark.parametrize("kind", ["time", "list"])
def test_a_nrrd_whose_third_axis_is_time_is_a_cine_loop(speckle, tmp_path, refusal, kind):
    path = nrrd(tmp_path / "v.nrrd", speckle.array, f"kinds: domain domain {kind}", "spacings: .3 .3 .04")
    assert "cine loop" in refusal(path)


def test_a_segmentation_is_truth_but_no_volume(speckle, tmp_path, refusal):
    labels = Volume(speckle.array // 250, speckle.ijk_to_world)
    write_volume(path := tmp_path / "v.seg.nrrd", labels, {"Segment0_ID": "Needle"})
    assert "label map" in refusal(path)
    assert_same(read_labels(path), labels)


@pytest.mark.skipif(not FORMATS.is_dir(), reason="the sample files in ../shared/data are missing")
@pytest.mark.parametrize("spacing_mm", [None, [0.3, 0.3, 0.3]])
@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("NwirePhantomFreehandCropped.igs.mha", "reconstruct it first"),
        ("NrrdSample.igs.nrrd", "2D image"),
        ("ColorNrrdSample.igs.nrrd", "2D image"),
        ("examples_ybr_color.dcm", "cine loop"),
        ("OBXXXX1A_rle_2frame.dcm", "cine loop"),
        ("ACPC.mrk.json", "no volume"),
        ("L1.fcsv", "no volume"),
    ],
)
def test_real_files_that_are_no_volumes_are_refused(refusal, name, cause, spacing_mm):
    assert cause in refusal(FORMATS / name, spacing_mm)
