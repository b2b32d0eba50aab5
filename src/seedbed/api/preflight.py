"""Checks of a comparison against its data, so that invalid input fails before any file is written."""

import math
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from seedbed.api.preflight_cache import PreflightResult
from seedbed.config.root import Config
from seedbed.datasets.table import TableFile, build_table_metadata, read_table_file
from seedbed.errors import InputError
from seedbed.execution.preparation import complete_preparation, plan_preparation
from seedbed.io.column_names import find_column, format_names
from seedbed.io.decisions import format_decision
from seedbed.io.limits import MAX_LEVELS
from seedbed.metrics.scoring import compute_score, get_task_name
from seedbed.plugins import import_object
from seedbed.preprocessing.splitting import split_rows
from seedbed.preprocessing.supervised import SupervisedDataset, build_supervised_dataset
from seedbed.preprocessing.targets import describe_task
from seedbed.preprocessing.user_transform import FittedTransform, transform_dataset
from seedbed.protocols.metric import METRICS
from seedbed.studies.compare.study import Compare
from seedbed.studies.compare.submissions.form import Prediction, load_submission_template
from seedbed.text import format_count, quote_text

_SINGLE_COLUMN_KEYS = ("group", "time", "weight", "split_column")
_MIN_CODE_COUNT = 20
_NON_INPUT_ROLES = {
    "id": "Excluded as ids",
    "constant": "Excluded as constants",
    "text": "Free text, which becomes inputs only where that helps on held-out rows",
}


def run_preflight(name: str, config: Config) -> tuple[PreflightResult, Callable[[], None]]:
    """Also returns a function that stores the parsed table, which spares the workflow its `prepare` job."""
    study, source = config.studies[name], config.catalog.datasets[name]
    if not (isinstance(study, Compare) and isinstance(source, TableFile) and name in study.dataset):
        raise InputError(f"the study '{name}' must have kind: compare and use the table data set '{name}'")
    for import_path in study.list_import_paths():
        import_object(import_path)
    job = plan_preparation(config.catalog, name)  # hashes the file before it is read, as the workflow does
    table = read_table_file(source)
    column_names = _resolve_column_names(list(table.frame), study, source)
    metadata = source.add_descriptions(list(table.frame), build_table_metadata(table, source))
    row_count, column_count = table.frame.shape
    messages = [
        f"Read {source.path}: {format_count(row_count, 'row')}, {format_count(column_count, 'column')}.",
        *_list_decisions(metadata["decisions"]),
    ]
    datasets = [
        build_supervised_dataset(table.frame, metadata, reference)
        for reference in study.get_data_references(f"studies.{name}", config.catalog)
        if reference.dataset == name
    ]
    transforms = []
    for dataset in datasets:
        indices = split_rows(dataset, study, np.random.default_rng(0))
        transformed, transform = transform_dataset(dataset, indices.train, indices.validation)
        transforms += [transform] if transform else []
        _check_metric(study.metric, dataset)
        description = _describe_dataset(transformed, is_task_inferred=source.task == "auto")
        messages += [line for line in description if line not in messages]
    messages += _list_non_inputs(metadata, [dataset.get_column_name("target") for dataset in datasets])
    messages += _list_possible_codes(metadata, row_count, datasets[0].roles)
    if study.test:
        messages += _check_test_file(study, study.test, metadata["schema"], datasets, transforms)
    result = PreflightResult(
        messages, column_names, math.ceil(_select_repeats(datasets) / (study.folds or 1))
    )
    return result, partial(complete_preparation, job, table.frame, metadata)


def _resolve_column_names(columns: list[str], study: Compare, source: TableFile) -> dict[str, str]:
    given = {"target": study.target or (), "drop": source.drop}
    given |= {key: (column,) for key in _SINGLE_COLUMN_KEYS if (column := getattr(source, key))}
    names = {column: find_column(columns, column, key) for key in given for column in given[key]}
    if both := {names[column] for column in given["target"]} & {names[column] for column in given["drop"]}:
        raise InputError(f"Column {quote_text(both.pop())} is named for both target and drop.")
    return names


