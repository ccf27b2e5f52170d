"""Detection in three steps: read the scene, search (on any thread), write the scene."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from ..api import detect_volume
from ..choices import DEFAULT_DIAMETER_MM
from ..core.model import Model
from ..core.result import Result
from ..core.settings import Region, Settings
from ..errors import InputError
from ..methods import recipe_for
from .nodes import Node, Scene, to_array
from .results import show_result
from .state import Role, State
from .volumes import Snapshot, beam_along, respaced, take_snapshot

Progress = Callable[[float], None]


@dataclass(frozen=True, eq=False)
class Search:
    """All that a detection needs from the scene."""

    snapshot: Snapshot
    settings: Settings
    method: str | None = None
    model: Model | Path | str | None = None

    def run(self, progress: Progress | None = None) -> Result:
        """Touches no node."""
        recipe = recipe_for(self.method, self.model)
        return detect_volume(self.snapshot.volume(), self.settings, recipe, progress)


def detect_in_scene(
    scene: Scene,
    volume_node: Node,
    diameter_mm: float = DEFAULT_DIAMETER_MM,
    count: int = 1,
    curved: bool = False,
    *,
    region: Node | Region | None = None,
    hint: ArrayLike | None = None,
    beam: ArrayLike | None = None,
    spacing_mm: ArrayLike | None = None,
    method: str | None = None,
    model: Model | Path | str | None = None,
) -> Result:
    """What the Detect button does: finds the needles, writes their nodes and turns the views to the first.

    The arguments are those of `needle_detection.detect`, with all points and directions in world RAS, as is
    the result. `region` may be an ROI node. With `spacing_mm` the search runs on a respaced copy of the node.
    `State(scene)` leads to the nodes written.
    """
    region = region if region is None or isinstance(region, Region) else region_of(region)
    settings = Settings(diameter_mm, count, curved, region, hint, beam)  # type: ignore[arg-type]
    if spacing_mm is not None:
        volume_node = respaced(scene, volume_node, spacing_mm)
    snapshot = take_snapshot(volume_node, copy=False)
    result = Search(snapshot, settings, method, model).run()
    state = State(scene)
    state.set_options(diameter_mm=float(diameter_mm), count=int(count), curved=bool(curved))
    state.set(Role.INPUT, volume_node)
    show_result(state, snapshot, result)
    return result


def chosen_search(state: State, hint: ArrayLike | None = None) -> Search:
    """The search that the parameter node asks for. A hint asks for one needle, wherever the region is."""
    snapshot, options, settings = take_snapshot(state.get(Role.INPUT)), state.options, chosen_settings(state)
    if hint is not None:
        settings = replace(settings, count=1, region=None, hint=np.asarray(hint))
    return Search(snapshot, settings, options.method or None, options.model_path or None)


def chosen_settings(state: State) -> Settings:
    options, volume, roi = state.options, state.get(Role.INPUT), state.get(Role.REGION)
    return Settings(
        options.diameter_mm,
        options.count,
        options.curved,
        region=None if roi is None else region_of(roi),
        beam=beam_along(volume, options.beam_axis) if options.beam_axis and volume is not None else None,
    )


def region_of(roi: Node) -> Region:
    if not (hasattr(roi, "IsA") and roi.IsA("vtkMRMLMarkupsROINode")):
        raise InputError("The region is no box; give a markups ROI node or a `Region`.")
    return Region(to_array(roi.GetObjectToWorldMatrix()) @ np.diag([*np.divide(roi.GetSize(), 2), 1]))
