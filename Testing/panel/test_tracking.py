import numpy as np
import pytest
import slicer
from slicer_app import scenes
from slicer_app.connector import vtkMRMLIGTLConnectorNode
from slicer_app.core import SlicerCore
from slicer_app.scenes import is_on, node_ids, sample, shifted_sample, view_matrix, world_matrix

from needle_detection.mrml import State, results, tracking
from needle_detection.mrml.follower import follow_scene
from needle_detection.mrml.nodes import placed_points
from needle_detection.mrml.state import Role


@pytest.fixture
def frames_done(monkeypatch):
    """The voxels of each frame whose result has been shown."""
    done, real_show = [], tracking.LiveTracking.show

    def show(self, snapshot, result):
        real_show(self, snapshot, result)
        done.append(snapshot.voxels)

    monkeypatch.setattr(tracking.LiveTracking, "show", show)
    return done


@pytest.fixture
def track(app, ui, frames_done):
    def start():
        app.unfold(ui.liveSection)
        app.click(ui.trackButton, wait=False)
        app.run_until(lambda: frames_done)

    return start


@pytest.fixture
def receive(app, volume, frames_done):
    def overwrite_in_place(*arrays):
        """As OpenIGTLinkIF does."""
        count = len(frames_done)
        for array in arrays:
            slicer.util.arrayFromVolume(volume)[:] = array
            volume.GetImageData().Modified()
        app.run_until(lambda: len(frames_done) > count)

    return overwrite_in_place


def blank():
    return np.zeros_like(sample().volume.array)


def test_tracking_follows_loses_and_finds_again_with_no_new_nodes(app, ui, state, track, receive):
    track()
    nodes, status = node_ids(app.scene), state.get(Role.STATUS)
    array, truth = shifted_sample(5)
    receive(array)
    assert is_on(placed_points(state.lines[0]), truth)
    assert ui.trackLabel.text.startswith("Tracking, ")
    assert status.GetText().startswith("tracking")

    red = view_matrix(app, "Red")
    receive(blank())
    assert (status.GetText(), state.lines[0].GetNumberOfControlPoints()) == ("lost", 0)
    assert ui.trackLabel.text.startswith("Lost, ")
    assert view_matrix(app, "Red") == pytest.approx(red)

    receive(array)
    assert is_on(placed_points(state.lines[0]), truth)
    assert node_ids(app.scene) == nodes
    app.click(ui.trackButton)
    assert (status.GetText(), ui.trackLabel.text, state.lines[0].GetLocked()) == ("stopped", "Off", False)


def test_only_the_newest_volume_is_worked_on(track, receive, frames_done):
    track()
    receive(*(shifted_sample(voxels)[0] for voxels in (1, 2, 3)))
    assert len(frames_done) == 2
    assert np.array_equal(frames_done[-1], shifted_sample(3)[0])


def test_the_views_hold_still_under_noise_while_the_tip_is_exact(app, state, track, receive):
    track()
    receive(sample().volume.array)
    red, tip = view_matrix(app, "Red"), world_matrix(state.get(Role.TIP))
    noise = np.random.default_rng(0).integers(-4, 5, sample().volume.array.shape)
    receive(np.clip(sample().volume.array + noise, 1, 255) * (sample().volume.array > 0))
    assert np.array_equal(view_matrix(app, "Red"), red)
    assert not np.array_equal(world_matrix(state.get(Role.TIP)), tip)
    assert world_matrix(state.get(Role.TIP))[:3, 3] == pytest.approx(placed_points(state.lines[0])[-1])


def test_a_2d_frame_is_reported_and_tracking_goes_on(app, ui, state, volume, track):
    track()
    slicer.util.updateVolumeFromArray(volume, sample().volume.array[:1])
    app.run_until(lambda: ui.errorFrame.visible)
    assert "2D image" in ui.errorLabel.text
    assert state.get(Role.STATUS).GetText() == "lost"
    slicer.util.updateVolumeFromArray(volume, sample().volume.array)
    app.run_until(lambda: not ui.errorFrame.visible)
    assert is_on(placed_points(state.lines[0]), scenes.truth())


