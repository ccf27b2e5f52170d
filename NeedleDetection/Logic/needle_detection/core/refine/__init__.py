"""Stage 5: from one rough line to an exact axis, a tip and a confidence."""
