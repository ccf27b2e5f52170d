import csv
import shutil
import signal
from html.parser import HTMLParser
from pathlib import Path

import joblib
import numpy as np
import pytest

import needle_detection
from needle_detection import InputError, Volume
from needle_detection.cli import main
from needle_detection.core.default import default_recipe
from needle_detection.core.recipe import Proposal, Recipe
from needle_detection.evaluation.api import Interrupted
from needle_detection.evaluation.voxels import needle_mask
from needle_detection.files.cases import Case, write_cases
from needle_detection.files.images import write_volume
from needle_detection.files.markups import write_lines
from needle_detection.simulation import sample

MARKUP_NAME = "=1+1 & <img src=x onerror=alert(1)>.nrrd"


@pytest.fixture(scope="module")
def cases(tmp_path_factory):
    """By what should become of each."""
    folder, easy = tmp_path_factory.mktemp("cases"), sample()
    volume, line = easy.volume, easy.needles[0]
    write_volume(folder / "needle.nrrd", volume)
    write_volume(folder / "blank.nrrd", Volume(0 * volume.array, volume.ijk_to_world))
    write_volume(
        folder / "labels.nrrd", Volume(needle_mask(volume, [line], 1.2).view("u1"), volume.ijk_to_world)
    )
    for name, shift in (("true", 0), ("beside", 4), ("outside", 500)):
        write_lines(folder / f"{name}.mrk.json", [line + np.array([0, shift, 0])])
    pairs = {
        "found": ("needle.nrrd", "true.mrk.json"),
        "rightly none": ("blank.nrrd", None),
        "missed": ("blank.nrrd", "true.mrk.json"),
        "wrong": ("needle.nrrd", "beside.mrk.json"),
        "false alarm": ("needle.nrrd", None),
        "no file": (MARKUP_NAME, "true.mrk.json"),
        "truth outside": ("needle.nrrd", "outside.mrk.json"),
        "labels": ("needle.nrrd", "labels.nrrd"),
    }
    return {key: Case(folder / v, t and folder / t, easy.diameter_mm) for key, (v, t) in pairs.items()}


@pytest.fixture(scope="module")
def output(cases):
    folder = cases["found"].volume.parent
    write_cases(folder / "cases.csv", list(cases.values()))
    assert main(["evaluate", str(folder / "cases.csv"), "--output", str(folder / "out"), "--jobs", "1"]) == 2
    return folder / "out"


def rows_of(path):
    return list(csv.DictReader(path.read_text("utf-8-sig").splitlines()))


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.text = [], ""
        self.feed(path.read_text("utf-8"))

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))

    def handle_data(self, data):
        self.text += data


def test_each_case_gets_its_verdict_in_the_order_listed(output):
    rows = rows_of(output / "results.csv")
    counts = ["".join(row[name] for name in ("found", "missed", "wrong", "false_alarms")) for row in rows]
    assert counts == ["1000", "0000", "0100", "0010", "0001", "", "", "1000"]
    assert "no such file" in rows[5]["error"] and "lies outside" in rows[6]["error"]
    assert "which end is the tip" in rows[7]["notes"]
    assert float(rows[0]["voxel_recall"]) > 0 and float(rows[0]["seconds"]) > 0


def test_the_summary_averages_the_found_needles_only(output):
    summary = {row["name"]: row["value"] for row in rows_of(output / "summary.csv")}
    needles = rows_of(output / "needles.csv")
    assert [row["verdict"] for row in needles] == ["found", "missed", "wrong", "false alarm", "found"]
    assert float(needles[2]["position_mm"]) > 2
    found = [float(row["position_mm"]) for row in needles if row["verdict"] == "found"]
    assert float(summary["position_mm_mean"]) == pytest.approx(np.mean(found), abs=1e-5)
    assert [summary[name] for name in ("cases", "cases_bad", "needles", "found")] == ["8", "2", "4", "2"]
    assert (summary["version"], summary["method"]) == (needle_detection.__version__, "default")


