"""Metrics of class probabilities. Of two classes, the second is the positive one."""

lazy import numpy as np

from seedbed.metrics.averaging import Weights, compute_mean
from seedbed.protocols.metric import ALL_TASKS, CLASSIFICATION_TASKS, register_metric

_MIN_PROBABILITY = 1e-15


@register_metric(
    "log_loss",
    label="log loss",
    tasks=CLASSIFICATION_TASKS,
    higher_is_better=False,
    description="The mean negative logarithm of the probability given to the true class.",
)
def compute_log_loss(y: np.ndarray, outputs: np.ndarray, weights: Weights = None) -> float:
    probability = outputs[np.arange(len(y)), y] / _sum_outputs(outputs)
    return -compute_mean(np.log(np.maximum(probability, _MIN_PROBABILITY)), weights)


@register_metric(
    "roc_auc",
    label="ROC-AUC",
    tasks=CLASSIFICATION_TASKS,
    higher_is_better=True,
    optional_for=("multiclass",),
    description="The probability that a positive row is ranked above a negative one: 0.5 by chance, 1 at "
    "best. For more than two classes, the mean of each class against the rest.",
)
def compute_roc_auc(y: np.ndarray, outputs: np.ndarray, weights: Weights = None) -> float:
    present = np.flatnonzero(np.bincount(y, weights))
    if len(present) < 2:
        return np.nan
    totals, areas = _sum_outputs(outputs), []
    for label in present if outputs.shape[1] > 2 else [1]:
        _, *counts = count_by_threshold(y == label, outputs[:, label] / totals, weights)
        recall, false_positive_rate = (np.append(0, count / count[-1]) for count in counts)
        areas.append(np.trapezoid(recall, false_positive_rate))
    return sum(areas) / len(areas)


@register_metric(
    "average_precision",
    label="average precision",
    tasks=("binary",),
    higher_is_better=True,
    description="The area under the precision-recall curve: the positive class's prevalence by chance, "
    "1 at best.",
)
def compute_average_precision(y: np.ndarray, outputs: np.ndarray, weights: Weights = None) -> float:
    probability = outputs[:, 1] / _sum_outputs(outputs)
    _, true_positives, false_positives = count_by_threshold(y == 1, probability, weights)
    recall = np.append(0, true_positives / true_positives[-1])
    precision = true_positives / np.where(true_positives, true_positives + false_positives, 1)
    return np.sum(np.diff(recall) * precision)


@register_metric(
    "brier",
    label="Brier score",
    tasks=CLASSIFICATION_TASKS,
    higher_is_better=False,
    optional_for=ALL_TASKS,
    description="The mean squared error of the positive class's probability; "
    "for more than two classes, its sum over classes.",
)
def compute_brier_score(y: np.ndarray, outputs: np.ndarray, weights: Weights = None) -> float:
    errors = outputs / _sum_outputs(outputs)[:, None]
    errors[np.arange(len(y)), y] -= 1
    return compute_mean(np.square(errors) @ np.ones(errors.shape[1]), weights) / (
        2 if outputs.shape[1] == 2 else 1
    )


def _sum_outputs(outputs: np.ndarray) -> np.ndarray:
    """The normalizer of each row, since sigmoid outputs need not sum to one."""
    # `sum(axis=1)` is several times slower on rows this short, and BLAS could round equal rows differently.
    if outputs.shape[1] == 2:
        return np.maximum(np.add(*outputs.T, dtype=np.float64), _MIN_PROBABILITY)
    return np.maximum(np.einsum("ij->i", outputs, dtype=np.float64), _MIN_PROBABILITY)


def count_by_threshold(
    positive: np.ndarray, probability: np.ndarray, weights: Weights = None
) -> tuple[np.ndarray, ...]:
    """The distinct probabilities in descending order, and the true and false positives at or above each."""
    order = np.argsort(-probability)
    ranked = probability[order]
    last_of_tie = np.append(np.flatnonzero(np.diff(ranked)), len(ranked) - 1)
    is_positive, amounts = positive[order], 1 if weights is None else weights[order]
    counts = (np.cumsum(mask * amounts)[last_of_tie] for mask in (is_positive, np.logical_not(is_positive)))
    return ranked[last_of_tie], *counts
