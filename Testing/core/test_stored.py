from dataclasses import replace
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

RELEASED = {release: Path(__file__).with_name(f"trained-by-{release}.npz") for release in ("0.1.0", "0.2.0")}
"""Written by those releases' `train`, on twelve simulated volumes."""
LINE = np.array([[-17.621, 6.004, -2.976], [5.907, 16.932, 1.985]])


@pytest.mark.parametrize(
    ("release", "points", "candidates", "chances"),
    [
        ("0.1.0", LINE, 296.62, [0.8645, 0.9374]),
        ("0.2.0", [[-17.609, 6.018, -2.981], [5.977, 16.974, 1.988]], 293.75, [0.9721, 0.9818]),
    ],
)
def test_a_released_model_gives_the_result_that_it_gave_then(truth, release, points, candidates, chances):
    result = detect(truth.volume, 1.27, model=RELEASED[release])
    assert result.needles[0].points == pytest.approx(np.array(points), abs=0.01)
    assert result.candidates.scores.array.sum() == pytest.approx(candidates, rel=0.002)
    scan, settings = prepare(truth.volume, Settings(1.27)), Settings(1.27)
    partly = [LINE[0] + np.outer([0, share], LINE[1] - LINE[0]) + [0, 1.5, 0] for share in (0.15, 0.3)]
    model = usable(load_model(RELEASED[release]))
    assert confidences(scan, partly, settings, model) == pytest.approx(chances, rel=0.005)


@pytest.mark.parametrize("release", RELEASED)
def test_migration_keeps_every_weight_and_can_be_saved(tmp_path, release):
    old = load_model(RELEASED[release])
    save_model(usable(old), tmp_path / "new.npz")
    new = usable(load_model(tmp_path / "new.npz"))
    assert all(np.array_equal(new.arrays[name][: len(array)], array) for name, array in old.arrays.items())


@pytest.mark.parametrize(
    "name", ["reader.along3", "reader.section_bias", "reader.lines", "voxels.weights0", "voxels.bias1"]
)
@pytest.mark.parametrize("damage", [lambda array: array[1:], lambda array: np.array(array.sum())])
def test_a_model_whose_layers_do_not_fit_together_is_refused(name, damage):
    old = load_model(RELEASED["0.1.0"])
    with pytest.raises(InputError, match="wrong size"):
        usable(replace(old, arrays={**old.arrays, name: damage(old.arrays[name])}))
