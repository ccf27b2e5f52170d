import subprocess
import sys
from pathlib import Path


def test_the_benchmark_prints_the_papers_tables_with_the_default_and_the_baseline():
    command = [sys.executable, "-m", "benchmarks.papers", "--volumes", "2", "--size", "0.3", "--jobs", "1"]
    printed = subprocess.run(
        command, cwd=Path(__file__).parents[2], capture_output=True, text=True, check=True
    )
    tables = printed.stdout.split("### ")[1:]
    assert [table.split(":")[0].splitlines()[0] for table in tables[:3]] == [
        "2017, Table II",
        "2017, Table III",
        "Thesis, Table III",
    ]
    for table in tables[:4]:
        assert "| default |" in table
        assert "| baseline |" in table
