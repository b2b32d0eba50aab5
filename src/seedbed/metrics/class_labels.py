"""Metrics of the most probable class. Of two classes, the second is the positive one."""

lazy import numpy as np

from seedbed.metrics.averaging import Weights, compute_mean
from seedbed.protocols.metric import ALL_TASKS, CLASSIFICATION_TASKS, register_metric


@register_metric(
    "accuracy",
    label="accuracy",
    tasks=CLASSIFICATION_TASKS,
    higher_is_better=True,
    unit="proportion",
    uses_labels=True,
    optimal_threshold=0.5,
    description="The proportion of rows whose most probable class is the true one.",
)
def compute_accuracy(y: np.ndarray, outputs: np.ndarray, weights: Weights = None) -> float:
    return compute_mean(_predict_classes(outputs) == y, weights)


@register_metric(
    "error",
    label="error rate",
    tasks=CLASSIFICATION_TASKS,
    higher_is_better=False,
    unit="proportion",
    uses_labels=True,
    optimal_threshold=0.5,
    description="The proportion of misclassified rows: 1 minus accuracy.",
)
def compute_error_rate(y: np.ndarray, outputs: np.ndarray, weights: Weights = None) -> float:
    return 1 - compute_accuracy(y, outputs, weights)


@register_metric(
    "balanced_accuracy",
    label="balanced accuracy",
    tasks=CLASSIFICATION_TASKS,
    higher_is_better=True,
    unit="proportion",
    optional_for=ALL_TASKS,
    uses_labels=True,
    description="The mean of the classes' recalls, so that each class counts equally.",
)
def compute_balanced_accuracy(y: np.ndarray, outputs: np.ndarray, weights: Weights = None) -> float:
    correct, actual, _ = _count_by_class(y, outputs, weights)
    return np.mean(correct[actual > 0] / actual[actual > 0]) if actual.any() else np.nan


@register_metric(
    "f1",
    label="F1",
    tasks=CLASSIFICATION_TASKS,
    higher_is_better=True,
    optional_for=ALL_TASKS,
    uses_labels=True,
    description="The harmonic mean of precision and recall of the positive class; "
    "for more than two classes, its mean over classes.",
)
def compute_f1(y: np.ndarray, outputs: np.ndarray, weights: Weights = None) -> float:
    correct, actual, predicted = _count_by_class(y, outputs, weights)
    is_included = actual + predicted > 0
    is_included[0] &= len(actual) > 2
    if not is_included.any():
        return np.nan
    return np.mean(2 * correct[is_included] / (actual + predicted)[is_included])


@register_metric(
    "mcc",
    label="Matthews correlation",
    tasks=CLASSIFICATION_TASKS,
    higher_is_better=True,
    optional_for=ALL_TASKS,
    uses_labels=True,
    description="The correlation between true and predicted classes: 0 for a constant prediction, 1 at best.",
)
def compute_mcc(y: np.ndarray, outputs: np.ndarray, weights: Weights = None) -> float:
    correct, actual, predicted = _count_by_class(y, outputs, weights)
    if min(np.count_nonzero(actual), np.count_nonzero(predicted)) < 2:
        return 0.0
    total = actual.sum()
    variance_product = (total**2 - actual @ actual) * (total**2 - predicted @ predicted)
    return (correct.sum() * total - actual @ predicted) / np.sqrt(variance_product)


def _predict_classes(outputs: np.ndarray) -> np.ndarray:
    """`argmax`, which is ten times slower than a comparison on two columns."""
    if outputs.shape[1] == 2:
        return (outputs[:, 1] > outputs[:, 0]).astype(np.intp)
    return outputs.argmax(axis=1)


def _count_by_class(y: np.ndarray, outputs: np.ndarray, weights: Weights) -> list[np.ndarray]:
    """The weighted numbers of correctly classified, actual and predicted rows of each class."""
    labels, weights = _predict_classes(outputs), np.ones(len(y)) if weights is None else weights
    pairs = ((y, weights * (labels == y)), (y, weights), (labels, weights))
    return [np.bincount(classes, amounts, minlength=outputs.shape[1]) for classes, amounts in pairs]
