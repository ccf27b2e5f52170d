"""What travels over the link: volumes one way, tip poses and the tracker's status the other."""

import struct

import numpy as np
from pyigtl import ImageMessage, MessageBase, StringMessage, TransformMessage

from ..core.checks import as_volume
from ..core.planes import tip_transform
from ..core.result import Result, TipState
from ..core.volume import Volume
from ..errors import InputError
from .wire import Message

IMAGE_DEVICE = "Ultrasound"
TIP_DEVICE = "NeedleTip"
STATUS_DEVICE = "NeedleStatus"
LPS_TO_RAS = np.diag([-1.0, -1.0, 1.0, 1.0])


def unpack_volume(message: Message) -> tuple[Volume, str]:
    """An IMAGE's volume in the world of its own matrix, and that world's stated name: RAS or LPS."""
    content, image = message.content(), ImageMessage()
    try:
        image._unpack_content(content)
    except NotImplementedError:
        raise InputError("It holds only a part of a volume; send whole volumes.") from None
    except (struct.error, KeyError, ValueError):
        raise InputError("Its voxels do not fit its size and type.") from None
    voxels = image.image.astype(image.image.dtype.newbyteorder("="), copy=False)
    return as_volume(voxels, image.ijk_to_world_matrix), image.world_coordinate_system.upper()


def pack_volume(volume_lps: Volume, coordinate_system: str = "RAS") -> Message:
    """An IMAGE. Slicer takes every matrix as RAS, whatever the message says, so that is the default."""
    voxels = volume_lps.array
    if voxels.dtype not in ImageMessage.scalar_types.values():
        voxels = voxels.astype(np.float32)
    matrix = LPS_TO_RAS @ volume_lps.ijk_to_world if coordinate_system == "RAS" else volume_lps.ijk_to_world
    return _packed(ImageMessage(voxels, matrix, coordinate_system.lower(), device_name=IMAGE_DEVICE))


def pack_answer(result: Result, stamp: int) -> bytes:
    """A TRANSFORM for each needle, then the status, which thus ends the answer to one volume."""
    poses = [
        TransformMessage(tip_transform(needle), device_name=f"{TIP_DEVICE}{index + 1 if index else ''}")
        for index, needle in enumerate(result.needles)
    ]
    status = StringMessage(status_text(result), device_name=STATUS_DEVICE)
    messages = [_packed(message).at(stamp) for message in (*poses, status)]
    return b"".join(message.header() + message.body for message in messages)


def status_text(result: Result) -> str:
    """The state. It is plain "tracking" only if every tip is seen, so that a robot can test for that."""
    doubts = [needle.tip_state for needle in result.needles if needle.tip_state is not TipState.SEEN]
    return f"{result.state}: tip {doubts[0]}" if doubts else str(result.state)


def _packed(message: MessageBase) -> Message:
    return Message.of(message.message_type, message.device_name, message._pack_content())
