import contextlib
import queue
import socket
import threading

import pytest
from live.peer import PATIENCE_SECONDS, Peer

from needle_detection import Tracker
from needle_detection.live.client import follow
from needle_detection.simulation import sample


@pytest.fixture(scope="session")
def easy():
    return sample()


class Client(threading.Thread):
    """`follow` with a real tracker, on a thread, against a port of this computer."""

    def __init__(self, port, tracker, **options):
        super().__init__(daemon=True)
        self.lines, self._answers, self.stop = [], queue.Queue(), threading.Event()
        self._source = follow(
            ("127.0.0.1", port), tracker, report=self.lines.append, stop=self.stop, **options
        )
        self.start()

    def run(self):
        for answer in self._source:
            self._answers.put(answer)

    def answer(self):
        return self._answers.get(timeout=PATIENCE_SECONDS)

    @property
    def skips(self):
        return [line for line in self.lines if line.startswith("Skipped")]


@pytest.fixture
def connect(easy):
    clients = []

    def connect(port, tracker=None, **options):
        clients.append(Client(port, tracker or Tracker(easy.diameter_mm), **options))
        return clients[-1]

    yield connect
    for client in clients:
        client.stop.set()
        client.join(PATIENCE_SECONDS)
        assert not client.is_alive()


@pytest.fixture
def listener():
    with socket.create_server(("127.0.0.1", 0)) as server:
        server.settimeout(PATIENCE_SECONDS)
        yield server


@pytest.fixture
def accept(listener):
    with contextlib.ExitStack() as connections:
        yield lambda: Peer(connections.enter_context(listener.accept()[0]))


@pytest.fixture
def port(listener):
    return listener.getsockname()[1]


@pytest.fixture
def client(connect, port):
    return connect(port)


@pytest.fixture
def scanner(client, accept):
    return accept()
