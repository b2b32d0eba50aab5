"""Kernel ridge regression of a network's training residuals, in a metric from the network's gradients.

Early stopping leaves local structure unfitted. Distances count each direction by how much the output
changes along it, so that the correction comes from rows that are near in the inputs that matter.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.linalg import cho_factor, cho_solve

MAX_CELL_ROWS = 2048  # the factorization takes cubic time, so more rows are split into cells
_MAX_COLUMNS, _MAX_DIRECTIONS = 256, 48
_METRIC_POWER, _METRIC_FLOOR = 0.35, 1e-3
_BANDWIDTH = 0.2  # times the root mean square distance between two rows
_PENALTY = 0.05
_GAIN = 1.2  # the largest multiple of the predicted residual that a weight of 1 adds
_MIN_PROBABILITY_FACTOR = 0.3
_ROW_WEIGHT_RANGE = (1e-9, 10)  # a smaller penalty would be lost in rounding
_MAX_SQUARED_DISTANCE = 900  # keeps the kernel's values from becoming subnormal, which is slow
_BLOCK_ROWS = 64  # the kernel values of a block stay in cache


def _compute_kernel(points: np.ndarray, centers: np.ndarray) -> np.ndarray:
    """exp(-distance), from the output of `_augment_centers`."""
    squares = np.vecdot(points, points)[:, None]
    values = np.hstack([points, squares, np.ones_like(squares)]) @ centers
    # The product cancels for near rows, so only its result can be single precision.
    values = np.clip(values, 0, _MAX_SQUARED_DISTANCE, out=values).astype(np.float32)
    np.sqrt(values, out=values)
    return np.exp(np.negative(values, out=values), out=values)


def _split_blocks(points: np.ndarray) -> list[np.ndarray]:
    return np.split(points, range(_BLOCK_ROWS, len(points), _BLOCK_ROWS))


def _augment_centers(points: np.ndarray) -> np.ndarray:
    """The factor that gives squared distances by one matrix product."""
    squares = np.vecdot(points, points)
    return np.vstack([-2 * points.T, np.ones_like(squares), squares])


@dataclass(frozen=True)
class KernelCell:
    centers: np.ndarray
    coefficients: np.ndarray

    def __call__(self, points: np.ndarray) -> np.ndarray:
        blocks = _split_blocks(points)
        return np.concatenate([_compute_kernel(block, self.centers) @ self.coefficients for block in blocks])


@dataclass(frozen=True)
class CellSplit:
    column: int
    threshold: float
    lower: KernelCell | CellSplit
    upper: KernelCell | CellSplit

    def __call__(self, points: np.ndarray) -> np.ndarray:
        is_upper = points[:, self.column] > self.threshold
        lower_values = self.lower(points[~is_upper])
        output = np.empty((len(points), lower_values.shape[1]), np.float32)
        output[~is_upper], output[is_upper] = lower_values, self.upper(points[is_upper])
        return output


@dataclass(frozen=True)
class ResidualPredictor:
    """From scaled inputs to residuals, with one column per output of the network."""

    columns: np.ndarray
    center: np.ndarray
    projection: np.ndarray
    cells: KernelCell | CellSplit

    @classmethod
    def fit(
        cls, x: np.ndarray, residuals: np.ndarray, weights: np.ndarray | None, gradients: np.ndarray
    ) -> Self:
        """`gradients` has rows of derivatives by the columns of `x`, in any number and order."""
        columns = np.sort(np.argsort(-np.vecdot(gradients.T, gradients.T), kind="stable")[:_MAX_COLUMNS])
        x, projection = x[:, columns], _fit_metric(gradients[:, columns].astype(np.float64))
        center = x.mean(axis=0, dtype=np.float64)
        mean_square_distance = 2 * ((x - center) @ projection).var(axis=0).sum()
        projection /= _BANDWIDTH * np.sqrt(mean_square_distance) or 1
        penalties = _PENALTY / (np.ones(len(x)) if weights is None else weights.clip(*_ROW_WEIGHT_RANGE))
        return cls(columns, center, projection, _fit_cells((x - center) @ projection, residuals, penalties))

    def __call__(self, x: np.ndarray) -> np.ndarray:
        return self.cells((x[:, self.columns] - self.center) @ self.projection)


def add_residuals(outputs: np.ndarray, residuals: np.ndarray, classes: int) -> np.ndarray:
    """Corrected outputs of the network. Class probabilities stay positive and sum to 1."""
    corrected = outputs + _GAIN * residuals
    if not classes:
        return corrected
    corrected = np.maximum(corrected, _MIN_PROBABILITY_FACTOR * outputs)
    return corrected / corrected.sum(axis=-1, keepdims=True)


def _fit_metric(gradients: np.ndarray) -> np.ndarray:
    """Columns x directions: the leading eigenvectors of the gradients' outer product, scaled."""
    values, vectors = np.linalg.eigh(gradients.T @ gradients)
    lengths = (values / (values[-1] or 1) + _METRIC_FLOOR) ** _METRIC_POWER
    return (vectors * lengths)[:, -_MAX_DIRECTIONS:]


def _fit_cells(points: np.ndarray, residuals: np.ndarray, penalties: np.ndarray) -> KernelCell | CellSplit:
    if len(points) > MAX_CELL_ROWS:
        column = int(points.var(axis=0).argmax())
        order = np.argsort(points[:, column], kind="stable")
        halves = np.array_split(order, 2)
        lower, upper = (_fit_cells(points[rows], residuals[rows], penalties[rows]) for rows in halves)
        return CellSplit(column, float(points[halves[0][-1], column]), lower, upper)
    centers = _augment_centers(points)
    matrix = np.concatenate([_compute_kernel(block, centers) for block in _split_blocks(points)])
    np.fill_diagonal(matrix, 1 + penalties)
    factor = cho_factor(matrix.T, lower=True, overwrite_a=True, check_finite=False)
    return KernelCell(centers, cho_solve(factor, residuals.astype(np.float32), check_finite=False))
