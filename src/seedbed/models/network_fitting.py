"""Fits a network model: each member in turn, and then the members' weights on the validation rows."""

import json
from dataclasses import dataclass, replace
from itertools import compress
from typing import TYPE_CHECKING

import numpy as np

from seedbed.models.cross_fitting import cross_fit_stages
from seedbed.models.ensemble import cross_fit_ensemble
from seedbed.models.fitting import select_rows
from seedbed.models.network_predictor import (
    MemberPredictor,
    NetworkPredictor,
    Transform,
    apply_transform,
    convert_outputs,
)
from seedbed.network.training import Examples, Fit, Seeds, train
from seedbed.network.validation_split import draw_validation_mask
from seedbed.preprocessing.encoding import Scaler
from seedbed.preprocessing.robust_scaling import RobustScaler, SquashedStandardScaler, sample_rows
from seedbed.preprocessing.subsets import Subset
from seedbed.protocols.model import FitTask, FittedModel
from seedbed.results.rows import Rows
from seedbed.streams import derive_child_seed
lazy from seedbed.models.network_correction import fit_correction
lazy from seedbed.models.network_embedding import RELEVANCE_ROWS, TreeCache, compute_relevance, fit_embedding

if TYPE_CHECKING:
    from seedbed.models.members import MemberRecord
    from seedbed.models.network import NetworkModel

STATUSES = ("ok", "not_converged", "diverged")
VALIDATION_FRACTION = 0.2  # of the training rows, if the task has no validation rows
MEMBER_PRIOR = 0.3  # in validation rows
MIN_BOUND_FRACTION = 0.01


@dataclass(frozen=True)
class MemberFit:
    index: int
    predictor: MemberPredictor
    fits: list[Fit]  # one per seed
    scheduled_epochs: int
    out_of_fold: np.ndarray | None
    validation_outputs: np.ndarray | None = None  # only if they determine a weight

    def has_diverged(self) -> bool:
        return self.get_worst_fit().status == "diverged"

    def get_worst_fit(self) -> Fit:
        return max(self.fits, key=lambda fit: STATUSES.index(fit.status))

    def get_best_epoch(self) -> float:
        return sum(fit.best_epoch for fit in self.fits) / len(self.fits)


def fit_network(settings: NetworkModel, task: FitTask) -> FittedModel:
    if task.validation is None and settings.needs_validation():
        settings = _fix_members_on_holdout(settings, task)
    return _fit_with_records(settings, task)[0]


def _fit_with_records(settings: NetworkModel, task: FitTask) -> tuple[FittedModel, list[MemberRecord]]:
    members = _fit_members(settings, task)
    weights = _fit_member_weights(settings, task, members)
    used = [(member, weight) for member, weight in zip(members, weights.tolist(), strict=True) if weight > 0]
    worst_fit = max(
        (member.get_worst_fit() for member, _ in used), key=lambda fit: STATUSES.index(fit.status)
    )
    target_scaler = settings.fit_target_scaler(task)
    predictor = NetworkPredictor(
        _get_input_scaler(settings, task),
        [member.predictor for member, _ in used],
        [np.nan if worst_fit.status == "diverged" else weight for _, weight in used],
        task.classes,
        target_scaler,
    )
    if settings.members and not task.classes:
        predictor = replace(predictor, target_bounds=_find_target_bounds(task.train.y))
    out_of_fold = _blend_out_of_fold(task, members, weights, settings.has_fixed_weights())
    if settings.has_correction(len(task.train.y)) and worst_fit.status != "diverged":
        predictor, out_of_fold = fit_correction(predictor, task, settings.residual_correction, out_of_fold)
    fits = [fit for member in members for fit in member.fits]
    details: dict[str, float | str] = {
        "parameters": sum(fit.network.parameters.size for fit in fits),
        "epochs_run": max(fit.epochs for fit in fits),
        "best_epoch": round(sum(weight * member.get_best_epoch() for member, weight in used)),
    }
    records = _build_member_records(members, weights, predictor.correction_weight)
    if settings.members or settings.reference_rows:
        details["members"] = json.dumps(records)
    curves = _make_curve_rows(fits[0], target_scaler)
    network = None if settings.get_plain_network_conflict() else fits[0].network
    fitted = FittedModel(predictor, worst_fit.status, worst_fit.reason, details, curves, network, out_of_fold)
    return fitted, records


