from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest

import needle_detection
from needle_detection import InputError, Volume
from needle_detection.cli import main
from needle_detection.core.model import bundled_model, load_model
from needle_detection.core.settings import Settings
from needle_detection.evaluation.scoring import Match, Score, Verdict, line_errors
from needle_detection.evaluation.voxels import BINS_EACH_SIDE, VoxelCounts, needle_mask
from needle_detection.files.images import write_volume
from needle_detection.files.markups import write_lines
from needle_detection.methods import recipe_for
from needle_detection.simulation import recording, simulate
from needle_detection.training import api, learners
from needle_detection.training.api import TrainingCase, train
from needle_detection.training.folds import assign_folds
from needle_detection.training.outcome import Figures
from needle_detection.training.papers import bundled_models

SETTINGS = Settings(diameter_mm=0.6)


@pytest.fixture(scope="module")
def truths():
    return [simulate("gel", seed, size=0.45) for seed in range(4)]


@pytest.fixture(scope="module")
def cases(truths):
    return [TrainingCase(truth.volume, truth.needles, SETTINGS) for truth in truths]


def labels_of(truth):
    return Volume(needle_mask(truth.volume, truth.needles, 1.5).view(np.uint8), truth.volume.ijk_to_world)


@pytest.fixture(scope="module")
def training(truths, cases):
    fractions = []
    painted = replace(cases[2], truth=labels_of(truths[2]))
    empty = TrainingCase(simulate("gel", 9, size=0.45, empty=True).volume, (), SETTINGS)
    result = train([*cases[:2], painted, empty], progress=fractions.append)
    assert fractions == sorted(fractions)
    assert fractions[-1] == pytest.approx(1)
    return result


def test_a_trained_default_model_finds_a_needle_that_it_has_not_seen(training, truths, tmp_path):
    training.save(tmp_path / "probe.npz")
    (needle,) = needle_detection.detect(truths[3].volume, 0.6, model=tmp_path / "probe.npz").needles
    assert line_errors(truths[3].needles[0], needle.points).found


def same_part(model, name):
    bundled = bundled_model("default").part(name)
    return all(np.array_equal(array, bundled[key]) for key, array in model.part(name).items())


def test_with_few_cases_only_the_voxel_classifier_is_fitted_and_the_summary_says_so(training):
    assert not same_part(training.model, "voxels")
    assert same_part(training.model, "score")
    assert "Line score and confidence: kept as bundled" in training.summary()
    assert "Leave-one-out" in training.summary()
    assert training.trained.score.needles == training.bundled.score.needles == 3
    assert list(training.search.values()) == sorted(training.search.values(), reverse=True)


def test_with_lines_enough_the_line_score_is_fitted_too(cases, monkeypatch):
    monkeypatch.setattr(learners, "LEAST_LINES", 2)
    monkeypatch.setattr(learners.DefaultLearner, "trials", learners.DefaultLearner.trials[:1])
    training = train(cases)
    assert not same_part(training.model, "score")
    assert same_part(training.model, "reader")
    assert "Line score and confidence: fitted to" in training.summary()


def figures(verdicts, needle_voxels_passed):
    counts = np.full(2 * BINS_EACH_SIDE + 1, needle_voxels_passed)
    counts[-1] = 100
    return Figures(Score(tuple(map(Match, verdicts))), VoxelCounts(counts, counts))


@pytest.mark.parametrize(
    ("verdicts", "passed", "beats"),
    [
        ([Verdict.FOUND, Verdict.FOUND], 10, True),
        ([Verdict.FOUND, Verdict.WRONG], 90, False),
        ([Verdict.FOUND, Verdict.FOUND, Verdict.FALSE_ALARM], 50, False),
        ([Verdict.FOUND, Verdict.MISSED], 51, False),
        ([Verdict.FOUND, Verdict.MISSED], 70, True),
    ],
)
def test_needles_decide_which_model_is_better_and_voxels_break_a_tie(training, verdicts, passed, beats):
    compared = replace(
        training, trained=figures(verdicts, passed), bundled=figures([Verdict.FOUND, Verdict.MISSED], 50)
    )
    assert compared.beats_bundled is beats
    assert ("does not beat" in compared.summary()) is not beats


def flipped(case):
    return replace(
        case, volume=recording.reordered(case.volume, np.array([1, 0, 2]), np.array([True, False, True]))
    )


