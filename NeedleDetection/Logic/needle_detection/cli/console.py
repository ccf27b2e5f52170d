"""Exit statuses and error lines, alike for every command."""

import sys

BAD_INPUT = 2
INTERRUPTED = 130
READER_LEFT = 141


def report_error(message: object) -> None:
    print(f"needle-detection: {message}", file=sys.stderr)
