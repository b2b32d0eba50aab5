"""Refitting a study's model on all rows, with the hyperparameters that its repeats selected."""

import json
import os
from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
lazy from threadpoolctl import threadpool_limits

from seedbed.config.models import dump_candidate
from seedbed.errors import InputError
from seedbed.hardware import get_job_threads
from seedbed.layout import FAILED_STATUSES
from seedbed.models.ensemble import fit_member_clipping, prune_weights
from seedbed.models.fitting import fit_model, get_model_subsets, select_rows
from seedbed.models.members import Averaging
from seedbed.models.predictors import ChainedPredictor, pool_predictions
from seedbed.models.tuning import build_candidate
from seedbed.preprocessing.splitting import hold_out_rows
from seedbed.preprocessing.subsets import DataSplit
from seedbed.protocols.metric import METRICS
from seedbed.protocols.model import (
    MODEL_KINDS,
    FitTask,
    FittedModel,
    Model,
    ModelError,
    ModelReference,
)
from seedbed.protocols.search import Search, SearchRange
from seedbed.registry import is_builtin
from seedbed.results.study import StudyResults
from seedbed.settings import Settings
from seedbed.streams import Streams

_HOLDOUT_SHARE = 0.1
_BLOCK_ROWS = 25_000


class RefitMember(Settings):
    name: str
    kind: str
    settings: dict[str, Any]
    weight: float


class RefitPlan(Settings):
    """Everything besides the data that a refit needs. A single model has one member, of weight 1."""

    members: tuple[RefitMember, ...]
    log_target: bool
    description: str
    """The selected hyperparameters or ensemble weights; empty if there are none."""
    is_ensemble: bool = False

    @property
    def is_storable(self) -> bool:
        return all(MODEL_KINDS[member.kind].is_storable for member in self.members)


def plan_refit(
    study: StudyResults, specs: Mapping[str, Mapping[str, Any]], model: str, **task: str
) -> RefitPlan:
    """`specs` maps each model's name to its dumped spec; `task` has the labels `dataset` or `target`."""
    runs = study.get_rows("runs", model=model, **task)
    if runs["status"].isin(FAILED_STATUSES).all():
        raise InputError(
            f"model '{model}' cannot be refitted, because all its fits failed: {runs['reason'].iloc[0]}"
        )
    weights = {model: 1.0}
    if is_ensemble := bool(specs[model]["members"]):
        means = (
            study.get_rows("ensemble_weights", model=model, **task)
            .groupby("member", sort=False)["weight"]
            .mean()
        )
        weights = dict(zip(means.index, prune_weights(means.to_numpy()).tolist(), strict=True))
    members, descriptions = [], []
    for name in sorted(filter(weights.get, weights), key=lambda name: -weights[name]):
        reference = ModelReference(**specs[name]["model"])
        description, settings = select_hyperparameters(study, reference, model=name, **task)
        members.append(
            RefitMember(
                name=name, kind=reference.kind, settings=dump_candidate(settings), weight=weights[name]
            )
        )
        descriptions.append(f"{weights[name]:.2f} {name}" if is_ensemble else description)
    metric = specs[model]["judging_metric"]
    log_target = metric is not None and METRICS[metric].log_target
    return RefitPlan(
        members=tuple(members),
        log_target=log_target,
        description=" + ".join(descriptions),
        is_ensemble=is_ensemble,
    )


def select_hyperparameters(study: StudyResults, model: ModelReference, /, **labels: str) -> tuple[str, Model]:
    """The name and settings of the best candidate over all repeats, with its median best epoch fixed."""
    name, changes = next(iter(model.candidates)), {}
    description, rows = name, study.get_rows("runs", **labels)
    if model.search:
        rows = study.get_rows("candidates", chosen=True, **labels).dropna(subset="value")
        trials = [json.loads(text) for text in rows["settings"]]
        index = _find_medoid(model.search, trials)
        name, changes, description = (
            trials[index]["tune"],
            trials[index]["search"],
            rows["candidate"].iloc[index],
        )
        rows = rows[rows["candidate"] == description]
    elif len(model.candidates) > 1:
        rows = study.get_rows("candidates", **labels)
        losses = rows.groupby("candidate")["value"].agg(
            failures=lambda values: values.isna().sum(), mean="mean"
        )
        name = description = losses.sort_values(["failures", "mean"], kind="stable").index[0]
        rows = rows[rows["candidate"] == name]
    settings, epochs = build_candidate(model, name, changes), rows.get("best_epoch", pd.Series()).dropna()
    if isinstance(settings, Averaging) and len(records := rows.get("members", pd.Series()).dropna()):
        return description, settings.fix_members([json.loads(text) for text in records])
    stopping = settings.get_fixed_stopping_settings(max(round(epochs.median()), 1)) if len(epochs) else {}
    lengths = [f"{key}={stopping[key]}" for key in ("epochs", "trees") if key in stopping]
    return ", ".join(filter(None, [description, *lengths])), settings.model_copy(update=stopping)


