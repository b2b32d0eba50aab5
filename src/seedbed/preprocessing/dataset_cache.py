"""The fields of a `SupervisedDataset` on disk, so that later jobs need neither Parquet nor pandas."""

import json
import zipfile
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np

from seedbed import layout
from seedbed.files import write_atomically
from seedbed.fingerprint import hash_code, hash_values
from seedbed.preprocessing.split_decision import SplitDecision
from seedbed.protocols.roles import DataReference

_JSON_MEMBER = "json"


def get_cache_path(data: DataReference) -> Path:
    """The name is a hash of the prepared table and the code, then a hash of the columns' roles."""
    status = layout.get_data_path(data.dataset).stat()
    code = hash_code("seedbed.preprocessing.supervised:load_supervised_dataset")
    version = hash_values(status.st_mtime_ns, status.st_size, code)
    roles = hash_values(data.model_dump(mode="json"))
    return layout.STATE / "datasets" / data.dataset / f"{version}-{roles}.npz"


def read_cached_fields(path: Path) -> dict[str, Any] | None:
    """None if the file is missing or damaged."""
    try:
        with path.open("rb") as file, np.load(file) as archive:
            arrays = dict(archive)
        fields = json.loads(arrays.pop(_JSON_MEMBER).tobytes())
    except OSError, ValueError, EOFError, KeyError, zipfile.BadZipFile:
        return None
    decision: dict[str, Any] = {
        name: tuple(value) if isinstance(value, list) else value
        for name, value in fields["split_decision"].items()
    }
    return (fields | arrays) | {
        "levels": {int(column): levels for column, levels in fields["levels"].items()},
        "dates": tuple(fields["dates"]),
        "cyclic_dates": tuple(fields["cyclic_dates"]),
        "split_decision": SplitDecision(**decision),
    }


def write_cached_fields(path: Path, fields: dict[str, Any]) -> None:
    """Also removes the files of earlier versions of the table.

    Nothing is written if a value is neither JSON nor a numeric array, such as a column of free text.
    """
    arrays: dict[str, Any] = {name: value for name, value in fields.items() if isinstance(value, np.ndarray)}
    others = {name: value for name, value in fields.items() if name not in arrays}
    with suppress(OSError, TypeError, ValueError):
        for existing in path.parent.glob("*.npz"):
            if existing.name.partition("-")[0] != path.name.partition("-")[0]:
                existing.unlink(missing_ok=True)
        text = json.dumps(others | {"split_decision": asdict(fields["split_decision"])})
        arrays[_JSON_MEMBER] = np.frombuffer(text.encode(), np.uint8)
        with write_atomically(path) as partial, partial.open("wb") as file:
            np.savez(file, allow_pickle=False, **arrays)
