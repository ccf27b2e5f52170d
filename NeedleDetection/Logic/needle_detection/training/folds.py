"""Cross-validation that never judges a model on a volume, or a copy of one, that it learnt from."""

from collections.abc import Hashable, Sequence


def assign_folds(fingerprints: Sequence[Hashable], has_needle: Sequence[bool], most: int) -> list[int]:
    """A fold for each case: one for each different volume, unless that makes more than `most`.

    Volumes with a needle are dealt out first, so that no fold takes them all.
    """
    needles_first = sorted(range(len(fingerprints)), key=lambda case: not has_needle[case])
    volumes = list(dict.fromkeys(fingerprints[case] for case in needles_first))
    return [volumes.index(fingerprint) % most for fingerprint in fingerprints]
