from pathlib import Path

import numpy as np
import pytest

from needle_detection import InputError, detect
from needle_detection.core.model import load_model
from needle_detection.core.preprocess.scan import prepare
from needle_detection.core.refine.finish import confidences
from needle_detection.core.settings import Settings
from needle_detection.core.stored import usable
from needle_detection.files.models import save_model

RELEASED = Path(__file__).with_name("trained-by-0.1.0.npz")
"""Written by that release's `train`, on twelve simulated volumes."""


def test_a_model_of_release_0_1_gives_the_result_that_it_gave_then(truth):
    result = detect(truth.volume, 1.27, model=RELEASED)
    then = np.array([[-17.621, 6.004, -2.976], [5.907, 16.932, 1.985]])
    assert result.needles[0].points == pytest.approx(then, abs=0.01)
    scan, settings = prepare(truth.volume, Settings(1.27)), Settings(1.27)
    partly = [then[0] + np.outer([0, share], then[1] - then[0]) + [0, 1.5, 0] for share in (0.15, 0.3)]
    chances = confidences(scan, partly, settings, usable(load_model(RELEASED)))
    assert chances == pytest.approx([0.8645, 0.9374], rel=0.01)


def test_migration_keeps_every_array_and_can_be_saved(tmp_path):
    old = load_model(RELEASED)
    save_model(usable(old), tmp_path / "new.npz")
    new = usable(load_model(tmp_path / "new.npz"))
    assert all(np.array_equal(new.arrays[name], array) for name, array in old.arrays.items())


@pytest.mark.parametrize("name", ["along3", "section_bias", "lines"])
def test_a_reader_whose_layers_do_not_fit_together_is_refused(name):
    old = load_model(RELEASED)
    reader = old.part("reader")
    with pytest.raises(InputError, match="wrong size"):
        usable(old.with_part("reader", reader | {name: reader[name][1:]}))
