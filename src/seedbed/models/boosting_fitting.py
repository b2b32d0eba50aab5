"""Fitting the members of a `boosting` model, and their weights."""

import json
from collections.abc import Callable
from dataclasses import dataclass
from itertools import islice
from typing import TYPE_CHECKING

import numpy as np

from seedbed.models.boosters import BinnedRows
from seedbed.models.classifiers import fit_single_class
from seedbed.models.cross_fitting import StageSelector, broadcast_to_folds
from seedbed.models.ensemble import cross_fit_ensemble
from seedbed.models.forest import fit_forest
from seedbed.models.predictors import PooledPredictor, pool_predictions
from seedbed.protocols.model import FitTask, FittedModel

if TYPE_CHECKING:
    from seedbed.models.boosting import Boosting
    from seedbed.models.members import MemberRecord

_MEMBER_PRIOR = 1.0  # in validation rows
_MIN_RELATIVE_IMPROVEMENT = 2e-4  # a smaller one does not restart the count of `patience`


@dataclass(frozen=True)
class _MemberFit:
    predictor: Callable[[np.ndarray], np.ndarray]
    rounds_run: int
    best_round: int
    validation_predictions: np.ndarray | None
    """In the format of `FittedModel.out_of_fold`, if the task has folds."""


def fit_boosting(settings: Boosting, task: FitTask) -> FittedModel:
    if task.classes and (constant_fit := fit_single_class(task)):
        return constant_fit
    row_count = len(task.train.y)
    members = settings.get_member_settings(row_count)
    fits = [_fit_member(member.scale_to_rows(row_count), task) for member in members.values()]
    weights, out_of_fold = _fit_weights(list(members.values()), fits, task)
    used, main_fit = np.flatnonzero(weights), fits[weights.argmax()]
    # A round is one pass over the rows, so it uses the network's columns of `runs`.
    details: dict[str, int | str] = {"epochs_run": main_fit.rounds_run, "best_epoch": main_fit.best_round}
    if settings.members:
        records: list[MemberRecord] = [
            {"member": index, "weight": weight, "stop_fraction": min(fit.best_round / member.trees, 1)}
            for (index, member), fit, weight in zip(members.items(), fits, weights.tolist(), strict=True)
        ]
        details["members"] = json.dumps(records)
    return FittedModel(
        PooledPredictor([fits[index].predictor for index in used], weights[used].tolist()),
        details=details,
        out_of_fold=None if task.validation_folds is None else out_of_fold,
    )


def _fit_weights(
    members: list[Boosting], fits: list[_MemberFit], task: FitTask
) -> tuple[np.ndarray, np.ndarray | None]:
    """The members' weights, and `FittedModel.out_of_fold` if the task has folds."""
    predictions = np.array([fit.validation_predictions for fit in fits])
    if task.validation is not None and len(fits) > 1 and members[0].member_weight is None:
        priors, folds = np.full(len(fits), _MEMBER_PRIOR), task.validation_folds
        return cross_fit_ensemble(predictions, task.validation, folds, priors, is_geometric=True)
    weights = np.array([member.member_weight or 1.0 for member in members])
    weights /= weights.sum()
    if task.validation is None or task.validation_folds is None:
        return weights, None
    return weights, np.array([pool_predictions(weights, each) for each in predictions.swapaxes(0, 1)])


def _fit_member(settings: Boosting, task: FitTask) -> _MemberFit:
    if settings.forest_trees:
        forest = fit_forest(task, settings.forest_trees, settings.leaf_rows, settings.column_share)
        return _build_unstopped_fit(forest, settings.forest_trees, task)
    key = ("boosting", settings.linear_leaves)
    if key not in task.shared:
        task.shared[key] = BinnedRows(task, settings.linear_leaves)
    rows: BinnedRows = task.shared[key]
    booster = rows.create_booster(
        {
            "learning_rate": settings.learning_rate,
            "num_leaves": settings.leaves,
            "min_data_in_leaf": settings.leaf_rows,
            "feature_fraction_bynode": settings.column_share,
            "extra_trees": settings.random_thresholds,
            "lambda_l2": 1.0,
            "linear_lambda": 10.0,
            "seed": task.streams.seed("start") % 2**31,
        }
    )
    if task.validation is None or not settings.stops_early():
        rounds = max(round(settings.trees * (settings.stop_fraction or 1)), 1)
        for _ in range(rounds):
            booster.update()
        predictor = rows.build_predictor(booster)
        return _build_unstopped_fit(predictor, rounds, task)

    assert settings.patience is not None
    selector, last_improvement, reference_loss = StageSelector(task), 0, np.inf
    for round_number, stage in enumerate(islice(rows.iterate_stages(booster), settings.trees), start=1):
        selector.add_stage(stage)
        if selector.best_stage == round_number:
            predictor, predictions = rows.build_predictor(booster), stage
        if selector.best_loss < reference_loss * (1 - _MIN_RELATIVE_IMPROVEMENT):
            last_improvement, reference_loss = round_number, selector.best_loss
        if round_number - last_improvement >= settings.patience:
            break
    selected = predictions if task.validation_folds is None else selector.out_of_fold
    return _MemberFit(predictor, selector.stage_count, selector.best_stage, selected)


def _build_unstopped_fit(
    predictor: Callable[[np.ndarray], np.ndarray], rounds: int, task: FitTask
) -> _MemberFit:
    predictions = None if task.validation is None else predictor(task.validation.x)
    if predictions is not None and task.validation_folds is not None:
        predictions = broadcast_to_folds(predictions, task)
    return _MemberFit(predictor, rounds, rounds, predictions)
