"""Runs the installed module with only the packages that Slicer brings: `run_installed.py MODULE_FILE`."""

import sys
from importlib import metadata
from pathlib import Path

SLICER_BRINGS = {"numpy", "scipy", "SimpleITK"}
STANDS_FOR_SLICER = {"slicer", "slicer_core", "vtk", "vtkmodules", "PySide6", "shiboken6", "shibokensupport"}
module_file = Path(sys.argv[1])


class OnlyWhatSlicerBrings:
    absent = set(metadata.packages_distributions()) - SLICER_BRINGS - STANDS_FOR_SLICER - {"needle_detection"}

    def find_spec(self, name, *_):
        if name.partition(".")[0] in self.absent:
            raise ModuleNotFoundError(f"No module named {name!r}", name=name)


assert {"sklearn", "skimage", "joblib", "matplotlib", "PIL", "pydicom"} <= OnlyWhatSlicerBrings.absent
sys.meta_path.insert(0, OnlyWhatSlicerBrings())
sys.path.insert(0, str(Path(__file__).parents[1]))

from slicer_app.application import Application  # noqa: E402

before = set(sys.modules)
app = Application(module_file)
print(
    "at start:",
    *sorted(name for name in set(sys.modules) - before if name.startswith(("needle", "scipy", "Simple"))),
)

app.source.NeedleDetectionTest().runTest()
app.enter()
app.unfold(app.ui.liveSection)
app.click(app.ui.trackButton, wait=False)
app.run_until(lambda: app.ui.trackLabel.text.startswith("Tracking") or app.ui.errorFrame.visible)
assert not app.ui.errorFrame.visible, app.ui.errorDetailsText.plainText
assert not app.pip_requests
for name, module in sys.modules.items():
    if name.startswith("needle_detection"):
        assert Path(module.__file__).is_relative_to(module_file.parent), module.__file__
app.quit()
