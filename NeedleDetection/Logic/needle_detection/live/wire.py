"""OpenIGTLink's framing: whole messages to and from a socket.

pyigtl packs and unpacks the contents. The frame is ours, because pyigtl checks no CRC, computes it in pure
Python where there is no compiler, and rounds time stamps.
"""

import socket
import struct
import time
from dataclasses import dataclass, replace

from fastcrc.crc64 import ecma_182 as crc64

from ..errors import InputError

HEADER = struct.Struct(">H 12s 20s Q Q Q")
"""Version, type, device name, time stamp, size of the body, CRC of the body."""
EXTENDED_HEADER = struct.Struct(">H H I I")
"""Starts a version 2 body: its own size, the sizes of the two parts of the metadata, a message number."""
MAX_BODY_BYTES = 512 * 2**20
TICKS_PER_SECOND = 2**32
# A frozen scanner may be silent for hours, so only TCP's own probes can tell that a cable was pulled.
KEEP_ALIVE = {"TCP_KEEPIDLE": 2, "TCP_KEEPINTVL": 1, "TCP_KEEPCNT": 3}


@dataclass(frozen=True)
class Message:
    kind: str
    device: str
    stamp: int
    """As on the wire: seconds since 1970, in `TICKS_PER_SECOND`."""
    body: bytes
    crc: int
    version: int = 1

    @classmethod
    def of(cls, kind: str, device: str, body: bytes) -> "Message":
        """A message with header version 1, which every peer reads."""
        return cls(kind, device, 0, body, crc64(body))

    def at(self, stamp: int) -> "Message":
        return replace(self, stamp=stamp)

    def header(self) -> bytes:
        names = self.kind.encode(), self.device.encode()
        return HEADER.pack(self.version, *names, self.stamp, len(self.body), self.crc)

    def content(self) -> memoryview:
        """The checked body, without the extended header and metadata of version 2."""
        if crc64(self.body) != self.crc:
            raise InputError("Its CRC does not match, so it was damaged on the way.")
        if self.version == 1:
            return memoryview(self.body)
        if self.version != 2:
            raise InputError(f"Its header version is {self.version}; send version 1 or 2.")
        if len(self.body) < EXTENDED_HEADER.size:
            raise InputError("Its extended header is missing.")
        start, index_size, metadata_size, _ = EXTENDED_HEADER.unpack_from(self.body)
        return memoryview(self.body)[start : max(len(self.body) - index_size - metadata_size, 0)]


def stamp_now() -> int:
    return time.time_ns() * TICKS_PER_SECOND // 10**9


def tune(connection: socket.socket) -> None:
    """Makes small messages leave at once, and a dead peer show within seconds."""
    connection.settimeout(None)
    connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    connection.setsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE, 1)
    for name, value in KEEP_ALIVE.items():
        if hasattr(socket, name):
            connection.setsockopt(socket.IPPROTO_TCP, getattr(socket, name), value)


def receive(connection: socket.socket) -> Message:
    """The next message, however it was split. Raises OSError when the stream ends or cannot be followed."""
    version, kind, device, stamp, size, crc = HEADER.unpack(_receive_exactly(connection, HEADER.size))
    kind = _name(kind)
    if not (kind.isascii() and kind.isidentifier()):
        raise ConnectionError("the data is not OpenIGTLink")
    if size > MAX_BODY_BYTES:
        raise ConnectionError(f"a message of {size:,} bytes is over the limit of {MAX_BODY_BYTES >> 20} MiB")
    return Message(kind, _name(device), stamp, _receive_exactly(connection, size), crc, version)


def _receive_exactly(connection: socket.socket, size: int) -> bytes:
    # Asking for all of it keeps the wait in the kernel, away from the lock that the tracker's thread needs.
    parts = []
    while size:
        parts.append(connection.recv(size, socket.MSG_WAITALL))
        if not parts[-1]:
            raise ConnectionError("the other side closed the connection")
        size -= len(parts[-1])
    return b"".join(parts)


def _name(field: bytes) -> str:
    return field.partition(b"\0")[0].decode(errors="replace").strip()
