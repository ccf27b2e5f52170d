"""Runs every benchmark in turn, each in a process of its own. Keep the machine quiet meanwhile."""

import argparse
import subprocess
import sys

BENCHMARKS = ("speed", "tracking", "commands", "scene", "live", "papers", "accuracy")

parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
parser.add_argument("--skip", nargs="+", default=(), choices=BENCHMARKS)
skipped = parser.parse_args().skip
for name in BENCHMARKS:
    if name not in skipped:
        print(f"\n## {name}\n", flush=True)
        subprocess.run([sys.executable, "-m", f"benchmarks.{name}"], check=True)
