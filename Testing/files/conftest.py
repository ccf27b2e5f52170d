import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from needle_detection import InputError, Volume
from needle_detection.files.images import read_volume


@pytest.fixture
def speckle():
    """A tiny oblique volume whose three axes differ in size and in spacing."""
    matrix = np.eye(4)
    matrix[:3, :3] = Rotation.from_euler("xyz", [20, -35, 50], degrees=True).as_matrix() * [0.3, 0.4, 0.5]
    matrix[:3, 3] = [-12, 30, 7]
    return Volume(np.random.default_rng(0).integers(0, 256, (20, 30, 40), dtype=np.uint8), matrix)


@pytest.fixture
def refusal(capfd):
    """Reads a file that must be refused, in one line that names it and with no word from the C++ readers."""

    def read(path, spacing_mm=None):
        with pytest.raises(InputError) as caught:
            read_volume(path, spacing_mm)
        message = str(caught.value)
        assert message.startswith(f"{path}: ")
        assert "\n" not in message
        assert capfd.readouterr() == ("", "")
        return message.removeprefix(f"{path}: ")

    return read
