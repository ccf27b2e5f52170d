"""What happens between the scanner and the file: sweeps, overlays, thick slices, and any pose."""

import numpy as np
import SimpleITK as sitk
from numpy.random import Generator
from scipy.spatial.transform import Rotation

from ..core.geometry import Array
from ..core.volume import Volume


def swept_by_hand(volume: Volume, rng: Generator) -> Volume:
    """Frames that shake and flicker, with some missing."""
    frames = volume.array.astype(np.float32)
    shake = rng.uniform(0, 0.45)
    for frame in frames:
        for axis in (0, 1):
            shift = float(np.clip(rng.normal(0, shake), -1, 1))
            frame += abs(shift) * (np.roll(frame, 1 if shift > 0 else -1, axis) - frame) * (frame > 0)
    frames *= rng.normal(1, rng.uniform(0, 0.05), (len(frames), 1, 1))
    if rng.random() < 0.5:
        for start in rng.integers(0, len(frames), rng.integers(1, 7)):
            frames[start : start + rng.integers(1, 3)] = 0
    return Volume(np.minimum(frames + 0.5, 255).astype(np.uint8), volume.ijk_to_world)


def reconstructed(volume: Volume, rng: Generator) -> Volume:
    """On a tracker's grid, which is oblique to the beam and has empty borders."""
    turn = Rotation.from_rotvec(rng.normal(0, rng.choice([0.08, 0.4]), 3)).as_matrix()
    half = (volume.size - 1) * volume.spacing_mm / 2
    voxel_mm = float(volume.spacing_mm.min())
    size = (2 * np.abs(turn.T) @ half / voxel_mm).astype(int) + rng.integers(1, 12, 3)
    new_to_old = np.eye(4)
    new_to_old[:3, :3] = turn * voxel_mm / volume.spacing_mm[:, None]
    new_to_old[:3, 3] = (volume.size - 1) / 2 - new_to_old[:3, :3] @ (size - 1) / 2
    mapping = sitk.AffineTransform(new_to_old[:3, :3].ravel(), new_to_old[:3, 3])
    image = sitk.Resample(sitk.GetImageFromArray(volume.array), size.tolist(), mapping, sitk.sitkLinear)
    return Volume(sitk.GetArrayFromImage(image), volume.ijk_to_world @ new_to_old)


def thick_sliced(volume: Volume, axis: int, factor: int, *, averaged: bool) -> Volume:
    """Voxels `factor` times as long along index axis `axis`, by averaging slices or by leaving them out."""
    step = np.where(np.arange(3) == axis, factor, 1)
    if averaged:
        array = sitk.GetArrayFromImage(sitk.BinShrink(sitk.GetImageFromArray(volume.array), step.tolist()))
        return volume.regridded(array, step, (step - 1) / 2)
    return volume.regridded(volume.array[:: step[2], :: step[1], :: step[0]].copy(), step, 0)


def annotated(volume: Volume, rng: Generator) -> Volume:
    """With a template's grid and some lettering burned into every frame."""
    overlay = np.zeros(volume.array.shape[1:], bool)
    pitch, dot = max(4, round(rng.choice([5, 10]) / volume.spacing_mm[0])), rng.integers(1, 4)
    rows, columns = ((np.arange(overlay.shape[axis]) + rng.integers(pitch)) % pitch for axis in (0, 1))
    overlay |= (
        (rows < dot)[:, None] & (columns < dot)
        if rng.random() < 0.7
        else (rows == 0)[:, None] | (columns == 0)
    )
    lettering = overlay[3:10, 4:44]
    lettering |= rng.random(lettering.shape) < 0.45
    return Volume(np.where(overlay, np.uint8(rng.choice([255, 230])), volume.array), volume.ijk_to_world)


def padded(volume: Volume, voxels: Array) -> Volume:
    """With an empty border of so many voxels along i, j and k."""
    return volume.regridded(np.pad(volume.array, np.column_stack([voxels[::-1]] * 2)), 1, -voxels)


def reordered(volume: Volume, order: Array, flips: Array) -> Volume:
    """The same voxels in the same places, with old index axis `order[n]` as new axis n, then flipped."""
    new_to_old = np.eye(4)
    new_to_old[:3, :3] = np.eye(3)[:, order] * np.where(flips, -1, 1)
    new_to_old[order, 3] = flips * (volume.size[order] - 1)
    array = np.flip(volume.array.transpose(2 - order[::-1]), tuple(2 - np.flatnonzero(flips)))
    return Volume(np.ascontiguousarray(array), volume.ijk_to_world @ new_to_old)


def random_pose(rng: Generator) -> Array:
    """A rigid 4x4 matrix."""
    pose = np.eye(4)
    pose[:3, :3], pose[:3, 3] = Rotation.from_quat(rng.normal(size=4)).as_matrix(), rng.uniform(-80, 80, 3)
    return pose
