"""`model.json`: the description of a stored model, which suffices to fit it again."""

from pathlib import Path
from typing import Any

from pydantic import BaseModel, ValidationError

from seedbed import layout
from seedbed.errors import InputError
from seedbed.files import read_json
from seedbed.results.study import StudyResults

FORMAT_VERSION = 1
MANIFEST_FILE = "model.json"
TRAINING_FILE = "training.parquet"
CHECK_FILE = "check.parquet"
"""Training rows with known predictions, by which a loaded predictor is verified."""


class RefitSpec(BaseModel):
    """Everything besides the training table that determines one refit."""

    seed: int
    data: dict[str, Any]
    sampling: dict[str, Any]
    plan: dict[str, Any]


class StoredTarget(BaseModel):
    target: str
    """The column, as the training file spells it."""
    label: str
    """Its value in the `target` column of the result tables."""
    model: str
    refit: str
    """The candidate and the stopping point."""
    explanation: str
    """Why this model and this candidate were selected."""
    classes: list[str]
    class_values: list[bool | int | float | str]
    """The labels in the type that Python code expects."""
    threshold: float | None
    """For two classes, the lowest probability that gives the positive label."""
    prefers_probabilities: bool = False
    """Whether the study names a metric of probabilities, such as ROC-AUC."""
    id_columns: list[str]
    input_columns: list[str]
    spec: RefitSpec
    predictor_file: str | None
    """None if skops cannot store the fitted model."""
    check_predictions: list[Any]


class Manifest(BaseModel):
    format_version: int = FORMAT_VERSION
    versions: dict[str, str]
    plugins: list[str]
    import_paths: list[str]
    """Users' code that must be imported before a predictor is loaded."""
    training_schema: dict[str, Any]
    targets: list[StoredTarget]

    def list_input_columns(self) -> list[str]:
        return list(dict.fromkeys(column for target in self.targets for column in target.input_columns))


def read_manifest(directory: Path) -> Manifest:
    path = directory / MANIFEST_FILE
    try:
        content = read_json(path)
        if content["format_version"] > FORMAT_VERSION:
            raise InputError(
                f"{path} has format version {content['format_version']}, and this seedbed reads up to "
                f"{FORMAT_VERSION}; upgrade seedbed"
            )
        return Manifest.model_validate(content)
    except ValidationError, ValueError, KeyError, TypeError:
        raise InputError(f"{path} is damaged; delete it and run the study again") from None


def list_stored_targets(study: StudyResults) -> list[StoredTarget]:
    """Empty if the study stores no model."""
    directory = study.resolve_path(layout.get_model_directory(study.name))
    return read_manifest(directory).targets if (directory / MANIFEST_FILE).exists() else []
