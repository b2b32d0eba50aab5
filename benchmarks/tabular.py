"""Test error and CPU time of the models of `seedbed compare` beside CatBoost, LightGBM and RealMLP.

    python benchmarks/tabular.py TABLE_DIRECTORY... --cache CACHE --peer-python PYTHON

Each directory holds CSV files with the target in column `y`. PYTHON is an interpreter that has the peers;
without it, only their cached fits are used. Every fit is cached, so an interrupted run resumes.
"""

import argparse
import hashlib
import subprocess
import tempfile
import time
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import stats
from tabular_cache import BenchmarkTable, FitResult, get_cache_path, load_table, read_result, write_result
from tabular_peers import PEERS
from timing import describe_hardware, restart_on_one_core

from seedbed import layout
from seedbed.config.loading import read_yaml
from seedbed.config.models import build_model_reference, resolve_model
from seedbed.datasets.table import TableFile
from seedbed.models.cross_fitting import assign_validation_folds, select_held_out
from seedbed.models.ensemble import cross_fit_ensemble, fit_member_clipping
from seedbed.models.predictors import pool_predictions
from seedbed.models.tuning import fit_best_candidate
from seedbed.preprocessing.sampling import Sampling
from seedbed.preprocessing.splitting import SplitIndices
from seedbed.preprocessing.subsets import Subset, build_data_split
from seedbed.preprocessing.supervised import SupervisedDataset, build_supervised_dataset
from seedbed.protocols.model import MODEL_KINDS, FitTask, ModelReference
from seedbed.protocols.roles import DataReference
from seedbed.streams import Streams

MODEL_NAMES = ("network", "constant", "linear", "ridge", "gam", "boosting")
# The defaults were chosen on these tables; all others are held out.
DEVELOPMENT_TABLES = {
    *("concrete", "wine_white", "kin8nm", "pol", "credit_g", "sick", "spambase", "vehicle"),
    *("abalone", "cpu_activity", "insurance", "kc1", "segment", "orange_juice"),
    *("auto_mpg", "baseball", "boston", "line_length", "real_estate", "treasury"),
    *("bupa", "cleveland", "ecoli", "maternal_health", "spect_heart", "wdbc"),
}
# Held-out tables that were added after the others had been scored. They are also reported on their own.
LATER_TABLES = {
    *("ada", "dermatology", "flare", "mammographic", "stroke"),
    *("aquatic_toxicity", "carseats", "communities", "laser", "power_plant"),
}
COMPARISONS = [
    *((model, "catboost") for model in ("network", "ensemble", "boosting", "lightgbm", "realmlp")),
    ("network", "realmlp"),
    ("boosting", "lightgbm"),
]


def load_model_references() -> dict[str, ModelReference]:
    blocks = read_yaml(layout.BUNDLE / "config.yaml")["models"]
    return {
        name: build_model_reference(name, resolve_model(name, name, blocks[name], {}))[0]
        for name in MODEL_NAMES
    }


def hash_model(reference: ModelReference) -> str:
    """Changes with the model's settings, and with the code that encodes inputs and fits models."""
    package = Path(layout.__file__).parent
    paths = [
        path for name in ("models", "network", "preprocessing") for path in (package / name).rglob("*.py")
    ]
    sources = b"".join(path.read_bytes() for path in sorted(paths))
    return hashlib.sha256(reference.model_dump_json().encode() + sources).hexdigest()[:12]


def build_dataset(table: BenchmarkTable) -> SupervisedDataset:
    """The table as `compare` reads it, with the benchmark's class order."""
    with tempfile.TemporaryDirectory() as directory:
        path = Path(directory, "table.csv")
        table.features.copy().assign(y=table.y).to_csv(path, index=False)
        frame, metadata = TableFile(path=str(path), target="y", keep_codes="*").build()
    reference = DataReference(
        dataset=table.name, fingerprint="", target="y", task="regression", split="random"
    )
    dataset = build_supervised_dataset(frame, metadata, reference)
    assert len(dataset.y) == len(table.y)
    return replace(dataset, y=table.y, classes=[str(code) for code in range(table.class_count)])


def run_model(
    table: BenchmarkTable, dataset: SupervisedDataset, split_index: int, model: ModelReference
) -> FitResult:
    """The time includes the encoding, every candidate and member, and the out-of-fold predictions."""
    start_time, streams = time.process_time(), Streams(0, split_index)
    split = build_data_split(dataset, Sampling(), SplitIndices(*table.split_rows(split_index)), streams)
    folds = assign_validation_folds(split.validation, None, None)
    task = FitTask(split.train, split.validation, table.class_count, streams, validation_folds=folds)
    fitted, _, _ = fit_best_candidate(model, task)
    cpu_seconds = time.process_time() - start_time
    out_of_fold = (
        fitted.predict(split.validation.x)
        if fitted.out_of_fold is None
        else select_held_out(fitted.out_of_fold, folds)
    )
    return FitResult(out_of_fold, fitted.predict(split.test.x), cpu_seconds)


def combine_models(
    table: BenchmarkTable, split_index: int, members: list[FitResult], priors: np.ndarray
) -> FitResult:
    """The model `ensemble`. Its time includes that of its members."""
    train_rows, rows, _ = table.split_rows(split_index)
    validation, test, cpu_seconds = (np.array(values, dtype=float) for values in zip(*members, strict=True))
    if not table.class_count:
        validation, test = map(fit_member_clipping(table.y[train_rows]), (validation, test))
    weights, out_of_fold = cross_fit_ensemble(
        validation, Subset(rows, table.y[rows], rows), None, priors, is_geometric=True
    )
    return FitResult(out_of_fold, pool_predictions(weights, test), cpu_seconds.sum())


