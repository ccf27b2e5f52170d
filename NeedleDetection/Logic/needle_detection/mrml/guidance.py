"""Where the needle is heading, and how that lies to a target."""

from dataclasses import dataclass

import numpy as np

from ..core.geometry import Array
from ..core.result import Needle
from . import looks
from .lines import LINE_CLASS
from .nodes import Node, one_event, placed_points, remove_node, set_points
from .state import Role, State


@dataclass(frozen=True)
class Guidance:
    miss_mm: float
    """How far from the target the needle will pass if it goes straight on."""
    depth_to_go_mm: float
    """Along the needle, from the tip to its closest approach; negative once the tip is past it."""


def guidance_to(target: Array, needle: Needle) -> Guidance:
    depth_mm = float((target - needle.tip) @ needle.direction)
    return Guidance(float(np.linalg.norm(target - needle.tip - depth_mm * needle.direction)), depth_mm)


def current_guidance(state: State, needle: Needle | None) -> Guidance | None:
    """The target is the last point of its list."""
    target = state.get(Role.TARGET)
    if needle is None or target is None or not len(points := placed_points(target)):
        return None
    return guidance_to(points[-1], needle)


def set_target(state: State, target: Node | None) -> None:
    if target is None:
        remove_node(state.get(Role.EXTENSION))
    elif state.get(Role.EXTENSION) is None:
        extension = state.ensure(Role.EXTENSION, LINE_CLASS)
        extension.SetLocked(True)
        extension.SetHideFromEditors(True)
        looks.style_markup(extension, looks.GUIDE_COLOUR)
        extension.GetDisplayNode().SetPropertiesLabelVisibility(False)
    state.set(Role.TARGET, target)


def update_extension(state: State, needle: Needle | None) -> None:
    """Draws the needle's path from its tip to its closest approach."""
    if (extension := state.get(Role.EXTENSION)) is None:
        return
    guidance, points = current_guidance(state, needle), np.empty((0, 3))
    if needle is not None and guidance is not None and guidance.depth_to_go_mm > 0:
        points = np.array([needle.tip, needle.tip + guidance.depth_to_go_mm * needle.direction])
    with one_event(extension):
        set_points(extension, points)
        # The first point would cover the tip's.
        if len(points):
            extension.SetNthControlPointVisibility(0, False)
