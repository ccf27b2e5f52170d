"""Stage 3: which voxels may belong to a needle."""
