"""Predictions of a stored model for new rows, for `seedbed predict` and `CompletedStudy.predict`."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

import pandas as pd

from seedbed import layout
from seedbed.errors import InputError
from seedbed.io.decisions import format_decision
from seedbed.io.schema import override_options
from seedbed.studies.compare.stored_model.loading import StoredModel
from seedbed.studies.compare.stored_model.manifest import MANIFEST_FILE
from seedbed.studies.compare.submissions.form import SubmissionTemplate, load_submission_template

type Announce = Callable[[str], None]


def open_stored_model(results_directory: Path, name: str, announce: Announce) -> StoredModel:
    models_directory = results_directory / layout.get_model_directory("").name
    names = sorted(path.parent.name for path in models_directory.glob(f"*/{MANIFEST_FILE}"))
    if name not in names:
        stored = (
            f"the studies that have one are {', '.join(names)}" if names else "`seedbed compare` stores one"
        )
        raise InputError(f"the study '{name}' has no stored model in {models_directory}; {stored}")
    return StoredModel(models_directory / name, announce)


def read_new_rows(
    model: StoredModel,
    source: pd.DataFrame | str | os.PathLike[str],
    sample_submission: str | None,
    read_options: dict[str, Any],
    announce: Announce,
) -> SubmissionTemplate:
    """Read and check `source` as a test file. `read_options` override those of the training file."""
    schema = override_options(model.manifest.training_schema, read_options)
    template = load_submission_template(
        source, sample_submission, schema, model.manifest.list_input_columns()
    )
    for decision in template.decisions:
        if decision["changes_data"]:
            announce(format_decision(decision))
    return template


def predict_frame(
    model: StoredModel,
    source: pd.DataFrame | str | os.PathLike[str],
    read_options: dict[str, Any],
    announce: Announce,
) -> pd.DataFrame:
    """A column for each target and for its class probabilities, with the index of `source`."""
    if not isinstance(source, pd.DataFrame | str | os.PathLike):
        raise InputError(f"frame: expected a DataFrame or a path, got {type(source).__name__}")
    template = read_new_rows(model, source, None, read_options, announce)
    predictions = [each._replace(ids=[]) for each in model.predict(template.test.frame)]
    output = template.build_frame(predictions, "auto")[0].iloc[:, 1:]  # the first column is a row number
    for target in model.manifest.targets:
        if target.classes:
            output[target.target] = output[target.target].map(
                dict(zip(target.classes, target.class_values, strict=True))
            )
    return output.set_axis(source.index) if isinstance(source, pd.DataFrame) else output
