import contextlib
import json
import signal
import socket
import subprocess
import sys

import numpy as np
import pytest
from live.peer import MATRIX, PATIENCE_SECONDS, SPECKLE, Peer, image

from needle_detection import Volume
from needle_detection.cli import main
from needle_detection.files.images import write_volume


@contextlib.contextmanager
def running(*arguments):
    command = [sys.executable, "-m", "needle_detection.cli", *map(str, arguments)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as process:
        try:
            yield process
        finally:
            process.kill()


def address_of(replay):
    return next(line for line in replay.stdout if line.startswith("Listening on")).split()[2]


def test_live_follows_a_replayed_file_in_the_frame_that_was_sent(tmp_path, easy, capsys):
    write_volume(tmp_path / "easy.nrrd", easy.volume)
    with running("replay", tmp_path / "easy.nrrd", "--port", 0) as replay:
        address = address_of(replay)
        assert address.startswith("127.0.0.1:")
        assert main(["live", address, "--diameter", str(easy.diameter_mm), "--volumes", "2", "--json"]) == 0
        records = [json.loads(line) for line in capsys.readouterr().out.splitlines()]
        assert main(["live", address, "--diameter", str(easy.diameter_mm), "--volumes", "2"]) == 0
    assert [(record["state"], record["coordinateSystem"]) for record in records] == [("tracking", "RAS")] * 2
    assert np.linalg.norm(records[1]["needles"][0]["tip"] - easy.needles[0][-1] * [-1, -1, 1]) < 2
    (line,) = capsys.readouterr().out.splitlines()
    assert line.startswith("Volume 1: tracking; tip at") and line.endswith("mm RAS")


def test_replay_plays_its_files_once_in_order_and_ends(tmp_path):
    paths = [tmp_path / "b.nrrd", tmp_path / "a.nrrd"]
    for number, path in enumerate(paths):
        write_volume(path, Volume(SPECKLE.astype(np.int64) + number, MATRIX))
    with running("replay", *paths, "--port", 0, "--once", "--coordinate-system", "lps") as replay:
        host, port = address_of(replay).split(":")
        with socket.create_connection((host, port)) as connection:
            images = [Peer(connection).read() for _ in paths]
            assert connection.recv(1) == b""
        assert replay.wait(PATIENCE_SECONDS) == 0
    np.testing.assert_array_equal([message.image for message in images], [SPECKLE, SPECKLE + 1])
    np.testing.assert_allclose(images[0].ijk_to_world_matrix, MATRIX)


def test_replay_without_files_plays_a_simulated_insertion():
    with running("replay", "--frames", 2, "--port", 0) as replay:
        host, port = address_of(replay).split(":")
        with socket.create_connection((host, port)) as connection:
            first, second, third = (Peer(connection).read().image for _ in range(3))
    assert first.ndim == 3 and (first != second).any() and (first == third).all()


@pytest.mark.skipif(sys.platform == "win32", reason="Ctrl+C cannot be sent to one process there")
def test_ctrl_c_ends_live_with_a_summary(port, accept):
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)  # A child inherits an ignored signal.
    with running("live", f"127.0.0.1:{port}") as live:
        signal.signal(signal.SIGINT, previous)
        accept().ask(image())
        assert live.stdout.readline() == "Volume 1: searching\n"
        live.send_signal(signal.SIGINT)
        assert live.wait(PATIENCE_SECONDS) == 0
        assert "Answered 1 volumes" in live.stderr.read()


@pytest.mark.parametrize(
    "address", ["", ":18944", "localhost:port", "localhost:99999", "localhost:0", "a..b"]
)
def test_a_bad_address_is_refused(address, capsys):
    with pytest.raises(SystemExit, match="2"):
        main(["live", address])
    assert "is no address" in capsys.readouterr().err


def test_replay_names_a_port_that_is_taken_and_a_rate_that_is_none(tmp_path, port, capsys):
    write_volume(tmp_path / "a.nrrd", Volume(SPECKLE, MATRIX))
    assert main(["replay", str(tmp_path / "a.nrrd"), "--port", str(port)]) == 2
    assert f"Cannot listen on 127.0.0.1:{port}" in capsys.readouterr().err
    assert main(["replay", str(tmp_path / "a.nrrd"), "--port", "0", "--rate", "0"]) == 2
    assert "The rate is 0" in capsys.readouterr().err
