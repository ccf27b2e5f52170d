from slicer_app.fixtures import core, no_swallowed_errors, state, volume  # noqa: F401
