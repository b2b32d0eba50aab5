"""seedbed's own source files, and a cache on disk of values that depend on nothing else."""

import hashlib
import os
import sys
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

from seedbed.files import get_cache_directory, read_json_cache, write_json

PACKAGE_DIRECTORY = Path(__file__).parent


@cache
def read_package_sources() -> dict[str, bytes]:
    """By path relative to the package, in sorted order."""
    sources = {}
    for directory, subdirectories, names in os.walk(PACKAGE_DIRECTORY):
        subdirectories[:] = [name for name in subdirectories if name not in ("__pycache__", "bundle")]
        prefix = directory[len(str(PACKAGE_DIRECTORY)) + 1 :]
        for name in names:
            # An editor's lock file may end in `.py`, and be a broken link.
            if name.endswith(".py") and not name.startswith("."):
                with open(f"{directory}/{name}", "rb", buffering=0) as file:  # noqa: PTH123 (twice as fast)
                    sources[f"{prefix}/{name}" if prefix else name] = file.read()
    return dict(sorted(sources.items(), key=lambda item: item[0].split("/")))


@cache
def hash_package_sources() -> str:
    digest = hashlib.sha256(sys.version.encode())
    for path, source in read_package_sources().items():
        digest.update(f"{path}\0{len(source)}\0".encode() + source)
    return digest.hexdigest()


@cache
def load_source_cache() -> dict[str, Any]:
    """JSON values that were saved while the source was as it is now. Callers add to the mapping."""
    return read_json_cache(_get_cache_path()).get(hash_package_sources(), {})


def save_source_cache() -> None:
    """For jobs and later runs. An unwritable cache costs only time."""
    content = {hash_package_sources(): load_source_cache()}
    if content != read_json_cache(_get_cache_path()):
        with suppress(OSError):
            write_json(_get_cache_path(), content)


def _get_cache_path() -> Path:
    return get_cache_directory() / "derived_from_source.json"
