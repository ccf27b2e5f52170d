import gc
import socket
import threading
import time
import weakref
from dataclasses import replace

import numpy as np
import pyigtl
import pytest
from live.peer import HEADER_BYTES, MATRIX, PATIENCE_SECONDS, SIZE, SPECKLE, STAMP, image, patched, with_body

from needle_detection import Needle, Result, Tracker
from needle_detection.core.geometry import transform_points, unit
from needle_detection.core.result import TipState, TrackState
from needle_detection.live.client import RETRY_SECONDS, follow
from needle_detection.live.messages import status_text
from needle_detection.live.wire import MAX_BODY_BYTES, receive

GOOD = image(timestamp=1000)


@pytest.mark.parametrize("system", ["ras", "lps"])
def test_the_pose_is_in_the_frame_of_the_matrix_and_bears_the_images_stamp(scanner, client, easy, system):
    pose = np.array([[0, -1, 0, 40], [1, 0, 0, -7], [0, 0, 1, 90], [0, 0, 0, 1]])
    packed = bytearray(
        image(easy.volume.array, pose @ easy.volume.ijk_to_world, world_coordinate_system=system)
    )
    packed[STAMP] = stamp = bytes.fromhex("6b123456fedcba97")  # More digits than a float holds.
    answer = scanner.ask(packed)

    entry, tip = transform_points(pose, easy.needles[0][[0, -1]])
    matrix = answer["NeedleTip"].matrix
    assert np.linalg.norm(matrix[:3, 3] - tip) < 2
    assert matrix[:3, 2] @ unit(tip - entry) > 0.99
    np.testing.assert_allclose(matrix[:3, :3].T @ matrix[:3, :3], np.eye(3), atol=1e-5)
    assert answer["NeedleStatus"].string == "tracking"
    assert {message.stamp for message in answer.values()} == {stamp}
    assert client.answer().arrival.coordinate_system == system.upper()


def test_no_transform_is_sent_while_the_needle_is_lost(scanner, easy):
    needle, blank = (image(a, easy.volume.ijk_to_world) for a in (easy.volume.array, 0 * easy.volume.array))
    answers = [scanner.ask(packed) for packed in (blank, needle, blank, needle)]
    assert [a["NeedleStatus"].string for a in answers] == ["searching", "tracking", "lost", "tracking"]
    assert ["NeedleTip" in answer for answer in answers] == [False, True, False, True]


def test_a_tip_that_is_not_seen_is_not_plain_tracking():
    needle = Needle(np.eye(3)[:2], 0.9, np.eye(3)[2])
    results = [Result((replace(needle, tip_state=tip),), state=TrackState.TRACKING) for tip in TipState]
    assert list(map(status_text, results)) == ["tracking", "tracking: tip ambiguous", "tracking: tip outside"]


WIDE = SPECKLE.astype(np.uint16) * 301


@pytest.mark.parametrize(
    ("packed", "voxels"),
    [
        pytest.param(image(version=2), SPECKLE, id="header version 2"),
        pytest.param(image(np.stack([SPECKLE] * 3, axis=-1)), SPECKLE, id="RGB"),
        pytest.param(image(WIDE), WIDE, id="little-endian"),
        pytest.param(patched(image(WIDE.byteswap()), 4, b"\1"), WIDE, id="big-endian"),
        pytest.param(image(SPECKLE / np.float32(7)), SPECKLE / np.float32(7), id="float"),
    ],
)
def test_every_form_of_image_arrives_as_the_same_volume(scanner, client, packed, voxels):
    scanner.ask(packed)
    volume = client.answer().arrival.volume
    np.testing.assert_array_equal(volume.array, voxels)
    np.testing.assert_allclose(volume.ijk_to_world, MATRIX)
    assert volume.array.dtype.isnative


def test_a_message_split_anywhere_is_read_whole():
    packed = image(SPECKLE[:2, :2, :2], version=2)
    ours, theirs = socket.socketpair()
    with ours, theirs:
        ours.settimeout(PATIENCE_SECONDS)  # With a time limit, each read returns what has come so far.
        for cut in range(1, len(packed)):
            theirs.sendall(packed[:cut])
            rest = threading.Timer(0.001, theirs.sendall, [packed[cut:]])
            rest.start()
            message = receive(ours)
            rest.join()
            assert message.header() + message.body == packed


def test_long_pauses_within_a_message_lose_nothing(scanner, client):
    for piece in (GOOD[:20], GOOD[20:100]):
        scanner.send(piece)
        time.sleep(0.35)
    assert scanner.ask(GOOD[100:])["NeedleStatus"].timestamp == 1000
    assert not client.skips


