"""`needle-detection detect` as a whole process: its start, one file, and a batch beside single calls."""

import argparse
import os
import statistics
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

from needle_detection import detect
from needle_detection.choices import MAIN_KINDS
from needle_detection.files.simulations import write_simulation
from needle_detection.simulation import simulate

COMMAND = ("-m", "needle_detection.cli")
FLOOR = ("-c", "import sys, numpy, scipy, SimpleITK; SimpleITK.ReadImage(sys.argv[1])")
SEED = 9001


def process_seconds(repeats: int, *commands: tuple[str | Path, ...]) -> list[float]:
    """Each command's median time. They take turns, so that a busy moment hits all alike."""
    # An installed package has its bytecode on disk; the first round writes it, and is not counted.
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONDONTWRITEBYTECODE"}

    def seconds(command: tuple[str | Path, ...]) -> float:
        started = time.perf_counter()
        subprocess.run([sys.executable, *command], check=True, stdout=subprocess.DEVNULL, env=environment)
        return time.perf_counter() - started

    rounds = [[seconds(command) for command in commands] for _ in range(1 + repeats)]
    return [statistics.median(column) for column in zip(*rounds[1:], strict=True)]


def single_files(files: list[Path], repeats: int, output: Path) -> float:
    """Prints a row for each file, and returns the mean time of a plain `detect`."""
    print("| File | Imports and reading, s | `detect`, s | More by, s | With `--output`, s |")
    print("|---|---|---|---|---|")
    times = []
    for file in files:
        one = (*COMMAND, "detect", file)
        floor, plain, written = process_seconds(repeats, (*FLOOR, file), one, (*one, "--output", output))
        print(f"| {file.name} | {floor:.2f} | {plain:.2f} | {plain - floor:.2f} | {written:.2f} |")
        times.append(plain)
    return statistics.mean(times)


def batch(files: list[Path], repeats: int, process_each_seconds: float) -> None:
    many = (*COMMAND, "detect", *map(str, files))
    parallel, serial = process_seconds(repeats, many, (*many, "--jobs", "1"))
    detect(files[0])
    started = time.perf_counter()
    for file in files:
        detect(file)
    loop = time.perf_counter() - started
    print(f"\n| {len(files)} files | Seconds a volume |\n|---|---|")
    print(f"| One process for each file | {process_each_seconds:.3f} |")
    print(f"| `detect(path)` in a warm Python loop | {loop / len(files):.3f} |")
    print(f"| One command, `--jobs 1` | {serial / len(files):.3f} |")
    print(f"| One command | {parallel / len(files):.3f} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kinds", nargs="+", default=MAIN_KINDS)
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--copies", type=int, default=8, help="how often each file is in the batch")
    arguments = parser.parse_args()
    print(f"`--help` takes {process_seconds(arguments.repeats, (*COMMAND, '--help'))[0]:.2f} s.\n")
    with TemporaryDirectory() as folder:
        files = [
            write_simulation(Path(folder), kind, simulate(kind, SEED)).volume for kind in arguments.kinds
        ]
        seconds = single_files(files, arguments.repeats, Path(folder, "results"))
        batch(files * arguments.copies, arguments.repeats, seconds)


if __name__ == "__main__":
    main()
