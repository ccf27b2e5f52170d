"""A connection to a scanner or robot, through the OpenIGTLinkIF module."""

from enum import Enum

import slicer

from ..errors import InputError
from .poses import ensure_pose_nodes
from .state import Role, State
from .tracking import ensure_status_node


class LinkState(Enum):
    """Numbered as `vtkMRMLIGTLConnectorNode` does."""

    OFF = 0
    WAITING = 1
    CONNECTED = 2


def connect(state: State) -> None:
    """Connects as a client to the chosen host and port, and sends the tip and the status on each change."""
    if not hasattr(slicer, "vtkMRMLIGTLConnectorNode"):
        raise InputError(
            "Connecting needs the SlicerOpenIGTLink extension; "
            "install it in View > Extensions Manager and restart Slicer."
        )
    options = state.options
    if not options.host.strip():
        raise InputError("There is no host to connect to; give the scanner's name or address.")
    if (connector := state.get(Role.CONNECTOR)) is None:
        connector = slicer.vtkMRMLIGTLConnectorNode()
        connector.SetName(Role.CONNECTOR.value)
        state.set(Role.CONNECTOR, state.scene.AddNode(connector))
    disconnect(state)
    ensure_pose_nodes(state)
    # Only the status is sent on connection: the tip's matrix may be an old one.
    ensure_status_node(state).SetAttribute("OpenIGTLinkIF.pushOnConnect", "true")
    for role in (Role.TIP, Role.STATUS):
        connector.RegisterOutgoingMRMLNode(state.get(role))
    connector.SetTypeClient(options.host.strip(), options.port)
    connector.Start()


def disconnect(state: State) -> None:
    if (connector := state.get(Role.CONNECTOR)) is not None and link_state(state) is not LinkState.OFF:
        connector.Stop()


def link_state(state: State) -> LinkState:
    return (
        LinkState.OFF if (connector := state.get(Role.CONNECTOR)) is None else LinkState(connector.GetState())
    )
