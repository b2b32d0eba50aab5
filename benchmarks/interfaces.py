"""Time and memory of each interface at a usual size and at ten times that size, as a Markdown table.

    python benchmarks/interfaces.py [--only analyze xlsx]

Each measurement runs in a new process. A command's time includes its start-up, and a function's time excludes
the imports of its module and arguments. Memory is the peak of the largest process. Growth is the ratio of the
CPU times, and is at most 10 if cost is linear in size.
"""

import argparse
import contextlib
import json
import os
import pickle
import resource
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path
from typing import NamedTuple

import interface_inputs as inputs
from timing import describe_hardware, measure_cpu_seconds
lazy from sklearn.linear_model import Ridge

import seedbed
lazy from seedbed.io.reading import read_table

type Call = Callable[[], object]
CORES = 2
MAXRSS_UNITS_PER_MB = 1e6 if sys.platform == "darwin" else 1e6 / 1024


class Case(NamedTuple):
    interface: str
    unit: str
    usual_size: int
    prepare: Callable[[int], Call]
    """Writes the inputs of a size into the working directory, and returns the call to measure."""


class Cost(NamedTuple):
    wall_seconds: float
    cpu_seconds: float
    peak_mb: float


def run_command(*arguments: object) -> None:
    command = [sys.executable, "-m", "seedbed", *map(str, arguments)]
    result = subprocess.run(command, capture_output=True, text=True)
    if result.returncode:
        raise RuntimeError(result.stdout + result.stderr)


def prepare_workflow(config: dict[str, object], *arguments: str) -> Call:
    Path("config.yaml").write_text(json.dumps({"report": False} | config))
    return partial(run_command, "run", *arguments, "--cores", CORES)


def prepare_plugins(plugin_count: int) -> Call:
    names = [f"plugin_{index}" for index in range(plugin_count)]
    for name in names:
        inputs.write_plugin(name)
    study = {"dataset": "boston", "models": {name: {"kind": name} for name in names}}
    config = {"plugins": [f"{name}.py" for name in names], "studies": {"plugins": study}}
    return prepare_workflow(config, "--dry-run")


def prepare_search(trial_count: int) -> Call:
    space = {"max_depth": {"low": 2, "high": 12}, "max_features": {"low": 0.1, "high": 1.0}}
    search = {"trials": trial_count, "sampler": "tpe", "space": space}
    tree = {"kind": "sklearn", "estimator": "sklearn.tree.DecisionTreeRegressor", "search": search}
    study = {"dataset": "boston", "validation_share": 0.2, "repeats": 5, "models": {"tree": tree}}
    return prepare_workflow({"studies": {"search": study}})


def prepare_images(side: int, suffix: str, image_count: int) -> Call:
    inputs.write_images(Path("images"), image_count, side, suffix)
    datasets = {"shapes": {"kind": "image_directory", "path": "images"}}
    study = {"dataset": "shapes", "models": ["constant"]}
    config = {"datasets": datasets, "studies": {"shapes": study}}
    return prepare_workflow(config, "results/data/shapes.parquet")


def prepare_analyze(dimension: str, size: int) -> Call:
    inputs.simulate_scores(**{dimension: size}).to_csv("scores.csv", index=False)
    flags = ["--test-fraction", 0.2, "--higher-is-better", "--cores", CORES]
    return partial(run_command, "analyze", "scores.csv", *flags)


def prepare_predict(row_count: int) -> Call:
    settings = {"models": ["network", "constant"], "submit": "network", "record": [], "figures": []}
    seedbed.compare_models(inputs.simulate_table(1000), "y", repeats=1, cores=CORES, **settings)
    inputs.simulate_table(row_count, seed=1).drop(columns="y").to_csv("new.csv", index=False)
    return partial(run_command, "predict", "comparison", "new.csv", "--output", "predictions.csv")


def prepare_compare_models(row_count: int) -> Call:
    table, models = inputs.simulate_table(row_count), {"ridge": Ridge(), "constant": "constant"}
    return partial(seedbed.compare_models, table, "y", models=models, repeats=10, cores=CORES)


def prepare_analyze_scores(repeat_count: int) -> Call:
    scores = inputs.simulate_scores(repeat_count=repeat_count)
    return partial(seedbed.analyze_scores, scores, test_fraction=0.2, higher_is_better=True, cores=CORES)


