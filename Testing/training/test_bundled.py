import joblib
import numpy as np
import pytest

from needle_detection import detect, simulate
from needle_detection.core.model import bundled_model
from needle_detection.core.preprocess.scan import prepare
from needle_detection.core.refine import reader
from needle_detection.core.refine.tubes import STEP_UNITS, straighten
from needle_detection.core.settings import Settings
from needle_detection.core.stored import usable
from needle_detection.evaluation.scoring import line_errors
from needle_detection.simulation import sample
from needle_detection.training.tubes import tube_examples

torch = pytest.importorskip("torch", reason="retraining needs the `retrain` extra")


@pytest.fixture(scope="module")
def shifted():
    """The sample, its scan, and its true line moved 0.5 mm along the beam."""
    truth = sample()
    return truth, prepare(truth.volume, Settings()), truth.needles[0] + [0, 0.5, 0]


def test_the_targets_lead_back_to_the_truth(shifted):
    truth, scan, line = shifted
    on_needle, elsewhere = tube_examples(scan, [line, line + np.array([0, 0, 6])], truth, 1.27)
    is_needle, first, last, tip_is_last, passes_through, _ = on_needle.line
    assert (is_needle, tip_is_last, passes_through, elsewhere.line[0]) == (1, 1, 0, 0)
    assert (last - first) * STEP_UNITS * scan.unit_mm == pytest.approx(
        np.linalg.norm(line[1] - line[0]), abs=0.01
    )
    offsets_mm = np.linalg.norm(on_needle.stations[:, 1:], axis=1) * scan.unit_mm
    assert offsets_mm == pytest.approx(0.5 * np.cos(np.radians(24.4)), abs=0.01)


def test_pytorch_and_numpy_read_a_tube_alike(shifted):
    from needle_detection.training.reader import Stacked

    _, scan, line = shifted
    tubes, weights = straighten(scan, [line], 1.27), bundled_model("default").part("reader")
    tensors = {name: torch.tensor(array) for name, array in weights.items()}
    inputs = (torch.tensor(array)[None] for array in (tubes.greys, tubes.seen, tubes.context))
    theirs = reader.read(*inputs, tensors, Stacked())
    for ours, other in zip(reader.read_tubes(tubes, weights), theirs, strict=True):
        assert ours == pytest.approx(other.numpy().reshape(ours.shape), abs=2e-3)


def test_the_optimiser_solves_a_problem_whose_inputs_are_nearly_alike():
    from needle_detection.training.optimiser import Soap

    rng = np.random.default_rng(0)
    inputs = torch.tensor(rng.normal(size=(200, 1)) + 0.01 * rng.normal(size=(200, 8))).float()
    wanted, weight = torch.tensor(rng.normal(size=(8, 3))).float(), torch.zeros(8, 3)
    optimiser = Soap(weight)
    for step in range(400):
        optimiser.step(inputs.T @ inputs @ (weight - wanted), 0.1 * (1 - step / 400))
    assert (weight - wanted).norm() < 0.1 * wanted.norm()


def test_a_short_course_teaches_every_part_of_a_model():
    from needle_detection.training.bundled import Course, Term, train_default

    def lesson(number):
        return simulate("gel", number, size=0.4)

    reports = []
    with joblib.parallel_config(backend="sequential"):
        model = train_default(Course(8, (Term(12, 2, 6), Term(12, 2, 8)), 10, lesson), reports.append)
    assert usable(model) is model
    losses = [np.array(line.split(":")[1].split(","), float) for line in reports if line.startswith("Epoch")]
    assert (losses[5] < 0.7 * losses[0]).sum() >= 3 and losses[5].sum() < 0.7 * losses[0].sum()
    # The reader needs far longer, but eight volumes are enough for the voxel classifier.
    unseen, mixed = lesson(99), bundled_model("default").with_part("voxels", model.part("voxels"))
    result = detect(unseen.volume, unseen.diameter_mm, model=mixed)
    assert line_errors(unseen.needles[0], (*result.needles, *result.alternatives)[0].points).found