def _find_medoid(search: Search, trials: list[dict[str, Any]]) -> int:
    """The index of the most typical of the repeats' best trials, by Gower's distance.

    Each repeat has its own trials and validation rows, so that their losses are not comparable.
    """
    total_distances = np.zeros(len(trials))
    for key, dimension in [*search.space.items(), (None, None)]:
        values = [trial["search"][key] if key else trial["tune"] for trial in trials]
        if isinstance(dimension, SearchRange):
            low, high, *points = (np.log if dimension.log else np.array)(
                [dimension.low, dimension.high, *values]
            )
            total_distances += [np.abs(np.subtract(points, point)).sum() / (high - low) for point in points]
        else:
            total_distances += [len(values) - values.count(value) for value in values]
    return int(total_distances.argmin())


@dataclass(frozen=True)
class RefittedModel:
    """A weighted mean of fitted predictors. skops can store it if the plan `is_storable`."""

    predictors: list[Callable[[Any], np.ndarray]]
    weights: list[float]
    member_takes_frame: list[bool]
    log_target: bool
    status: str
    reason: str
    is_thread_safe: bool = False

    @property
    def takes_frame(self) -> bool:
        return any(self.member_takes_frame)

    def predict(self, encoded: np.ndarray, frame: pd.DataFrame | None = None) -> np.ndarray:
        """`frame` has the same rows, from `get_frame(..., with_texts=True)`; required if `takes_frame`."""
        if not self.is_thread_safe or len(encoded) <= _BLOCK_ROWS // 2:
            return self._predict_block(encoded, frame)
        # The blocks, and so the result, do not depend on the thread count.
        blocks = np.array_split(encoded, max(-(-len(encoded) // _BLOCK_ROWS), 2))
        with threadpool_limits(1), ThreadPoolExecutor(get_job_threads(os.process_cpu_count() or 1)) as pool:
            return np.concatenate(list(pool.map(self._predict_block, blocks)))

    def _predict_block(self, encoded: np.ndarray, frame: pd.DataFrame | None = None) -> np.ndarray:
        try:
            predictions = [
                predictor(frame if takes_frame else encoded)
                for predictor, takes_frame in zip(self.predictors, self.member_takes_frame, strict=True)
            ]
        except ModelError as error:
            raise InputError(f"the model cannot predict these rows: {error}") from error
        if self.log_target:
            return np.expm1(np.tensordot(self.weights, np.log1p(predictions), 1))
        return pool_predictions(self.weights, predictions)


def _is_built_in(settings: Model) -> bool:
    return is_builtin(type(settings)) and not settings.get_import_paths()


def refit_model(plan: RefitPlan, split: DataSplit, streams: Streams) -> RefittedModel:
    """Fit each member to the training rows of `split`."""
    classes = len(split.dataset.classes)

    def fit_member(settings: Model) -> FittedModel:
        train = get_model_subsets(settings, split)["train"]
        task = FitTask(train, None, classes, streams, log_target=plan.log_target and not classes)
        if settings.needs_validation_at_refit():
            held_out_rows = hold_out_rows(split.dataset, train.rows, _HOLDOUT_SHARE, streams.rng("refit"))
            is_held_out = np.isin(train.rows, held_out_rows)
            task = replace(
                task, train=select_rows(train, ~is_held_out), validation=select_rows(train, is_held_out)
            )
        return fit_model(settings, task)

    members = [MODEL_KINDS[member.kind](**member.settings) for member in plan.members]
    # Built-in models release the GIL and share no state; a user's code may seed global generators.
    built_in = {index: each for index, each in enumerate(members) if _is_built_in(each)}
    finished: dict[int, FittedModel] = {}
    if (thread_count := get_job_threads()) > 1:
        # With one BLAS thread, the result does not depend on `thread_count`.
        with threadpool_limits(1), ThreadPoolExecutor(thread_count) as pool:
            finished = dict(zip(built_in, pool.map(fit_member, built_in.values()), strict=True))
    fits = [finished.get(index) or fit_member(each) for index, each in enumerate(members)]
    worst = max(fits, key=lambda fit: (fit.has_failed, fit.status != "ok"))
    predictors = [fit.predict for fit in fits]
    if plan.is_ensemble and not classes:
        clipping = fit_member_clipping(split.train.y, plan.log_target)
        predictors = [ChainedPredictor(predictor, clipping) for predictor in predictors]
    return RefittedModel(
        predictors=predictors,
        weights=[member.weight for member in plan.members],
        member_takes_frame=[fit.takes_frame for fit in fits],
        log_target=plan.log_target and not classes,
        status=worst.status,
        reason=worst.reason,
        is_thread_safe=len(built_in) == len(members),
    )
