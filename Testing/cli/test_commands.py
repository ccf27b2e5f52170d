"""`demo`, `detect` and `simulate`, as a user types them."""

import json
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from files import dicom_files as dicom

from needle_detection import Volume, detect
from needle_detection.choices import METHODS
from needle_detection.core.model import BUNDLED_FOLDER
from needle_detection.evaluation.scoring import line_errors
from needle_detection.files.cases import read_cases
from needle_detection.files.images import read_volume, write_volume
from needle_detection.files.markups import read_lines
from needle_detection.simulation import simulate

REAL = Path(__file__).parents[3] / "shared" / "data" / "real"


def modules_after(*arguments):
    """The top-level modules that a whole process has imported when the command ends."""
    script = (
        "import atexit, sys\n"
        "atexit.register(lambda: print(*{name.partition('.')[0] for name in sys.modules}, file=sys.stderr))\n"
        "from needle_detection.cli import main\n"
        "sys.exit(main())"
    )
    done = subprocess.run(
        [sys.executable, "-c", script, *arguments], capture_output=True, text=True, check=True
    )
    return set(done.stderr.split())


def test_help_imports_nothing_heavy():
    assert not modules_after("--help") & {"numpy", "scipy", "SimpleITK", "joblib"}


def test_one_detection_imports_only_the_core_libraries(scan):
    modules = modules_after("detect", scan)
    assert "SimpleITK" in modules
    assert not modules & {"joblib", "pydicom", "PIL", "matplotlib", "skimage", "sklearn", "nrrd"}


def test_the_demo_finds_its_needle_and_says_where_its_files_are(command, truth):
    assert command("demo").status == 0
    run = command("demo")
    (picture,) = re.findall(r"\S+views\.png", run.out)
    assert Path(picture) == Path("needle-demo/demo/views.png")
    assert {file.name for file in Path(picture).parent.iterdir()} == {
        "needles.mrk.json",
        "candidates.seg.nrrd",
        "needle-1-long-axis.tfm",
        "needle-1-short-axis.tfm",
        "needle-1-tip.tfm",
        "views.png",
        "result.json",
    }
    (line,) = read_lines(Path("needle-demo/demo/needles.mrk.json"))
    assert line_errors(truth.needles[0], line).tip_mm < 1


def test_detect_prints_the_tip_in_words_and_writes_nothing(command, scan, truth):
    run = command("detect", scan)
    tip = re.search(r"tip +(\S+) +(\S+) +(\S+) mm LPS", run.out).groups()
    np.testing.assert_allclose(np.array(tip, dtype=float), truth.needles[0][-1], atol=1)
    assert (run.status, run.err, list(Path().iterdir())) == (0, "", [Path(scan.name)])


@pytest.mark.parametrize("jobs", [1, 2])
def test_json_has_one_line_for_each_volume_in_order_and_goes_on_past_a_bad_one(command, scan, truth, jobs):
    write_volume(Path("blank.nrrd"), Volume(0 * truth.volume.array, truth.volume.ijk_to_world))
    run = command("detect", "./scan.nrrd", "gone.nrrd", "blank.nrrd", "--json", "--jobs", jobs)
    found, failed, blank = run.records
    assert [(record["volume"], record["coordinateSystem"]) for record in run.records] == [
        ("./scan.nrrd", "LPS"),
        ("gone.nrrd", "LPS"),
        ("blank.nrrd", "LPS"),
    ]
    (needle,), (expected,) = found["needles"], detect(scan).needles
    assert needle["points"] == [needle["entry"], needle["tip"]]
    np.testing.assert_allclose(needle["points"], expected.points, atol=1e-3)
    assert needle["confidence"] == pytest.approx(expected.confidence, abs=1e-3)
    assert "needles" not in failed
    assert blank["needles"] == []
    assert (run.status, run.err) == (2, f"needle-detection: {failed['error']}\n")


def test_no_needle_is_no_failure(command, truth):
    write_volume(Path("blank.nrrd"), Volume(0 * truth.volume.array, np.eye(4)))
    run = command("detect", "blank.nrrd", "--output", "out")
    assert run.status == 0
    assert re.search(r"no needle found.*\n  note: .*placeholder", run.out)
    assert json.loads(Path("out/blank/result.json").read_text())["needles"] == []


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["gone.nrrd"], "gone.nrrd: There is no such file"),
        (["scan.nrrd", "--diameter", "0"], "diameter of 0"),
        (["scan.nrrd", "--diameter", "nan"], "diameter of nan"),
        (["scan.nrrd", "--diameter", "500"], "diameter of 500"),
        (["scan.nrrd", "--spacing", "9", "9", "9"], "scan.nrrd: A 1.27 mm needle cannot be seen"),
        (["scan.nrrd", "--spacing", "9", "9", "9", "--gauge", "22G"], "A 0.72 mm needle"),
        (["scan.nrrd", "--spacing", "0", "1", "1"], "above zero"),
        (["scan.nrrd", "--model", "scan.nrrd"], "model"),
        (["scan.nrrd", "--method", "thesis", "--model", BUNDLED_FOLDER / "default.npz"], "trained for"),
        (["scan.nrrd", "--output", "scan.nrrd"], "Cannot write"),
    ],
)
def test_bad_input_gives_one_line_and_status_2(command, scan, arguments, cause):
    run = command("detect", *arguments)
    assert (run.status, run.out, run.err.count("\n")) == (2, "", 1)
    assert cause in run.err


@pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's memory cap")
def test_a_huge_header_is_refused_under_a_memory_cap(scan):
    scan.write_bytes(scan.read_bytes().replace(b"sizes: 128 112 80", b"sizes: 4000 4000 4000"))
    capped = ["bash", "-c", 'ulimit -v 2000000; OPENBLAS_NUM_THREADS=1 "$@"', "-", sys.executable]
    done = subprocess.run(
        [*capped, "-m", "needle_detection.cli", "detect", scan], capture_output=True, text=True
    )
    assert (done.returncode, done.stderr.count("\n")) == (2, 1)
    assert "over the limit" in done.stderr


def test_region_hint_and_alternatives_lead_to_either_of_two_needles(command, twins):
    volume, lines = twins
    write_volume(Path("two.nrrd"), volume)
    for line in lines:
        box = [*line.min(axis=0) - 3, *line.max(axis=0) + 3]
        for option in (["--region", *box], ["--hint", *line.mean(axis=0)]):
            (needle,) = command("detect", "two.nrrd", "--json", "--count", 2, *option).records[0]["needles"]
            np.testing.assert_allclose(needle["tip"], line[-1], atol=1)
    (record,) = command("detect", "two.nrrd", "--json", "--alternatives", "--output", "out").records
    tips = [record["needles"][0]["tip"], read_lines(Path(record["output"], "alternatives.mrk.json"))[0][-1]]
    np.testing.assert_allclose(sorted(tips, key=lambda tip: tip[2]), [line[-1] for line in lines], atol=1)


def test_a_given_beam_replaces_the_estimate(command, scan):
    def angle(*beam):
        (record,) = command("detect", scan, "--json", "--alternatives", "--beam", *beam).records
        return [*record["needles"], *record["alternatives"]][0]["insertionAngleDegrees"]

    assert angle(0, 1, 0) - angle(-0.2, 1, 0) == pytest.approx(np.degrees(np.arctan(0.2)), abs=1)


@pytest.mark.parametrize("method", METHODS)
def test_a_method_is_chosen_by_its_name_or_by_its_model(command, scan, method):
    result = detect(scan, method=method)
    by_model = [] if method == "projection" else [["--model", BUNDLED_FOLDER / f"{method}.npz"]]
    for option in (["--method", method], *by_model):
        (record,) = command("detect", scan, "--json", "--alternatives", *option).records
        best = [*record["needles"], *record.get("alternatives", ())][0]
        np.testing.assert_allclose(
            best["points"], (*result.needles, *result.alternatives)[0].points, atol=1e-3
        )


def test_namesakes_keep_their_own_results_within_a_run_and_across_runs(command, truth):
    for shift, folder in enumerate("abc"):
        write_volume(Path(folder, "v.nrrd"), truth.volume.regridded(truth.volume.array, 1, 100 * shift))
    records = [
        record
        for volumes in (["a/v.nrrd", "b/v.nrrd"], ["c/v.nrrd"], ["b/v.nrrd"])
        for record in command("detect", *volumes, "--output", "out", "--json").records
    ]
    assert [Path(record["output"]).name for record in records] == ["v", "v-2", "v-3", "v-2"]
    for record in records:
        (line,) = read_lines(Path(record["output"], "needles.mrk.json"))
        assert line.tolist() == record["needles"][0]["points"]


def test_outputs_carry_no_patient_tags_or_paths(command, truth):
    dicom.save(dicom.multi_frame(truth.volume), Path(dicom.PATIENT, "a.dcm"))
    write_volume(Path(dicom.PATIENT, "b.nrrd"), truth.volume, {"DICOM_0010_0010": dicom.PATIENT})
    assert command("detect", *Path(dicom.PATIENT).iterdir(), "--output", "out").status == 0
    written = list(Path("out").glob("*/*"))
    assert len(written) == 14
    assert not any(dicom.PATIENT.encode() in file.read_bytes() for file in written)


@pytest.mark.skipif(not REAL.is_dir(), reason="the real volumes in ../shared/data are missing")
def test_a_real_wire_is_found_within_a_millimetre(command):
    (needle,) = command("detect", REAL / "nwire.mha", "--diameter", 1, "--json").records[0]["needles"]
    wires, points = read_lines(REAL / "nwire.mrk.json"), np.array(needle["points"])
    assert min(line_errors(wire, points, directed=False).position_mm for wire in wires) < 1


def test_simulate_writes_seeded_volumes_with_their_truth_and_extends_its_list(command):
    assert command("simulate", "--kind", "gel", "--seed", 7, "--number", 2, "--size", 0.3).status == 0
    assert command("simulate", "--kind", "gel", "--seed", 8, "--size", 0.3).status == 0
    assert command("simulate", "--kind", "gel", "--empty", "--size", 0.3).status == 0
    _, case, empty = read_cases(Path("simulated/cases.csv"))
    expected, volume = simulate("gel", 8, size=0.3), read_volume(case.volume)
    np.testing.assert_array_equal(volume.array, expected.volume.array)
    np.testing.assert_allclose(volume.ijk_to_world, expected.volume.ijk_to_world, atol=1e-9)
    np.testing.assert_allclose(read_lines(case.truth), expected.needles, atol=1e-4)
    assert (case.diameter_mm, empty.truth) == (expected.diameter_mm, None)


def test_simulate_writes_an_insertion_frame_by_frame(command):
    assert command("simulate", "--kind", "heart", "--frames", 2).status == 0
    first, second = (read_lines(case.truth)[0] for case in read_cases(Path("simulated/cases.csv")))
    np.testing.assert_allclose(first[0], second[0])
    assert np.linalg.norm(second[-1] - first[-1]) > 5


def test_simulate_leaves_a_list_of_the_users_own_alone(command):
    Path("cases.csv").write_text(own := "volume,truth,operator\nv.nrrd,,A\n")
    run = command("simulate", "--output", ".")
    assert (run.status, Path("cases.csv").read_text()) == (2, own)
    assert "choose another folder" in run.err
