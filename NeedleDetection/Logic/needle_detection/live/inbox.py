"""The newest volume of one connection, read on a thread of its own so that a slow update builds no queue."""

import socket
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass

from ..core.volume import Volume
from ..errors import InputError
from .messages import unpack_volume
from .wire import Message, receive


@dataclass(frozen=True, eq=False)
class Arrival:
    volume: Volume
    coordinate_system: str
    device: str
    stamp: int
    received: float
    """When its last byte came, by `time.perf_counter`."""
    dropped: int
    """How many volumes it overtook."""


class Inbox(threading.Thread):
    """Keeps the volumes of `device` or, with None, of the first device that sends one."""

    def __init__(self, connection: socket.socket, device: str | None, report: Callable[[str], None]) -> None:
        super().__init__(name="needle-detection inbox", daemon=True)
        self._connection, self._device, self._report = connection, device, report
        self._changed = threading.Condition()
        self._newest: Arrival | None = None
        self._failure: Exception | None = None

    def take(self, timeout: float) -> Arrival | None:
        """The newest volume not yet taken, or None if none comes. After the last, raises what ended them."""
        with self._changed:
            self._changed.wait_for(lambda: self._newest or self._failure, timeout)
            newest, self._newest = self._newest, None
            if self._failure and not newest:
                raise self._failure
            return newest

    def run(self) -> None:
        try:
            while True:
                message = receive(self._connection)
                try:
                    self._keep(message, time.perf_counter())
                except InputError as error:
                    self._report(f"Skipped {message.kind} from {message.device!r}: {error}")
        except Exception as error:
            with self._changed:
                self._failure = error
                self._changed.notify()

    def _keep(self, message: Message, received: float) -> None:
        if message.kind != "IMAGE":
            raise InputError("Only IMAGE messages are read.")
        if self._device not in (None, message.device):
            raise InputError(f"The volumes of {self._device!r} are followed; --device chooses another.")
        volume, coordinate_system = unpack_volume(message)
        self._device = message.device
        with self._changed:
            dropped = self._newest.dropped + 1 if self._newest else 0
            self._newest = Arrival(
                volume, coordinate_system, message.device, message.stamp, received, dropped
            )
            self._changed.notify()
