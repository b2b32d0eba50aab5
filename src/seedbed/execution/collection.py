"""Collecting a study's tables from its shards, one segment at a time."""

import zipfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq
lazy import pyarrow.compute as pc

from seedbed import layout
from seedbed.errors import InputError
from seedbed.execution.plan import Source
from seedbed.execution.shards import Segment, read_segments
from seedbed.results.store import write_batches
lazy from seedbed.execution.fitting import load_fit, require_planned_code, run_fit
lazy from seedbed.execution.shard_writer import ShardWriter
lazy from seedbed.protocols.study_type import UPSTREAM_TABLE

# Columns that a table has even without rows.
_SCORE_COLUMNS = {"split": pa.string(), "metric": pa.string(), "value": pa.float64()}
_REQUIRED_COLUMNS = {"scores": _SCORE_COLUMNS, "curves": {"epoch": pa.int64()} | _SCORE_COLUMNS}


@contextmanager
def open_collector(sources: list[Source], metadata: dict[str, Any]) -> Iterator[Callable[[str, Path], None]]:
    """Yields a function that writes a named table, with the rows of every source under its labels."""

    def collect_table(table: str, output: Path) -> None:
        schema = _build_schema(complete, table, labels.schema)
        write_batches(output, schema, _read_labelled_rows(complete, table, labels, schema), metadata)

    _open_shard.cache_clear()
    labels = _build_label_table([source["labels"] for source in sources])
    by_hash = {source["configuration"]: source for source in sources}
    with TemporaryDirectory() as directory:
        complete = [_derive_missing_repeats(source, by_hash, Path(directory)) for source in sources]
        yield collect_table
    _open_shard.cache_clear()


def _derive_missing_repeats(source: Source, sources: dict[str, Source], directory: Path) -> Source:
    """`source` with the repeats that no shard holds, computed from its upstream configurations' rows."""
    repeats = [repeat for path, start, stop in source["parts"] if not path for repeat in range(start, stop)]
    if not repeats or not source["fit"]:
        return source
    require_planned_code([source["fit"]])
    function, spec = load_fit(source["fit"])
    shard = directory / f"{source['configuration']}.zip"
    writer = ShardWriter(shard)
    upstream = [_iterate_repeats(sources[key], set(repeats)) for key in source["fit"]["upstream"]]
    for repeat, *tables in zip(repeats, *upstream, strict=True):
        writer.add_fit(source["configuration"], repeat, run_fit(function, spec, repeat, tables))
        writer.end_repeat()
    writer.finish()
    return source | {"parts": [(path or str(shard), start, stop) for path, start, stop in source["parts"]]}


def _iterate_repeats(source: Source, repeats: set[int]) -> Iterator[pa.Table]:
    """The rows of `UPSTREAM_TABLE` for each of `repeats`; there may be none, and then perhaps no columns."""
    for segments, start, stop in _resolve_parts(source):
        for segment in segments:
            selected = sorted(repeats.intersection(range(max(start, segment.start), min(stop, segment.stop))))
            file = _open_member(segment, UPSTREAM_TABLE) if selected else None
            rows = file.read() if file else None
            for repeat in selected:
                yield pa.table({}) if rows is None else rows.filter(pc.equal(rows["repeat"], repeat))


def _build_schema(sources: list[Source], table: str, labels: pa.Schema) -> pa.Schema:
    schemas = {file.schema_arrow for source in sources for file, _ in _open_members(source, table)}
    required = pa.schema({"repeat": pa.int64()} | _REQUIRED_COLUMNS.get(table, {}))
    widest_first = sorted(schemas, key=lambda schema: (-len(schema), schema.names))
    unified = pa.unify_schemas([required, *widest_first], promote_options="permissive")
    return pa.schema([*labels, *(field for field in unified if field.name not in labels.names)])


def _read_labelled_rows(
    sources: list[Source], table: str, labels: pa.Table, schema: pa.Schema
) -> Iterator[pa.Table]:
    types = dict(zip(schema.names, schema.types, strict=True))
    for index, source in enumerate(sources):
        source_labels = {name: labels[name][index] for name in source["labels"]}
        for file, repeats in _open_members(source, table):
            rows = file.read(use_threads=False)
            if repeats:
                rows = rows.filter(
                    (pc.field("repeat") >= repeats.start) & (pc.field("repeat") < repeats.stop)
                )
            columns = dict(zip(rows.column_names, rows.columns, strict=True))
            columns |= {name: pa.repeat(value, len(rows)) for name, value in source_labels.items()}
            columns |= {name: pa.nulls(len(rows), types[name]) for name in types.keys() - columns.keys()}
            yield pa.table(columns, schema)


def _build_label_table(rows: list[dict[str, Any]]) -> pa.Table:
    """One row for each configuration. A label that mixes text and numbers (`100`, `full`) becomes text."""
    columns = {}
    for name in dict.fromkeys([*layout.STANDARD_LABELS, *(name for row in rows for name in row)]):
        values = [row.get(name) for row in rows]
        if any(isinstance(value, str) for value in values) or all(value is None for value in values):
            columns[name] = pa.array([v if v is None else str(v) for v in values], pa.string())
        else:
            columns[name] = pa.array(values)
    return pa.table(columns)


def _open_members(source: Source, table: str) -> Iterator[tuple[pq.ParquetFile, range | None]]:
    """Each stored piece of the table, with the repeats to keep unless all are used.

    A piece that is used whole is not filtered, so its rows may have a `repeat` column of their own.
    """
    for segments, start, stop in _resolve_parts(source):
        for segment in segments:
            if file := _open_member(segment, table):
                yield file, None if start <= segment.start and segment.stop <= stop else range(start, stop)


def _resolve_parts(source: Source) -> Iterator[tuple[list[Segment], int, int]]:
    """The segments of each part. There are several if its job wrote checkpoints."""
    for path, start, stop in source["parts"]:
        assert path
        stored = _open_shard(path)[1].get(source["configuration"], [])
        segments = [segment for segment in stored if segment.start < stop and start < segment.stop]
        if sum(min(each.stop, stop) - max(each.start, start) for each in segments) != stop - start:
            raise _build_damage_error(path)
        yield segments, start, stop


def _open_member(segment: Segment, table: str) -> pq.ParquetFile | None:
    try:
        return pq.ParquetFile(
            pa.BufferReader(_open_shard(segment.path)[0].read(segment.get_member_name(table)))
        )
    except KeyError:
        return None
    except zipfile.BadZipFile:
        raise _build_damage_error(segment.path) from None


@lru_cache(maxsize=128)
def _open_shard(path: str) -> tuple[zipfile.ZipFile, dict[str, list[Segment]]]:
    """The archive, and its segments in order by configuration."""
    if not (segments := read_segments(Path(path))):
        raise _build_damage_error(path)
    by_configuration: dict[str, list[Segment]] = {}
    for segment in sorted(segments):
        by_configuration.setdefault(segment.configuration, []).append(segment)
    return zipfile.ZipFile(path), by_configuration


def _build_damage_error(path: str) -> InputError:
    return InputError(f"the shard {path} is damaged or missing; the same command fits it again")
