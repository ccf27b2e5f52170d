"""Fixtures of the scene and panel tests."""

import sys

import pytest

from needle_detection.mrml import State

from .core import SlicerCore
from .scenes import add_sample_volume


@pytest.fixture(autouse=True)
def no_swallowed_errors(monkeypatch):
    """VTK and Qt print an error in an observer or a slot, and carry on."""
    errors = []
    monkeypatch.setattr(sys, "excepthook", lambda _class, error, _traceback: errors.append(error))
    yield
    if errors:
        raise errors[0]


@pytest.fixture
def core(no_swallowed_errors):
    core = SlicerCore()
    yield core
    core.scene.Clear()


@pytest.fixture
def state(core):
    return State(core.scene)


@pytest.fixture
def volume(core):
    return add_sample_volume(core.scene)
