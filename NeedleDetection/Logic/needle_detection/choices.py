"""What users choose from. Imports nothing heavy: `--help` and the panel's menus read it."""

# Outer diameters on the Birmingham scale.
GAUGE_DIAMETERS_MM = {
    11: 3.05, 12: 2.77, 13: 2.41, 14: 2.11, 15: 1.83, 16: 1.65, 17: 1.47, 18: 1.27,
    19: 1.07, 20: 0.91, 21: 0.82, 22: 0.72, 23: 0.64, 24: 0.57, 25: 0.51, 26: 0.46, 27: 0.41,
}  # fmt: skip
DEFAULT_GAUGE = 18
DEFAULT_DIAMETER_MM = GAUGE_DIAMETERS_MM[DEFAULT_GAUGE]
DIAMETER_RANGE_MM = (0.1, 10.0)
MAX_COUNT = 64

METHODS = ("default", "anesthesia", "ablation", "thesis", "projection")

# The simulator's kinds of volume. Speed and accuracy are headlined on the first six.
MAIN_KINDS = ("gel", "heart", "muscle147", "muscle072", "limb", "liver")
KINDS = (*MAIN_KINDS, "short", "steep", "ringdown", "echo", "curved", "multi", "prostate", "wires", "spine")
