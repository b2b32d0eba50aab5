"""The stored result of a preflight, so that an unchanged command reads no table and imports no model.

The workflow repeats every check that affects a result; this cache only replays messages and defaults.
"""

from pathlib import Path
from typing import NamedTuple

from seedbed import layout
from seedbed.api.study_file import StudyFile
from seedbed.files import read_json_cache
from seedbed.fingerprint import hash_file, hash_values
from seedbed.sources import hash_package_sources


class PreflightResult(NamedTuple):
    messages: list[str]
    """What was read and decided."""
    column_names: dict[str, str]
    """Each column name in the settings -> its spelling in the file."""
    default_repeats: int


def get_cache_path(name: str) -> Path:
    return layout.STATE / "preflight" / f"{name}.json"


def compute_cache_key(study_file: StudyFile) -> str | None:
    """A hash of the settings and input files; None if users' code can affect the messages."""
    dataset, study = (study_file.config[section][study_file.name] for section in ("datasets", "studies"))
    if dataset.get("transform"):
        return None
    names = (dataset.get("path"), study.get("test"), study.get("sample_submission"), "config.yaml")
    paths = [Path(str(name)).expanduser() for name in names]
    file_hashes = [hash_file(path) if path.is_file() else None for path in paths]
    return hash_values(repr(study_file.config), file_hashes, hash_package_sources())


def read_cached_preflight(name: str, key: str | None) -> PreflightResult | None:
    cache = read_json_cache(get_cache_path(name))
    return PreflightResult(**cache[key]) if key in cache else None
