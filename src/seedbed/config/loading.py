"""From YAML and Snakemake's overrides to a validated config."""

import difflib
import json
import re
from collections.abc import Mapping
from copy import deepcopy
from functools import lru_cache
from pathlib import Path
from typing import Any, get_args

lazy from ruamel.yaml import YAML, YAMLError

from seedbed import layout
from seedbed.claims.settings import validate_claims
from seedbed.config import limits
from seedbed.config.merging import merge_configs, parse_untyped_values
from seedbed.config.models import build_model_reference, resolve_model
from seedbed.config.root import Config, Preset, Root
from seedbed.config.validation import require_choice, require_mapping, validate_block
from seedbed.errors import InputError
from seedbed.fingerprint import hash_file
from seedbed.layout import RULE_NAMES
from seedbed.plugins import load_plugins
from seedbed.protocols.dataset import DATASET_KINDS
from seedbed.protocols.figure import FIGURES, StudyPlan
from seedbed.protocols.study_type import STUDY_TYPES, Catalog, FitConfiguration, StudyType
from seedbed.settings import Settings
from seedbed.sources import load_source_cache

NAME_PATTERN = r"[A-Za-z][A-Za-z0-9_-]{0,59}"

type Layers = list[dict[str, Any]]
"""Configs in order of increasing precedence."""


def read_yaml(path: Path) -> dict[str, Any]:
    """Parse as YAML 1.2, in which `1e-3` is a number, `no` is a string and a duplicate key is an error."""
    limits.check_config_file_size(path)
    return deepcopy(_parse_yaml(path, path.read_bytes()))


@lru_cache(maxsize=8)
def _parse_yaml(path: Path, _content: bytes) -> dict[str, Any]:
    """Cached by content, because a command reads the config several times and the parser is slow."""
    try:
        content = YAML(typ="safe").load(path) or {}
    except YAMLError as error:
        message = str(error).partition("To suppress")[0].strip()
        raise InputError(f"{path} is not valid YAML: {message}") from None
    limits.check_value_count(str(path), content)
    return require_mapping(str(path), content)


def read_builtin_config() -> dict[str, Any]:
    """Cached on disk, because parsing it would be a sixth of planning."""
    key, stored = f"config {hash_file(layout.BUILTIN_CONFIG)}", load_source_cache()
    if key not in stored:
        config = read_yaml(layout.BUILTIN_CONFIG)
        # In a checkout users edit this file, and JSON lacks dates and keys that are not strings.
        if json.loads(json.dumps(config, default=str)) != config:
            return config
        stored[key] = config
    return deepcopy(stored[key])


def read_directory_config() -> dict[str, Any]:
    """The local config.yaml plus the built-in data sets and models; without one, the built-in config."""
    builtin, local_path = read_builtin_config(), Path("config.yaml")
    if not local_path.exists() or local_path.samefile(layout.BUILTIN_CONFIG):
        return builtin
    local = read_yaml(local_path)
    shared = {
        key: builtin[key] | require_mapping(key, local.get(key) or {}) for key in ("datasets", "models")
    }
    return builtin | local | shared


def load_config(overrides: Mapping[str, Any], base: Mapping[str, Any] | None = None) -> Config:
    """Validate everything and expand each study, so that no job starts with an invalid config."""
    limits.check_value_count("the config", overrides)
    layers = [read_directory_config() if base is None else dict(base), parse_untyped_values(overrides)]
    root = validate_block(Root, merge_configs(*layers), "")
    load_plugins(root.plugins)
    for preset in get_args(Preset):  # report an invalid key even if its preset is not selected
        if preset != root.preset:
            _validate_section(layers, preset, "datasets", DATASET_KINDS, "table")
            _validate_section(layers, preset, "studies", STUDY_TYPES, "grid")

    catalog = Catalog(
        root.seed, _validate_section(layers, root.preset, "datasets", DATASET_KINDS, "table"), {}
    )
    for name, block in _merge_section(layers, root.preset, "models").items():
        catalog.models[name] = resolve_model(f"models.{name}", name, block, catalog.models)
        build_model_reference(f"models.{name}", catalog.models[name])
    studies = _validate_section(layers, root.preset, "studies", STUDY_TYPES, "grid")
    configurations = _expand_studies(studies, catalog)
    validate_claims({name: claim for name, claim in root.claims.items() if claim}, studies, configurations)
    return Config(root, catalog, studies, configurations)


