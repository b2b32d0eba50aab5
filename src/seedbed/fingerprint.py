"""Hashes of settings, files and code, which decide what is reused and what is computed again."""

import hashlib
import json
import sys
from functools import cache
from pathlib import Path
from typing import Any
lazy from importlib import metadata

lazy from seedbed.code_graph import summarize_closure
lazy from seedbed.plugins import get_import_path

# Import name -> distributions, where the names differ or a dependency also decides results.
_DISTRIBUTIONS = {
    "PIL": ("pillow",),
    "arff": ("liac-arff",),
    "numba": ("numba", "llvmlite"),
    "ruamel": ("ruamel.yaml",),
    "sklearn": ("scikit-learn", "scipy", "numpy"),
    "statsmodels": ("statsmodels", "scipy", "numpy"),
}
_RECORDED_DISTRIBUTIONS = (
    *("charset-normalizer", "lightgbm", "llvmlite", "matplotlib", "numba", "numpy", "pandas", "pyarrow"),
    *("python-calamine", "scikit-learn", "scipy", "seedbed", "statsmodels"),
)


def hash_values(*values: Any) -> str:
    """A short hash of JSON-serializable values."""
    return hashlib.sha256(json.dumps(values, sort_keys=True).encode()).hexdigest()[:16]


def hash_file(path: Path) -> str:
    """The SHA-256 of a file's bytes."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def hash_code(*definitions: Any) -> str:
    """A hash of these functions, classes or import paths and of every definition that they can reach.

    It has the form `source-libraries`. Source is that of seedbed, plugins and local modules; an installed
    library contributes its version. Comments, docstrings and formatting do not count.
    """
    source_hash, libraries = summarize_closure(list(map(get_import_path, definitions)))
    return f"{source_hash[:16]}-{hash_values({name: _get_import_versions(name) for name in libraries})}"


@cache
def get_library_version(distribution: str) -> str:
    return metadata.version(distribution)


def get_library_versions() -> dict[str, str]:
    """The versions that tables record."""
    versions = {name: get_library_version(name) for name in _RECORDED_DISTRIBUTIONS}
    return {"python": sys.version.split()[0]} | versions


@cache
def _get_import_versions(import_name: str) -> list[str]:
    """Empty for an optional library that is not installed."""
    try:
        return [get_library_version(name) for name in _DISTRIBUTIONS.get(import_name, (import_name,))]
    except metadata.PackageNotFoundError:
        return [get_library_version(name) for name in sorted({*_map_distributions().get(import_name, ())})]


@cache
def _map_distributions() -> dict[str, list[str]]:
    """Slow, because it reads the file list of every installed distribution."""
    return dict(metadata.packages_distributions())
