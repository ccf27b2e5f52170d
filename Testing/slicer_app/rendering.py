"""Slicer's own slice and 3D views, drawn without a screen."""

import slicer
import vtk
from vtk.util.numpy_support import vtk_to_numpy


class RenderedView:
    """Red, Yellow, Green or "3D"."""

    def __init__(self, core, name):
        self.renderer, self._window = vtk.vtkRenderer(), vtk.vtkRenderWindow()
        self._window.SetOffScreenRendering(True)
        self._window.SetMultiSamples(0)
        self._window.SetSize(*core.view_size)
        self._window.AddRenderer(self.renderer)
        self._interactor = vtk.vtkRenderWindowInteractor()
        self._interactor.SetRenderWindow(self._window)
        self._slice = core.slices.get(name)
        if self._slice is None:
            self._logic = core.attached(slicer.vtkMRMLViewLogic())
            core.logic.GetViewLogics().AddItem(self._logic)
            self.node = self._logic.AddViewNode("1")
            self.node.SetMappedInLayout(True)
            factory = slicer.vtkMRMLThreeDViewDisplayableManagerFactory.GetInstance()
            managers = ["Camera", "View", "Model", "Markups"]
            managers = [f"vtkMRML{manager}DisplayableManager" for manager in managers]
        else:
            self.node = core.view(name)
            self._add_slice_actor()
            factory = slicer.vtkMRMLSliceViewDisplayableManagerFactory.GetInstance()
            managers = ["vtkMRMLSegmentationsDisplayableManager2D", "vtkMRMLMarkupsDisplayableManager"]
        factory.SetMRMLApplicationLogic(core.logic)
        for manager in managers:
            if not factory.IsDisplayableManagerRegistered(manager):
                factory.RegisterDisplayableManager(manager)
        self._managers = slicer.vtkMRMLDisplayableManagerGroup()
        self._managers.Initialize(factory, self.renderer)
        self._managers.SetMRMLDisplayableNode(self.node)

    def pixels(self):
        """RGB, with row 0 at the top."""
        if self._slice is not None:
            self._mapper.SetInputConnection(self._slice.GetImageDataConnection())
        self._window.Render()
        grab = vtk.vtkWindowToImageFilter()
        grab.SetInput(self._window)
        grab.ReadFrontBufferOff()
        grab.Update()
        width, height = self._window.GetSize()
        return (
            vtk_to_numpy(grab.GetOutput().GetPointData().GetScalars()).reshape(height, width, 3)[::-1].copy()
        )

    def _add_slice_actor(self):
        self._mapper, actor = vtk.vtkImageMapper(), vtk.vtkActor2D()
        self._mapper.SetColorWindow(255)
        self._mapper.SetColorLevel(127.5)
        actor.SetMapper(self._mapper)
        actor.GetProperty().SetDisplayLocationToBackground()
        self.renderer.AddViewProp(actor)
        self.renderer.GetActiveCamera().ParallelProjectionOn()
