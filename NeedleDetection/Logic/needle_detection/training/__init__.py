"""Fitting models: the bundled ones from the simulator, and users' own from their volumes."""
