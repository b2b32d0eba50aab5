"""Selecting among a model's `tune` candidates or search trials on the validation rows."""

import json
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from pydantic import ValidationError

from seedbed.config.models import apply_changes
from seedbed.config.validation import describe_validation_error
from seedbed.errors import InputError
from seedbed.metrics import scoring
from seedbed.models.cross_fitting import (
    broadcast_to_folds,
    compute_row_losses,
    cross_fit_stages,
    select_held_out,
)
from seedbed.models.fitting import (
    build_failed_fit,
    convert_to_fit_scale,
    fit_model,
    predict_or_fail,
    select_rows,
)
from seedbed.preprocessing.subsets import Subset
from seedbed.protocols.model import MODEL_KINDS, FitTask, FittedModel, Model, ModelReference
from seedbed.results.rows import Rows
lazy from seedbed.models.search import run_search


def fit_best_candidate(
    model: ModelReference, task: FitTask, test: Subset | None = None
) -> tuple[FittedModel, Model, list[Rows]]:
    """The fit with the lowest validation loss, its settings, and the rows of the `candidates` table.

    `test` is only scored, for the `test_value` of search trials.
    """
    candidates = model.parse_candidates()
    if len(candidates) == 1 and not model.search:
        (settings,) = candidates.values()
        return _refit_out_of_fold(fit_model(settings, task), task, [(settings, None)]), settings, []
    if task.validation is None:
        raise InputError("`tune` and `search` require validation rows; set validation_share or n_validation")
    selector = _CandidateSelector(model, task, test if model.search else None)
    if model.search:
        run_search(model.search, list(candidates), task.streams.seed("search"), selector.evaluate)
    else:
        for name in candidates:
            selector.evaluate(name, {})
    return selector.select()


def build_candidate(model: ModelReference, name: str, changes: dict[str, Any]) -> Model:
    """The settings of the `tune` candidate `name`, with the `changes` of a search trial."""
    kind = MODEL_KINDS[model.kind]
    return kind(**apply_changes(kind, model.candidates[name], changes))


@dataclass
class _CandidateSelector:
    """Fits candidates one at a time, and keeps only the best fit in memory."""

    model: ModelReference
    task: FitTask
    test: Subset | None
    rows: list[dict[str, Any]] = field(default_factory=list)
    stages: list[tuple[Model, np.ndarray]] = field(default_factory=list)
    """The settings and out-of-fold validation predictions of each successful candidate."""
    best: tuple[float, dict[str, Any], FittedModel, Model] | None = None

    def evaluate(self, name: str, changes: dict[str, Any]) -> float:
        task, validation = self.task, self.task.validation
        assert validation is not None
        try:
            settings = build_candidate(self.model, name, changes)
        except ValidationError as error:
            settings = build_candidate(self.model, name, {})
            fitted = build_failed_fit(task.classes, describe_validation_error(error, where="search.space"))
        else:
            fitted = fit_model(settings, task)
        fitted, (predictions,) = predict_or_fail(fitted, [validation.x], task.classes)
        metric = scoring.get_selection_metric(task.classes, task.log_target)
        row = {
            "candidate": ", ".join(filter(None, [name, *map(_format_change, changes.items())])),
            "status": fitted.status,
            "metric": metric,
            "value": scoring.compute_score(metric, validation.y, predictions, validation.weights),
            "chosen": False,
            "best_epoch": fitted.details.get("best_epoch"),
            "trial": len(self.rows),
            "sampler": self.model.search.sampler if self.model.search else "tune",
            "reason": fitted.reason,
            "seconds": fitted.details.get("seconds", 0.0),
            "settings": json.dumps({"tune": name, "search": changes}, default=str),
            "test_value": self._score_test_rows(fitted, metric),
        }
        if "members" in fitted.details:
            row["members"] = fitted.details["members"]
        self.rows.append(row)
        loss = np.inf if np.isnan(row["value"]) else row["value"]
        if self.best is None or loss < self.best[0]:
            self.best = loss, row, fitted, settings
        if task.validation_folds is not None and loss < np.inf:
            self.stages.append((settings, predictions if fitted.out_of_fold is None else fitted.out_of_fold))
        return loss

    def _score_test_rows(self, fitted: FittedModel, metric: str) -> float:
        if self.test is None:
            return np.nan
        _, (predictions,) = predict_or_fail(fitted, [self.test.x], self.task.classes)
        return scoring.compute_score(metric, self.test.y, predictions, self.test.weights)

    def select(self) -> tuple[FittedModel, Model, list[Rows]]:
        assert self.best is not None
        _, row, fitted, settings = self.best
        row["chosen"] = True
        totals = {"chosen": row["candidate"], "seconds": sum(row["seconds"] for row in self.rows)}
        stages = [(each, _convert_predictions(self.task, values)) for each, values in self.stages]
        out_of_fold = cross_fit_stages(convert_to_fit_scale(self.task), (values for _, values in stages))
        if out_of_fold is not None and self.task.log_target:
            out_of_fold = np.expm1(out_of_fold)
        fitted = replace(fitted, details=fitted.details | totals, out_of_fold=out_of_fold)
        return _refit_out_of_fold(fitted, self.task, stages), settings, list(self.rows)


def _convert_predictions(task: FitTask, predictions: np.ndarray) -> np.ndarray:
    """To the scale on which the models are fitted."""
    return np.log1p(predictions) if task.log_target else predictions


def _format_change(change: tuple[str, Any]) -> str:
    key, value = change
    if isinstance(value, list):
        return f"{key}={'-'.join(map(str, value)) or 'none'}"
    return f"{key}={value:.4g}" if isinstance(value, float) else f"{key}={value}"


def _refit_out_of_fold(
    fitted: FittedModel, task: FitTask, candidates: list[tuple[Model, Any]]
) -> FittedModel:
    """Out-of-fold predictions of code that reads validation targets: two refits, each with half of them.

    `candidates` pairs settings with their validation predictions on the fit scale (None if only one).
    """
    folds, validation = task.validation_folds, task.validation
    if folds is None or validation is None or fitted.has_failed:
        return fitted
    if not candidates[0][0].needs_out_of_fold_refits():
        return fitted
    refits = []
    for is_seen in (folds % 2 == 1, folds % 2 == 0):
        settings = candidates[0][0]
        if len(candidates) > 1:
            scaled = convert_to_fit_scale(task).validation or validation
            settings, _ = min(candidates, key=lambda pair: compute_row_losses(scaled, pair[1])[is_seen].sum())
        half_task = replace(
            task, validation=select_rows(validation, is_seen), validation_folds=None, shared={}
        )
        refits += predict_or_fail(fit_model(settings, half_task), [validation.x], task.classes)[1]
    # A refit may have memorized its half, which would mislead an ensemble's weights for the other half.
    return replace(fitted, out_of_fold=broadcast_to_folds(select_held_out(np.array(refits), folds % 2), task))
