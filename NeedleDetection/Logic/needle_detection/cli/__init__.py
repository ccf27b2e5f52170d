"""The `needle-detection` command.

Each command is a module here, with a docstring for its help, `add_arguments(parser)` and `run(arguments)`,
which returns the exit status. `run` imports what it needs, so that `--help` imports nothing heavy.
"""

import argparse
import io
import os
import sys
from collections.abc import Sequence
from importlib import import_module

from .. import __version__
from ..errors import InputError
from .console import BAD_INPUT, INTERRUPTED, READER_LEFT, report_error

COMMANDS = (
    "demo",
    "detect",
    "simulate",
    "evaluate",
    "train",
    "track",
    "live",
    "replay",
)


def build_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="needle-detection", description="Find a needle or catheter and its tip in 3D ultrasound."
    )
    parser.add_argument("--version", action="version", version=f"%(prog)s {__version__}")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    for name in COMMANDS:
        module = import_module(f"{__name__}.{name}")
        description = module.__doc__ or ""
        command = commands.add_parser(name, help=description.partition("\n")[0], description=description)
        module.add_arguments(command)
        command.set_defaults(run=module.run)
    return parser


def main(argv: Sequence[str] | None = None) -> int:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # A file's name may be in any script.
    arguments = build_parser().parse_args(argv)
    try:
        return int(arguments.run(arguments))
    except InputError as error:
        report_error(error)
        return BAD_INPUT
    except MemoryError:
        report_error("This computer's memory is too small for the volume; crop it, or close other programs.")
        return BAD_INPUT
    except BrokenPipeError:  # The reader, such as `head`, has seen enough.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return READER_LEFT
    except KeyboardInterrupt:
        print("Interrupted.", file=sys.stderr)
        return INTERRUPTED
