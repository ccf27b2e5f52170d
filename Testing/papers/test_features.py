from dataclasses import replace
from itertools import islice

import numpy as np
import pytest
import SimpleITK as sitk
from scipy import ndimage, signal
from skimage.measure import block_reduce

from needle_detection.core.features.gabor import gabor_kernel
from needle_detection.core.volume import Volume
from needle_detection.papers.design import Design
from needle_detection.papers.features import vesselness_filter
from needle_detection.papers.pooling import centre_responses, max_pool
from needle_detection.papers.wavelets import bank_2017, bank_thesis, envelope_sigma

DOWN = np.array([0, 0, 1.0])
REACH = 18
OFFSETS = np.indices((2 * REACH + 1,) * 3).reshape(3, -1).T[:, ::-1] - REACH


def rotated(azimuth, elevation):
    """The offsets under Rx(elevation) Rz(azimuth)."""
    (c, d), (s, t) = np.cos(np.radians([azimuth, elevation])), np.sin(np.radians([azimuth, elevation]))
    return (
        np.array([[1, 0, 0], [0, d, t], [0, -t, d]])
        @ np.array([[c, s, 0], [-s, c, 0], [0, 0, 1]])
        @ OFFSETS.T
    )


def assert_is_convolution(bank, index, kernel):
    voxels = np.pad(np.random.default_rng(0).normal(size=(13, 16, 15)), 8)
    expected = signal.convolve(voxels, kernel.reshape((2 * REACH + 1,) * 3), "same")[::2, ::2, ::2]
    got = next(islice(bank.responses(voxels), index, None))
    assert np.abs(got - expected).max() < 0.03 * np.abs(expected).max()


