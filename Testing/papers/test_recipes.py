import subprocess
import sys
from dataclasses import asdict

import numpy as np
import pytest

import needle_detection
from needle_detection import InputError, Region, Volume
from needle_detection.choices import METHODS
from needle_detection.core.geometry import distances_to_polyline, transform_points
from needle_detection.core.model import bundled_model
from needle_detection.core.pipeline import find_needles
from needle_detection.core.settings import Settings
from needle_detection.evaluation.scoring import line_errors
from needle_detection.methods import recipe_for
from needle_detection.papers.beam_lines import beam_line_space
from needle_detection.papers.recipes import DESIGNS, with_stages
from needle_detection.simulation import recording, sample, simulate

PAPERS = METHODS[1:]


@pytest.fixture(scope="module")
def truth():
    return sample()


@pytest.mark.parametrize("method", PAPERS)
def test_each_recipe_finds_the_sample_needle_and_its_tip_in_any_pose(truth, method):
    pose = recording.random_pose(np.random.default_rng(0))
    stored = recording.reordered(truth.volume, np.array([2, 0, 1]), np.array([True, False, True]))
    volume = Volume(stored.array, pose @ stored.ijk_to_world)
    (needle,) = needle_detection.detect(volume, truth.diameter_mm, method=method).needles
    errors = line_errors(transform_points(pose, truth.needles[0]), needle.points)
    assert errors.position_mm < 0.6
    assert errors.tip_mm < 2


def test_the_ablation_recipe_finds_a_needle_in_a_fan_whose_geometry_is_estimated_or_given():
    truth, used = simulate("gel", 1, size=0.6), []

    def space(volume, probe):
        used.append(probe)
        return beam_line_space(volume, probe)

    for probe in (None, truth.probe):
        recipe = with_stages(recipe_for("ablation"), space=space, probe=probe)
        (needle,) = find_needles(truth.volume, Settings(truth.diameter_mm), recipe).needles
        assert line_errors(truth.needles[0], needle.points).found
    assert used[0].apex is not None
    assert used[0] is not truth.probe
    assert used[1] is truth.probe


@pytest.mark.parametrize("method", PAPERS)
@pytest.mark.parametrize(("shape", "level"), [((40, 40, 40), 0), ((40, 40, 40), 90), ((4, 60, 60), None)])
def test_a_blank_constant_or_thin_volume_has_no_needle(method, shape, level):
    voxels = np.random.default_rng(0).integers(1, 256, shape) if level is None else np.full(shape, level)
    volume = Volume(voxels.astype(np.uint8), np.diag([0.3, 0.3, 0.3, 1]))
    assert find_needles(volume, Settings(), recipe_for(method)).needles == ()


def test_a_hint_and_a_region_limit_a_recipes_search(truth):
    middle, recipe = truth.needles[0].mean(axis=0), recipe_for("anesthesia")
    (needle,) = find_needles(truth.volume, Settings(hint=middle), recipe).needles
    assert distances_to_polyline(needle.points, truth.needles[0], extended=True).max() < 1
    corner = truth.volume.to_world(truth.volume.size - 1)
    assert (
        find_needles(truth.volume, Settings(region=Region.between(corner - 6, corner)), recipe).needles == ()
    )


def test_stages_are_swapped_by_name_at_any_depth(truth):
    shapes = []

    def centre(matrices):
        shapes.append(matrices.shape[1:])
        return matrices

    recipe = with_stages(
        recipe_for("thesis"),
        centre=centre,
        fit=lambda points, cell_mm, count: [truth.needles[0]],
        confidence=lambda scan, lines, settings: np.full(len(lines), 0.875),
    )
    (needle,) = needle_detection.detect(truth.volume, method=recipe).needles
    assert set(shapes) == {(5, 12)}
    assert needle.confidence == 0.875
    assert line_errors(truth.needles[0], needle.points).found


def test_an_unknown_stage_is_refused_with_the_known_ones():
    with pytest.raises(InputError, match=r"no stage 'classify'.*hough"):
        with_stages(recipe_for("projection"), classify=abs)


@pytest.mark.parametrize("method", DESIGNS)
def test_the_bundled_models_were_trained_on_the_recipes_designs(method):
    assert bundled_model(method).feature_settings == asdict(DESIGNS[method])


def test_detection_imports_only_what_its_method_needs():
    script = """
import sys
from needle_detection import detect
from needle_detection.simulation import sample
volume = sample().volume
detect(volume)
assert "needle_detection.papers" not in sys.modules
detect(volume, method="ablation")
assert not {"sklearn", "skimage"} & set(sys.modules)
"""
    subprocess.run([sys.executable, "-c", script], check=True)
