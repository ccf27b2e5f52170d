import pytest
from slicer_app.application import Application
from slicer_app.fixtures import no_swallowed_errors, state, volume  # noqa: F401


@pytest.fixture
def core(no_swallowed_errors):  # noqa: F811
    application = Application()
    yield application
    application.quit()


@pytest.fixture
def app(core):
    core.enter()
    return core


@pytest.fixture
def ui(app):
    return app.ui
