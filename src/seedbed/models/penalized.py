"""Solvers for a linear model with an L2 penalty, which share their work between penalties."""

import numpy as np

from seedbed.models.logistic import LogisticSolver
from seedbed.models.predictors import LinearPredictor
from seedbed.models.row_blocks import list_row_blocks
from seedbed.preprocessing.subsets import Subset
from seedbed.protocols.model import FittedModel

_MIN_RELATIVE_PENALTY = 1e-14  # a smaller one is lost in rounding, which leaves collinear inputs singular


class RidgeSolver:
    """Minimizes the summed squared error plus `penalty` times the squared slopes, from one Gram matrix."""

    def __init__(self, x: np.ndarray, y: np.ndarray, weights: np.ndarray | None) -> None:
        weights = np.ones(len(y)) if weights is None else weights
        self._x_mean, self._y_mean = weights @ x / weights.sum(), np.average(y, weights=weights)
        roots = np.sqrt(weights)
        targets = (y - self._y_mean) * roots
        self._wide_design = None
        if x.shape[1] > len(x):  # the dual problem is smaller
            self._wide_design = (x - self._x_mean) * roots[:, None]
            self._gram, self._moments = self._wide_design @ self._wide_design.T, targets
            return
        self._gram, self._moments = np.zeros((x.shape[1],) * 2), np.zeros(x.shape[1])
        for rows in list_row_blocks(*x.shape):
            design = x[rows] - self._x_mean
            design *= roots[rows, None]
            self._gram += design.T @ design
            self._moments += targets[rows] @ design

    def fit(self, penalty: float) -> FittedModel:
        penalties = np.maximum(penalty, _MIN_RELATIVE_PENALTY * self._gram.diagonal())
        solution = np.linalg.solve(self._gram + np.diag(penalties), self._moments)
        slopes = solution if self._wide_design is None else solution @ self._wide_design
        return FittedModel(LinearPredictor(slopes, float(self._y_mean - self._x_mean @ slopes)))


def build_solver(train: Subset, classes: int) -> RidgeSolver | LogisticSolver:
    if classes:
        return LogisticSolver(train.x, train.y, train.weights, classes)
    return RidgeSolver(train.x, train.y, train.weights)
