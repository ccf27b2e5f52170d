"""Where along a tube the needle begins and ends."""

import numpy as np

from ..geometry import Array

LEAST_STATIONS = 4


def find_ends(first: Array, last: Array) -> tuple[float, float]:
    """The likeliest pair of fractional stations, from each station's log-likelihood of being either end."""
    best_before = np.maximum.accumulate(first)[:-LEAST_STATIONS]
    stop = LEAST_STATIONS + int((best_before + last[LEAST_STATIONS:]).argmax())
    start = int(first[: stop - LEAST_STATIONS + 1].argmax())
    near, far = _between_stations(first, start), _between_stations(last, stop)
    return near, max(far, near + LEAST_STATIONS / 2)


def _between_stations(log_likelihoods: Array, peak: int) -> float:
    stations = np.arange(max(peak - 2, 0), min(peak + 3, len(log_likelihoods)))
    shares = np.exp(log_likelihoods[stations] - log_likelihoods[stations].max())
    return float(shares @ stations / shares.sum())