def measure_tables(tables: list[BenchmarkTable], split_count: int, cache: Path) -> pd.DataFrame:
    """One row per table, split and model, with its test error and CPU seconds."""
    models, rows, warm_models = load_model_references(), [], set()
    keys = {name: f"{name}-{hash_model(model)}" for name, model in models.items()} | {
        peer: peer for peer in PEERS
    }
    priors = np.array([MODEL_KINDS[model.kind].ensemble_prior for model in models.values()])
    for table in tables:
        dataset = build_dataset(table)
        for split_index in range(split_count):
            paths = {name: get_cache_path(cache, table, split_index, key) for name, key in keys.items()}
            for name in (name for name in models if not paths[name].exists()):
                if name not in warm_models:  # keeps imports out of the measured time
                    run_model(table, dataset, split_index, models[name])
                    warm_models.add(name)
                write_result(paths[name], run_model(table, dataset, split_index, models[name]))
            results = {name: read_result(path) for name, path in paths.items() if path.exists()}
            results["ensemble"] = combine_models(
                table, split_index, [results[name] for name in models], priors
            )
            test_rows = table.split_rows(split_index).test
            rows += [
                (
                    table.name,
                    split_index,
                    name,
                    table.compute_error(test_rows, result.test_predictions),
                    result.cpu_seconds,
                )
                for name, result in results.items()
            ]
    return pd.DataFrame(rows, columns=["table", "split", "model", "error", "cpu_seconds"])


def compute_log_ratios(results: pd.DataFrame, value: str, model: str, baseline: str) -> pd.Series:
    """By table: the mean log ratio over the splits on which both were fitted."""
    values = np.log(results.pivot(index=["table", "split"], columns="model", values=value))
    values = values.reindex(columns=[model, baseline])
    return (values[model] - values[baseline]).groupby("table").mean().dropna()


def print_summary(results: pd.DataFrame) -> None:
    print(
        "\n| Model | Against | Tables | Splits | Error | 95% interval | CPU time "
        "|\n|---|---|--:|--:|--:|---|--:|"
    )
    for model, baseline in COMPARISONS:
        errors, times = (
            compute_log_ratios(results, value, model, baseline) for value in ("error", "cpu_seconds")
        )
        if len(errors) > 1:
            low, high = np.exp(stats.ttest_1samp(errors, 0).confidence_interval())
            split_count = min(np.sum(results["model"] == name) for name in (model, baseline))
            print(
                f"| {model} | {baseline} | {len(errors)} | {split_count} | {np.exp(errors.mean()):.3f} "
                f"| {low:.2f} to {high:.2f} | {np.exp(times.mean()):.3g} |"
            )


def print_by_table(results: pd.DataFrame) -> None:
    models = [model for model, baseline in COMPARISONS if baseline == "catboost"]
    columns = {model: compute_log_ratios(results, "error", model, "catboost") for model in models}
    columns["network's CPU time"] = compute_log_ratios(results, "cpu_seconds", "network", "catboost")
    print(f"\n| Table | {' | '.join(columns)} |\n|---{'|--:' * len(columns)}|")
    for table, ratios in np.exp(pd.DataFrame(columns)).iterrows():
        print(f"| {table} | {' | '.join('' if np.isnan(ratio) else f'{ratio:.2f}' for ratio in ratios)} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("directories", type=Path, nargs="+")
    parser.add_argument("--cache", type=Path, required=True, help="the directory of cached fits")
    parser.add_argument("--peer-python", type=Path)
    parser.add_argument("--peers", nargs="*", choices=PEERS, default=list(PEERS))
    parser.add_argument("--tables", nargs="+", help="file names without .csv; by default all")
    parser.add_argument("--splits", type=int, default=5)
    options = parser.parse_args()
    restart_on_one_core()
    paths = [
        path
        for directory in options.directories
        for path in sorted(directory.glob("*.csv"))
        if "y" in pd.read_csv(path, nrows=0) and path.stem in (options.tables or [path.stem])
    ]
    if not paths:
        parser.error("no selected CSV file has a column y")
    for peer in options.peers if options.peer_python else ():
        command = [options.peer_python, Path(__file__).with_name("tabular_peers.py"), *paths, "--peer", peer]
        subprocess.run(
            [*command, "--cache", options.cache, "--splits", *map(str, range(options.splits))], check=True
        )
    results = measure_tables([load_table(path) for path in paths], options.splits, options.cache)
    print(f"{describe_hardware('numba', 'lightgbm', 'scikit-learn')}.")
    is_development = results["table"].isin(DEVELOPMENT_TABLES)
    is_later = results["table"].isin(LATER_TABLES)
    for title, rows in (
        ("Held-out tables", results[~is_development & ~is_later]),
        ("Later held-out tables", results[is_later]),
        ("Development tables", results[is_development]),
    ):
        if len(rows):
            print(f"\n## {title}")
            print_summary(rows)
            print_by_table(rows)
    for title, rows in (("All held-out tables", results[~is_development]), ("All tables", results)):
        print(f"\n## {title}")
        print_summary(rows)


if __name__ == "__main__":
    main()