def test_the_report_stands_alone_with_failures_first_and_names_as_text(output):
    page = Page(output / "report.html")
    sections = [attributes["class"] for tag, attributes in page.tags if tag == "section"]
    assert sections == ["failure"] * 5 + ["success"] * 3
    sources = [value for _, each in page.tags for name, value in each.items() if name in ("src", "href")]
    assert [source.partition(";")[0] for source in sources] == ["data:image/svg+xml"] + [
        "data:image/jpeg"
    ] * 7
    assert MARKUP_NAME in page.text


def test_names_are_as_listed_and_never_formulas(output):
    assert rows_of(output / "results.csv")[5]["volume"] == f"'{MARKUP_NAME}"
    assert not any(str(output.parent) in path.read_text("utf-8") for path in output.iterdir())


def test_an_interrupted_run_keeps_and_writes_its_finished_cases(cases, tmp_path):
    def interrupt(done, total):
        if done == 2:
            raise KeyboardInterrupt

    with pytest.raises(Interrupted) as caught:
        needle_detection.evaluate(list(cases.values()), output=tmp_path, jobs=1, progress=interrupt)
    assert caught.value.evaluation.figures["cases_not_run"] == 6
    assert len(rows_of(tmp_path / "results.csv")) == 2
    assert "interrupted" in Page(tmp_path / "report.html").text


def test_a_terminated_command_keeps_its_finished_cases(output, tmp_path, monkeypatch):
    monkeypatch.setattr(
        "needle_detection.cli.evaluate.show_progress", lambda *_: signal.raise_signal(signal.SIGTERM)
    )
    assert (
        main(["evaluate", str(output.parent / "cases.csv"), "--output", str(tmp_path), "--jobs", "1"]) == 130
    )
    assert len(rows_of(tmp_path / "results.csv")) == 1


def test_a_recipe_without_candidate_voxels_is_scored_on_its_lines(cases, tmp_path):
    recipe = Recipe(lambda scan, settings: Proposal([]), default_recipe().finish)
    evaluation = needle_detection.evaluate([cases["found"]], method=recipe, output=tmp_path)
    assert (evaluation.score.missed, evaluation.voxels) == (1, None)
    assert "Voxel classification" not in Page(tmp_path / "report.html").text


def test_the_results_never_replace_the_list_or_an_earlier_run(cases, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copy(cases["rightly none"].volume, "blank.nrrd")
    Path("results.csv").write_text("volume,truth\nblank.nrrd,\n")
    with pytest.raises(InputError, match="would replace"):
        needle_detection.evaluate("results.csv", output=".")
    assert main(["evaluate", "results.csv"]) == main(["evaluate", "results.csv"]) == 0
    assert sorted(path.parent.name for path in tmp_path.glob("*/report.html")) == [
        "evaluation",
        "evaluation-2",
    ]


def test_an_output_that_cannot_be_written_is_refused_before_any_case(cases):
    with pytest.raises(InputError, match="Cannot write"):
        needle_detection.evaluate([cases["found"]], output=cases["found"].volume, progress=pytest.fail)


def test_a_dask_cluster_gives_the_same_results(cases):
    distributed = pytest.importorskip("distributed")
    listed = [cases["found"], cases["no file"], cases["missed"]]
    here = needle_detection.evaluate(listed)
    options = {"n_workers": 2, "threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None}
    http = {"scheduler_kwargs": {"dashboard_address": "127.0.0.1:0", "dashboard": False}}
    with distributed.LocalCluster(**options, **http) as cluster, distributed.Client(cluster):
        with joblib.parallel_config(backend="dask"):
            there = needle_detection.evaluate(listed)
        assert cluster.scheduler.n_tasks >= len(listed)
    assert (there.headline, there.errors) == (here.headline, here.errors)
    assert there.figures["tip_mm_mean"] == pytest.approx(here.figures["tip_mm_mean"], abs=1e-3)