def export_latex(load_study: Callable[[str, str], seedbed.CompletedStudy]) -> str:
    return load_study("results", "analysis").to_latex()


def prepare_load_study(dataset_count: int) -> Call:
    scores = inputs.simulate_scores(dataset_count)
    seedbed.analyze_scores(scores, test_fraction=0.2, higher_is_better=True, cores=CORES, figures=[])
    return partial(export_latex, seedbed.load_study)


def prepare_table_file(format_name: str, row_count: int) -> Call:
    path, write_table = inputs.TABLE_WRITERS[format_name]
    write_table(inputs.simulate_table(row_count), path)
    return partial(read_table, path)


CASES = [
    Case("Plugins: `seedbed run --dry-run`", "files", 1, prepare_plugins),
    Case("TPE `search`, 5 repeats", "trials", 20, prepare_search),
    Case("`seedbed analyze`, 5 models", "data sets", 10, partial(prepare_analyze, "dataset_count")),
    Case("`seedbed analyze`, 10 data sets", "models", 5, partial(prepare_analyze, "model_count")),
    Case("`seedbed predict`, default network", "rows", 20_000, prepare_predict),
    Case("`compare_models`, ridge and constant", "rows", 5000, prepare_compare_models),
    Case("`analyze_scores`, 5 models, 10 data sets", "repeats", 20, prepare_analyze_scores),
    Case("`load_study` and `to_latex`", "data sets", 10, prepare_load_study),
    Case("Image directory, PNG of 28 x 28", "images", 2000, partial(prepare_images, 28, ".png")),
    Case("Image directory, JPEG of 256 x 256", "images", 500, partial(prepare_images, 256, ".jpg")),
    *(
        Case(f"Reading 12 columns: {name}", "rows", 5000, partial(prepare_table_file, name))
        for name in inputs.TABLE_WRITERS
    ),
]


def serialize_call(case: Case, size: int) -> bytes:
    """Pickled, so that the main process imports nothing: a child's peak memory starts at its parent's."""
    return pickle.dumps(case.prepare(size))


def measure_call(serialized_call: bytes) -> Cost:
    call, start_time = pickle.loads(serialized_call), time.perf_counter()
    cpu_seconds, _ = measure_cpu_seconds(call)
    wall_seconds = time.perf_counter() - start_time
    peak = max(resource.getrusage(who).ru_maxrss for who in (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))
    return Cost(wall_seconds, cpu_seconds, peak / MAXRSS_UNITS_PER_MB)


def discard_output() -> None:
    for stream in (sys.stdout, sys.stderr):
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())


def measure_case(case: Case, size: int) -> Cost:
    with (
        tempfile.TemporaryDirectory() as directory,
        contextlib.chdir(directory),
        ProcessPoolExecutor(1, initializer=discard_output, max_tasks_per_child=1) as pool,
    ):
        return pool.submit(measure_call, pool.submit(serialize_call, case, size).result()).result()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--only", nargs="+", default=[""], metavar="TEXT", help="rows that contain a TEXT")
    queries = parser.parse_args().only
    cases = [case for case in CASES if any(query.lower() in case.interface.lower() for query in queries)]
    if not cases:
        parser.error(f"--only: no row contains any of {queries}")
    print(describe_hardware("snakemake", "pandas", "pyarrow").replace("One core", f"{CORES} cores"))
    print("\n| Interface | Sizes | Wall s | CPU s | Peak MB | Growth |\n|---|---|--:|--:|--:|--:|")
    for case in cases:
        sizes = case.usual_size, 10 * case.usual_size
        usual, large = (measure_case(case, size) for size in sizes)
        cells = [
            case.interface,
            f"{sizes[0]:,} / {sizes[1]:,} {case.unit}",
            f"{usual.wall_seconds:.2f} / {large.wall_seconds:.2f}",
            f"{usual.cpu_seconds:.2f} / {large.cpu_seconds:.2f}",
            f"{usual.peak_mb:.0f} / {large.peak_mb:.0f}",
            f"{large.cpu_seconds / usual.cpu_seconds:.1f}x",
        ]
        print(f"| {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
