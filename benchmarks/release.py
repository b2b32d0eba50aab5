"""Wall time of whole commands in this checkout and in a release, in turns on two cores, as a Markdown table.

    python benchmarks/release.py [--titanic DIRECTORY] [--rows 100000 1000000] [--runs 1]

Both use this interpreter and its libraries. The preset includes the trainer's compilation, and `compare`
does not. --titanic holds Kaggle's train.csv, test.csv and gender_submission.csv. The other tables are
simulated: 24 numbers, two of them with missing values, 6 text columns and a binary target.
"""

import argparse
import compileall
import os
import shutil
import subprocess
import tempfile
from collections.abc import Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from statistics import median

from commands import CHECKOUT, Cost, run_seedbed
from timing import describe_hardware
lazy import numpy as np
lazy import pandas as pd
lazy import pyarrow as pa
lazy import pyarrow.csv as arrow_csv

from seedbed.datasets.idx_files import get_download_directory

RELEASE = "88f9258"
WARMUP_ROWS = 200
SHORT_COMMAND_RUNS = 5
HEADER = """\
| Command | Release, s | Now, s | Ratio | CPU s | Largest process, GB | Test log loss of the selected model |
|---|--:|--:|--:|--:|--:|---|"""


@dataclass(frozen=True)
class Checkout:
    source: Path
    scratch: Path
    """Holds its cache and its working directory."""

    @property
    def directory(self) -> Path:
        return self.scratch / "work"

    def run_command(self, arguments: Sequence[object], from_nothing: bool) -> Cost:
        if from_nothing:
            shutil.rmtree(self.directory, ignore_errors=True)
            self.directory.mkdir(parents=True)
        return run_seedbed(
            self.directory,
            *arguments,
            PYTHONPATH=str(self.source / "src"),
            SEEDBED_CACHE=str(self.scratch / "cache"),
            SEEDBED_DATA=os.environ.get("SEEDBED_DATA", str(get_download_directory("mnist").parent)),
        )


def write_table(path: Path, row_count: int) -> None:
    rng = np.random.default_rng(0)
    x, levels = rng.normal(size=(24, row_count)).round(4), rng.integers(0, 5, (6, row_count))
    log_odds = x[0] - x[1] * x[2] + np.sin(2 * x[3]) + 0.2 * x[4:10].sum(axis=0) + 0.3 * levels[0] - 2
    columns = {f"x{n}": pa.array(x[n], mask=rng.random(row_count) < 0.05 * (n >= 22)) for n in range(24)}
    columns |= {f"kind{n}": pa.array(list("abcde")).take(levels[n]) for n in range(6)}
    columns["y"] = pa.array(["no", "yes"]).take((log_odds > rng.logistic(size=row_count)).astype(int))
    arrow_csv.write_csv(pa.table(columns), path)


def describe_selected_model(directory: Path) -> str:
    (tables,) = (directory / "results" / "tables").iterdir()
    model = pd.read_parquet(tables / "standings.parquet").query("chosen")["model"].item()
    filters = [("model", "=", model), ("split", "=", "test"), ("metric", "=", "log_loss")]
    return f"{pd.read_parquet(tables / 'scores.parquet', filters=filters)['value'].mean():.4f} ({model})"


def format_row(name: str, runs: list[list[Cost]], scores: str = "") -> str:
    """`runs` has the release's cost and this checkout's for each turn. Times are medians."""
    sides = list(zip(*runs, strict=True))
    before, now = (median(cost.wall for cost in side) for side in sides)
    cpu = " → ".join(f"{median(cost.cpu for cost in side):.0f}" for side in sides)
    memory = " → ".join(f"{max(cost.peak_mb for cost in side) / 1000:.1f}" for side in sides)
    return f"| {name} | {before:.1f} | {now:.1f} | {now / before:.2f} | {cpu} | {memory} | {scores} |"


def time_preset(checkouts: list[Checkout], preset: str, run_count: int) -> None:
    command, runs = ("run", "--cores", 8, "--config", f"preset={preset}"), []
    for _ in range(run_count):
        for checkout in checkouts:
            shutil.rmtree(checkout.scratch, ignore_errors=True)
        runs.append([checkout.run_command(command, from_nothing=True) for checkout in checkouts])
    print(format_row(f"`{preset}` preset from nothing", runs), flush=True)
    runs = [
        [each.run_command(command, from_nothing=False) for each in checkouts]
        for _ in range(SHORT_COMMAND_RUNS)
    ]
    print(format_row("... again, with nothing to do", runs), flush=True)


def time_comparisons(checkouts: list[Checkout], directory: Path, options: argparse.Namespace) -> None:
    # Tables are written and read in a worker, because a child's peak memory starts from its parent's.
    with ProcessPoolExecutor(1) as worker:

        def simulate_table(row_count: int) -> list[object]:
            worker.submit(write_table, path := directory / f"table_{row_count}.csv", row_count).result()
            return [path, "--target", "y"]

        def run_in_turns(arguments: list[object]) -> list[Cost]:
            return [each.run_command(["compare", *arguments], from_nothing=True) for each in checkouts]

        def time_table(name: str, arguments: list[object], run_count: int) -> None:
            runs = [run_in_turns(arguments) for _ in range(run_count)]
            scores = " → ".join(worker.map(describe_selected_model, [each.directory for each in checkouts]))
            print(format_row(f"`compare` on {name}", runs, scores), flush=True)

        run_in_turns([*simulate_table(WARMUP_ROWS), "--repeats", 2])  # compiles the trainer
        if options.titanic:
            train, test, sample = (
                options.titanic.resolve() / f"{name}.csv" for name in ("train", "test", "gender_submission")
            )
            arguments = [train, "--target", "Survived", "--test", test, "--sample-submission", sample]
            time_table("Titanic, with a submission", arguments, SHORT_COMMAND_RUNS)
        for row_count in options.rows:
            time_table(f"{row_count:,} x 30", simulate_table(row_count), options.runs)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--revision", default=RELEASE, help="the commit to compare with")
    parser.add_argument("--presets", nargs="*", default=["default"])
    parser.add_argument("--titanic", type=Path, metavar="DIRECTORY")
    parser.add_argument("--rows", type=int, nargs="*", default=[100_000, 1_000_000])
    parser.add_argument("--runs", type=int, default=1, help="turns of each long command")
    options = parser.parse_args()
    if hasattr(os, "sched_setaffinity"):
        os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:2])
    print(f"{describe_hardware('snakemake').replace('One core', 'Two cores')}\n\n{HEADER}", flush=True)
    with tempfile.TemporaryDirectory() as name:
        directory = Path(name)
        archive = directory / "release.tar"
        subprocess.run(["git", "archive", "--output", archive, options.revision], cwd=CHECKOUT, check=True)
        shutil.unpack_archive(archive, directory / "source")
        checkouts = [
            Checkout(directory / "source", directory / "release"),
            Checkout(CHECKOUT, directory / "now"),
        ]
        for checkout in checkouts:
            compileall.compile_dir(checkout.source / "src", quiet=1)
        for preset in options.presets:
            time_preset(checkouts, preset, options.runs)
        if options.titanic or options.rows:
            time_comparisons(checkouts, directory, options)


if __name__ == "__main__":
    main()
