import numpy as np
import pytest
from scipy import ndimage

from needle_detection import Volume, simulate
from needle_detection.simulation import processing


@pytest.fixture(scope="module")
def fan():
    return simulate("echo", 1, size=0.6).volume


def grain(volume):
    inner = ndimage.binary_erosion(volume.array > 0, iterations=3)
    return np.median(np.abs(ndimage.laplace(volume.array.astype(float)))[inner])


@pytest.mark.parametrize(
    "change",
    [
        lambda volume: processing.despeckled(volume, 5, 1.5),
        lambda volume: processing.filtered(volume, 1.5, detail=0),
        lambda volume: processing.steepened(volume, 0.5, 45),
    ],
)
def test_the_surround_stays_black(fan, change):
    shown = change(fan).array
    assert (fan.array == 0).mean() > 0.1 and not shown[fan.array == 0].any()
    assert (shown != fan.array).mean() > 0.3


def test_filters_smooth_or_sharpen_the_speckle(fan):
    assert grain(processing.despeckled(fan, 5, 1.5)) < 0.6 * grain(fan)
    assert grain(processing.filtered(fan, 1.5, detail=0)) < 0.6 * grain(fan)
    assert grain(processing.filtered(fan, 1.5, detail=2)) > 1.4 * grain(fan)


def test_despeckling_keeps_an_edge():
    step = np.where(np.arange(30) < 15, 60, 200) + np.random.default_rng(0).normal(0, 8, (30, 30, 30))
    shown = processing.despeckled(Volume(step.astype(np.uint8), np.eye(4)), 5, 1.5).array.astype(float)
    assert (shown[..., 15] - shown[..., 14]).mean() > 120 and shown[..., :10].std() < 3


def test_blackening_rejects_its_share_of_the_view(fan):
    assert (processing.blackened(fan, 0.4).array[fan.array > 0] == 0).mean() == pytest.approx(0.4, abs=0.05)


@pytest.mark.parametrize("factor", [0.7, 1.6])
def test_zooming_leaves_an_echo_where_it_was(factor):
    blob = 250 * np.exp(-((np.indices((30, 30, 30)).T - [9, 14, 20]) ** 2).sum(axis=-1).T / 18)
    volumes = [volume := Volume(blob.astype(np.uint8), np.diag([0.3, 0.5, 0.8, 1]))]
    volumes.append(processing.zoomed(volume, factor))
    before, after = (each.to_world(np.array(ndimage.center_of_mass(each.array.T))) for each in volumes)
    assert after == pytest.approx(before, abs=0.03)
    assert volumes[1].spacing_mm == pytest.approx(volume.spacing_mm / factor)
