"""Makes a volume ready for any method."""

import numpy as np

from ..recipe import Scan
from ..settings import Settings
from ..volume import Volume
from .beam import estimate_probe
from .gaps import without_gaps
from .greys import as_greys, glance, grey_span
from .overlay import without_overlay

FINEST_VOXEL_MM = 0.17
"""Smaller voxels show no more: clinical probes do not resolve them."""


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
    return Scan(cleaned, probe, detail_mm(cleaned, settings.diameter_mm), dark, bright)


def detail_mm(volume: Volume, diameter_mm: float) -> float:
    """An echo's width is set more by the probe than by the needle, and the voxel size follows the probe."""
    voxel_mm = max(float(np.sqrt(np.sort(volume.spacing_mm)[:2].prod())), FINEST_VOXEL_MM)
    return float(np.hypot(1.3 * voxel_mm, 0.15 * diameter_mm))
