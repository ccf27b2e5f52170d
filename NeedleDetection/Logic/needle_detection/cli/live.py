"""Track the needle in a scanner's OpenIGTLink stream, and answer with its pose.

Connects to the scanner, and again whenever the connection drops. Each volume is answered on the same
connection with a TRANSFORM named NeedleTip, unless the needle is lost, and a STRING named NeedleStatus.
Poses, and the options' points, are in the frame of the image's matrix. Ctrl+C ends it.
"""

from __future__ import annotations

import sys
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from contextlib import closing, suppress
from itertools import islice
from typing import TYPE_CHECKING
from urllib.parse import urlsplit

from .options import (
    add_method_options,
    add_needle_options,
    add_search_options,
    positive,
    recipe_from,
    settings_from,
)

if TYPE_CHECKING:
    from ..live.client import Answer

DEFAULT_PORT = 18944


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "address", type=address, metavar="HOST:PORT", help=f"the scanner; the port defaults to {DEFAULT_PORT}"
    )
    parser.add_argument("--device", metavar="NAME", help="whose volumes (default: the first to send one)")
    parser.add_argument("--json", action="store_true", help="print one line of JSON for each volume")
    parser.add_argument("--volumes", type=positive, metavar="N", help="end after answering N volumes")
    add_needle_options(parser)
    add_search_options(parser, world="the image's")
    add_method_options(parser)


def address(text: str) -> tuple[str, int]:
    with suppress(ValueError):
        parts = urlsplit(f"//{text}")
        if parts.hostname and parts.netloc == text and parts.port != 0 and parts.hostname.encode("idna"):
            return parts.hostname, parts.port or DEFAULT_PORT
    raise ArgumentTypeError(f"{text!r} is no address; give one like localhost:{DEFAULT_PORT}")


def run(arguments: Namespace) -> int:
    from ..api import Tracker
    from ..live.client import follow
    from ..live.messages import status_text

    tracker = Tracker.from_settings(settings_from(arguments), recipe_from(arguments))
    answered, dropped, status = 0, 0, ""
    answers = follow(arguments.address, tracker, device=arguments.device, report=_tell)
    with suppress(KeyboardInterrupt), closing(answers):
        for answer in islice(answers, arguments.volumes):
            answered, dropped = answered + 1, dropped + answer.arrival.dropped
            if arguments.json:
                print(_as_json(answer), flush=True)
            elif status != (status := status_text(answer.result)):
                print(f"Volume {answered}: {status}{_tips(answer)}", flush=True)
    _tell(f"Answered {answered} volumes; {dropped} more were overtaken by newer ones.")
    return 0


def _tell(line: str) -> None:
    print(line, file=sys.stderr, flush=True)


def _tips(answer: Answer) -> str:
    where = "; tip at ({:.1f}, {:.1f}, {:.1f}) mm " + answer.arrival.coordinate_system
    return "".join(where.format(*needle.tip) for needle in answer.result.needles)


def _as_json(answer: Answer) -> str:
    import json

    from ..files.records import result_record
    from ..live.wire import TICKS_PER_SECOND

    arrival = answer.arrival
    record = {
        "volume": arrival.device,
        **result_record(answer.result),
        "coordinateSystem": arrival.coordinate_system,
        "state": answer.result.state,
        "time": arrival.stamp / TICKS_PER_SECOND,
        "latencyMs": round(answer.latency_seconds * 1e3, 2),
        "dropped": arrival.dropped,
    }
    return json.dumps(record)
