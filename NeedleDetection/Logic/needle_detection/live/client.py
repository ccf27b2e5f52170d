"""Follows a scanner: tracks its newest volume, and answers on the same connection."""

import select
import socket
import threading
import time
from collections.abc import Callable, Generator, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from typing import Protocol

from ..core.result import Result
from ..core.volume import Volume
from ..errors import InputError
from .inbox import Arrival, Inbox
from .messages import pack_answer
from .wire import tune

RETRY_SECONDS = 0.5
CONNECT_SECONDS = 3.0
STOP_CHECK_SECONDS = 0.2
REMEMBERED_LINES = 256


class Follower(Protocol):
    """What the link needs of `needle_detection.Tracker`."""

    def update(self, volume: Volume, /) -> Result: ...

    def reset(self) -> None: ...


@dataclass(frozen=True, eq=False)
class Answer:
    arrival: Arrival
    result: Result
    latency_seconds: float
    """From the volume's last byte to the answer's."""


def follow(
    address: tuple[str, int],
    tracker: Follower,
    *,
    device: str | None = None,
    report: Callable[[str], None] = print,
    stop: threading.Event | None = None,
) -> Generator[Answer, None, None]:
    """Yields each answer after sending it, and reconnects, until `stop` is set or the generator is closed.

    `report` gets one line for each event; a line that would repeat is given once until volumes flow again
    on a new connection.
    """
    stop = stop or threading.Event()
    once = lru_cache(REMEMBERED_LINES)(report)
    name = "{}:{}".format(*address)
    while not stop.is_set():
        answered = False
        try:
            with socket.create_connection(address, CONNECT_SECONDS) as connection:
                once(f"Connected to {name}.")
                tracker.reset()
                for answer in _answers(connection, tracker, device, once, stop):
                    answered = True
                    yield answer
        except OSError as error:
            if answered:
                once.cache_clear()
            once(f"No link to {name}: {error.strerror or error}. Trying again.")
            stop.wait(RETRY_SECONDS)


def _answers(
    connection: socket.socket,
    tracker: Follower,
    device: str | None,
    report: Callable[[str], None],
    stop: threading.Event,
) -> Iterator[Answer]:
    tune(connection)
    inbox = Inbox(connection, device, report)
    inbox.start()
    try:
        while not stop.is_set():
            if not (arrival := inbox.take(STOP_CHECK_SECONDS)):
                continue
            try:
                result = tracker.update(arrival.volume)
            except InputError as error:
                report(f"Skipped IMAGE from {arrival.device!r}: {error}")
                continue
            # Some scanners never read. Waiting for one would stop the tracking once its buffer is full.
            if select.select([], [connection], [], 0)[1]:
                with suppress(OSError):  # The inbox meets the same error, and knows its first cause.
                    connection.sendall(pack_answer(result, arrival.stamp))
            else:
                report("The other side is not reading the answers; they are dropped until it does.")
            latency_seconds = time.perf_counter() - arrival.received
            for note in result.notes:
                report(note)
            yield Answer(arrival, result, latency_seconds)
    finally:
        with suppress(OSError):
            connection.shutdown(socket.SHUT_RDWR)
        inbox.join()
