"""A simulated volume and its truth as files."""

from pathlib import Path

from ..simulation import Simulation
from .cases import Case
from .images import write_volume
from .markups import write_lines


def write_simulation(folder: Path, name: str, simulation: Simulation) -> Case:
    volume, truth = folder / f"{name}.nrrd", folder / f"{name}.mrk.json" if simulation.needles else None
    write_volume(volume, simulation.volume)
    if truth:
        write_lines(truth, simulation.needles, name="True needle")
    return Case(volume, truth, float(simulation.diameter_mm), simulation.count, simulation.curved)
