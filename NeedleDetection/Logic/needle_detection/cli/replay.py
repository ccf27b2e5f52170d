"""Play volumes over OpenIGTLink as a scanner would, to try live mode with no hardware.

Takes 3D volumes or one 4D file; with none, it plays a simulated insertion. It loops until Ctrl+C.
"""

from __future__ import annotations

from argparse import ArgumentParser, ArgumentTypeError, Namespace
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from ..choices import KINDS
from .live import DEFAULT_PORT
from .options import add_spacing_option, positive

if TYPE_CHECKING:
    from ..core.volume import Volume

SIMULATED_SHAPE = (80, 128, 160)
"""Small enough for the first volume to be ready within seconds."""


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("volumes", type=Path, nargs="*", metavar="VOLUME", help="3D volumes, or one 4D file")
    parser.add_argument("--port", type=port, default=DEFAULT_PORT, help="default: %(default)s; 0 takes any")
    parser.add_argument(
        "--host", default="127.0.0.1", help="where to listen (default: %(default)s, this computer only)"
    )
    parser.add_argument("--rate", type=float, default=10, help="volumes a second (default: %(default)s)")
    parser.add_argument("--once", action="store_true", help="play once to one client, then end")
    parser.add_argument(
        "--coordinate-system",
        type=str.upper,
        choices=("RAS", "LPS"),
        default="RAS",
        help="of the matrices sent (default: RAS, which is how Slicer reads them)",
    )
    add_spacing_option(parser)
    simulated = parser.add_argument_group("the simulated insertion")
    simulated.add_argument("--kind", choices=KINDS, default="muscle147", metavar="KIND", help="the tissue")
    simulated.add_argument("--seed", type=int, default=0, metavar="N")
    simulated.add_argument("--frames", type=positive, default=20, metavar="N", help="default: %(default)s")


def port(text: str) -> int:
    if not 0 <= int(text) < 2**16:
        raise ArgumentTypeError(f"{text} is no port; give 0 to 65535")
    return int(text)


def run(arguments: Namespace) -> int:
    from ..live.messages import pack_volume
    from ..live.scanner import Scanner

    tell = partial(print, flush=True)
    images = [pack_volume(volume, arguments.coordinate_system) for volume in _volumes(arguments)]
    where = arguments.host, arguments.port
    with Scanner(images, where, arguments.rate, loop=not arguments.once, report=tell) as scanner:
        tell(f"Listening on {arguments.host}:{scanner.port} with {len(images)} volumes.")
        with suppress(KeyboardInterrupt):
            if arguments.once:
                scanner.serve_one()
            else:
                scanner.serve_forever()
    return 0


def _volumes(arguments: Namespace) -> Iterator[Volume]:
    from ..files.sequences import read_frames
    from ..simulation import simulate_insertion

    if arguments.volumes:
        yield from (frame.read() for frame in read_frames(arguments.volumes, arguments.spacing))
        return
    insertion = simulate_insertion(arguments.kind, arguments.seed, arguments.frames, shape=SIMULATED_SHAPE)
    for index, simulation in enumerate(insertion):
        if index == 0:
            print(
                f"Simulating an insertion; track it with --diameter {simulation.diameter_mm:g}.", flush=True
            )
        yield simulation.volume
