"""A stand-in for a scanner: an OpenIGTLink server that plays volumes to whoever connects."""

import itertools
import math
import socket
import socketserver
import sys
import threading
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any

from ..errors import InputError
from .wire import Message, receive, stamp_now, tune

LAST_ANSWER_SECONDS = 10.0
"""How long a client may take over the last volume before it is hung up on."""


class Scanner(socketserver.ThreadingTCPServer):
    """Listens from the moment it is made. Each client gets `images` from the start, stamped as they leave.

    Without `loop` they are played once. `on_message` gets whatever a client sends back.
    """

    allow_reuse_address = sys.platform != "win32"  # There it would let two servers share one port.
    daemon_threads = True

    def __init__(
        self,
        images: Sequence[Message],
        address: tuple[str, int],
        rate: float,
        *,
        loop: bool = True,
        on_message: Callable[[Message], None] = lambda message: None,
        report: Callable[[str], None] = print,
    ) -> None:
        if not images:
            raise InputError("There are no volumes to play; give 1 or more.")
        if not 0 < rate < math.inf:
            raise InputError(f"The rate is {rate:g}; give a number of volumes a second above 0.")
        self._images, self._period, self._loop = images, 1 / rate, loop
        self._on_message, self._report = on_message, report
        self._closed = threading.Event()
        try:
            super().__init__(address, socketserver.BaseRequestHandler)
        except OSError as error:
            host, port = address
            raise InputError(
                f"Cannot listen on {host}:{port}: {error.strerror}. Choose another --port or --host."
            ) from error

    @property
    def port(self) -> int:
        return self.server_address[1]

    def serve_one(self) -> None:
        """Plays to the next client, and returns when that is over."""
        connection, client = self.get_request()
        with connection:
            self.finish_request(connection, client)

    def server_close(self) -> None:
        self._closed.set()
        super().server_close()

    def finish_request(self, connection: Any, client: Any) -> None:
        self._report(f"Playing to {client[0]}:{client[1]}.")
        listener = threading.Thread(target=self._listen, args=(connection,), daemon=True)
        with suppress(OSError):  # A client may leave at any time.
            tune(connection)
            listener.start()
            self._play(connection)
            connection.shutdown(socket.SHUT_WR)
            listener.join(LAST_ANSWER_SECONDS)
        self._report(f"Stopped playing to {client[0]}:{client[1]}.")

    def _play(self, connection: socket.socket) -> None:
        due = time.monotonic()
        for image in itertools.cycle(self._images) if self._loop else self._images:
            if self._closed.wait(max(due - time.monotonic(), 0)):
                return
            connection.sendall(image.at(stamp_now()).header())
            connection.sendall(image.body)
            # A client that held us up gets no burst afterwards.
            due = max(due + self._period, time.monotonic())

    def _listen(self, connection: socket.socket) -> None:
        with suppress(OSError):
            while True:
                self._on_message(receive(connection))
