"""The samples in Slicer's Sample Data module. Imports nothing heavy: this runs at Slicer's start."""

from pathlib import Path
from typing import Any

import slicer
from slicer.i18n import tr as _

CATEGORY = "NeedleDetection"
DEFAULT_SAMPLE = "NeedleInMuscle"
SAMPLE_KINDS = {DEFAULT_SAMPLE: None, "BentNeedle": "curved", "ManyCatheters": "multi"}


def register_samples(icon_folder: Path) -> None:
    import SampleData

    SampleData.SampleDataLogic.registerCustomSampleDataCategory(
        CATEGORY, title=_("Needle Detection (simulated)")
    )
    for name in SAMPLE_KINDS:
        SampleData.SampleDataLogic.registerCustomSampleDataSource(
            category=CATEGORY,
            sampleName=name,
            # Sample Data insists on an address, but hands the whole job to a custom downloader.
            uris="",
            nodeNames=name,
            customDownloader=_load_source,
            thumbnailFileName=str(icon_folder / f"{name}.png"),
        )


def load_sample(name: str = DEFAULT_SAMPLE) -> Any:
    from ..mrml import State, samples

    node = samples.add_sample(State(slicer.mrmlScene), samples.simulate_sample(SAMPLE_KINDS[name]), name)
    show_volume(node)
    return node


def show_volume(node: Any) -> None:
    slicer.util.setSliceViewerLayers(background=node, fit=True)


def _load_source(source: Any) -> None:
    with slicer.util.WaitCursor():
        load_sample(source.sampleName)
