import json
from dataclasses import dataclass

import pytest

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
