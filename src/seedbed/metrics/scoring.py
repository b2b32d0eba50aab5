"""Scores of predictions, in the target's own units.

Metrics are plain NumPy because scikit-learn's input validation takes longer than a small fit; the tests
compare them with scikit-learn's values.
"""

from collections.abc import Collection

lazy import numpy as np

from seedbed.metrics.averaging import Weights
from seedbed.protocols.metric import METRICS, Metric, TaskName

_ROW_MEAN_METRICS = frozenset({"accuracy", "error", "log_loss", "brier", "mae", "mape"})
"""Weighted means of a value per row, whose score on a union of blocks follows from the blocks' scores."""


def get_direction(metric: str) -> int:
    """The metric's `sign`; an unregistered one is taken to be a loss."""
    return METRICS[metric].sign if metric in METRICS else -1


def get_selection_metric(classes: int, log_target: bool = False) -> str:
    """The validation loss that selects among fits."""
    return "log_loss" if classes else "rmsle" if log_target else "rmse"


def get_skill_metrics(classes: int) -> tuple[str, ...]:
    """Metrics that are independent of prevalence and unit. For classes, the first is the concordance."""
    return ("roc_auc", "balanced_accuracy") if classes else ("r2",)


def get_task_name(classes: int) -> TaskName:
    return "regression" if not classes else "binary" if classes == 2 else "multiclass"


def list_metrics(classes: int, metrics: Collection[str] = ()) -> list[Metric]:
    """The default metrics for this number of classes (0 is regression), and those of `metrics` that apply."""
    task = get_task_name(classes)
    applicable = [metric for metric in METRICS.values() if task in metric.tasks]
    # A fixed order, since the order of registration depends on which module is imported first.
    applicable.sort(key=lambda metric: not metric.uses_labels)
    return [metric for metric in applicable if task not in metric.optional_for or metric.name in metrics]


def compute_score(metric: str, y: np.ndarray, predictions: np.ndarray, weights: Weights = None) -> float:
    """One metric; NaN if it is undefined on these rows or a prediction is not finite."""
    return _evaluate_metrics([METRICS[metric]], y, predictions, weights)[metric]


def compute_scores(
    y: np.ndarray,
    predictions: np.ndarray,
    classes: int,
    weights: Weights = None,
    metrics: Collection[str] = (),
    threshold: float = 0.5,
) -> dict[str, float]:
    """`compute_score` for each metric of `list_metrics(classes, metrics)`.

    For two classes, the metrics that use labels take a probability of at least `threshold` as positive.
    """
    return _evaluate_at_threshold(list_metrics(classes, metrics), y, predictions, weights, classes, threshold)


def compute_block_scores(
    y: np.ndarray,
    predictions: np.ndarray,
    classes: int,
    weights: Weights,
    blocks: np.ndarray,
    metrics: Collection[str] = (),
    threshold: float = 0.5,
) -> list[tuple[dict[str, float], dict[str, float]]]:
    """For each index in `blocks`, `compute_scores` on its rows, and on the rows of all other blocks."""

    def score_rows(selected: list[Metric], mask: np.ndarray) -> dict[str, float]:
        if not selected:
            return {}
        rows = np.flatnonzero(mask)
        subset = y[rows], predictions.take(rows, axis=0), None if weights is None else weights[rows]
        return _evaluate_at_threshold(selected, *subset, classes, threshold)

    selected, block_weights = list_metrics(classes, metrics), np.bincount(blocks, weights)
    inside = [score_rows(selected, blocks == index) for index in range(len(block_weights))]
    if len(inside) == 1:
        return [(inside[0], dict.fromkeys(inside[0], np.nan))]
    is_other = ~np.eye(len(inside), dtype=bool)
    sums = block_weights[:, None] * [list(scores.values()) for scores in inside]
    means = np.where(is_other[:, :, None], sums, 0).sum(axis=1) / (is_other @ block_weights)[:, None]
    rescored = [metric for metric in selected if metric.name not in _ROW_MEAN_METRICS]
    return [
        (
            scores,
            dict(zip(scores, means[index].tolist(), strict=True)) | score_rows(rescored, blocks != index),
        )
        for index, scores in enumerate(inside)
    ]


def _evaluate_at_threshold(
    metrics: list[Metric],
    y: np.ndarray,
    predictions: np.ndarray,
    weights: Weights,
    classes: int,
    threshold: float,
) -> dict[str, float]:
    scores = _evaluate_metrics(metrics, y, predictions, weights)
    if classes == 2 and threshold != 0.5 and np.isfinite(predictions).all():
        labels = np.eye(2)[(predictions[:, 1].astype(np.float64) >= threshold).astype(int)]
        scores |= _evaluate_metrics([each for each in metrics if each.uses_labels], y, labels, weights)
    return scores


def _evaluate_metrics(
    metrics: list[Metric], y: np.ndarray, predictions: np.ndarray, weights: Weights
) -> dict[str, float]:
    is_finite = np.isfinite(predictions).all()
    with np.errstate(all="ignore"):
        return {each.name: each.score(y, predictions, weights) if is_finite else np.nan for each in metrics}


def get_unit_free_metric(metric: str) -> str:
    """R² for a metric of regression, whose scale depends on the target; otherwise `metric`."""
    return "r2" if metric in METRICS and "regression" in METRICS[metric].tasks else metric
