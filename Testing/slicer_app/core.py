"""A real scene with the logics and slice views that the application would give it."""

import tempfile

import slicer
import vtk
from vtk.util.numpy_support import vtk_to_numpy

ORIENTATIONS = {"Red": "Axial", "Yellow": "Sagittal", "Green": "Coronal"}
MODULE_LOGICS = {
    "Volumes": slicer.vtkSlicerVolumesLogic,
    "Markups": slicer.vtkSlicerMarkupsLogic,
    "Segmentations": slicer.vtkSlicerSegmentationsModuleLogic,
    "Transforms": slicer.vtkSlicerTransformLogic,
    "Sequences": slicer.vtkSlicerSequencesLogic,
    "Tables": slicer.vtkSlicerTablesLogic,
}


class SlicerCore:
    def __init__(self, view_size=(400, 400)):
        self.scene, self.view_size = slicer.vtkMRMLScene(), view_size
        self.logic = slicer.vtkSlicerApplicationLogic()
        self.logic.SetMRMLScene(self.scene)
        self.logic.SetSliceLogics(vtk.vtkCollection())
        self.logic.SetViewLogics(vtk.vtkCollection())
        self.logic.GetColorLogic().SetMRMLScene(self.scene)
        self.logic.GetColorLogic().AddDefaultColorNodes()
        self.logic.SetModuleLogic("Colors", self.logic.GetColorLogic())
        self.modules = {name: self.attached(logic_class()) for name, logic_class in MODULE_LOGICS.items()}
        for name, logic in self.modules.items():
            self.logic.SetModuleLogic(name, logic)
        slicer.vtkMRMLSliceNode.AddDefaultSliceOrientationPresets(self.scene, True)
        self.slices = {name: self._add_slice_view(name) for name in ORIENTATIONS}
        self._add_cache()

    def attached(self, logic):
        logic.SetMRMLApplicationLogic(self.logic)
        logic.SetMRMLScene(self.scene)
        return logic

    def view(self, name):
        return self.slices[name].GetSliceNode()

    def zoom(self, width_mm):
        for name in self.slices:
            self.view(name).SetFieldOfView(width_mm, width_mm * self.view_size[1] / self.view_size[0], 1)

    def resliced(self, name):
        """The background's voxels as the view reslices them, with row 0 at the top."""
        reslice = self.slices[name].GetBackgroundLayer().GetReslice()
        reslice.Update()
        return (
            vtk_to_numpy(reslice.GetOutput().GetPointData().GetScalars())
            .reshape(self.view_size[::-1])[::-1]
            .copy()
        )

    def save(self, path):
        assert self.scene.WriteToMRB(str(path))

    def load(self, path):
        assert self.scene.ReadFromMRB(str(path))

    def _add_slice_view(self, name):
        logic = self.attached(slicer.vtkMRMLSliceLogic())
        view = logic.AddSliceNode(name)
        view.SetOrientation(ORIENTATIONS[name])
        view.SetMappedInLayout(True)
        logic.ResizeSliceNode(*self.view_size)
        self.logic.GetSliceLogics().AddItem(logic)
        return logic

    def _add_cache(self):
        """A bundle is unpacked into the cache."""
        self._cache_folder = tempfile.TemporaryDirectory()
        self._cache, self._transfers = slicer.vtkCacheManager(), slicer.vtkDataIOManager()
        self._cache.SetRemoteCacheDirectory(self._cache_folder.name)
        self._transfers.SetCacheManager(self._cache)
        self.scene.SetCacheManager(self._cache)
        self.scene.SetDataIOManager(self._transfers)