def _build_member_records(
    members: list[MemberFit], weights: np.ndarray, correction_weight: float
) -> list[MemberRecord]:
    records: list[MemberRecord] = [
        {
            "member": member.index,
            "weight": weight,
            "stop_fraction": max(member.get_best_epoch(), 1) / member.scheduled_epochs,
        }
        for member, weight in zip(members, weights.tolist(), strict=True)
    ]
    if correction_weight:
        records[0]["residual_correction"] = correction_weight
    return records


def _fix_members_on_holdout(settings: NetworkModel, task: FitTask) -> NetworkModel:
    """Settings with the stopping epochs and weights that a random holdout of the training rows selects."""
    seed = task.streams.seed("split")
    is_validation = draw_validation_mask(task.train.y, VALIDATION_FRACTION, task.classes, seed)
    train_subset, validation = (select_rows(task.train, mask) for mask in (~is_validation, is_validation))
    holdout_task = replace(task, train=train_subset, validation=validation, watch={}, shared={})
    return settings.fix_members([_fit_with_records(settings, holdout_task)[1]])


def _fit_members(settings: NetworkModel, task: FitTask) -> list[MemberFit]:
    """The first member also gives the curves, and the column relevance that the other members use."""
    members: list[MemberFit] = []
    relevance = None
    tree_cache: TreeCache = {}
    is_weighted = not settings.has_fixed_weights()
    for index, member_settings in settings.get_member_settings(len(task.train.y)).items():
        member_task = replace(task, watch={}) if members else task
        members.append(_fit_member(member_settings, member_task, index, relevance, tree_cache, is_weighted))
        if len(members) == 1 and settings.members and not members[0].has_diverged():
            predictor = members[0].predictor
            sample = apply_transform(
                _get_input_scaler(settings, task), sample_rows(task.train.x, RELEVANCE_ROWS)
            )
            embedded = apply_transform(predictor.embedding, sample)
            relevance = compute_relevance(predictor.networks[0], embedded)[: sample.shape[1]]
    return members


def _fit_member(
    settings: NetworkModel,
    task: FitTask,
    index: int,
    relevance: np.ndarray | None,
    tree_cache: TreeCache,
    is_weighted: bool,
) -> MemberFit:
    scaler, target_scaler = _get_input_scaler(settings, task), settings.fit_target_scaler(task)

    def scale_subset(subset: Subset) -> Examples:
        key = ("network", settings.inputs, id(subset))
        if key not in task.shared:
            task.shared[key] = apply_transform(scaler, subset.x)
        return Examples(task.shared[key], target_scaler.transform(subset.y), subset.weights)

    embedding = None
    if settings.has_embedding():
        embedding = fit_embedding(settings, scale_subset(task.train), task.classes, relevance, tree_cache)

    def embed_subset(subset: Subset) -> Examples:
        examples = scale_subset(subset)
        return examples._replace(x=apply_transform(embedding, examples.x))

    data, trainer_settings = embed_subset(task.train), settings.get_trainer_settings(len(task.train.y))
    validation = task.validation and embed_subset(task.validation)
    # Given `data` itself, the trainer scores the training rows from its sparse or cached copy of them.
    watched = {name: data if each is task.train else embed_subset(each) for name, each in task.watch.items()}
    last_epoch = None
    if settings.stop_fraction is not None:
        last_epoch = max(round(settings.stop_fraction * trainer_settings.epochs), 1)
    fits, out_of_fold = [], []
    for copy_index in range(settings.ensemble):
        seed_index = index * settings.ensemble + copy_index
        seeds = Seeds(*(derive_child_seed(task.streams.seed(stream), seed_index) for stream in Seeds._fields))
        fit = train(
            trainer_settings,
            data,
            classes=task.classes,
            seeds=seeds,
            validation=validation,
            watch={} if copy_index else watched,
            watch_epochs=_get_curve_epochs(trainer_settings.epochs, task.curve_points),
            input_scale=1 / 255 if data.x.dtype == np.uint8 else 1.0,
            last_epoch=last_epoch,
            record_checkpoints=task.validation_folds is not None,
        )
        if validation is not None and task.validation_folds is not None:
            out_of_fold.append(_predict_out_of_fold(task, fit, validation.x, target_scaler))
        fits.append(replace(fit, checkpoints=[]))
    predictor = MemberPredictor(embedding, [fit.network for fit in fits])
    return MemberFit(
        index,
        predictor,
        fits,
        trainer_settings.epochs,
        np.mean(np.array(out_of_fold), axis=0) if out_of_fold else None,
        predictor.predict_embedded(validation.x) if validation and is_weighted else None,
    )