@pytest.mark.parametrize(
    ("packed", "reason"),
    [
        pytest.param(image()[:-1] + b"\0", "CRC", id="bad CRC"),
        pytest.param(GOOD[:2] + b"NOVEL" + GOOD[7:], "NOVEL", id="unknown type"),
        pytest.param(pyigtl.TransformMessage().pack(), "Only IMAGE", id="transform"),
        pytest.param(b"\0\7" + image()[2:], "version is 7", id="header version 7"),
        pytest.param(with_body(image(version=2), b"abc"), "extended header", id="short version 2"),
        pytest.param(image(SPECKLE[:1]), "2D image", id="2D frame"),
        pytest.param(with_body(GOOD, b""), "do not fit", id="no body"),
        pytest.param(with_body(GOOD, GOOD[HEADER_BYTES:-5]), "do not fit", id="too few voxels"),
        pytest.param(patched(image(), 3, b"\x63"), "do not fit", id="unknown voxel type"),
        pytest.param(patched(image(), 60, b"\0\1"), "part of a volume", id="sub-volume"),
        pytest.param(image(matrix=np.diag([1, 0, 1, 1])), "flat", id="flat matrix"),
        pytest.param(image(matrix=np.diag([9, 9, 9, 1])), "cannot be seen", id="coarse voxels"),
    ],
)
def test_what_cannot_be_tracked_is_skipped_with_one_line_and_tracking_goes_on(
    scanner, client, packed, reason
):
    scanner.send(packed * 3)
    wait_until(lambda: client.skips)
    assert scanner.ask(GOOD)["NeedleStatus"].timestamp == 1000
    (line,) = client.skips
    assert reason in line


@pytest.mark.parametrize(
    ("last_words", "reason"),
    [
        pytest.param(
            GOOD[: SIZE.start] + (MAX_BODY_BYTES + 1).to_bytes(8) + bytes(8), "512 MiB", id="too big"
        ),
        pytest.param(b"HTTP/1.1 400 Bad Request\r\n".ljust(80), "not OpenIGTLink", id="another protocol"),
    ],
)
def test_a_stream_that_cannot_be_followed_is_refused_and_connected_anew(
    scanner, client, accept, last_words, reason
):
    scanner.send(last_words)
    assert accept().ask(GOOD)["NeedleStatus"].timestamp == 1000
    assert sum(reason in line for line in client.lines) == 1


@pytest.mark.parametrize("sent_bytes", [0, 30, 1000])
def test_a_dropped_connection_is_made_again(scanner, client, accept, sent_bytes):
    scanner.ask(GOOD)
    scanner.send(GOOD[:sent_bytes])
    scanner.connection.close()
    assert accept().ask(GOOD)["NeedleStatus"].timestamp == 1000
    assert [line.split()[0] for line in client.lines] == ["Connected", "No", "Connected"]


def test_an_absent_scanner_is_waited_for_between_tries_and_reported_once():
    class Stop(threading.Event):
        def wait(self, seconds):
            waits.append(seconds)
            if len(waits) == 5:
                self.set()

    waits, lines = [], []
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        assert list(follow(deaf.getsockname(), Tracker(), report=lines.append, stop=Stop())) == []
    assert waits == [RETRY_SECONDS] * 5
    (line,) = lines
    assert "refused" in line


def test_only_the_newest_volume_is_tracked_after_a_slow_update(connect, port, accept):
    class Held(Tracker):
        def update(self, volume):
            busy.set()
            go.wait(PATIENCE_SECONDS)
            return super().update(volume)

    busy, go = threading.Event(), threading.Event()
    client, scanner = connect(port, Held()), accept()
    scanner.send(image(timestamp=1))
    busy.wait(PATIENCE_SECONDS)
    scanner.send(b"".join(image(timestamp=n) for n in range(2, 7)) + pyigtl.StringMessage("end").pack())
    wait_until(lambda: client.skips)
    go.set()
    assert [scanner.answer()["NeedleStatus"].timestamp for _ in range(2)] == [1, 6]
    assert [client.answer().arrival.dropped for _ in range(2)] == [0, 4]


@pytest.mark.parametrize(("device", "followed"), [(None, "A"), ("B", "B")])
def test_volumes_of_two_devices_are_not_mixed(connect, port, accept, device, followed):
    client, scanner = connect(port, device=device), accept()
    scanner.send(image(SPECKLE[:1], device="Slices") + image(device="A") + image(device="B"))
    assert client.answer().arrival.device == followed
    wait_until(lambda: len(client.skips) == 2)
    assert "--device" in client.skips[-1]


def test_a_scanner_that_never_reads_does_not_stop_the_tracking(connect, listener, port, accept):
    class Crowd(Tracker):
        def update(self, volume):
            return Result((Needle(np.eye(3)[:2], 1, np.eye(3)[2]),) * 8, state=TrackState.TRACKING)

    listener.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 1024)
    client, scanner = connect(port, Crowd()), accept()
    while not any("not reading" in line for line in client.lines):
        scanner.send(GOOD)
        client.answer()
    scanner.send(image(timestamp=5))
    assert client.answer().arrival.stamp >> 32 == 5


def test_volumes_are_freed_as_soon_as_they_are_answered(scanner, client, easy):
    packed, voxels = image(easy.volume.array, easy.volume.ijk_to_world), []
    gc.disable()  # The cycle collector counts objects, not bytes: dozens of volumes would wait for it.
    try:
        for _ in range(5):
            scanner.ask(packed)
            voxels.append(weakref.ref(client.answer().arrival.volume.array.base))
        assert [reference() is None for reference in voxels[:3]] == [True] * 3
    finally:
        gc.enable()


def wait_until(condition):
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.005)
