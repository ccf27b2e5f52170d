"""The commands as whole processes: the start, one file, a batch beside single calls, and the others."""

import argparse
import os
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory

from needle_detection import detect
from needle_detection.choices import MAIN_KINDS
from needle_detection.files.simulations import write_simulation
from needle_detection.simulation import simulate

from .tables import print_table

COMMAND = ("-m", "needle_detection.cli")
FLOOR = ("-c", "import sys, numpy, scipy, SimpleITK; SimpleITK.ReadImage(sys.argv[1])")
SEED = 9001


def seconds(command: tuple[str | Path, ...]) -> float:
    # An installed package has its bytecode on disk.
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONDONTWRITEBYTECODE"}
    started = time.perf_counter()
    subprocess.run([sys.executable, *command], check=True, stdout=subprocess.DEVNULL, env=environment)
    return time.perf_counter() - started


def process_seconds(repeats: int, *commands: tuple[str | Path, ...]) -> list[float]:
    """Each command's median time after a first round. They take turns, so a busy moment hits all alike."""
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


def other_commands(folder: Path) -> None:
    """Each runs once, on what `simulate` wrote before it."""
    cases, frames = folder / "cases", folder / "frames"
    make = ("simulate", "--kind", "muscle147", "--seed", str(SEED))
    commands: dict[str, Callable[[], tuple[str | Path, ...]]] = {
        "`simulate`, 8 volumes": lambda: (*make, "--number", "8", "--output", cases),
        "`evaluate` on them": lambda: ("evaluate", cases / "cases.csv", "--output", folder / "report"),
        "`train` on them": lambda: ("train", cases / "cases.csv", "--output", folder / "model.npz"),
        "`simulate`, 16 frames": lambda: (*make, "--frames", "16", "--output", frames),
        "`track` on them": lambda: ("track", *sorted(frames.glob("*.nrrd")), "--output", folder / "poses"),
    }
    rows = ([name, f"{seconds((*COMMAND, *command())):.1f}"] for name, command in commands.items())
    print_table(["Command, on `muscle147`", "Seconds"], rows)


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
        each = single_files(files, arguments.repeats, Path(folder, "results"))
        batch(files * arguments.copies, arguments.repeats, each)
        other_commands(Path(folder))


if __name__ == "__main__":
    main()