def _get_input_scaler(settings: NetworkModel, task: FitTask) -> Transform:
    if settings.inputs == "plain":
        return None
    key = ("network", settings.inputs)
    if key not in task.shared:
        task.shared[key] = (
            SquashedStandardScaler(task.train.x)
            if settings.inputs == "squashed"
            else RobustScaler(task.train.x, with_ranks=settings.inputs == "ranks")
        )
    return task.shared[key]


def _fit_member_weights(settings: NetworkModel, task: FitTask, members: list[MemberFit]) -> np.ndarray:
    """A diverged member gets weight 0, unless all have diverged."""
    is_usable = np.array([not member.has_diverged() for member in members])
    if is_usable.sum() <= 1:
        return np.eye(len(members))[is_usable.argmax()]
    if task.validation is None or settings.has_fixed_weights():
        weights = is_usable * [float(settings.members[member.index]["member_weight"]) for member in members]
        return weights / weights.sum()
    outputs = np.array([member.validation_outputs for member in compress(members, is_usable)])
    target_scaler = settings.fit_target_scaler(task)
    predictions = [convert_outputs(each, task.classes, target_scaler) for each in outputs]
    weights, priors = np.zeros(len(members)), np.full(len(predictions), MEMBER_PRIOR)
    weights[is_usable], _ = cross_fit_ensemble(np.array(predictions, float), task.validation, None, priors)
    return weights


def _blend_out_of_fold(
    task: FitTask, members: list[MemberFit], weights: np.ndarray, has_fixed_weights: bool
) -> np.ndarray | None:
    """Validation predictions whose stopping epochs and member weights come from the other folds."""
    is_usable = [not member.has_diverged() for member in members]
    if task.validation is None or task.validation_folds is None or not any(is_usable):
        return None
    # A member whose weight was pruned is included, since all validation rows determined that weight.
    predictions = np.array([member.out_of_fold for member in compress(members, is_usable)], float)
    if len(predictions) == 1 or has_fixed_weights:
        return np.tensordot(weights[is_usable], predictions, 1)
    priors = np.full(len(predictions), MEMBER_PRIOR)
    return cross_fit_ensemble(predictions, task.validation, task.validation_folds, priors)[1]


def _predict_out_of_fold(task: FitTask, fit: Fit, x: np.ndarray, target_scaler: Scaler) -> np.ndarray | None:
    outputs = fit.network.predict_checkpoints(fit.checkpoints or [fit.network], x)
    stages = (convert_outputs(each, task.classes, target_scaler) for each in outputs)
    return cross_fit_stages(task, stages)


def _find_target_bounds(y: np.ndarray) -> tuple[float, float]:
    """The minimum and the maximum, each only if so many rows attain it that it is a limit of the scale."""
    min_count = max(MIN_BOUND_FRACTION * len(y), 3)
    return (
        float(y.min()) if np.sum(y == y.min()) >= min_count else -np.inf,
        float(y.max()) if np.sum(y == y.max()) >= min_count else np.inf,
    )


def _get_curve_epochs(epochs: int, point_count: int) -> list[int]:
    spaced = (
        np.arange(1, epochs + 1) if epochs <= point_count else np.geomspace(1, epochs, point_count).round()
    )
    return sorted(set(map(int, spaced)))


def _make_curve_rows(fit: Fit, target_scaler: Scaler) -> list[Rows]:
    rows: list[Rows] = []
    for split, curves in fit.curves.items():
        for metric, values in curves.items():
            if metric == "mse":
                metric, values = "rmse", np.sqrt(values) * target_scaler.scale
            rows.append(
                {
                    "epoch": fit.curve_epochs,
                    "split": split,
                    "metric": metric,
                    "value": values.astype(np.float64),
                }
            )
    return rows
