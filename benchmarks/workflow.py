"""The workflow as users call it: whole presets, a rerun, a second core, and larger sizes."""

import argparse
import csv
import json
import os
import tempfile
from collections import Counter
from collections.abc import Iterator
from functools import partial
from itertools import product
from pathlib import Path
from statistics import median

from commands import Cost, run_seedbed
from timing import describe_hardware, measure_min_cpu_seconds

from seedbed.config.loading import load_config
from seedbed.datasets.idx_files import get_download_directory

type Lines = Iterator[tuple[str, str]]
CORE_RUN_COUNT = 3  # one pair of runs cannot tell 1.7 from 1.9 on a shared machine


def read_job_seconds(directory: Path) -> Counter[tuple[str, ...]]:
    """Wall time by rule and study, from Snakemake's benchmark files."""
    seconds: Counter[tuple[str, ...]] = Counter()
    root = directory / "results" / "benchmarks"
    for path in root.rglob("*.tsv"):
        (row,) = csv.DictReader(path.read_text().splitlines(), delimiter="\t")
        seconds[path.relative_to(root).with_suffix("").parts[:2]] += float(row["s"])
    return seconds


def run_preset(directory: Path, preset: str) -> Cost:
    """With a cache of compiled kernels that belongs to `directory`. Downloads are shared."""
    return run_seedbed(
        directory,
        *("run", "--cores", 2, "--config", f"preset={preset}"),
        SEEDBED_CACHE=str(directory / "cache"),
        SEEDBED_DATA=os.environ.get("SEEDBED_DATA", str(get_download_directory("mnist").parent)),
    )


def time_preset(directory: Path, preset: str) -> Lines:
    cost = run_preset(directory, preset)
    seconds = read_job_seconds(directory)
    by_rule: Counter[str] = Counter()
    for job, job_seconds in seconds.items():
        by_rule[job[0]] += job_seconds
    yield f"`{preset}` from nothing", f"{cost.wall:.0f} s ({cost.cpu:.0f} s of CPU)"
    yield "... job time by rule", ", ".join(f"{rule} {s:.0f} s" for rule, s in by_rule.most_common(6))
    yield "... longest", ", ".join(f"{' '.join(job)} {s:.0f} s" for job, s in seconds.most_common(6))
    yield "... largest process", f"{cost.peak_mb:,.0f} MB"
    yield (
        "... again, with nothing to do",
        f"{min(run_preset(directory, preset).wall for _ in range(3)):.1f} s",
    )


def time_cores(directory: Path) -> Lines:
    """The fitting stage of the default preset, with its data prepared and the trainer compiled."""
    costs: dict[int, list[Cost]] = {1: [], 2: []}
    for index, count in product(range(CORE_RUN_COUNT), costs):
        (own := directory / f"{index}-{count}").mkdir()
        command = ("run", "--cores", count, "--config", "report=false")
        run_seedbed(own, *command, "--until", "fetch", "prepare", "compile")
        costs[count].append(run_seedbed(own, *command, "--until", "fit"))
    for count, runs in costs.items():
        yield (
            f"Fitting with `--cores {count}`",
            ", ".join(f"{r.wall:.0f} s ({r.cpu:.0f} of CPU)" for r in runs),
        )
    one, two = (median(run.wall for run in runs) for runs in costs.values())
    yield "... ratio of the medians", f"{one / two:.2f}x"


def time_many_fits(directory: Path) -> Lines:
    for fits in (10_000, 100_000):
        (own := directory / str(fits)).mkdir()
        study = {"dataset": "engel", "repeats": fits // 10, "record": [], "sweep": {"width": [*range(1, 11)]}}
        study["models"] = {"network": {"epochs": 20}}
        (own / "config.yaml").write_text(json.dumps({"report": False, "studies": {"many": study}}))
        planning = run_seedbed(own, "run", "--cores", 2, "--dry-run")
        fitting = run_seedbed(own, "run", "--cores", 2, "--until", "fit")
        analysis = run_seedbed(own, "run", "many", "--cores", 2)
        yield (
            f"{fits:,} small fits",
            f"plan {planning.wall:.1f} s, fit {fitting.wall:.0f} s, analyze {analysis.wall:.1f} s in "
            f"{analysis.peak_mb:.0f} MB",
        )


def time_tenfold_repeats(directory: Path) -> Lines:
    """Every study of `quick`, and again with ten times its repeats: nothing should grow more than that."""
    studies = load_config({"preset": "quick"}).studies
    more = {name: {"repeats": 10 * study.repeats} for name, study in studies.items() if name != "units"}
    measurements = []
    for name, overrides in (("usual", {}), ("tenfold", more)):
        (own := directory / name).mkdir()
        (own / "more.json").write_text(json.dumps({"preset": "quick", "studies": overrides}))
        run_seedbed(own, "run", "--cores", 2, "--configfile", "more.json")
        measurements.append(read_job_seconds(own))
    for rule in ("fit", "analyze", "evaluate_claims", "report"):
        usual, larger = ({job: s for job, s in seconds.items() if job[0] == rule} for seconds in measurements)
        worst = max(usual, key=lambda job: larger[job] / max(usual[job], 0.1))
        steepest = f"; steepest {worst[-1]}, {usual[worst]:.1f} s and {larger[worst]:.1f} s" * (
            len(usual) > 1
        )
        totals = f"{sum(usual.values()):.1f} s and {sum(larger.values()):.1f} s"
        yield f"`{rule}` in `quick`, and with ten times the repeats", totals + steepest


def time_large_tables(directory: Path) -> Lines:
    """Reading and predicting, at two sizes."""
    # Imported late, because a child's peak memory starts from its parent's.
    import numpy as np
    from release import write_table

    from seedbed.estimators import NetworkRegressor

    rng = np.random.default_rng(0)
    network = NetworkRegressor(hidden=(64, 32), epochs=1).fit(
        rng.normal(size=(500, 30)), rng.normal(size=500)
    )
    for rows in (100_000, 1_000_000):
        write_table(directory / "table.csv", rows)
        cost = run_seedbed(directory, "inspect", "table.csv")
        yield f"`inspect`, {rows:,} x 30", f"{cost.wall:.1f} s"
        seconds, _ = measure_min_cpu_seconds(partial(network.predict, rng.normal(size=(rows, 30))))
        yield f"`predict`, {rows:,} rows through 30-64-32-1", f"{1000 * seconds:.0f} ms"


def time_start_up(directory: Path) -> Lines:
    yield "`seedbed --help`", f"{min(run_seedbed(directory, '--help').wall for _ in range(5)):.2f} s"


PARTS = {
    "default": partial(time_preset, preset="default"),
    "quick": partial(time_preset, preset="quick"),
    "cores": time_cores,
    "scale": time_many_fits,
    "tenfold": time_tenfold_repeats,
    "tables": time_large_tables,
    "help": time_start_up,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=PARTS, default=list(PARTS))
    arguments = parser.parse_args()
    parts = [PARTS[name] for name in arguments.only]
    print(
        f"{describe_hardware('snakemake').replace('One core of', 'Two cores of')}\n\n| What | Measured "
        "|\n|---|---|"
    )
    for part in parts:
        with tempfile.TemporaryDirectory() as directory:
            for what, measured in part(Path(directory)):
                print(f"| {what} | {measured} |", flush=True)


if __name__ == "__main__":
    main()
