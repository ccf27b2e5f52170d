"""Stage 4: rough lines through the candidate voxels."""
