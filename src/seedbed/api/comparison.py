"""From the arguments of a comparison to its study file."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any

from seedbed.api.preflight_cache import compute_cache_key, get_cache_path, read_cached_preflight
from seedbed.api.running import load_study_config
from seedbed.api.study_file import StudyChanges, StudyFile, merge_study_file
from seedbed.api.yaml_document import KeyPath
from seedbed.config.root import Root
from seedbed.config.validation import require_choice
from seedbed.datasets.table import TableFile
from seedbed.errors import InputError
from seedbed.files import write_json
from seedbed.studies.compare.study import DEFAULT_MODELS, Compare
lazy from seedbed.api.preflight import run_preflight

_COLUMN_KEYS = ("target", "group", "time", "drop", "weight", "split_column")


@dataclass(frozen=True)
class ComparisonRequest:
    """The arguments of `seedbed compare` or `compare_models`."""

    table_path: Path
    settings: dict[str, Any]
    """Keys of the study, of its data set or of the config's root."""
    first_models: dict[str, Any] = field(default_factory=dict)
    edits: dict[str, Any] = field(default_factory=dict)
    """Dotted key -> value, from `--set`."""


def prepare_comparison(name: str, request: ComparisonRequest) -> StudyFile:
    """Merge `request` into the study's file, and check the result against the data. Nothing is written."""
    arguments = {"path": str(request.table_path)} | request.settings
    changes = StudyChanges(
        arguments={resolve_key_path(name, key, "settings"): value for key, value in arguments.items()},
        defaults={
            ("datasets", name, "kind"): "table",
            ("studies", name, "kind"): "compare",
            ("studies", name, "dataset"): name,
            ("studies", name, "repeats"): 5,  # replaced below, when the table's size is known
            ("studies", name, "models"): list(DEFAULT_MODELS),
        },
        first_models=request.first_models,
        edits={resolve_key_path(name, key, "--set"): value for key, value in request.edits.items()},
    )
    draft = merge_study_file(name, changes)
    key = compute_cache_key(draft)
    cache_writers: list[Callable[[], None]] = []
    if (preflight := read_cached_preflight(name, key)) is None:
        preflight, write_prepared_table = run_preflight(name, load_study_config(draft))
        if key:
            cache_writers.append(partial(write_json, get_cache_path(name), {key: preflight._asdict()}))
        # Another spelling of a column changes the settings, and thus the table's fingerprint.
        if all(given == exact for given, exact in preflight.column_names.items()):
            cache_writers.append(write_prepared_table)
    exact_names = {
        path: _replace_names(value, preflight.column_names)
        for path, value in changes.arguments.items()
        if path[-1] in _COLUMN_KEYS
    }
    changes = replace(
        changes,
        arguments=changes.arguments | exact_names,
        defaults=changes.defaults | {("studies", name, "repeats"): preflight.default_repeats},
    )
    study_file = merge_study_file(name, changes)
    return replace(
        study_file, messages=[*preflight.messages, *study_file.messages], cache_writers=cache_writers
    )


def resolve_key_path(name: str, dotted_key: str, argument: str) -> KeyPath:
    """The path in the study file of a key of the study, of its data set or of the config's root."""
    parents: dict[str, KeyPath] = (
        dict.fromkeys(Root.model_fields, ())
        | dict.fromkeys(TableFile.model_fields, ("datasets", name))
        | dict.fromkeys(Compare.model_fields, ("studies", name))
    )
    key, *nested_keys = dotted_key.split(".")
    if key in DEFAULT_MODELS and nested_keys:  # as the description of an attempt abbreviates it
        raise InputError(f"{argument}: unknown key '{key}'; write models.{dotted_key}")
    require_choice(argument, "key", key, parents)
    return (*parents[key], key, *(int(each) if each.isdecimal() else each for each in nested_keys))


def _replace_names(value: Any, exact_names: Mapping[str, str]) -> Any:
    if isinstance(value, list):
        return list(dict.fromkeys(exact_names.get(item, item) for item in value))
    return exact_names.get(value, value)
