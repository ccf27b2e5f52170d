"""Everything that the module remembers. It lives in the parameter node, and so is saved with the scene."""

import json
from collections.abc import Iterable
from dataclasses import dataclass, fields
from enum import StrEnum
from typing import Any

import slicer
import vtk

from ..choices import DEFAULT_DIAMETER_MM
from .nodes import Node, Scene, add_node, one_event

MODULE_NAME = "NeedleDetection"
FORMAT_VERSION = 1
STOPPED = "stopped"
"""The status node's text while nothing is tracked."""
RESULTS_CHANGED_EVENT = vtk.vtkCommand.UserEvent + 1
"""Sent by the parameter node when a needle has moved, come or gone."""


@dataclass(frozen=True)
class Options:
    diameter_mm: float = DEFAULT_DIAMETER_MM
    count: int = 1
    curved: bool = False
    method: str = ""
    """Empty for the model's own method, or else the default."""
    model_path: str = ""
    beam_axis: str = ""
    """One of `volumes.BEAM_AXES`; empty to estimate it."""
    drive_views: bool = True
    short_axis_offset_mm: float = 0.0
    least_certain_first: bool = False
    host: str = "localhost"
    port: int = 18944


class Role(StrEnum):
    """The parameter node's references. The values are stored in users' scenes."""

    INPUT = "InputVolume"
    REGION = "Region"
    TARGET = "Target"
    HINT = "Hint"
    TRUTH = "ChosenTruth"
    SOURCE = "SourceVolume"
    """The volume that the results belong to."""
    LINES = "NeedleLines"
    SELECTED = "SelectedLine"
    CANDIDATES = "NeedleCandidates"
    TABLE = "NeedleTable"
    LONG_AXIS = "NeedleLongAxis"
    SHORT_AXIS = "NeedleShortAxis"
    SECOND_LONG_AXIS = "NeedleSecondLongAxis"
    TIP = "NeedleTip"
    EXTENSION = "NeedleExtension"
    STATUS = "NeedleStatus"
    CONNECTOR = "NeedleConnector"


class State:
    """A scene's parameter node, which is made if there is none. Any number of these share the one node."""

    def __init__(self, scene: Scene) -> None:
        self.scene = scene
        self.node = scene.GetSingletonNode(MODULE_NAME, "vtkMRMLScriptedModuleNode")
        if self.node is None:
            node = slicer.vtkMRMLScriptedModuleNode()
            node.SetSingletonTag(MODULE_NAME)
            node.SetName(MODULE_NAME)
            self.node = scene.AddNode(node)
        # Closing the scene empties a singleton but keeps it.
        if self.load("format_version") is None:
            self.node.SetAttribute("ModuleName", MODULE_NAME)
            self.store("format_version", FORMAT_VERSION)

    def load(self, key: str, default: Any = None) -> Any:
        text = self.node.GetParameter(key)
        return json.loads(text) if text else default

    def store(self, key: str, value: Any) -> None:
        self.node.SetParameter(key, "" if value is None else json.dumps(value))

    @property
    def options(self) -> Options:
        return Options(**{field.name: self.load(field.name, field.default) for field in fields(Options)})

    def set_options(self, **changes: Any) -> None:
        options = Options(**changes)
        with one_event(self.node):
            for name in changes:
                self.store(name, getattr(options, name))

    def get(self, role: str) -> Node | None:
        return next(iter(self.get_all(role)), None)

    def get_all(self, role: str) -> list[Node]:
        # A removed node is still referred to while the scene tells of its removal.
        ids = (
            self.node.GetNthNodeReferenceID(role, n) for n in range(self.node.GetNumberOfNodeReferences(role))
        )
        return [node for node_id in ids if node_id and (node := self.scene.GetNodeByID(node_id)) is not None]

    def set(self, role: str, node: Node | None) -> None:
        self.set_all(role, [] if node is None else [node])

    def set_all(self, role: str, nodes: Iterable[Node]) -> None:
        if (nodes := list(nodes)) == self.get_all(role):
            return
        with one_event(self.node):
            self.node.RemoveNodeReferenceIDs(role)
            for node in nodes:
                self.node.AddNodeReferenceID(role, node.GetID())
            self.node.Modified()

    def ensure(self, role: Role, class_name: str) -> Node:
        """The node in this role; if there is none, a new one that is named after the role."""
        if (node := self.get(role)) is None:
            node = add_node(self.scene, class_name, role.value)
            self.set(role, node)
        return node

    @property
    def lines(self) -> list[Node]:
        """The needles' markups, in the order found."""
        return self.get_all(Role.LINES)

    @property
    def selected_line(self) -> Node | None:
        """The markup that the views, the transforms and the readouts follow."""
        lines, chosen = self.lines, self.get(Role.SELECTED)
        return chosen if chosen in lines else next(iter(lines), None)
