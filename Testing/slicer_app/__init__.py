"""Slicer without its desktop application.

The scene, nodes, logics and views are real, from slicer-core, and so are Qt's own widgets. What cannot be
installed has a stand-in here, cut down from what Slicer v5.12.3, CTK and SlicerOpenIGTLink declare.
"""

import os

os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
os.environ.setdefault("VTK_DEFAULT_OPENGL_WINDOW", "vtkOSOpenGLRenderWindow")
