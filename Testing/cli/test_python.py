"""`needle_detection.detect` and `Tracker`."""

import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import SimpleITK as sitk

from needle_detection import InputError, Tracker, Volume, detect
from needle_detection.core.checks import PLACEHOLDER_SPACING_NOTE
from needle_detection.core.recipe import Proposal, Recipe
from needle_detection.files.images import image_from_volume

MANUAL = Path(__file__).parents[2] / "docs" / "python.md"


def test_a_path_an_image_and_a_volume_give_one_result_and_stay_unchanged(truth, scan):
    content, image = scan.read_bytes(), sitk.ReadImage(scan)
    frozen = truth.volume.array.copy()
    frozen.flags.writeable = False
    for source in (scan, str(scan), image, Volume(frozen, truth.volume.ijk_to_world)):
        (needle,) = detect(source, diameter_mm=1.27, count=1, curved=False).needles
        np.testing.assert_allclose(needle.points, detect(truth.volume).needles[0].points, atol=1e-3)
    assert np.linalg.norm(needle.tip - truth.needles[0][-1]) < 1
    assert scan.read_bytes() == content
    np.testing.assert_array_equal(sitk.GetArrayFromImage(image), truth.volume.array)


def test_a_region_or_a_hint_picks_one_of_two_needles(twins):
    volume, lines = twins
    for line in lines:
        box = (line.min(axis=0) - 3, line.max(axis=0) + 3)
        for option in ({"region": box}, {"hint": line.mean(axis=0) + 1}):
            (needle,) = detect(volume, count=2, **option).needles
            assert np.linalg.norm(needle.tip - line[-1]) < 1


def test_the_needle_that_was_passed_over_is_the_first_alternative(twins):
    volume, lines = twins
    result = detect(volume)
    tips = sorted((result.needles[0].tip, result.alternatives[0].tip), key=lambda tip: tip[2])
    np.testing.assert_allclose(tips, [line[-1] for line in lines], atol=1)


def test_a_recipe_of_the_users_own_is_run(truth):
    assert detect(truth.volume, method=Recipe(lambda *_: Proposal([]), lambda *_: [])).needles == ()


def test_a_placeholder_spacing_is_noted_until_the_true_one_is_given(truth):
    volume = Volume(truth.volume.array, np.eye(4))
    assert detect(volume).notes == Tracker().update(volume).notes == (PLACEHOLDER_SPACING_NOTE,)
    result = detect(volume, spacing_mm=truth.volume.spacing_mm)
    assert result.notes == ()
    assert np.linalg.norm(result.needles[0].tip + truth.volume.to_world([0, 0, 0]) - truth.needles[0][-1]) < 1


@pytest.mark.parametrize(
    ("option", "cause"),
    [
        ({"diameter_mm": 0}, "diameter of 0"),
        ({"diameter_mm": float("nan")}, "diameter of nan"),
        ({"diameter_mm": 500}, "diameter of 500"),
        ({"count": 0}, "count is 0"),
        ({"region": [1, 2, 3]}, "two opposite corners"),
        ({"hint": [1, 2]}, "three finite numbers"),
        ({"spacing_mm": [1, -1, 1]}, "above zero"),
        ({"method": "magic"}, "no method 'magic'"),
    ],
)
def test_a_bad_setting_is_refused_by_both(truth, option, cause):
    with pytest.raises(InputError, match=cause):
        detect(truth.volume, **option)
    with pytest.raises(InputError, match=cause):
        Tracker(**option)


@pytest.mark.parametrize("option", [{"hint": [900, 0, 0]}, {"region": [[900, 0, 0], [950, 50, 50]]}])
def test_a_hint_or_region_outside_the_volume_is_refused(truth, option):
    with pytest.raises(InputError, match="outside the volume"):
        detect(truth.volume, **option)


@pytest.mark.parametrize(
    ("image", "cause"),
    [
        (np.zeros((9, 9, 9)), "no geometry"),
        (sitk.Image([9, 9], sitk.sitkUInt8), "2D image"),
        (sitk.Image([9, 9, 9, 2], sitk.sitkUInt8), "track"),
    ],
)
def test_what_is_no_volume_is_refused(image, cause):
    with pytest.raises(InputError, match=cause):
        detect(image)


def test_the_tracker_loses_the_needle_and_finds_it_again(truth, scan):
    tracker, blank = Tracker(diameter_mm=1.27), Volume(0 * truth.volume.array, truth.volume.ijk_to_world)
    seen = [tracker.update(image) for image in (blank, scan, blank, image_from_volume(truth.volume))]
    assert [(result.state, len(result.needles)) for result in seen] == [
        ("searching", 0),
        ("tracking", 1),
        ("lost", 0),
        ("tracking", 1),
    ]
    with pytest.raises(InputError):
        tracker.update(scan.with_name("missing.nrrd"))
    assert tracker.state == "tracking"
    tracker.reset()
    assert tracker.state == "searching"


def test_detection_needs_only_what_slicer_bundles(scan):
    script = (
        "import sys\n"
        "sys.modules.update(dict.fromkeys(['joblib', 'matplotlib', 'skimage', 'sklearn', 'nrrd', 'torch']))\n"
        "import needle_detection, needle_detection.files.dicom, needle_detection.files.exports\n"
        "print(len(needle_detection.detect(sys.argv[1]).needles))"
    )
    assert subprocess.check_output([sys.executable, "-c", script, scan], text=True) == "1\n"


def test_the_manuals_examples_run(command, capfd):
    command("demo")
    examples = re.findall(r"```python\n(.*?)```", MANUAL.read_text(), re.DOTALL)
    exec("\n".join(examples), names := {})
    assert len(names["hinted"].needles) == len(names["boxed"].needles) == 1
    assert "lost []" in capfd.readouterr().out
    assert Path("results/demo/needles.mrk.json").is_file()
