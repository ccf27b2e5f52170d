import csv
import json
from pathlib import Path

import numpy as np
import pytest
import SimpleITK as sitk
from live.peer import MATRIX, SPECKLE
from PIL import Image

from needle_detection import Volume
from needle_detection.cli import main
from needle_detection.files.images import image_from_volume, write_volume


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_volume(Path("empty.nrrd"), Volume(SPECKLE, MATRIX))


def rows_of(path="tracking/poses.csv"):
    return list(csv.DictReader(Path(path).read_text("utf-8-sig").splitlines()))


def test_a_4d_file_gives_a_pose_for_each_volume_with_a_needle(easy):
    arrays = [easy.volume.array, 0 * easy.volume.array, np.roll(easy.volume.array, 5, axis=0)]
    images = [image_from_volume(Volume(array, easy.volume.ijk_to_world)) for array in arrays]
    sitk.WriteImage(sitk.JoinSeries(images, 0, 0.25), "insertion.nii")
    assert main(["track", "insertion.nii", "--diameter", str(easy.diameter_mm)]) == 0

    rows = rows_of()
    assert [(row["time_s"], row["state"]) for row in rows] == [
        ("0.0", "tracking"),
        ("0.25", "lost"),
        ("0.5", "tracking"),
    ]
    first, last = (np.array([row[f"tip_{axis}"] for axis in "xyz"], float) for row in rows[::2])
    assert np.linalg.norm(first - easy.needles[0][-1]) < 2
    assert np.linalg.norm(last - first - 5 * easy.volume.ijk_to_world[:3, 2]) < 1
    assert rows[1]["tip_x"] == ""
    with Image.open("tracking/poses.png") as plot:
        assert (np.asarray(plot)[..., 2] > np.asarray(plot)[..., 0]).any()  # The blue of the tip's trace.


def test_a_bad_file_in_a_list_is_reported_and_the_rest_are_tracked(capsys):
    assert main(["track", "empty.nrrd", "=gone.nrrd", "empty.nrrd", "--json"]) == 2
    assert [(row["state"], row["volume"]) for row in rows_of()] == [
        ("searching", "empty.nrrd"),
        ("skipped", "'=gone.nrrd"),
        ("searching", "empty.nrrd"),
    ]
    printed = capsys.readouterr()
    assert ["error" in json.loads(line) for line in printed.out.splitlines()] == [False, True, False]
    assert "=gone.nrrd: There is no such file" in printed.err


def test_a_second_run_leaves_the_first_runs_results():
    assert main(["track", "empty.nrrd"]) == main(["track", "empty.nrrd", "empty.nrrd"]) == 0
    assert (len(rows_of()), len(rows_of("tracking-2/poses.csv"))) == (1, 2)


def test_ctrl_c_keeps_the_finished_frames(monkeypatch):
    def interrupt(done, total):
        if done == 2:
            raise KeyboardInterrupt

    monkeypatch.setattr("needle_detection.cli.track.show_progress", interrupt)
    assert main(["track", *["empty.nrrd"] * 4]) == 130
    assert len(rows_of()) == 2
