import os
import time

import joblib
import pytest
import SimpleITK as sitk

from needle_detection import InputError
from needle_detection.batch import CRASHED, run_batch


def wait_for(path):
    deadline = time.monotonic() + 60
    while not path.exists() and time.monotonic() < deadline:
        time.sleep(0.01)


def test_a_bad_item_is_reported_and_the_rest_go_on():
    def invert(number):
        if number < 0:
            raise InputError("It is negative.")
        return 1 / number

    calls = []
    outcomes = list(run_batch(invert, [2, -1, 0, 4], progress=lambda *call: calls.append(call)))
    assert [(outcome.value, outcome.error) for outcome in outcomes] == [
        (0.5, None),
        (None, "It is negative."),
        (None, "ZeroDivisionError: division by zero"),
        (0.25, None),
    ]
    assert calls == [(1, 4), (2, 4), (3, 4), (4, 4)]


def test_outcomes_keep_their_order_when_the_first_finishes_last(tmp_path):
    def progress(done, total):
        if done == total - 1:
            (tmp_path / "go").touch()

    with joblib.parallel_config("threading"):
        outcomes = run_batch(lambda n: n or wait_for(tmp_path / "go"), range(4), jobs=2, progress=progress)
        assert [outcome.value for outcome in outcomes] == [None, 1, 2, 3]


@pytest.mark.filterwarnings("ignore:.*have been cancelled")
def test_an_interruption_keeps_what_had_finished_out_of_turn(tmp_path):
    def interrupt(done, total):
        if done == 2:
            (tmp_path / "go").touch()
            raise KeyboardInterrupt

    kept = []
    with joblib.parallel_config("threading"), pytest.raises(KeyboardInterrupt):
        for outcome in run_batch(
            lambda n: n or wait_for(tmp_path / "go"), range(3), jobs=2, progress=interrupt
        ):
            kept.append(outcome.value)
    assert kept == [1, 2]


def test_an_item_that_kills_its_worker_costs_only_itself():
    outcomes = list(run_batch(lambda n: n or os._exit(1), [1, 0, 2, 3], jobs=2))
    assert [outcome.error or outcome.value for outcome in outcomes] == [1, CRASHED, 2, 3]


def test_workers_share_the_cores(monkeypatch):
    monkeypatch.delenv("OMP_NUM_THREADS", raising=False)
    outcomes = run_batch(lambda _: sitk.ProcessObject.GetGlobalDefaultNumberOfThreads(), range(2), jobs=2)
    assert {outcome.value for outcome in outcomes} == {max(joblib.cpu_count() // 2, 1)}


def test_zero_jobs_are_refused():
    with pytest.raises(InputError, match="1 or more"):
        list(run_batch(abs, [1], jobs=0))
