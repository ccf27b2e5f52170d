"""A method is a recipe: one stage that proposes rough lines, and one that finishes them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from .geometry import Array
from .probe import Probe
from .result import Candidates, Needle
from .settings import Settings
from .volume import Volume


@dataclass(frozen=True, eq=False)
class Scan:
    """A volume made ready for any method."""

    volume: Volume
    """8-bit voxels, 0 wherever the scanner gave no data."""
    probe: Probe
    unit_mm: float
    """The finest detail of a needle's echo to be expected here; the default method's sizes are in these."""
    dark: float
    bright: float
    """With `dark`, the grey levels that span the tissue."""


@dataclass(frozen=True, eq=False)
class Proposal:
    lines: Sequence[Array]
    """Rough (n, 3) polylines in the world, most promising first. Either end may be the tip."""
    candidates: Candidates | None = None


@dataclass(frozen=True)
class Recipe:
    propose: Callable[[Scan, Settings], Proposal]
    finish: Callable[[Scan, Sequence[Array], Settings], list[Needle]]
    """Refines rough lines, finds their tips and gives each a confidence."""
    propose_harder: Callable[[Scan, Settings], Proposal] | None = None
    """A slower second look, for when the first finds nothing for sure."""
