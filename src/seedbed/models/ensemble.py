"""A weighted mean of a study's other models, computed from their stored predictions."""

from functools import partial
from typing import Self

from pydantic import model_validator
lazy import numpy as np

from seedbed.protocols.model import Model, register_model
from seedbed.settings import ZeroOrMore
lazy from seedbed.models.cross_fitting import MIN_PROBABILITY, select_held_out
lazy from seedbed.models.predictors import (
    Clipping,
    compute_log_softmax,
    convert_to_pooling_scores,
    pool_predictions,
)
lazy from seedbed.models.simplex import minimize_on_simplex
lazy from seedbed.preprocessing.subsets import Subset

_EPSILON = 1e-12
_RANGE_MARGIN = 0.5
_MIN_WEIGHT = 0.01  # smaller weights change no score, and would each cost a refit of the stored model


@register_model("ensemble")
class Ensemble(Model):
    """A weighted mean of the other models (geometric for classes), with weights from the validation rows."""

    is_baseline = False

    members: ZeroOrMore[str] = ()
    """The names of the models to combine; by default all others of the study."""

    @model_validator(mode="after")
    def _reject_tuning(self) -> Self:
        if self.tune or self.search:
            raise ValueError("an ensemble has no hyperparameters; set `tune` or `search` on its members")
        return self

    def get_sweep_keys(self) -> list[str]:
        return []

    def needs_validation(self) -> bool:
        return True

    def estimate_seconds(self, rows: int, inputs: int) -> float:
        return 0.02 + rows * (inputs + 50) / 5e7


def fit_member_clipping(y: np.ndarray, log_target: bool = False) -> Clipping:
    """Bounds for members' regression predictions: the range of the training targets `y`, plus a margin.

    A linear member extrapolates without limit, so one outlying input could otherwise dominate the mean.
    """
    scaled = np.log1p(y) if log_target else y
    margin = _RANGE_MARGIN * np.ptp(scaled)
    bounds = np.array([scaled.min() - margin, scaled.max() + margin])
    return Clipping(*(np.expm1(bounds) if log_target else bounds).tolist())


def fit_ensemble_weights(
    predictions: np.ndarray,
    validation: Subset,
    is_used: np.ndarray,
    priors: np.ndarray | None = None,
    is_geometric: bool = False,
) -> np.ndarray:
    """The most probable weights of a mean, given the rows where `is_used` and a Dirichlet prior.

    `predictions` has the shape (members, rows) or (members, rows, classes), and `priors` each member's
    pseudo-count. Without `priors`, the result minimizes the squared error or log loss. `is_geometric`
    selects the mean of class probabilities that `pool_predictions` computes, instead of the arithmetic one.
    """
    rows = np.flatnonzero(is_used)
    y = validation.y[rows]
    row_weights = np.ones(len(rows)) if validation.weights is None else validation.weights[rows]
    row_weights = row_weights / row_weights.sum()
    if predictions.ndim == 2:
        residuals = (predictions[:, rows] - y) * np.sqrt(row_weights)
        gram = residuals @ residuals.T
        if not (best_error := gram.diagonal().min()):
            return np.eye(len(gram))[gram.diagonal().argmin()]
        # Members' errors may differ by orders of magnitude, so each weight is optimized in its own unit.
        units = np.sqrt(best_error / gram.diagonal())
        compute_loss = partial(_compute_gaussian_loss, gram * np.outer(units, units) / best_error)
    elif not is_geometric:
        units = np.ones(len(predictions))
        compute_loss = partial(_compute_mixture_loss, predictions[:, rows, y], row_weights)
    else:
        units = np.ones(len(predictions))
        scores = convert_to_pooling_scores(predictions[:, rows]).swapaxes(1, 2)
        is_label = y == np.arange(scores.shape[1])[:, None]
        scores = scores[:, 1:] - scores[:, :1] if len(is_label) == 2 else scores
        compute_loss = partial(_compute_pooled_loss, np.ascontiguousarray(scores), is_label, row_weights)
    prior_strengths = np.zeros(len(units)) if priors is None else priors / len(rows)
    return prune_weights(minimize_on_simplex(compute_loss, units, prior_strengths) * units)


def _compute_gaussian_loss(gram: np.ndarray, weights: np.ndarray) -> tuple[float, np.ndarray, np.ndarray]:
    """The negative log likelihood per row up to a constant, its gradient, and a bound on its Hessian."""
    squared_error = max(weights @ gram @ weights, _EPSILON)
    return np.log(squared_error) / 2, gram @ weights / squared_error, gram / squared_error


def _compute_mixture_loss(
    likelihoods: np.ndarray, row_weights: np.ndarray, weights: np.ndarray
) -> tuple[float, np.ndarray, np.ndarray]:
    """The log loss and its derivatives. `likelihoods` has each member's probability of each row's class."""
    mixture = np.maximum(weights @ likelihoods, MIN_PROBABILITY)
    ratios = likelihoods / mixture
    return -row_weights @ np.log(mixture), -ratios @ row_weights, (ratios * row_weights) @ ratios.T


def _compute_pooled_loss(
    scores: np.ndarray, is_label: np.ndarray, row_weights: np.ndarray, weights: np.ndarray
) -> tuple[float, np.ndarray, np.ndarray]:
    """The log loss and its derivatives. `scores` has each member's input of `compute_log_softmax`."""
    flat_scores, outputs = scores.reshape(len(scores), -1), slice(-scores.shape[1], None)
    log_probabilities = compute_log_softmax((weights @ flat_scores).reshape(scores.shape[1:]))
    probabilities = np.exp(log_probabilities[outputs])
    gradient = flat_scores @ ((probabilities - is_label[outputs]) * row_weights).ravel()
    # The Hessian is the covariance of the members' scores under the pooled probabilities.
    products = scores * probabilities
    means = products.sum(axis=1)
    products *= row_weights
    hessian = products.reshape(flat_scores.shape) @ flat_scores.T - (means * row_weights) @ means.T
    return -((log_probabilities * is_label) @ row_weights).sum(), gradient, hessian


def cross_fit_ensemble(
    predictions: np.ndarray,
    validation: Subset,
    folds: np.ndarray | None,
    priors: np.ndarray | None = None,
    is_geometric: bool = False,
) -> tuple[np.ndarray, np.ndarray]:
    """The weights, and the ensemble's `out_of_fold`. `predictions` has each member's `out_of_fold`.

    Without `folds`, both are plain validation predictions.
    """
    fit_weights = partial(
        fit_ensemble_weights, validation=validation, priors=priors, is_geometric=is_geometric
    )
    combine = pool_predictions if is_geometric else partial(np.tensordot, axes=1)
    all_rows = np.ones(len(validation.y), dtype=bool)
    if folds is None:
        weights = fit_weights(predictions, is_used=all_rows)
        return weights, combine(weights, predictions)
    held_out = np.array([select_held_out(member, folds) for member in predictions])
    by_fold = [
        combine(fit_weights(members, is_used=folds != fold), members)
        for fold, members in enumerate(predictions.swapaxes(0, 1))
    ]
    return fit_weights(held_out, is_used=all_rows), np.array(by_fold)


def prune_weights(weights: np.ndarray) -> np.ndarray:
    """Set negligible weights to zero, and normalize the others to a sum of one."""
    weights = np.where(weights >= min(_MIN_WEIGHT, weights.max()), weights, 0)
    return weights / weights.sum()
