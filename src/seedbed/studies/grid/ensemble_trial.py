"""One repeat of an ensemble, from the predictions that its members' shards hold."""

import time
from dataclasses import replace

lazy import numpy as np
lazy import pyarrow as pa

from seedbed.protocols.diagnostic import Trial
from seedbed.protocols.model import FitTask, FittedModel, ModelError
lazy from seedbed.models.cross_fitting import broadcast_to_folds
lazy from seedbed.models.ensemble import Ensemble, cross_fit_ensemble, fit_member_clipping
lazy from seedbed.models.fitting import build_failed_fit, convert_to_fit_scale
lazy from seedbed.models.predictors import pool_predictions
lazy from seedbed.results.rows import Tables
lazy from seedbed.studies.grid.specs import TrialSpec
lazy from seedbed.studies.grid.trial import build_trial_tables, prepare_repeat


def fit_ensemble_trial(spec: TrialSpec, repeat: int, member_tables: list[pa.Table]) -> Tables:
    split, task = prepare_repeat(spec, repeat)
    assert split.validation is not None
    start_time = time.process_time()
    validation_count, row_count = len(split.validation.y), len(split.validation.y) + len(split.test.y)
    row_shape = (task.classes,) if task.classes else ()
    # A member has its validation and test predictions, then any `out_of_fold` ones; a failed one has no rows.
    stored = {name: table for name, table in zip(spec.members, member_tables, strict=True) if len(table)}
    values = {name: table["value"].to_numpy().reshape(-1, *row_shape) for name, table in stored.items()}
    values = {name: each for name, each in values.items() if np.isfinite(each).all()}
    if values:
        priors = np.array([spec.member_priors[spec.members.index(name)] for name in values])
        weights, combined, out_of_fold = _combine_members(list(values.values()), priors, row_count, task)
        fitted = FittedModel(_reject_prediction, out_of_fold=out_of_fold)
    else:
        weights, combined = np.empty(0), np.full((row_count, *row_shape), np.nan)
        fitted = build_failed_fit(task.classes, "all of its members failed")
    fitted = replace(fitted, details={"seconds": time.process_time() - start_time})
    predicted = {"validation": combined[:validation_count], "test": combined[validation_count:]}
    trial = Trial(
        split.dataset, split, task, Ensemble(), fitted, predicted, split.test.x, spec.judging_metric
    )
    weight_by_member = dict.fromkeys(spec.members, 0.0) | dict(zip(values, weights, strict=True))
    rows = {"member": list(weight_by_member), "weight": np.array(list(weight_by_member.values()))}
    return build_trial_tables(spec, trial) | {"ensemble_weights": [rows] if values else []}


def _combine_members(
    members: list[np.ndarray], priors: np.ndarray, row_count: int, task: FitTask
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The weights, the weighted mean of the members' first `row_count` rows, and its `out_of_fold`."""
    validation, folds = convert_to_fit_scale(task).validation, task.validation_folds
    assert validation is not None
    if not task.classes:
        members = list(map(fit_member_clipping(task.train.y, task.log_target), members))
    members = [np.log1p(member) for member in members] if task.log_target else members
    inputs = []
    for member in members:
        plain, by_fold = member[: len(validation.y)], member[row_count:]
        by_fold = by_fold.reshape(-1, *plain.shape) if len(by_fold) else plain
        inputs.append(plain if folds is None else broadcast_to_folds(by_fold, task))
    weights, out_of_fold = cross_fit_ensemble(np.array(inputs), validation, folds, priors, is_geometric=True)
    combined = pool_predictions(weights, [member[:row_count] for member in members])
    if task.log_target:
        return weights, np.expm1(combined), np.expm1(out_of_fold)
    return weights, combined, out_of_fold


def _reject_prediction(x: object) -> np.ndarray:
    raise ModelError("an ensemble has only its members' stored predictions, and cannot predict new inputs")
