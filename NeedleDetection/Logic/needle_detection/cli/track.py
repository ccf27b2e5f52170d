"""Follow the needle through a recorded sequence of volumes.

Takes one 4D file (.seq.nrrd, 4D NIfTI), or 3D volumes in the order given.
Writes poses.csv, in LPS millimetres, and poses.png, after Ctrl+C too.
"""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from ..errors import InputError
from .console import BAD_INPUT, report_error
from .options import (
    add_method_options,
    add_needle_options,
    add_search_options,
    add_spacing_option,
    recipe_from,
    settings_from,
)
from .progress import show_progress


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("sequence", type=Path, nargs="+", metavar="SEQUENCE", help="a 4D file, or volumes")
    parser.add_argument("--output", type=Path, metavar="DIR", help="default: a new folder `tracking`")
    parser.add_argument("--json", action="store_true", help="print one line of JSON for each volume")
    add_spacing_option(parser)
    add_needle_options(parser)
    add_search_options(parser)
    add_method_options(parser)


def run(arguments: Namespace) -> int:
    import json

    from ..api import Tracker
    from ..destination import require_writable, unused_folder
    from ..files.poses import Tracked, as_record, write_plot, write_poses
    from ..files.readers import about
    from ..files.sequences import read_frames

    tracker = Tracker.from_settings(settings_from(arguments), recipe_from(arguments))
    frames = read_frames(arguments.sequence, arguments.spacing)
    output = arguments.output or unused_folder("tracking")
    require_writable(output)
    tracked: list[Tracked] = []
    try:
        for index, frame in enumerate(frames):
            try:
                tracked.append(Tracked(frame.source, frame.seconds, tracker.update(frame.read())))
            except InputError as error:
                tracked.append(Tracked(frame.source, frame.seconds, error=about(frame.source, error)))
            if arguments.json:
                print(json.dumps(as_record(index, tracked[-1])), flush=True)
            show_progress(len(tracked), len(frames))
    finally:
        if tracked:
            write_poses(output / "poses.csv", tracked)
            write_plot(output / "poses.png", tracked)

    errors = [frame.error for frame in tracked if frame.error]
    notes = [note for frame in tracked if frame.result for note in frame.result.notes]
    for line in dict.fromkeys(errors + notes):
        report_error(line)
    if not arguments.json:
        seen = sum(bool(frame.needles) for frame in tracked)
        print(f"A needle in {seen} of {len(tracked)} volumes. Wrote {output / 'poses.csv'} and poses.png.")
    return BAD_INPUT if errors else 0
