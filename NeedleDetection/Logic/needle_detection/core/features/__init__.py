"""Stage 2: what a voxel's neighbourhood looks like, as numbers."""
