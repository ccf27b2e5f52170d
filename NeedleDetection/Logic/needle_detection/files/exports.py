"""One detection as the files that Slicer opens. None of them carries anything from the input's header."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from .. import __version__
from ..core.geometry import Array
from ..core.planes import long_axis_plane, short_axis_plane, tip_transform
from ..core.result import Needle, Result
from ..core.volume import Volume
from .atomic import write_text
from .folders import written_results
from .images import write_volume
from .markups import write_lines
from .picture import views_picture, write_picture
from .records import result_record, verdict

TRANSFORMS = {"long-axis": long_axis_plane, "short-axis": short_axis_plane, "tip": tip_transform}
SEGMENT_FIELDS = {
    "Segmentation_MasterRepresentation": "Binary labelmap",
    "Segment0_ID": "NeedleCandidates",
    "Segment0_Name": "Needle candidates",
    "Segment0_Color": "1 0.82 0.12",
    "Segment0_LabelValue": "1",
    "Segment0_Layer": "0",
}
FLIP_X_AND_Y = np.diag([-1.0, -1.0, 1.0, 1.0])


def export_result(folder: Path, source: Path, volume: Volume, result: Result) -> None:
    """Writes all files for the volume that was read from `source`, or none."""
    with written_results(folder, source, {"version": __version__, **result_record(result)}) as draft:
        _write_needles(draft / "needles.mrk.json", result.needles, "Needle")
        _write_needles(draft / "alternatives.mrk.json", result.alternatives, "Alternative")
        for number, needle in enumerate(result.needles, start=1):
            for name, frame_of in TRANSFORMS.items():
                write_transform(draft / f"needle-{number}-{name}.tfm", frame_of(needle), verdict(needle))
        if result.candidates is not None:
            write_segmentation(draft / "candidates.seg.nrrd", result.candidates.mask)
        write_picture(draft / "views.png", views_picture(volume, result.needles))


def write_segmentation(path: Path, mask: Volume) -> None:
    extent = " ".join(f"0 {count - 1}" for count in mask.size)
    write_volume(path, mask, SEGMENT_FIELDS | {"Segment0_Extent": extent})


def write_transform(path: Path, frame_to_lps: Array, remark: str) -> None:
    """Writes an ITK transform that Slicer loads as this frame."""
    # The file holds the inverse, and Slicer turns both of its sides from LPS to RAS: the frame's side too.
    stored = np.linalg.inv(frame_to_lps @ FLIP_X_AND_Y)
    parameters = " ".join(map(str, [*stored[:3, :3].ravel(), *stored[:3, 3]]))
    write_text(
        path,
        "#Insight Transform File V1.0\n"
        f"#From the world in LPS millimetres; {remark}\n"
        "Transform: AffineTransform_double_3_3\n"
        f"Parameters: {parameters}\n"
        "FixedParameters: 0 0 0\n",
    )


def _write_needles(path: Path, needles: Sequence[Needle], name: str) -> None:
    if needles:  # Slicer refuses a markups file without markups.
        write_lines(path, [needle.points for needle in needles], list(map(verdict, needles)), name)
