"""The detector: plain functions on frozen dataclasses, needing only NumPy, SciPy and SimpleITK."""
