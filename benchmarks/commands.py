"""Shared by the benchmarks: the cost of one `seedbed` command."""

import os
import subprocess
import sys
import time
from pathlib import Path
from typing import NamedTuple

CHECKOUT = Path(__file__).resolve().parents[1]
MAXRSS_UNITS_PER_MB = 1e6 if sys.platform == "darwin" else 1e6 / 1024


class Cost(NamedTuple):
    wall: float
    cpu: float
    peak_mb: float
    """Of the largest single process, and at least the caller's own size."""


def run_seedbed(directory: Path, *arguments: object, **environment: str) -> Cost:
    """Exits with the output if the command fails."""
    command, start_time = [sys.executable, "-m", "seedbed", *map(str, arguments)], time.perf_counter()
    with (directory / "output.txt").open("w") as output:
        process = subprocess.Popen(
            command, cwd=directory, env=os.environ | environment, stdout=output, stderr=output
        )
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise SystemExit((directory / "output.txt").read_text()[-3000:])
    cpu_seconds = usage.ru_utime + usage.ru_stime
    return Cost(time.perf_counter() - start_time, cpu_seconds, usage.ru_maxrss / MAXRSS_UNITS_PER_MB)
