"""The file that stores a study, and the merge of a command's arguments into it.

The file's last line lists the keys that arguments set, each with a hash of its value. The next command
removes those that it omits, unless their value was edited. All other content is preserved.
"""

import json
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from seedbed.api.yaml_document import ABSENT, KeyPath, YamlDocument, convert_to_plain
from seedbed.config.validation import require_choice
from seedbed.errors import InputError
from seedbed.fingerprint import hash_values

STUDY_DIRECTORY = Path("comparisons")
_RECORD_PREFIX = "# Set by arguments: "
_RECORD_PATTERN = re.compile(rf"^{_RECORD_PREFIX}(\{{.*\}})\r?\n?", re.MULTILINE)
_TEMPLATE = """\
# A study stored by seedbed. Edit it, then repeat the command or run:
#   seedbed run {name} --cores all --configfile {path}
# Only the fits that an edit affects run again.
report: false
"""


@dataclass(frozen=True)
class StudyChanges:
    """What one command or call sets in a study file. Paths start at the file's root."""

    arguments: dict[KeyPath, Any]
    """Values that apply until a later command omits them."""
    defaults: dict[KeyPath, Any] = field(default_factory=dict)
    """Values for keys that neither an argument nor an edit sets."""
    first_models: dict[str, Any] = field(default_factory=dict)
    """Arguments that insert models before the study's other models."""
    edits: dict[KeyPath, Any] = field(default_factory=dict)
    """Values that persist, as if they were typed into the file."""


@dataclass(frozen=True)
class StudyFile:
    """The new content of a study file, before it is written."""

    name: str
    previous_text: str | None
    text: str
    config: dict[str, Any]
    messages: list[str] = field(default_factory=list)
    """Which settings of the previous content were kept or removed."""
    cache_writers: list[Callable[[], None]] = field(default_factory=list)
    """They store what was computed to check it, and are called when it is written."""

    @property
    def path(self) -> Path:
        return get_study_file_path(self.name)


def get_study_file_path(name: str) -> Path:
    return STUDY_DIRECTORY / f"{name}.yaml"


def read_study_text(name: str) -> str | None:
    path = get_study_file_path(name)
    try:
        return path.read_text(encoding="utf-8") if path.exists() else None
    except UnicodeDecodeError:
        raise InputError(f"{path} is not valid UTF-8") from None


def merge_study_file(name: str, changes: StudyChanges) -> StudyFile:
    """Apply `changes` to the study's file, or to a new one. Nothing is written."""
    path, previous_text = get_study_file_path(name), read_study_text(name)
    text = previous_text or _TEMPLATE.format(name=name, path=path)
    document = YamlDocument(_RECORD_PATTERN.sub("", text), str(path))
    kind_path = ("studies", name, "kind")
    if document.get_value(kind_path) not in (ABSENT, (changes.defaults | changes.arguments).get(kind_path)):
        text = _TEMPLATE.format(name=name, path=path)  # --replace, on a study of another kind
        document = YamlDocument(text, str(path))
    unedited = [
        key_path
        for key_path, digest in _parse_record(text, name).items()
        if _hash_value(document.get_value(key_path)) == digest
    ]
    models_path = ("studies", name, "models")
    model_paths = [(*models_path, model) for model in changes.first_models]
    requested = {*changes.arguments, *changes.defaults, *changes.edits, *model_paths}
    removed = [key_path for key_path in unedited if key_path not in requested]
    default_models = changes.defaults.get(models_path, ())
    for key_path in removed:
        document.set_value(key_path, ABSENT)
        if key_path[:-1] == models_path and key_path[-1] in default_models:
            document.set_value(key_path, key_path[-1])  # it stays in the study, but is no longer the first

    assigned = {
        key_path: value
        for key_path, value in changes.defaults.items()
        if key_path in unedited or document.get_value(key_path) is ABSENT
    } | changes.arguments
    if changes.first_models and models_path in assigned:
        other_models = {model: model for model in default_models if model not in changes.first_models}
        assigned[models_path] = changes.first_models | other_models
    # The list of models is replaced before models are inserted into it or changed.
    edits = dict(changes.edits)
    whole_list = {models_path: edits.pop(models_path)} if models_path in edits else {}
    for key_path, value in (assigned | whole_list).items():
        document.set_value(key_path, value)
    for model, block in reversed(changes.first_models.items()):
        _insert_model(document, (*models_path, model), block)
    given = assigned | dict(zip(model_paths, changes.first_models.values(), strict=True))
    _apply_edits(document, models_path, edits)

    record = {_format_record_key(key): _hash_value(given[key]) for key in given if key not in changes.edits}
    messages = []
    if kept := _list_kept_settings(document, name, changes, {*given, *changes.edits}):
        messages.append(f"Kept from {path}: {', '.join(kept)}.")
    if removed:
        keys = ", ".join(_format_key(key_path) for key_path in removed)
        messages.append(f"Removed from {path}, because only earlier arguments set them: {keys}.")
    new_text = f"{document.dump()}{_RECORD_PREFIX}{json.dumps(record)}\n"
    return StudyFile(name, previous_text, new_text, convert_to_plain(document.root), messages)


