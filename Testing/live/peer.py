"""The other end of the link, made of a bare socket and pyigtl's own packing."""

import socket

import numpy as np
import pyigtl
from pyigtl.messages import CRC64

PATIENCE_SECONDS = 60
HEADER_BYTES = 58
STAMP, SIZE, CRC = slice(34, 42), slice(42, 50), slice(50, 58)
SPECKLE = np.random.default_rng(0).integers(20, 90, (24, 28, 32), dtype=np.uint8)
MATRIX = np.array([[0, -0.5, 0, 10], [0.25, 0, 0, -20], [0, 0, 0.375, 30], [0, 0, 0, 1]])


def image(array=SPECKLE, matrix=MATRIX, *, version=1, device="Probe", **fields):
    message = pyigtl.ImageMessage(array, matrix, device_name=device, **fields)
    message.header_version = version
    if version == 2:
        message.metadata = {"Depth": "40", "MRMLNodeName": "Volume"}
    return message.pack()


def with_body(packed, body):
    """The message with another body, and the size and CRC to match."""
    return packed[: SIZE.start] + len(body).to_bytes(8) + CRC64(body).to_bytes(8) + body


def patched(packed, offset, replacement):
    """The message with some bytes of its body replaced."""
    body = packed[HEADER_BYTES:]
    return with_body(packed, body[:offset] + replacement + body[offset + len(replacement) :])


class Peer:
    def __init__(self, connection):
        connection.settimeout(PATIENCE_SECONDS)
        connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self.connection, self.send = connection, connection.sendall

    def read(self):
        with self.connection.makefile("rb", buffering=0) as stream:
            header = _read(stream, HEADER_BYTES)
            fields = pyigtl.MessageBase.parse_header(header)
            body = _read(stream, fields["body_size"])
        assert CRC64(body).to_bytes(8) == header[CRC]
        message = pyigtl.MessageBase.create_message(fields["message_type"])
        message.unpack(fields, body)
        message.stamp = header[STAMP]
        return message

    def answer(self):
        """The messages up to the next status, by device name."""
        messages = {}
        while "NeedleStatus" not in messages:
            message = self.read()
            messages[message.device_name] = message
        return messages

    def ask(self, packed):
        self.send(packed)
        return self.answer()


def _read(stream, size):
    data = b""
    while len(data) < size:
        data += (piece := stream.read(size - len(data)))
        if not piece:
            raise EOFError
    return data
