"""Result tables on disk: atomic writes, and their metadata."""

import json
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq
lazy import pandas as pd

from seedbed.files import write_atomically
from seedbed.fingerprint import get_library_versions
from seedbed.results.format_version import FORMAT_VERSION, require_supported_version

_METADATA_KEY = b"seedbed"
_ROW_GROUP_SIZE = 200_000


def write_batches(
    path: Path, schema: pa.Schema, batches: Iterable[pa.Table], metadata: dict[str, Any]
) -> None:
    """Write a table that arrives in batches, with about one row group in memory."""
    metadata = {"format_version": FORMAT_VERSION, "versions": get_library_versions()} | metadata
    schema = schema.with_metadata({_METADATA_KEY: json.dumps(metadata)})
    with write_atomically(path) as partial, pq.ParquetWriter(partial, schema) as writer:
        pending: list[pa.Table] = []
        row_count = 0
        for batch in batches:
            pending.append(batch)
            row_count += len(batch)
            if row_count >= _ROW_GROUP_SIZE:
                writer.write_table(pa.concat_tables(pending))
                pending, row_count = [], 0
        if pending:
            writer.write_table(pa.concat_tables(pending))


def write_table(path: Path, frame: pd.DataFrame, metadata: dict[str, Any]) -> None:
    table = pa.Table.from_pandas(frame, preserve_index=False)
    write_batches(path, table.schema, [table], metadata)


def read_frame(path: Path) -> pd.DataFrame:
    """Like `pandas.read_parquet`, whose data set layer takes longer than reading a small table."""
    with pq.ParquetFile(path) as file:
        return file.read(use_threads=False).to_pandas(use_threads=False)


def read_metadata(path: Path) -> dict[str, Any]:
    """A table's format version, settings, source hash and library versions. A newer format is refused."""
    metadata = json.loads(pq.read_schema(path).metadata[_METADATA_KEY])
    require_supported_version(metadata["format_version"], path)
    return metadata
