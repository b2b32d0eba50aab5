"""The `fit` job: run configurations over ranges of repeats and store their rows in a shard."""

import time
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

import pyarrow as pa

from seedbed.errors import InputError
from seedbed.execution.plan import SerializedConfiguration, read_run_id
from seedbed.execution.shard_writer import ShardWriter
from seedbed.fingerprint import hash_code
from seedbed.hardware import describe_cpu
from seedbed.plugins import import_object
from seedbed.protocols.study_type import UPSTREAM_TABLE
from seedbed.registry import resolve_lazy_imports
from seedbed.results.rows import Tables, convert_to_arrow


def fit_shard(
    output: Path,
    configurations: dict[str, SerializedConfiguration],
    batches: list[tuple[list[str], int, int]],
    checkpoint_repeats: int | None,
    obsolete_shards: list[str],
    run_id: str,
) -> None:
    """Each batch has configuration hashes and a range of repeats, which run repeat by repeat."""
    require_planned_code(configurations.values())
    writer = ShardWriter(output, checkpoint_repeats)
    for hashes, start, stop in batches:
        fits = {key: load_fit(configurations[key]) for key in hashes}
        for repeat in range(start, stop):
            if all(writer.has_fit(key, repeat) for key in hashes):
                continue
            results: dict[str, Tables] = {}
            for key, (function, spec) in fits.items():
                upstream = [results[each].get(UPSTREAM_TABLE, []) for each in configurations[key]["upstream"]]
                results[key] = run_fit(function, spec, repeat, list(map(convert_to_arrow, upstream)))
                writer.add_fit(key, repeat, results[key])
            writer.end_repeat()
    checkpoints = writer.finish()
    # If this job has outlived its run, a later run may have planned to read these files.
    if read_run_id() == run_id:
        for path in (*checkpoints, *map(Path, obsolete_shards)):
            path.unlink(missing_ok=True)


def require_planned_code(configurations: Iterable[SerializedConfiguration]) -> None:
    """Rows of edited code must not be stored under the hash of the planned code."""
    for paths, expected in {(tuple(each["code_paths"]), each["code_hash"]) for each in configurations}:
        if not hash_code(*paths).startswith(expected):
            raise InputError(
                "the code or a library has changed since this run was planned; run the same command again"
            )


def load_fit(configuration: SerializedConfiguration) -> tuple[Callable[..., Tables], Any]:
    """The fit function and its spec."""
    function, spec_type = map(import_object, configuration["code_paths"][:2])
    resolve_lazy_imports(function.__module__)
    return function, spec_type(**configuration["spec"])


def run_fit(
    function: Callable[..., Tables], spec: Any, repeat: int, upstream_tables: list[pa.Table]
) -> Tables:
    """The fit's rows, with the columns that every study has."""
    start_time = time.process_time()
    tables = function(spec, repeat, upstream_tables) if upstream_tables else function(spec, repeat)
    defaults = {"seconds": time.process_time() - start_time, "status": "ok", "reason": ""}
    runs = [defaults | {"cpu": describe_cpu()} | dict(run) for run in tables.get("runs", [{}])]
    return {
        name: [{"repeat": repeat, **piece} for piece in pieces]
        for name, pieces in (tables | {"runs": runs}).items()
    }