def test_tracking_follows_a_sequence_browser(app, state, track, frames_done):
    browser, _ = scenes.add_sequence(app.scene, [shifted_sample(voxels)[0] for voxels in (0, 6)])
    track()
    browser.SelectNextItem()
    app.run_until(lambda: len(frames_done) == 2)
    assert is_on(placed_points(state.lines[0]), shifted_sample(6)[1])


def test_a_whole_sequence_gives_sequences_and_a_table_that_survive_saving(app, ui, state, tmp_path):
    browser, _ = scenes.add_sequence(app.scene, [shifted_sample(0)[0], blank(), shifted_sample(6)[0]])
    app.unfold(ui.liveSection)
    app.click(ui.trackSequenceButton)
    assert "2 of 3" in ui.notesLabel.text
    states = app.scene.GetFirstNodeByName("Needle track table").GetTable().GetColumnByName("state")
    assert [states.GetValue(row) for row in range(3)] == ["tracking", "lost", "tracking"]
    assert is_on(placed_points(state.lines[0]), shifted_sample(0)[1])
    app.save(tmp_path / "scene.mrb")

    later = SlicerCore()
    later.load(tmp_path / "scene.mrb")
    follow_scene(later.scene)
    for core in (app, later):
        player, tip = (
            core.scene.GetNodeByID(browser.GetID()),
            core.scene.GetFirstNodeByName("Needle track tip"),
        )
        player.SetSelectedItemNumber(1)
        assert results.selected_line(State(core.scene)) is None
        assert np.array_equal(world_matrix(tip), np.eye(4))
        player.SetSelectedItemNumber(2)
        line = results.selected_line(State(core.scene))
        assert is_on(line.needle.points, shifted_sample(6)[1])
        assert world_matrix(tip)[:3, 3] == pytest.approx(line.needle.tip, abs=1e-3)
        assert view_matrix(core, "Yellow")[:3, 3] == pytest.approx(line.needle.tip, abs=1e-3)
    later.scene.Clear()

    played = state.lines[0]
    app.click(ui.detectButton)
    assert played.GetScene() is app.scene
    assert played not in state.lines


def test_a_scene_saved_while_tracking_reopens_stopped_and_editable(app, ui, state, volume, track, tmp_path):
    track()
    app.save(tmp_path / "scene.mrb")
    app.scene.Clear()
    app.load(tmp_path / "scene.mrb")
    app.settle()
    assert (state.get(Role.STATUS).GetText(), state.lines[0].GetLocked()) == ("stopped", False)
    assert not ui.trackButton.checked


def test_connect_without_the_extension_says_how_to_get_it(app, ui):
    app.unfold(ui.liveSection)
    app.click(ui.connectButton)
    assert "SlicerOpenIGTLink" in ui.errorLabel.text
    assert not ui.connectButton.checked


def test_connect_sends_tip_and_status_but_no_pose_while_lost(app, ui, state, track, receive, monkeypatch):
    monkeypatch.setattr(slicer, "vtkMRMLIGTLConnectorNode", vtkMRMLIGTLConnectorNode, raising=False)
    app.unfold(ui.liveSection)
    ui.portBox.value = 18999
    app.click(ui.connectButton)
    connector = state.get(Role.CONNECTOR)
    assert (connector.address, ui.linkLabel.text) == (("localhost", 18999), "Waiting for the host")
    connector.accept()
    app.settle()
    assert (ui.linkLabel.text, connector.sent) == ("Connected", [("NeedleStatus", "stopped")])
    track()
    assert [name for name, _ in connector.sent[-2:]] == ["NeedleTip", "NeedleStatus"]
    connector.sent.clear()
    receive(blank())
    assert connector.sent == [("NeedleStatus", "lost")]
    app.click(ui.connectButton, wait=False)
    assert connector.GetState() == connector.StateOff
