import json
from dataclasses import dataclass

import numpy as np
import pytest

from needle_detection import Volume
from needle_detection.cli import main
from needle_detection.files.images import write_volume
from needle_detection.simulation import sample


@dataclass
class Run:
    status: int
    out: str
    err: str

    @property
    def records(self):
        return [json.loads(line) for line in self.out.splitlines()]


@pytest.fixture(scope="session")
def truth():
    return sample()


@pytest.fixture
def scan(truth, tmp_path):
    write_volume(tmp_path / "scan.nrrd", truth.volume)
    return tmp_path / "scan.nrrd"


@pytest.fixture
def command(capfd, tmp_path, monkeypatch):
    """Runs `needle-detection` in an empty folder."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments):
        return Run(main(list(map(str, arguments))), *capfd.readouterr())

    return run


@pytest.fixture(scope="session")
def twins(truth):
    """The sample twice over, side by side, with both true lines."""
    volume, (line,) = truth.volume, truth.needles
    shift = volume.ijk_to_world[:3, 2] * len(volume.array)
    return Volume(np.concatenate([volume.array] * 2), volume.ijk_to_world), [line, line + shift]