def _format_record_key(path: KeyPath) -> str:
    """The dotted path without the study's name."""
    return ".".join(map(str, (path[0], *path[2:])))


def _parse_record(text: str, name: str) -> dict[KeyPath, str]:
    match = _RECORD_PATTERN.search(text)
    try:
        record = json.loads(match[1]) if match else {}
    except ValueError:
        record = {}  # without a valid record, every key counts as edited and is kept
    paths = (key.split(".") for key in record)
    return {
        (section, name, *keys) if keys else (section,): digest
        for (section, *keys), digest in zip(paths, record.values(), strict=True)
    }


def _hash_value(value: Any) -> str:
    return hash_values(repr(convert_to_plain(value)))[:6]


def _convert_models_to_mapping(document: YamlDocument, models_path: KeyPath) -> None:
    models = document.get_value(models_path)
    if isinstance(models, list):
        document.set_value(models_path, {str(model): model for model in models})


def _insert_model(document: YamlDocument, model_path: KeyPath, block: Any) -> None:
    """Make a model the first. If the file has the same model with further keys, those are preserved."""
    _convert_models_to_mapping(document, model_path[:-1])
    existing = document.get_value(model_path)
    expected = {"like": block} if isinstance(block, str) else block
    is_same = isinstance(existing, Mapping) and all(existing.get(key) == expected[key] for key in expected)
    document.set_value(model_path, existing if is_same else block, first=True)


def _apply_edits(document: YamlDocument, models_path: KeyPath, edits: dict[KeyPath, Any]) -> None:
    depth = len(models_path) + 1
    for key_path, value in edits.items():
        if key_path[: depth - 1] == models_path:
            _convert_models_to_mapping(document, models_path)
            model_path = key_path[:depth]
            block, is_nested = document.get_value(model_path), len(key_path) > depth
            is_declared = any((*model_path, key) in edits for key in ("kind", "like"))
            if block is ABSENT and (value in (ABSENT, None) or is_nested) and not is_declared:
                # A misspelled name would otherwise add a model, or remove none.
                require_choice("models", "model", model_path[-1], document.get_value(models_path))
            if isinstance(block, str) and is_nested:
                document.set_value(model_path, {"like": block})
        document.set_value(key_path, value)


def _list_kept_settings(
    document: YamlDocument, name: str, changes: StudyChanges, given: set[KeyPath]
) -> list[str]:
    """The settings that take effect although this command does not give them."""
    models_path = ("studies", name, "models")
    paths: list[KeyPath] = [
        (section, name, key)
        for section in ("datasets", "studies")
        if isinstance(block := document.get_value((section, name)), Mapping)
        for key in block
    ]
    paths += [(key,) for key in document.root if key not in ("report", "datasets", "studies")]
    models = document.get_value(models_path)
    if isinstance(models, Mapping) and models_path not in given:
        paths += [(*models_path, model) for model, block in models.items() if block != model]
        if set(models) >= set(changes.defaults.get(models_path, ())):
            paths.remove(models_path)
    return [
        _format_key(path)
        for path in paths
        if not any(key_path[: len(path)] == path for key_path in given)
        and document.get_value(path) != changes.defaults.get(path)
    ]


def _format_key(path: KeyPath) -> str:
    return ".".join(map(str, path[2:] or path))
