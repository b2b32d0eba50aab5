"""A network's input embedding: normal scores, column relevance, whitening, bins and tree thresholds."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from scipy.special import ndtri
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from seedbed.network.model import Network
from seedbed.network.reference import ACTIVATIONS
from seedbed.network.training import Examples
from seedbed.preprocessing.encoding import convert_to_float
from seedbed.preprocessing.robust_scaling import find_numeric_columns, sample_rows

if TYPE_CHECKING:
    from seedbed.models.network import NetworkModel

BLOCK_ROWS = 256  # the temporary arrays of a block stay in cache
RELEVANCE_ROWS = 400
MAX_TREE_ROWS, MAX_TREE_COLUMNS, MIN_LEAF_ROWS = 10_000, 64, 5
MAX_WHITENED_COLUMNS = 512  # the eigendecomposition takes cubic time
WHITENING_RIDGE = 0.03  # times the mean eigenvalue
STEP_WIDTH = 1e-9
MAX_SCORE_KNOTS = 64
MIN_SCORE_PROBABILITY = 0.01  # bounds a normal score at about 2.3


class Ramp(NamedTuple):
    """A feature that rises linearly from 0 to `height` as a column goes from `start` to `start + width`."""

    column: int
    start: float
    width: float
    height: float


class ScoreCurve(NamedTuple):
    """The knots of a piecewise-linear map from a column's values to the normal quantiles of their ranks."""

    column: int
    values: np.ndarray
    scores: np.ndarray


def _apply_score_curves(curves: Sequence[ScoreCurve], x: np.ndarray) -> np.ndarray:
    x = x.copy() if curves else x
    for column, values, scores in curves:
        x[:, column] = np.interp(x[:, column], values, scores)
    return x


type TreeCache = dict[tuple[int, bool, bytes], Any]
"""Fitted trees by split count, `normal_scores` and columns, for networks that share their training rows."""


class InputEmbedding:
    """The scaled columns, followed by centered ramps. A bin is a wide ramp, and a threshold a narrow one."""

    def __init__(
        self, projection: np.ndarray, ramps: list[Ramp], sample: np.ndarray, curves: list[ScoreCurve]
    ) -> None:
        """`curves` apply first, and have been applied to `sample`."""
        self.curves = curves
        self.projection = projection.astype(np.float32)  # a factor per column, or a square matrix
        self.columns = np.array([ramp.column for ramp in ramps], dtype=np.int64)
        self.starts, self.widths, self.heights = np.array(ramps, np.float32).reshape(-1, 4).T[1:].copy()
        self.means = self._apply_ramps(sample).mean(axis=0)

    def _apply_ramps(self, x: np.ndarray) -> np.ndarray:
        ramps = x.take(self.columns, axis=1, mode="clip")  # the mode skips the bounds checks
        ramps -= self.starts
        np.minimum(np.maximum(ramps, 0, out=ramps), self.widths, out=ramps)
        ramps *= self.heights / self.widths
        return ramps

    def __call__(self, x: np.ndarray) -> np.ndarray:
        column_count = x.shape[1]
        embedded = np.empty((len(x), column_count + len(self.columns)), np.float32)
        for start in range(0, len(x), BLOCK_ROWS):
            block = convert_to_float(x[start : start + BLOCK_ROWS]).astype(np.float32, copy=False)
            block = _apply_score_curves(self.curves, block)
            output = embedded[start : start + BLOCK_ROWS]
            output[:, :column_count] = (np.multiply if self.projection.ndim == 1 else np.matmul)(
                block, self.projection
            )
            np.subtract(self._apply_ramps(block), self.means, out=output[:, column_count:])
        return embedded

    def backpropagate(self, gradients: np.ndarray) -> np.ndarray:
        """Derivatives by the embedded inputs -> by the columns, through the projection alone."""
        direct = gradients[:, : len(self.projection)]
        return direct * self.projection if self.projection.ndim == 1 else direct @ self.projection.T


def fit_embedding(
    settings: NetworkModel,
    data: Examples,
    classes: int,
    relevance: np.ndarray | None,
    tree_cache: TreeCache | None = None,
) -> InputEmbedding | None:
    """None if `settings` leave the inputs unchanged. Without `relevance`, all columns count equally."""
    is_rescaled = settings.relevance_power > 0 and relevance is not None
    if not (
        is_rescaled or settings.normal_scores or settings.whitening or settings.bins or settings.thresholds
    ):
        return None
    sample = convert_to_float(sample_rows(data.x, MAX_TREE_ROWS)).astype(np.float32)
    curves = _fit_score_curves(sample) if settings.normal_scores else []
    sample = _apply_score_curves(curves, sample)
    relevance = np.ones(sample.shape[1]) if relevance is None else relevance
    scales = relevance**settings.relevance_power
    scales /= np.sqrt(np.mean(scales**2))
    importance = relevance * sample.std(axis=0)
    ramps = _fit_bins(sample, importance, settings.bins, settings.bin_scale * scales)
    if settings.thresholds:
        weights = None if data.weights is None else sample_rows(data.weights, MAX_TREE_ROWS)
        tree_data = Examples(sample, sample_rows(data.y, MAX_TREE_ROWS), weights)
        ramps += _fit_thresholds(
            tree_data, classes, importance, settings, {} if tree_cache is None else tree_cache
        )
    if settings.whitening and len(scales) <= MAX_WHITENED_COLUMNS:
        return InputEmbedding(scales[:, None] * _fit_whitening(sample * scales), ramps, sample, curves)
    return InputEmbedding(scales, ramps, sample, curves)


