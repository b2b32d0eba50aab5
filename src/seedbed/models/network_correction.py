"""Adds the residual correction to a network's fitted members, with a weight from the validation rows."""

from dataclasses import replace
from typing import Literal

import numpy as np

from seedbed.models.ensemble import fit_ensemble_weights
from seedbed.models.network_embedding import InputEmbedding, iterate_gradients
from seedbed.models.network_predictor import NetworkPredictor, apply_transform, convert_outputs
from seedbed.models.residual_correction import ResidualPredictor, add_residuals
from seedbed.preprocessing.encoding import convert_to_float
from seedbed.preprocessing.robust_scaling import sample_rows
from seedbed.protocols.model import FitTask

_MAX_GRADIENT_ROWS, _MAX_GRADIENTS = 200, 2000  # a row has one gradient per class
_PRIORS = np.array([1.5, 0.5])  # in validation rows: for the uncorrected outputs, and for the corrected ones


def fit_correction(
    predictor: NetworkPredictor,
    task: FitTask,
    weight: float | Literal["auto"],
    out_of_fold: np.ndarray | None,
) -> tuple[NetworkPredictor, np.ndarray | None]:
    """The corrected predictor, and the corrected `out_of_fold`, in which each fold has its own weight."""
    residuals = _fit_residuals(predictor, task)
    if task.validation is None:
        assert weight != "auto"
        return replace(predictor, residuals=residuals, correction_weight=weight), None
    validation, classes = task.validation, task.classes
    x = apply_transform(predictor.scaler, validation.x)
    corrections = residuals(convert_to_float(x))
    if not classes:
        corrections = corrections[:, 0] * predictor.target_scaler.scale

    def blend_predictions(predictions: np.ndarray, is_used: np.ndarray) -> tuple[float, np.ndarray]:
        pair = np.array([predictions, add_residuals(predictions, corrections, classes)], np.float64)
        fraction = fit_ensemble_weights(pair, validation, is_used, _PRIORS)[1] if weight == "auto" else weight
        return float(fraction), (1 - fraction) * pair[0] + fraction * pair[1]

    predictions = convert_outputs(predictor.compute_mean_outputs(x), classes, predictor.target_scaler)
    correction_weight, _ = blend_predictions(predictions, np.ones(len(x), dtype=bool))
    if out_of_fold is not None and (folds := task.validation_folds) is not None:
        out_of_fold = np.array(
            [blend_predictions(each, folds != fold)[1] for fold, each in enumerate(out_of_fold)]
        )
    if not correction_weight:
        return predictor, out_of_fold
    return replace(predictor, residuals=residuals, correction_weight=correction_weight), out_of_fold


def _fit_residuals(predictor: NetworkPredictor, task: FitTask) -> ResidualPredictor:
    x, y = apply_transform(predictor.scaler, task.train.x), task.train.y
    targets = np.eye(task.classes)[y] if task.classes else predictor.target_scaler.transform(y)[:, None]
    residuals = targets - predictor.compute_mean_outputs(x)
    row_count = min(_MAX_GRADIENTS // max(task.classes, 1) + 1, _MAX_GRADIENT_ROWS)
    gradients = _compute_gradients(predictor, sample_rows(x, row_count))
    return ResidualPredictor.fit(convert_to_float(x), residuals, task.train.weights, gradients)


def _compute_gradients(predictor: NetworkPredictor, x: np.ndarray) -> np.ndarray:
    """The gradients of all members and outputs, as rows. A member's squares sum to its weight."""
    blocks = []
    for member, weight in zip(predictor.members, predictor.weights, strict=True):
        gradients = np.concatenate(
            [*iterate_gradients(member.networks[0], apply_transform(member.embedding, x))]
        )
        if isinstance(member.embedding, InputEmbedding):
            gradients = member.embedding.backpropagate(gradients)
        blocks.append(gradients * np.sqrt(weight) / (np.linalg.norm(gradients) or 1))
    return np.concatenate(blocks)
