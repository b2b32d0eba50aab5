"""One fit of one model on one split, and the rows that the study records about it."""

from dataclasses import replace
from functools import lru_cache
from typing import Any

lazy import numpy as np

from seedbed.protocols.diagnostic import DIAGNOSTICS, Trial
from seedbed.protocols.model import FitTask, Model, ModelError
from seedbed.protocols.roles import DataReference
from seedbed.protocols.study_type import UPSTREAM_TABLE
from seedbed.registry import is_builtin
lazy from seedbed.metrics import scoring
lazy from seedbed.models.cross_fitting import assign_validation_folds
lazy from seedbed.models.fitting import get_model_subsets, predict_or_fail, select_rows
lazy from seedbed.models.tuning import fit_best_candidate
lazy from seedbed.preprocessing.subsets import DataSplit, Subset, draw_data_split
lazy from seedbed.preprocessing.supervised import load_supervised_dataset
lazy from seedbed.results.rows import Tables, build_score_rows
lazy from seedbed.streams import SOURCES, Streams
lazy from seedbed.studies.compare.thresholds import DEFAULT_THRESHOLD, select_trial_threshold
lazy from seedbed.studies.grid.blocks import score_test_blocks
lazy from seedbed.studies.grid.requirements import check_data_requirements, reject_missing_validation
lazy from seedbed.studies.grid.selection import score_out_of_fold
lazy from seedbed.studies.grid.specs import Protocol, TrialSpec

MIN_TRAINING_SAMPLE, MAX_TRAINING_SAMPLE = 1000, 10_000


def fit_trial(spec: TrialSpec, repeat: int) -> Tables:
    split, task = prepare_repeat(spec, repeat)
    subsets = get_model_subsets(next(iter(spec.model.parse_candidates().values())), split)
    watch = dict(subsets) if "curves" in spec.record else {}
    task = replace(task, train=subsets["train"], validation=subsets.get("validation"), watch=watch)
    fitted, settings, candidates = fit_best_candidate(spec.model, task, subsets["test"])
    subsets["train"] = _select_scored_rows(spec, settings, subsets)
    fitted, predictions = predict_or_fail(fitted, [subset.x for subset in subsets.values()], task.classes)
    predicted = dict(zip(subsets, predictions, strict=True))
    trial = Trial(
        split.dataset, split, task, settings, fitted, predicted, subsets["test"].x, spec.judging_metric
    )
    tables = build_trial_tables(spec, trial, subsets["train"]) | {"candidates": candidates}
    if spec.cross_fit and split.validation and not fitted.has_failed:
        held_out = [
            predicted["validation"],
            predicted["test"],
            *([] if fitted.out_of_fold is None else fitted.out_of_fold),
        ]
        tables[UPSTREAM_TABLE] = [{"value": np.concatenate(held_out, dtype=np.float64).ravel()}]
    return tables


def prepare_repeat(spec: TrialSpec, repeat: int) -> tuple[DataSplit, FitTask]:
    """The repeat's split, and a task on its encoded rows. An ensemble's rows have no input columns."""
    streams = Streams(spec.seed, repeat, spec.protocol.vary)
    if spec.members:
        split = draw_data_split(load_supervised_dataset(spec.data), spec.protocol, streams, with_inputs=False)
    else:
        split = _draw_cached_split(spec.data, spec.protocol, streams, spec.log_target)
    dataset = split.dataset
    properties = {
        "images": bool(dataset.image_shape and dataset.classes),
        "classes": bool(dataset.classes),
        "regression": not dataset.classes,
        "numeric_inputs": dataset.is_plain_numbers,
        "one_input": len(dataset.names) == 1,
    }
    check_data_requirements("record", spec.record, spec.data.dataset, properties)
    task = FitTask(split.train, split.validation, len(dataset.classes), streams)
    task = replace(
        task, curve_points=spec.protocol.curve_points, log_target=spec.log_target and not task.classes
    )
    if split.validation is None:
        reject_missing_validation(
            f"a model of kind '{spec.model.kind}'", spec.model.parse_candidates().values()
        )
    elif spec.cross_fit:
        folds = assign_validation_folds(split.validation, dataset.groups, dataset.times)
        task = replace(task, validation_folds=folds)
    return split, task


@lru_cache(maxsize=1)
def _draw_cached_split(
    data: DataReference, protocol: Protocol, streams: Streams, log_target: bool
) -> DataSplit:
    """Models that are fitted consecutively on one split share its encoded rows."""
    return draw_data_split(load_supervised_dataset(data), protocol, streams, log_target=log_target)


def _select_scored_rows(spec: TrialSpec, settings: Model, subsets: dict[str, Subset]) -> Subset:
    """The rows of the training score: a sample for a user's model, or for a comparison on a long table."""
    train = subsets["train"]
    sample_size = MAX_TRAINING_SAMPLE if spec.cross_fit else len(train.y)
    if settings.get_import_paths():
        sample_size = min(max(len(subsets["test"].y), MIN_TRAINING_SAMPLE), MAX_TRAINING_SAMPLE)
    # A plugin's diagnostic may match `Trial.predicted["train"]` with the training rows.
    functions = (DIAGNOSTICS[name].record for name in spec.record if name != "curves")
    if len(train.y) <= sample_size or not all(map(is_builtin, functions)):
        return train
    return select_rows(train, np.random.default_rng(0).permutation(len(train.y)) < sample_size)


def build_trial_tables(spec: TrialSpec, trial: Trial, scored_train: Subset | None = None) -> Tables:
    """`scored_train` has the rows of `trial.predicted["train"]`, if they are a sample."""
    dataset, split, fitted, streams = trial.dataset, trial.split, trial.fitted, trial.task.streams
    subsets, classes = split.get_subsets() | {"train": scored_train or split.train}, trial.task.classes
    threshold = select_trial_threshold(trial) if classes == 2 and not fitted.has_failed else DEFAULT_THRESHOLD
    run: dict[str, Any] = {f"seed_{source}": streams.seed(source) for source in SOURCES} | {
        "n_rows": len(dataset.y)
    }
    run |= dict(split.sizes()) | fitted.details | {"status": fitted.status, "reason": fitted.reason}
    scores = {
        name: scoring.compute_scores(
            subsets[name].y, values, classes, subsets[name].weights, spec.metrics, threshold
        )
        for name, values in trial.predicted.items()
    }
    tables: Tables = {
        "runs": [run],
        "scores": [build_score_rows(name, values) for name, values in scores.items()],
        "blocks": score_test_blocks(
            dataset, split.test, trial.predicted["test"], streams, spec.metrics, threshold
        ),
        "curves": fitted.curves,
    }
    if spec.cross_fit and split.validation:
        tables["selection"] = [score_out_of_fold(trial, spec.metrics)]
    for name in () if fitted.has_failed else (name for name in spec.record if name not in tables):
        try:
            tables[name] = DIAGNOSTICS[name].record(trial)
        except ModelError as error:  # on synthetic inputs, which must not invalidate the scores
            run["reason"] = f"'{name}' was not recorded: {error}"
    return tables