def _merge_section(layers: Layers, preset: str, section: str) -> dict[str, dict[str, Any]]:
    """Each layer's preset patches are applied to it first, so that an override takes precedence over them."""
    blocks: dict[str, Any] = {}
    for layer in layers:
        for name, block in require_mapping(section, layer.get(section) or {}).items():
            where = f"{section}.{name}"
            if not isinstance(name, str) or not re.fullmatch(NAME_PATTERN, name):
                raise InputError(
                    f"{where}: a name starts with a letter and has only letters, digits, _ and -"
                )
            if block is None:
                blocks.pop(name, None)
                continue
            block = require_mapping(where, block)
            patches = require_mapping(f"{where}.presets", block.pop("presets", {}))
            for key in patches:
                require_choice(f"{where}.presets", "preset", key, get_args(Preset))
            patch = require_mapping(f"{where}.presets.{preset}", patches.get(preset, {}))
            blocks[name] = merge_configs(blocks.get(name, {}), merge_configs(block, patch))
    return blocks


def _validate_section[Block: Settings](
    layers: Layers, preset: str, section: str, kinds: Mapping[str, type[Block]], default_kind: str
) -> dict[str, Block]:
    validated = {}
    blocks = _merge_section(layers, preset, section)
    for name, block in blocks.items():
        where = f"{section}.{name}"
        kind = kinds[require_choice(f"{where}.kind", "kind", block.pop("kind", default_kind), kinds)]
        for key in block:
            require_choice(where, "key", key, [*kind.model_fields, "kind", "presets"])
        if name not in (layers[0].get(section) or {}) and not _has_required_keys(kind, block):
            # An incomplete override most likely misspells the name of an existing block.
            _reject_misspelled_name(section, name, sorted(set(blocks) - {name}))
        validated[name] = validate_block(kind, block, where)
    return validated


def _has_required_keys(kind: type[Settings], block: dict[str, Any]) -> bool:
    return all(key in block for key, field in kind.model_fields.items() if field.is_required())


def _reject_misspelled_name(section: str, name: str, other_names: list[str]) -> None:
    if difflib.get_close_matches(name, other_names, cutoff=0.8):
        require_choice(section, "name", name, other_names)


def _expand_studies(studies: dict[str, StudyType], catalog: Catalog) -> dict[str, list[FitConfiguration]]:
    counts = {}
    for name, study in studies.items():
        limits.check_repeats(f"studies.{name}.repeats", study.repeats)
        configuration_count, fit_count = study.count_fits(f"studies.{name}", catalog)
        counts[name] = configuration_count, fit_count * study.repeats
    limits.check_planned_work(counts)
    configurations = {name: _expand_study(name, study, catalog) for name, study in studies.items()}
    for name, built in configurations.items():  # `count_fits` is optional, and may underestimate
        fit_count = sum(each.repeats or studies[name].repeats for each in built)
        counts[name] = len(built), max(fit_count, counts[name][1])
    limits.check_planned_work(counts)
    return configurations


def _expand_study(name: str, study: StudyType, catalog: Catalog) -> list[FitConfiguration]:
    where = f"studies.{name}"
    if name in RULE_NAMES:
        raise InputError(f"{where}: '{name}' is a rule of the workflow; give the study another name")
    for figure in study.get_figure_names():
        require_choice(f"{where}.figures", "figure", figure, FIGURES)
    # A value that a sweep lists twice gives one configuration.
    unique = {tuple(each.labels.items()): each for each in study.build_configurations(where, catalog)}
    plan = StudyPlan(
        tables=[*study.get_table_names(), *study.get_summary_names()],
        labels=[each.labels for each in unique.values()],
        settings=study.resolve_settings(catalog),
        datasets=[catalog.datasets[key] for key in dict.fromkeys(c.dataset for c in unique.values()) if key],
    )
    for figure in study.get_figure_names():
        if requirement := FIGURES[figure].find_unmet_requirement(plan):
            raise InputError(f"{where}.figures: '{figure}' requires {requirement}")
    return list(unique.values())