def iterate_gradients(network: Network, x: np.ndarray) -> Iterator[np.ndarray]:
    """For each output unit, the derivative of its sum by each input, with one row per row of `x`."""
    _, derivative = ACTIVATIONS[network.architecture.activation]
    *hidden_weights, output_weights = network.weights
    derivatives = [derivative(activations) for activations in network.activations(x)[:-1]]
    for output_unit in output_weights.T:
        gradient = output_unit[None, :]
        for weights, factor in zip(hidden_weights[::-1], derivatives[::-1], strict=True):
            gradient = (gradient * factor) @ weights.T
        yield np.broadcast_to(gradient, x.shape)


def compute_relevance(network: Network, x: np.ndarray) -> np.ndarray:
    """The root mean square, over the rows of `x`, of the output sums' derivative by each input."""
    mean_squares = (np.mean(each**2, axis=0, dtype=np.float64) for each in iterate_gradients(network, x))
    return np.sqrt(sum(mean_squares)) + 1e-12


def _fit_score_curves(x: np.ndarray) -> list[ScoreCurve]:
    """Standardized normal scores of the numeric columns. Tied values share their mean rank."""
    curves = []
    for column in np.flatnonzero(find_numeric_columns(x)).tolist():
        values, counts = np.unique(x[:, column], return_counts=True)
        frequencies = counts / len(x)
        ranks = np.cumsum(frequencies) - frequencies / 2
        scores = ndtri(MIN_SCORE_PROBABILITY + (1 - 2 * MIN_SCORE_PROBABILITY) * ranks)
        scores -= frequencies @ scores
        scores /= np.sqrt(frequencies @ scores**2)
        knots = np.unique(np.searchsorted(scores, np.linspace(scores[0], scores[-1], MAX_SCORE_KNOTS)))
        curves.append(ScoreCurve(column, values[knots], scores[knots]))
    return curves


def _fit_whitening(x: np.ndarray) -> np.ndarray:
    """A regularized ZCA matrix that preserves the total variance."""
    centered = x - x.mean(axis=0)
    variances, directions = np.linalg.eigh(centered.T @ centered / len(x))
    variances = np.maximum(variances, 1e-12)
    gains = (variances + WHITENING_RIDGE * variances.mean()) ** -0.5
    gains *= np.sqrt(variances.sum() / (gains**2 * variances).sum())
    return (directions * gains) @ directions.T


def _fit_bins(x: np.ndarray, importance: np.ndarray, bin_count: int, heights: np.ndarray) -> list[Ramp]:
    """About `bin_count` quantile bins, allocated by importance; no column gets more than a quarter."""
    importance = importance * find_numeric_columns(x)
    if not (bin_count and importance.any()):
        return []
    counts = np.minimum(np.round(bin_count * importance / importance.sum()), bin_count // 4).astype(int)
    ramps = []
    for column in np.flatnonzero(counts >= 2).tolist():
        values, frequencies = np.unique(x[:, column], return_counts=True)
        # A frequent value counts as at most one bin, so that it leaves bins for the other values.
        cumulative = np.cumsum(np.minimum(frequencies, len(x) / counts[column]))
        indices = np.searchsorted(cumulative, np.linspace(0, cumulative[-1], counts[column] + 1))
        edges = values[np.unique(indices)]
        if len(edges) > 2:
            widths = np.maximum(np.diff(edges), STEP_WIDTH)
            ramps += [Ramp(column, *pair, heights[column]) for pair in zip(edges[:-1], widths, strict=True)]
    return ramps


def _fit_thresholds(
    data: Examples, classes: int, importance: np.ndarray, settings: NetworkModel, tree_cache: TreeCache
) -> list[Ramp]:
    """A step at each split of a best-first tree, as high as the root of its share of the total impurity."""
    if data.weights is not None and not data.weights.any():
        return []
    columns = np.sort(np.argsort(-importance, kind="stable")[:MAX_TREE_COLUMNS])
    options = {
        "max_leaf_nodes": settings.thresholds + 1,
        "min_samples_leaf": MIN_LEAF_ROWS,
        "random_state": 0,
    }
    estimator = (
        DecisionTreeClassifier(criterion="entropy", **options)
        if classes
        else DecisionTreeRegressor(**options)
    )
    if (key := (settings.thresholds, settings.normal_scores, columns.tobytes())) not in tree_cache:
        tree_cache[key] = estimator.fit(data.x[:, columns], data.y, sample_weight=data.weights).tree_
    tree = tree_cache[key]
    impurity = tree.impurity * tree.weighted_n_node_samples
    ramps = []
    for node in np.flatnonzero(tree.children_left > 0):
        gain = impurity[node] - impurity[tree.children_left[node]] - impurity[tree.children_right[node]]
        height = settings.threshold_scale * np.sqrt(max(gain, 0) / impurity[0])
        ramps.append(Ramp(columns[tree.feature[node]], tree.threshold[node], STEP_WIDTH, height))
    return ramps
