"""Makes a volume ready for any method."""

import numpy as np

from ..probe import Probe
from ..recipe import Scan
from ..settings import Settings
from ..volume import Volume
from .beam import estimate_probe
from .gaps import without_gaps
from .greys import as_greys, glance, grey_span
from .overlay import without_overlay

FINEST_VOXEL_MM = 0.17
"""Smaller voxels show no more: clinical probes do not resolve them."""
VOXELS_DOWN_A_FAN = 220
"""More show no more either: to reach deeper, a probe must use longer waves."""


def prepare(volume: Volume, settings: Settings) -> Scan:
    greys = as_greys(volume)
    glanced = glance(greys)
    dark, bright = grey_span(glanced)
    cleaned = without_overlay(greys, darkest=dark + 0.75 * (bright - dark))
    cleaned = without_gaps(cleaned, tissue=dark + 0.3 * (bright - dark))
    if cleaned is not greys:
        glanced = glance(cleaned)
        dark, bright = grey_span(glanced)
    probe = estimate_probe(cleaned, glanced, bright - dark, settings.beam)
    unit_mm = detail_mm(cleaned, settings.diameter_mm, _fan_depth_mm(glanced, probe))
    return Scan(cleaned, probe, unit_mm, dark, bright)


def detail_mm(volume: Volume, diameter_mm: float, fan_depth_mm: float = 0) -> float:
    """An echo's width is set more by the probe than by the needle, and the voxel size follows the probe."""
    stored_mm = float(np.sqrt(np.sort(volume.spacing_mm)[:2].prod()))
    voxel_mm = max(stored_mm, FINEST_VOXEL_MM, fan_depth_mm / VOXELS_DOWN_A_FAN)
    return float(np.hypot(1.3 * voxel_mm, 0.15 * diameter_mm))


def _fan_depth_mm(glanced: Volume, probe: Probe) -> float:
    """0 without a fan, since a box may hold many views side by side."""
    if probe.apex is None:
        return 0
    deep = np.abs(glanced.world_to_ijk[:3, :3] @ probe.axis * glanced.spacing_mm).argmax()
    filled = np.moveaxis(glanced.array, 2 - deep, 0).any(axis=(1, 2))
    return float(filled.sum() * glanced.spacing_mm[deep])
