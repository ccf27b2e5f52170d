"""The module's Qt panel. It decides nothing: each section reads the scene and calls `mrml`."""