def _check_metric(metric: str, dataset: SupervisedDataset) -> None:
    if metric == "auto":
        return
    task, target = get_task_name(len(dataset.classes)), quote_text(dataset.get_column_name("target"))
    if task not in METRICS[metric].tasks:
        valid = ", ".join(name for name in METRICS if task in METRICS[name].tasks)
        raise InputError(
            f"metric: '{metric}' does not suit the {task} target {target}; use one of {valid}, or set --task"
        )
    if task == "regression" and np.isnan(compute_score(metric, dataset.y, np.roll(dataset.y, 1))):
        raise InputError(
            f"metric: '{metric}' is undefined for the values of {target}, whose minimum is "
            f"{dataset.y.min():g} and of which {np.sum(dataset.y == 0):,} are zero"
        )


def _describe_dataset(dataset: SupervisedDataset, is_task_inferred: bool) -> list[str]:
    target, inputs = quote_text(dataset.get_column_name("target")), format_count(len(dataset.names), "input")
    task = describe_task(dataset.classes, dataset.task_reason)
    override = " (--task overrides this)" if is_task_inferred else ""
    decision = dataset.split_decision
    return [
        f"Predicting {target} from {inputs}. The task is {task}{override}.",
        *dataset.describe_excluded_rows().values(),
        decision.reason + (" --split random overrides this." if decision.is_detected else ""),
    ]


def _list_decisions(decisions: list[dict[str, Any]]) -> list[str]:
    return [f"  {format_decision(decision)}" for decision in decisions if decision["changes_data"]]


def _list_non_inputs(metadata: dict[str, Any], targets: list[str]) -> list[str]:
    columns = [column for column in metadata["columns"] if column["column"] not in targets]
    return [
        f"{description}: {format_names(names, 8)}."
        for role, description in _NON_INPUT_ROLES.items()
        if (names := [quote_text(column["column"]) for column in columns if column["role"] == role])
    ]


def _list_possible_codes(metadata: dict[str, Any], row_count: int, roles: dict[str, str]) -> list[str]:
    """The notes on ids and numbers with many repeating values, which may be levels."""
    return [
        f"  {column['column']}: {column['note']}"
        for column in metadata["columns"]
        if column["note"]
        and (column["role"] == "id" or (column["role"] == "input" and column["type"] == "number"))
        and roles.get(column["column"], "group") == "group"
        and _MIN_CODE_COUNT <= column["distinct"] <= min(MAX_LEVELS, row_count / 2)
    ]


def _check_test_file(
    study: Compare,
    test_path: str,
    schema: dict[str, Any],
    datasets: list[SupervisedDataset],
    transforms: list[FittedTransform],
) -> list[str]:
    """Fill the submission with placeholders, which raises every error that real predictions would."""
    inputs = list(dict.fromkeys(name for dataset in datasets for name in dataset.names))
    template = load_submission_template(test_path, study.sample_submission, schema, inputs)
    for transform in transforms:
        transform.apply(template.test.frame)
    row_count = len(template.test.frame)
    placeholders = [
        Prediction.from_dataset(
            dataset, np.ones((row_count, len(dataset.classes)) if dataset.classes else row_count)
        )
        for dataset in datasets
    ]
    template.fill(placeholders, study.predict)
    return [f"Read {test_path}: {format_count(row_count, 'row')}.", *_list_decisions(template.decisions)]


def _select_repeats(datasets: list[SupervisedDataset]) -> int:
    """Small tables need many splits and can afford them. With a fixed test set only the model seeds vary."""
    cost = sum(each.inputs.size * (len(each.classes) if len(each.classes) > 2 else 1) for each in datasets)
    return 5 if datasets[0].has_fixed_test_set or cost > 1_000_000 else 10 if cost > 40_000 else 20
