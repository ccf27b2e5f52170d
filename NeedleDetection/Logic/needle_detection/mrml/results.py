"""Puts results into the scene, and the things that a user then does with them."""

from collections.abc import Iterable, Sequence

import numpy as np

from ..core.geometry import distances_to_polyline
from ..core.result import Needle, Result
from ..core.volume import Volume
from ..errors import InputError
from . import lines, looks, poses
from .candidates import clear_candidates, show_candidates
from .follower import changing
from .lines import Line, Origin
from .nodes import Node, add_node, nodes_of_class, parent_to_world, remove_node
from .state import Role, State
from .training import training_pairs
from .volumes import Snapshot, ijk_to_parent


def shown_lines(state: State) -> list[Line]:
    """The needles in the order of the panel's list."""
    found = [line for node in state.lines if (line := lines.read_line(node))]
    if state.options.least_certain_first:
        found.sort(key=lambda line: (line.edited, line.needle.confidence))
    return found


def selected_line(state: State) -> Line | None:
    return None if (node := state.selected_line) is None else lines.read_line(node)


def show_result(state: State, snapshot: Snapshot, result: Result) -> None:
    """Replaces the last result, reusing its nodes."""
    needles = [needle.transformed(snapshot.world_to_parent) for needle in result.needles]
    with changing(state, recentre=True):
        begin_run(state, snapshot.node)
        _store_run(state, result)
        _store_alternatives(state, result.alternatives, snapshot)
        nodes = claim_nodes(state, [lines.class_for(needle) for needle in needles])
        for number, (node, needle) in enumerate(zip(nodes, needles, strict=True), 1):
            lines.write_line(node, needle, number, Origin.DETECTED)
        if needles and result.candidates is not None:
            mask = result.candidates.mask
            show_candidates(
                state, Volume(mask.array, snapshot.world_to_parent @ mask.ijk_to_world), snapshot.node
            )


def show_hinted(state: State, snapshot: Snapshot, result: Result, *, add: bool) -> None:
    """Takes the needle found near a hint in place of the selected one, or with `add` as one more."""
    if not result.needles:
        raise InputError("No needle was found near that point; click right on its echo, or check the size.")
    if state.get(Role.SOURCE) is not snapshot.node or not state.lines:
        show_result(state, snapshot, result)
        return
    needle, replaced = result.needles[0], None if add else state.selected_line
    with changing(state, recentre=True):
        _store_run(state, result)
        for line in shown_lines(state):
            distances_mm = distances_to_polyline(line.needle.points, needle.points, extended=True)
            if line.node is not replaced and distances_mm.mean() < state.options.diameter_mm:
                state.set(Role.SELECTED, line.node)
                _note(state, f"The needle there is already in the list, as {line.node.GetName()}.")
                return
        _put(state, needle.transformed(snapshot.world_to_parent), Origin.DETECTED, replaced)


def has_next_best(state: State) -> bool:
    return bool(state.load("alternatives")) and state.get(Role.SOURCE) is not None


def step_to_next_best(state: State) -> None:
    """Shows the next-best line in place of the selected needle, which comes round again after the last."""
    volume, current = state.get(Role.SOURCE), selected_line(state)
    if volume is None or not has_next_best(state):
        raise InputError("There is no other line to step to; try a hint or a region.")
    record, *waiting = state.load("alternatives")
    if current is not None and not current.edited:
        world_to_ijk = np.linalg.inv(parent_to_world(volume) @ ijk_to_parent(volume))
        waiting.append(lines.to_record(current.needle.transformed(world_to_ijk)) | {"origin": current.origin})
    with changing(state, recentre=True):
        state.store("alternatives", waiting)
        needle = lines.from_record(record).transformed(ijk_to_parent(volume))
        _put(state, needle, Origin(record.get("origin", Origin.NEXT_BEST)), state.selected_line)


def select(state: State, node: Node) -> None:
    with changing(state, recentre=True):
        state.set(Role.SELECTED, node)


def swap_selected(state: State) -> None:
    if (node := state.selected_line) is not None:
        with changing(state, recentre=True):
            lines.swap_ends(node)


