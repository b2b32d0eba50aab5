"""Fitted predictors as plain dataclasses, which skops can store; it cannot store a closure."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from seedbed.preprocessing.encoding import Scaler, convert_to_float

_MIN_POOLED_PROBABILITY = 1e-6  # bounds the influence of a member that predicts 0


@dataclass(frozen=True)
class ConstantPredictor:
    value: np.ndarray
    """A scalar for regression, or one probability for each class."""

    def __call__(self, x: Any) -> np.ndarray:
        return np.full((len(x), *self.value.shape), self.value)


@dataclass(frozen=True)
class LinearPredictor:
    coefficients: np.ndarray
    intercept: float | np.ndarray

    def __call__(self, x: np.ndarray) -> np.ndarray:
        return x @ self.coefficients + self.intercept


@dataclass(frozen=True)
class SoftmaxPredictor:
    """Class probabilities from linear scores, with zero for each class that the training rows lack."""

    scores: LinearPredictor
    """One output for each of `seen`; for two classes, only the log odds of the second."""
    seen: np.ndarray
    classes: int

    def __call__(self, x: np.ndarray) -> np.ndarray:
        probabilities = np.exp(compute_log_softmax(self.scores(x).T)).T
        return expand_class_columns(probabilities, self.seen, self.classes)


def compute_log_softmax(scores: np.ndarray) -> np.ndarray:
    """`scores` is classes x rows, the faster layout. A single row holds the log odds of two classes."""
    if len(scores) == 1:
        scores = np.concatenate([np.zeros_like(scores), scores])
    scores = np.ascontiguousarray(scores)
    scores = scores - scores.max(axis=0)
    return scores - np.log(np.exp(scores).sum(axis=0))


def expand_class_columns(probabilities: np.ndarray, seen: np.ndarray, classes: int) -> np.ndarray:
    if len(seen) == classes:
        return np.array(probabilities, dtype=np.float64)
    expanded = np.zeros((len(probabilities), classes))
    expanded[:, seen] = probabilities
    return expanded


def convert_to_pooling_scores(probabilities: np.ndarray) -> np.ndarray:
    return np.log(np.maximum(probabilities, _MIN_POOLED_PROBABILITY), dtype=np.float64)


def pool_predictions(
    weights: Sequence[float] | np.ndarray, predictions: Sequence[Any] | np.ndarray
) -> np.ndarray:
    """The members' weighted mean; for class probabilities the geometric mean, normalized.

    An arithmetic mean of probabilities is underconfident: it cannot fall below any member's weighted share.
    """
    predictions = np.asarray(predictions)
    if predictions.ndim == 2 or np.count_nonzero(weights) == 1:
        return np.tensordot(weights, predictions, 1)
    pooled = np.exp(np.tensordot(weights, convert_to_pooling_scores(predictions), 1))
    return pooled / pooled.sum(axis=1, keepdims=True)


@dataclass(frozen=True)
class PooledPredictor:
    predictors: list[Callable[[Any], np.ndarray]]
    weights: list[float]

    def __call__(self, x: Any) -> np.ndarray:
        return pool_predictions(self.weights, [predictor(x) for predictor in self.predictors])


@dataclass(frozen=True)
class ChainedPredictor:
    """Applies `transform` to the inputs, and `predictor` to the result."""

    transform: Callable[[Any], Any]
    predictor: Callable[[Any], np.ndarray]

    def __call__(self, x: Any) -> np.ndarray:
        return self.predictor(self.transform(x))


@dataclass(frozen=True)
class Clipping:
    low: float | np.ndarray
    high: float | np.ndarray

    def __call__(self, values: np.ndarray) -> np.ndarray:
        return np.clip(values, self.low, self.high)


@dataclass(frozen=True)
class Standardization:
    scaler: Scaler

    def __call__(self, x: np.ndarray) -> np.ndarray:
        return self.scaler.transform(x)


@dataclass(frozen=True)
class FloatConversion:
    def __call__(self, x: np.ndarray) -> np.ndarray:
        return convert_to_float(x)


@dataclass(frozen=True)
class InverseLogTarget:
    """From log(1 + y) to y. The result is clipped at 0, since such a target is never negative."""

    def __call__(self, predictions: np.ndarray) -> np.ndarray:
        return np.expm1(np.clip(np.asarray(predictions, dtype=np.float64), 0, 700))
