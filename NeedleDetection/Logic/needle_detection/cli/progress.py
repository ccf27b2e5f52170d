"""Progress of a batch, on standard error."""

import sys

LOG_STEPS = 10


def show_progress(done: int, total: int) -> None:
    """One line that updates on a terminal; in a log, a line for each tenth."""
    if sys.stderr.isatty():
        print(f"{done} of {total}", end="\n" if done == total else "\r", file=sys.stderr, flush=True)
    elif done * LOG_STEPS // total > (done - 1) * LOG_STEPS // total:
        print(f"{done} of {total}", file=sys.stderr, flush=True)