def remove_selected(state: State) -> None:
    with changing(state, recentre=True):
        remove_node(state.selected_line)


def begin_run(state: State, volume: Node, notes: Sequence[str] = ()) -> None:
    """Forgets all of the last run but its needles."""
    state.set(Role.SOURCE, volume)
    state.set_options(short_axis_offset_mm=0.0)
    state.store("run", {"notes": notes})
    state.store("alternatives", None)
    clear_candidates(state)


def claim_nodes(state: State, class_names: Sequence[str]) -> list[Node]:
    """Makes the list of needles hold just markups of these classes, reusing those that may be overwritten."""
    spare = [node for node in state.lines if not _set_aside(state, node)]
    nodes = []
    for number, class_name in enumerate(class_names, 1):
        reused = next((node for node in spare if node.GetClassName() == class_name), None)
        spare = [node for node in spare if node is not reused]
        nodes.append(_prepare_node(state, reused, class_name, number))
    for node in spare:
        remove_node(node)
    _list(state, nodes, next(iter(nodes), None))
    return nodes


def _put(state: State, needle: Needle, origin: Origin, replaced: Node | None) -> None:
    """Adds a needle given in the coordinates of the volume's parent, in place of another if one is given."""
    nodes, class_name, reused = state.lines, lines.class_for(needle), None
    if replaced is None:
        place, number = len(nodes), max(map(lines.number_of, nodes), default=0) + 1
    else:
        place, number = nodes.index(replaced), lines.number_of(replaced)
        if not _set_aside(state, replaced):
            if replaced.GetClassName() == class_name:
                reused = replaced
            else:
                remove_node(replaced)
    node = _prepare_node(state, reused, class_name, number)
    lines.write_line(node, needle, number, origin)
    _list(state, [*nodes[:place], node, *nodes[place + 1 :]], node)


def _prepare_node(state: State, node: Node | None, class_name: str, number: int) -> Node:
    if node is None:
        node = add_node(state.scene, class_name, "Needle")
        looks.style_needle(node)
    node.SetName(f"Needle {number}")
    node.SetLocked(False)
    node.SetDisplayVisibility(True)
    if (volume := state.get(Role.SOURCE)) is not None:
        node.SetAndObserveTransformNodeID(volume.GetTransformNodeID())
    return node


def _list(state: State, nodes: list[Node], selected: Node | None) -> None:
    state.set_all(Role.LINES, nodes)
    state.set(Role.SELECTED, selected)
    if nodes:
        poses.ensure_pose_nodes(state)
    if len(nodes) > 1:
        state.ensure(Role.TABLE, "vtkMRMLTableNode")


def _set_aside(state: State, node: Node) -> bool:
    """Whether the markup is the user's work. If so it stays in the scene as it is, and the user is told."""
    browsers = nodes_of_class(state.scene, "vtkMRMLSequenceBrowserNode")
    if any(browser.GetSequenceNode(node) is not None for browser in browsers):
        _note(state, f"The tracked sequence was kept as {node.GetName()}.")
    elif lines.is_edited(node):
        node.SetName(state.scene.GenerateUniqueName(f"{node.GetName()} (edited)"))
        _note(state, f"The line that you edited was kept as {node.GetName()}.")
    elif any(pair.truth is node for pair in training_pairs(state)):
        node.SetName(state.scene.GenerateUniqueName(f"{node.GetName()} (training)"))
        _note(state, f"The line that you chose for training was kept as {node.GetName()}.")
    else:
        return False
    looks.style_set_aside(node)
    return True


def _store_run(state: State, result: Result) -> None:
    state.store("run", {"notes": result.notes, "seconds": result.seconds, "none_found": not result.needles})


def _note(state: State, sentence: str) -> None:
    run = state.load("run", {})
    state.store("run", run | {"notes": [*run.get("notes", ()), sentence]})


def _store_alternatives(state: State, needles: Iterable[Needle], snapshot: Snapshot) -> None:
    """In voxel indices, which no change to the volume's transforms makes stale."""
    world_to_ijk = np.linalg.inv(snapshot.ijk_to_world)
    state.store("alternatives", [lines.to_record(needle.transformed(world_to_ijk)) for needle in needles])
