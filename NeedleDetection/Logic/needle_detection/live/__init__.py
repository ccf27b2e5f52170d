"""The live link: OpenIGTLink over TCP, with no Slicer. Needs the extra `live`."""

from importlib.util import find_spec

from ..errors import InputError

if not (find_spec("pyigtl") and find_spec("fastcrc")):
    raise InputError("The live link needs two more packages; run `pip install pyigtl fastcrc`.")
