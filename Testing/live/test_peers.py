"""Against implementations that are not ours: pyigtl's sockets, and the reference C++ library."""

import contextlib
import shutil
import signal
import socket
import subprocess
import threading
from pathlib import Path

import numpy as np
import pyigtl
import pytest
from live.peer import MATRIX, PATIENCE_SECONDS, SPECKLE

from needle_detection import Volume
from needle_detection.live.messages import pack_volume
from needle_detection.live.scanner import Scanner

HEADERS = Path("/usr/include/openigtlink")
EXAMPLES = Path("/usr/share/doc/openigtlink-examples/examples")
RUN = {"capture_output": True, "timeout": PATIENCE_SECONDS, "check": True}


@pytest.fixture
def build(tmp_path):
    def build(source):
        if not (shutil.which("g++") and HEADERS.is_dir() and source.is_file()):
            pytest.skip("needs Debian's g++, libopenigtlink-dev and openigtlink-examples")
        program = tmp_path / source.stem
        subprocess.run(["g++", f"-I{HEADERS}", source, "-o", program, "-lOpenIGTLink"], **RUN)
        return program

    return build


@pytest.fixture
def relay_port(scanner):
    """Where a second client can connect to be joined to ours."""

    def pump(source, target):
        with contextlib.suppress(OSError):
            while data := source.recv(1 << 16):
                target.sendall(data)

    def join():
        with server.accept()[0] as theirs:
            threading.Thread(target=pump, args=(scanner.connection, theirs), daemon=True).start()
            pump(theirs, scanner.connection)

    with socket.create_server(("127.0.0.1", 0)) as server:
        threading.Thread(target=join, daemon=True).start()
        yield str(server.getsockname()[1])


@pytest.fixture
def pyigtl_server():
    handlers = {number: signal.getsignal(number) for number in (signal.SIGINT, signal.SIGTERM)}
    server = pyigtl.OpenIGTLinkServer(port=0, local_server=True)
    for number, handler in handlers.items():
        signal.signal(number, handler)
    yield server
    server.stop()


@contextlib.contextmanager
def replaying(**options):
    with Scanner(
        [pack_volume(Volume(SPECKLE, MATRIX))], ("127.0.0.1", 0), 20, report=[].append, **options
    ) as scanner:
        threading.Thread(target=scanner.serve_one, daemon=True).start()
        yield scanner.port


@pytest.mark.parametrize("version", [1, 2])
def test_pyigtls_server_gets_the_tip(connect, pyigtl_server, easy, version):
    connect(pyigtl_server.server_address[1])
    image = pyigtl.ImageMessage(easy.volume.array, easy.volume.ijk_to_world, timestamp=77.5, device_name="US")
    image.header_version = version
    image.metadata = {"Depth": "40"} if version == 2 else {}
    # It hangs up if sending takes over 10 ms, as it may on a busy computer; our client then comes back.
    for _ in range(20):
        pyigtl_server.send_message(image, wait=False)
        if status := pyigtl_server.wait_for_message("NeedleStatus", timeout=3):
            break
    assert status.string == "tracking"
    tip = pyigtl_server.wait_for_message("NeedleTip", timeout=0)
    assert np.linalg.norm(tip.matrix[:3, 3] - easy.needles[0][-1]) < 2
    assert tip.timestamp == 77.5


def test_pyigtls_client_gets_the_replayed_volume_in_ras():
    with replaying() as port:
        client = pyigtl.OpenIGTLinkClient("127.0.0.1", port)
        image = client.wait_for_message("Ultrasound", timeout=PATIENCE_SECONDS)
        client.stop()
    np.testing.assert_array_equal(image.image, SPECKLE)
    np.testing.assert_allclose(image.ijk_to_world_matrix, np.diag([-1, -1, 1, 1]) @ MATRIX)
    assert image.world_coordinate_system == "ras"


def test_the_reference_library_gets_the_tip_of_its_big_endian_volume(build, relay_port, easy):
    volume, spacing = easy.volume, easy.volume.spacing_mm[0]
    command = [build(Path(__file__).with_name("reference_scanner.cxx")), relay_port]
    voxels = (volume.array.astype(np.uint16) * 201).astype(">u2").tobytes()
    printed = subprocess.run([*command, *map(str, [*volume.size, spacing])], input=voxels, **RUN).stdout
    tip, status = (line.split() for line in printed.decode().splitlines())

    x, y, z = (volume.to_ijk(easy.needles[0][-1]) - (volume.size - 1) / 2) * spacing
    assert np.linalg.norm(np.array(tip[3:], float) - [40 - y, x - 7, z + 90]) < 2
    assert tip[:3] == ["NeedleTip", "1234567890", "987654321"]
    assert status == ["NeedleStatus", "1234567890", "987654321", "tracking"]


def test_the_reference_receiver_reads_the_replayed_volume(build):
    receiver = build(EXAMPLES / "Receiver/ReceiveClient.cxx")
    with replaying(loop=False) as port:
        printed = subprocess.run([receiver, "127.0.0.1", str(port)], **RUN).stderr.decode()
    # It prints these only for a body whose CRC matches.
    assert "Dimensions : (32, 28, 24)" in " ".join(printed.split())
    assert "Spacing : (0.25, 0.5, 0.375)" in " ".join(printed.split())
