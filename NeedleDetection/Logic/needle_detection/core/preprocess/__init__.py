"""Stage 1: grey levels and grids that the features can rely on."""