@pytest.mark.parametrize(("azimuth", "elevation"), [(0, 0), (45, 30), (150, -75)])
def test_the_2017_bank_is_convolution_with_equation_a4(azimuth, elevation):
    f0, gamma_x, gamma_y = 1 / 5, 0.8, 0.6
    sigma = 1 / (f0 * np.pi) * np.sqrt(np.log(2) / 2) * 3
    x, y, z = rotated(azimuth, elevation)
    kernel = np.exp(-((gamma_x * x) ** 2 + (gamma_y * y) ** 2 + z**2) / (2 * sigma**2) + 2j * np.pi * f0 * z)
    kernel *= gamma_x * gamma_y / (sigma * np.sqrt(2 * np.pi)) ** 3
    bank = bank_2017(DOWN, 1 / f0, 1, gamma_x, gamma_y)
    assert_is_convolution(bank, (elevation + 90) // 15 * 12 + azimuth // 15, kernel)


@pytest.mark.parametrize(("azimuth", "elevation"), [(0, 0), (105, -30)])
def test_the_thesis_bank_is_convolution_with_equations_2a_and_3(azimuth, elevation):
    wavelength, gamma_y = 7, 0.6
    sigma = wavelength / np.pi * np.sqrt(np.log(2) / 2) * (2**1.5 + 1) / (2**1.5 - 1)
    x, y, z = rotated(azimuth, elevation)
    envelope = np.exp(-(x**2 + (gamma_y * y) ** 2 + z**2) / (2 * sigma**2))
    kernel = envelope * np.exp(2j * np.pi * x / wavelength) * np.exp(2j * np.pi * z / wavelength)
    kernel *= gamma_y / (sigma * np.sqrt(2 * np.pi)) ** 3
    assert_is_convolution(
        bank_thesis(DOWN, wavelength, 1.5, gamma_y), (elevation + 30) // 15 * 12 + azimuth // 15, kernel
    )


def test_the_shipped_bank_applies_the_default_methods_kernel_for_an_oblique_beam():
    design = Design()
    bank = design.proposer().features.bank(np.array([0.36, 0.48, 0.8]))
    kernel = gabor_kernel(OFFSETS, bank.frames[7, 4], bank.sigmas, bank.wavelength)
    voxels = ndimage.gaussian_filter(np.pad(np.random.default_rng(0).normal(size=(13, 16, 15)), 8), 0.8)
    expected = signal.convolve(voxels, (kernel / np.abs(kernel).sum()).reshape((2 * REACH + 1,) * 3), "same")
    got = next(islice(bank.responses(voxels), 7 * 12 + 4, None))
    assert np.abs(got - expected[::2, ::2, ::2]).max() < 0.1 * np.abs(expected).max()


@pytest.mark.parametrize("octaves", [0.5, 1, 2])
def test_the_bandwidth_is_the_octaves_between_the_half_responses(octaves):
    half_width = np.sqrt(2 * np.log(2)) / (2 * np.pi * envelope_sigma(6, octaves))
    assert np.log2((1 / 6 + half_width) / (1 / 6 - half_width)) == pytest.approx(octaves)


def tube(direction, size=41, sigma=1.3):
    offsets = np.moveaxis(np.indices((size,) * 3)[::-1], 0, -1) - size // 2
    return np.exp(-(np.cross(offsets, direction) ** 2).sum(axis=-1) / (2 * sigma**2)).astype(np.float32)


def test_of_the_144_wavelets_the_one_along_a_needle_answers_most():
    bank = bank_2017(DOWN, 5, 1, 1, 0.4)
    responses = [abs(r[10, 10, 10]) for r in bank.responses(tube(bank.frames[8, 3, 1]))]
    assert len(responses) == 144
    assert np.argmax(responses) == 8 * 12 + 3


def test_max_pooling_is_a_maximum_filter_and_groups_are_blocks():
    values = np.random.default_rng(0).random((9, 12, 15))
    assert np.array_equal(max_pool(values, 5), ndimage.maximum_filter(values, 5)[2:-2, 2:-2, 2:-2])
    assert np.array_equal(max_pool(values, 3, group=3), block_reduce(values, 3, np.max))


@pytest.mark.parametrize("shape", [(12, 12), (5, 12), (5, 5)])
def test_the_response_matrix_is_rolled_to_put_its_maximum_in_the_centre(shape):
    matrices = np.random.default_rng(0).random((50, *shape))
    for matrix, centred in zip(matrices, centre_responses(matrices), strict=True):
        shift = np.array(shape) // 2 - np.unravel_index(matrix.argmax(), shape)
        assert np.array_equal(centred, np.roll(matrix, shift, (0, 1)))


@pytest.mark.parametrize("shape", [(5, 5), (5, 12)])
def test_flips_meet_equation_5_and_make_mirror_images_alike(shape):
    matrices, (row, column) = np.random.default_rng(0).random((50, *shape)), np.array(shape) // 2
    centred = centre_responses(matrices, flips=True)
    assert np.array_equal(centred[:, row, column], matrices.max(axis=(1, 2)))
    assert (centred[:, row - 1, column] < centred[:, row + 1, column]).all()
    assert (centred[:, row, column - 1] < centred[:, row, column + 1]).all()
    for axes in (1, 2, (1, 2)):
        assert np.array_equal(centre_responses(np.flip(matrices, axes), flips=True), centred)


def test_vesselness_is_itks_objectness():
    voxels = tube(np.array([0.6, 0.48, 0.64]), sigma=3) + np.random.default_rng(0).normal(0, 0.3, (41,) * 3)
    smooth = sitk.GetImageFromArray(ndimage.gaussian_filter(voxels, 3, mode="nearest"))
    hessian_scale = 3**2
    expected = sitk.ObjectnessMeasure(smooth * hessian_scale, 0.6, 0.4, 0.1, False, 1, True)
    got = vesselness_filter(voxels, sigma=3, alpha=0.6, beta=0.4, c=0.1)
    assert got[20, 20, 20] > 0.5
    assert np.abs(got - sitk.GetArrayFromImage(expected))[2:-2, 2:-2, 2:-2].max() < 0.02
    assert np.array_equal(vesselness_filter(voxels, 3, 0.6, 0.4, 0.1, step=2), got[::2, ::2, ::2])


def cells_of(voxels, design):
    return design.proposer().features(Volume(voxels, np.eye(4)), np.ones(voxels.shape, bool), DOWN)


def test_the_four_vectors_join_grey_level_vesselness_and_gabor_responses():
    voxels, design = tube(np.array([1.0, 0, 0]), size=21), Design(window=1)
    cells = np.arange(11**3)
    f = {name: cells_of(voxels, replace(design, vector=f"F_{name}")).vectors(cells) for name in "LGCE"}
    vesselness = vesselness_filter(voxels, design.sigma, design.alpha, design.beta, design.c, step=2)
    assert np.array_equal(f["L"], np.column_stack([voxels[::2, ::2, ::2].ravel(), vesselness.ravel()]))
    assert f["G"].shape == (len(cells), 144)
    assert np.array_equal(f["C"], np.column_stack([f["L"][:, 1], f["G"]]))
    assert np.array_equal(f["E"], np.column_stack([f["L"], f["G"]]))


@pytest.mark.parametrize(("window", "group"), [(1, 1), (2, 1), (3, 2)])
def test_a_cell_lies_in_the_middle_of_the_voxels_that_it_pools(window, group):
    ramp = np.broadcast_to(np.arange(24, dtype=np.float32), (24, 24, 24))
    cells = cells_of(ramp, Design(vector="F_L", window=window, group=group))
    centres = cells.seen.to_world(np.argwhere(cells.seen.array)[:, ::-1])
    assert cells.vectors(np.arange(len(centres)))[:, 0] == pytest.approx(centres[:, 0] + window - 1)