def test_no_case_is_judged_by_a_model_that_learnt_from_it_or_from_its_flipped_copy(cases, monkeypatch):
    learnt, judged, judge = {}, [], api._judge

    class Watched(learners.DefaultLearner):
        trials = learners.DefaultLearner.trials[:1]

        def study(self, scan, truths, settings):
            return SimpleNamespace(**vars(super().study(scan, truths, settings)), needle=truths[0].tobytes())

        def fit(self, studies, trial):
            model = super().fit(studies, trial)
            learnt[model] = {study.needle for study in studies}
            return model

    monkeypatch.setattr(api, "learner_for", lambda method: Watched())
    monkeypatch.setattr(api, "_judge", lambda pair: judged.append(pair) or judge(pair))
    training = train([*cases[:3], flipped(cases[0])])
    assert (training.cases, training.volumes, training.folds) == (4, 3, 3)
    assert len(judged) == 4
    for case, model in judged:
        assert learnt[training.model] - learnt[model] == {case.truth[0].tobytes()}


def test_folds_are_shared_past_the_limit_and_each_leaves_a_needle_to_learn_from():
    assert assign_folds("abcdea", [True, False, False, True, False, True], most=3) == [0, 2, 0, 1, 1, 0]


def test_one_volume_and_its_copy_are_too_few(cases):
    with pytest.raises(InputError, match="at least 2 different volumes"):
        train([cases[0], flipped(cases[0])])


@pytest.mark.parametrize(
    ("truth", "message"),
    [
        ([[[900, 0, 0], [900, 0, 9]]], "outside the volume"),
        ([[0, 0, 0], [1, 1, 1]], "list of lines"),
        ([[[1, 2, 3], [1, 2, 3]]], "list of lines"),
        ([[[1, 2, 3], [1, 2, np.nan]]], "list of lines"),
    ],
)
def test_a_truth_that_cannot_be_right_is_named(cases, truth, message):
    with pytest.raises(InputError, match=f"Case 1: .*{message}"):
        train([replace(cases[0], truth=truth)])


def test_progress_can_cancel(cases):
    class CancelledError(Exception):
        pass

    def cancel(fraction):
        raise CancelledError

    with pytest.raises(CancelledError):
        train(cases, progress=cancel)


def test_the_command_trains_on_each_kind_of_truth_and_reports_a_bad_file(truths, tmp_path, capsys):
    for number, truth in enumerate(truths):
        write_volume(tmp_path / f"{number}.nrrd", truth.volume)
    write_lines(tmp_path / "0.mrk.json", truths[0].needles)
    write_volume(tmp_path / "1-labels.nrrd", labels_of(truths[1]))
    rows = [f"{n},{-x},{-y},{z}" for n, (x, y, z) in enumerate(truths[2].needles[0][[0, -1]])]
    (tmp_path / "2.fcsv").write_text("\n".join(["# CoordinateSystem = RAS", "# columns = id,x,y,z", *rows]))
    listed = tmp_path / "cases.csv"
    listed.write_text(
        "volume,truth\n0.nrrd,0.mrk.json\ngone.nrrd,0.mrk.json\n1.nrrd,1-labels.nrrd\n2.nrrd,2.fcsv\n"
    )

    model = tmp_path / "models" / "probe.npz"
    status = main(["train", str(listed), "--output", str(model), "--method", "ablation", "--diameter", "0.6"])
    out, err = capsys.readouterr()
    assert status == 2
    assert "gone.nrrd" in err
    assert "Trained the ablation method on 3 cases" in out
    assert "LSVM on F_C" in out
    assert load_model(model).method == "ablation"
    (needle,) = needle_detection.detect(tmp_path / "3.nrrd", 0.6, model=model).needles
    assert line_errors(truths[3].needles[0], needle.points).found


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--output", "cases.csv"], "is no model"),
        (["--output", "m.npz", "--method", "projection"], "learns nothing"),
    ],
)
def test_the_command_refuses_before_any_work_and_changes_nothing(
    tmp_path, monkeypatch, capsys, options, message
):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "cases.csv").write_text("volume,truth\na.nrrd,a.fcsv\n")
    assert main(["train", "cases.csv", *options]) == 2
    assert message in capsys.readouterr().err
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [
        ("cases.csv", "volume,truth\na.nrrd,a.fcsv\n")
    ]


def test_the_simulator_trains_a_working_model_for_each_supervised_recipe(truths):
    models = list(bundled_models(volumes=3, size=0.45, jobs=1))
    assert [model.method for model in models] == ["anesthesia", "ablation", "thesis"]
    for model in models:
        result = needle_detection.detect(truths[3].volume, 0.6, method=recipe_for(None, model))
        scores = result.candidates.scores
        on_needle = needle_mask(scores, truths[3].needles, 0.6) & np.isfinite(scores.array)
        assert np.median(scores.array[on_needle]) > np.quantile(scores.array[np.isfinite(scores.array)], 0.95)
