"""A stand-in for OpenIGTLinkIF's connector node. It opens no socket, and notes what would be sent."""

import slicer


class vtkMRMLIGTLConnectorNode(slicer.vtkMRMLScriptedModuleNode):
    ConnectedEvent, DisconnectedEvent = 118944, 118945
    StateOff, StateWaitConnection, StateConnected = range(3)

    def __init__(self):
        self.state, self.address, self.outgoing, self.sent = self.StateOff, None, [], []

    def SetTypeClient(self, host, port):
        self.address = (host, port)

    def GetState(self):
        return self.state

    def Start(self):
        self.state = self.StateWaitConnection
        self.Modified()

    def Stop(self):
        self.state = self.StateOff
        self.Modified()

    def RegisterOutgoingMRMLNode(self, node):
        if node not in self.outgoing:
            self.outgoing.append(node)
            is_text = node.IsA("vtkMRMLTextNode")
            node.AddObserver(node.TextModifiedEvent if is_text else node.TransformModifiedEvent, self._push)

    def accept(self):
        """The host answers."""
        self.state = self.StateConnected
        for node in self.outgoing:
            if node.GetAttribute("OpenIGTLinkIF.pushOnConnect") == "true":
                self._push(node)
        self.InvokeEvent(self.ConnectedEvent)

    def _push(self, node, _event=None):
        if self.state == self.StateConnected:
            self.sent.append((node.GetName(), node.GetText() if node.IsA("vtkMRMLTextNode") else None))
