"""The detector in a Slicer scene. Needs MRML but no Qt; the world is RAS."""

from .detection import detect_in_scene
from .state import State

__all__ = ["State", "detect_in_scene"]
