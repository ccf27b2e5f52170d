from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from needle_detection import Region, Volume, detect, simulate
from needle_detection.choices import MAIN_KINDS
from needle_detection.core.default import QUICK, THOROUGH, default_recipe, searched_voxels
from needle_detection.core.geometry import distances_to_polyline
from needle_detection.core.pipeline import find_needles
from needle_detection.core.preprocess.scan import prepare
from needle_detection.core.recipe import Proposal
from needle_detection.core.settings import Settings
from needle_detection.evaluation.scoring import Score, score_lines
from needle_detection.files.markups import read_lines
from needle_detection.simulation.processing import blackened
from needle_detection.simulation.recording import reordered

REAL = Path(__file__).parents[3] / "shared" / "data" / "real"
needs_real_data = pytest.mark.skipif(not REAL.is_dir(), reason="the real validation volumes are not here")


def scored(case, **options):
    result = detect(case.volume, case.diameter_mm, case.count, case.curved, **options)
    return score_lines(case.needles, [needle.points for needle in result.needles])


def test_the_sample_is_found_to_a_fraction_of_a_voxel(truth):
    (needle,) = detect(truth.volume).needles
    assert np.linalg.norm(needle.tip - truth.needles[0][-1]) < 0.4
    assert distances_to_polyline(needle.points, truth.needles[0], extended=True).max() < 0.15
    assert needle.confidence > 0.9 and needle.tip_state == "seen"
    assert needle.insertion_angle_degrees == pytest.approx(24.4, abs=4)


def test_the_same_input_gives_the_same_result(truth):
    first, second = detect(truth.volume), detect(truth.volume)
    assert np.array_equal(first.needles[0].points, second.needles[0].points)


def test_the_needle_tells_which_side_a_linear_probe_is_on(truth):
    upside_down = reordered(truth.volume, np.arange(3), np.array([False, True, False]))
    assert detect(upside_down).needles[0].beam @ truth.probe.axis > 0.95


def test_most_needles_of_the_main_kinds_are_found_precisely():
    score = Score.total(scored(simulate(kind, seed, size=0.7)) for kind in MAIN_KINDS for seed in range(3))
    assert (
        score.found >= 16 and score.spread("position_mm").mean < 0.25 and score.spread("tip_mm").median < 0.5
    )


def test_tissue_alone_raises_few_alarms():
    cases = [simulate(kind, seed, size=0.6, empty=True) for kind in MAIN_KINDS for seed in range(2)]
    assert Score.total(map(scored, cases)).false_alarms <= 1


def test_lines_drawn_at_random_through_tissue_are_no_needles():
    rng, passed = np.random.default_rng(0), 0
    for kind in ("gel", "heart", "limb"):
        scan = prepare(simulate(kind, 0, size=0.5, empty=True).volume, Settings())
        for line in scan.volume.to_world(rng.uniform(-0.1, 1.1, (30, 2, 3)) * scan.volume.size):
            passed += default_recipe().finish(scan, [line], Settings())[0].confidence > 0.1
    assert passed <= 1


def test_a_catheter_is_told_from_its_ring_down():
    assert Score.total(scored(simulate("echo", seed)) for seed in range(10)).found >= 8


def test_a_catheter_is_found_in_blood_that_is_shown_black():
    cases = [simulate("echo", seed) for seed in range(10)]
    assert Score.total(scored(replace(case, volume=blackened(case.volume, 0.4))) for case in cases).found >= 7


def test_needles_inserted_only_a_few_millimetres_are_found():
    assert Score.total(scored(simulate("short", seed, size=0.6)) for seed in range(10)).found >= 8


def test_count_is_at_most_and_reverberations_do_not_fill_it():
    case = simulate("multi", 1, size=0.8)
    score = scored(replace(case, count=12))
    assert score.found == len(case.needles) and score.false_alarms == 0


def test_a_bent_needle_becomes_a_curve_and_a_straight_one_does_not(truth):
    score = Score.total(scored(simulate("curved", seed)) for seed in range(3))
    assert score.found >= 2 and score.spread("curve_mm").mean < 0.2
    assert len(detect(truth.volume, curved=True).needles[0].points) == 2


