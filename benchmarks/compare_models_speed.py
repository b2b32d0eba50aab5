"""Wall time of a comparison of users' models against `cross_validate`, and of `predict` and `analyze`.

    python benchmarks/compare_models_speed.py [--repeats 100] [--trees 100] [--cores 2]

A random forest and a logit are fitted on 5,000 simulated rows. seedbed's time includes its page and its
stored model. Both sides train on the same number of rows.
"""

import argparse
import contextlib
import io
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable

import numpy as np
import pandas as pd
from sklearn.datasets import make_classification
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import StratifiedShuffleSplit, cross_validate

import seedbed

TRAINING_ROWS = 5_000
PREDICTED_ROWS = 100_000


def simulate_table(row_count: int) -> pd.DataFrame:
    x, y = make_classification(row_count, n_features=20, n_informative=8, random_state=0)
    return pd.DataFrame(x.round(4)).add_prefix("x").assign(y=y)


def simulate_scores() -> pd.DataFrame:
    keys = pd.MultiIndex.from_product(
        map(range, (50, 20, 20)), names=["dataset", "model", "repeat"]
    ).to_frame()
    values = (
        0.7
        + 0.002 * keys["dataset"]
        - 0.003 * keys["model"]
        + np.random.default_rng(0).normal(0, 0.02, len(keys))
    )
    return keys.assign(model="m" + keys["model"].astype(str), value=values)


def measure_seconds(function: Callable[[], object]) -> float:
    start = time.perf_counter()
    with contextlib.redirect_stdout(io.StringIO()), contextlib.redirect_stderr(io.StringIO()):
        function()
    return time.perf_counter() - start


def run_command(*arguments: str) -> None:
    subprocess.run([sys.executable, "-m", "seedbed", *arguments], check=True, capture_output=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--repeats", type=int, default=100)
    parser.add_argument("--trees", type=int, default=100)
    parser.add_argument("--cores", type=int, default=2)
    parser.add_argument("--runs", type=int, default=3, help="turns of cross_validate and compare_models")
    options = parser.parse_args()
    table = simulate_table(TRAINING_ROWS + PREDICTED_ROWS)
    frame, new_rows = table.iloc[:TRAINING_ROWS], table.iloc[TRAINING_ROWS:].drop(columns="y")
    models = {"forest": RandomForestClassifier(options.trees), "logit": LogisticRegression()}

    def run_cross_validate() -> None:
        splits = StratifiedShuffleSplit(options.repeats, train_size=0.64, test_size=0.2, random_state=0)
        x, scoring = frame.drop(columns="y"), ["roc_auc", "accuracy"]
        for model in models.values():
            cross_validate(model, x, frame["y"], cv=splits, scoring=scoring, n_jobs=options.cores)

    def run_comparison() -> None:
        seedbed.compare_models(frame, "y", models=models, repeats=options.repeats, cores=options.cores)

    with tempfile.TemporaryDirectory() as directory, contextlib.chdir(directory):
        new_rows.to_csv("new.csv", index=False)
        simulate_scores().to_csv("scores.csv", index=False)
        analyze = ("analyze", "scores.csv", "--test-fraction", "0.2", "--higher-is-better")
        turns = []
        for _ in range(options.runs):
            for name in ("results", "comparisons", ".seedbed", ".snakemake"):
                shutil.rmtree(name, ignore_errors=True)
            turns.append((measure_seconds(run_cross_validate), measure_seconds(run_comparison)))
        reference, seconds = np.median(turns, axis=0)
        rows = [
            ("`cross_validate`", reference, None),
            ("`compare_models`", seconds, 1.15 * reference + 5),
            ("... again, unchanged", measure_seconds(run_comparison), 3),
            (
                f"`seedbed predict`, {PREDICTED_ROWS:,} rows",
                measure_seconds(
                    lambda: run_command("predict", "comparison", "new.csv", "--output", "out.csv")
                ),
                5,
            ),
            (
                "`seedbed analyze`, 20 models x 50 data sets x 20 repeats",
                measure_seconds(lambda: run_command(*analyze)),
                15,
            ),
        ]
    print(f"Medians of these turns: {', '.join(f'{a:.1f} and {b:.1f} s' for a, b in turns)}\n")
    print("| Step | Wall s | Target s |\n|---|--:|--:|")
    for step, seconds, target in rows:
        print(f"| {step} | {seconds:.1f} | {'' if target is None else f'{target:.1f}'} |")


if __name__ == "__main__":
    main()
