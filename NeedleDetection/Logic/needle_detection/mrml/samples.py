"""Sample volumes, simulated on the spot: nothing is downloaded."""

from .. import simulation
from ..simulation import Simulation
from .nodes import Node
from .state import Role, State
from .volumes import add_volume


def simulate_sample(kind: str | None = None) -> Simulation:
    """One of the simulator's kinds, or its quick and easy sample. Touches no node."""
    return simulation.sample() if kind is None else simulation.simulate(kind, seed=1)


def add_sample(state: State, sample: Simulation, name: str) -> Node:
    """Adds the volume, with its world taken as RAS, and chooses it and its needle for the next Detect."""
    node = add_volume(state.scene, sample.volume, name)
    state.set(Role.INPUT, node)
    state.set(Role.REGION, None)
    state.set_options(diameter_mm=sample.diameter_mm, count=sample.count, curved=sample.curved, beam_axis="")
    return node