def test_a_needle_that_leaves_the_volume_has_no_tip(truth):
    cut = truth.volume.cropped(np.zeros(3, int), np.array([70, *truth.volume.size[1:]]))
    assert detect(cut).needles[0].tip_state == "outside"


def test_region_hint_and_alternatives_reach_the_other_needle(truth):
    volume, (line,) = truth.volume, truth.needles
    twins = Volume(np.concatenate([volume.array] * 2), volume.ijk_to_world)
    lines = [line, line + volume.ijk_to_world[:3, 2] * len(volume.array)]
    for wanted in lines:
        box = Region.between(wanted.min(axis=0) + 3, wanted.max(axis=0) + 2)
        for result in (detect(twins, hint=wanted.mean(axis=0) + 1), detect(twins, region=box)):
            assert np.linalg.norm(result.needles[0].tip - wanted[-1]) < 0.5
    result = detect(twins)
    assert score_lines(lines, [result.needles[0].points, result.alternatives[0].points]).found == 2


@pytest.mark.parametrize("shape", [(2, 2, 2), (3, 40, 50), (60, 5, 4), (40, 40, 40)])
def test_noise_of_any_shape_holds_no_needle(shape):
    array = np.random.default_rng(0).rayleigh(40, shape).clip(0, 255).astype(np.uint8)
    assert find_needles(Volume(array, np.diag([0.4, 0.4, 0.4, 1])), Settings()).needles == ()


@pytest.mark.parametrize("seed", [62, 414, 536])
def test_a_catheter_from_wall_to_wall_has_the_right_tip_or_says_that_it_may_not(seed):
    case = simulate("echo", seed)
    (needle,) = detect(case.volume, case.diameter_mm).needles
    assert needle.tip_state == "ambiguous" or score_lines(case.needles, [needle.points]).found


def test_a_second_look_finds_what_the_first_missed(truth):
    usual = default_recipe()
    blind = replace(usual, propose=lambda *_: Proposal([]), propose_harder=usual.propose)
    first, second = (find_needles(truth.volume, Settings(), recipe).needles[0] for recipe in (usual, blind))
    assert np.array_equal(first.points, second.points) and second.confidence == first.confidence


@pytest.mark.parametrize(("cap", "looks"), [(1, 0), (0.7, 1)])
def test_a_second_look_is_taken_only_in_doubt_and_keeps_the_firsts_needle(truth, cap, looks):
    usual, taken = default_recipe(), []

    def finish(*arguments):
        return [replace(line, confidence=min(line.confidence, cap)) for line in usual.finish(*arguments)]

    recipe = replace(usual, finish=finish, propose_harder=lambda *_: taken.append(1) or Proposal([]))
    assert len(find_needles(truth.volume, Settings(), recipe).needles) == 1 and len(taken) == looks


def test_a_second_look_describes_more_voxels_where_its_grid_is_no_finer():
    case = simulate("liver", 19)
    settings = Settings(case.diameter_mm)
    scan = prepare(case.volume, settings)
    first, second = (searched_voxels(scan, settings, effort) for effort in (QUICK, THOROUGH))
    assert first.grid.array.shape == second.grid.array.shape
    assert len(second.ijk) > 1.5 * len(first.ijk)
    assert scored(case).found == 1


def test_progress_may_cancel(truth):
    def cancel(fraction):
        if fraction > 0.5:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        find_needles(truth.volume, Settings(), progress=cancel)


@needs_real_data
def test_all_six_real_wires_are_found():
    lines = [needle.points for needle in detect(REAL / "nwire.mha", 1, count=7).needles]
    score = score_lines(read_lines(REAL / "nwire.mrk.json"), lines, directed=False)
    assert score.found == 6 and max(errors.position_mm for errors in score.errors) < 1


@needs_real_data
@pytest.mark.parametrize("name", ["liver.nrrd", "spine.mha"])
def test_real_tissue_holds_no_needle(name):
    assert [detect(REAL / name, diameter).needles for diameter in (0.9, 1.27, 1.65)] == [(), (), ()]
