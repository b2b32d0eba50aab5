"""Logistic regression by L-BFGS, preconditioned with a Hessian that is recomputed every few steps.

scikit-learn's solvers compute the Hessian at every step or never, and start anew for each penalty. On the
additive model's design matrix they take about four times as long.
"""

from collections import deque
from collections.abc import Callable

import numpy as np
from scipy.linalg import blas, cho_factor, cho_solve

from seedbed.models.predictors import LinearPredictor, SoftmaxPredictor, compute_log_softmax
from seedbed.models.row_blocks import list_row_blocks
from seedbed.protocols.model import FittedModel

type Preconditioner = Callable[[np.ndarray], np.ndarray]

_MAX_STEPS = 500
_MAX_HALVINGS = 60
_HISTORY_LENGTH = 20
_MAX_JOINT_PARAMETERS = 150  # beyond this, the Hessian omits the terms between classes
_MAX_CLASS_HESSIAN_COLUMNS = 200  # beyond this, all classes share one block
_MAX_HESSIAN_COLUMNS = 1000  # beyond this, it is diagonal
_PILOT_ROWS_PER_COLUMN = 40
_MIN_PILOT_ROWS = 4000
_PILOT_TOLERANCE = 1e-3
_JITTER = 1e-10


class LogisticSolver:
    """Minimizes the summed log loss plus `penalty` / 2 times the squared slopes.

    Each fit starts from the previous one. The parameters have one row for two classes and otherwise one for
    each class, with the intercept of the centered inputs last.
    """

    def __init__(self, x: np.ndarray, y: np.ndarray, weights: np.ndarray | None, classes: int) -> None:
        self._x, self._classes = x, classes
        self._seen = np.flatnonzero(np.bincount(y))
        self._labels = self._seen.searchsorted(y)
        self._weights = np.ones(len(y)) if weights is None else weights
        self._center = self._weights @ x / self._weights.sum()
        self._blocks = list_row_blocks(*x.shape)
        output_count = len(self._seen) if len(self._seen) > 2 else 1
        self._parameters = np.zeros((output_count, x.shape[1] + 1))
        self._is_joint = output_count == 1 or self._parameters.size <= _MAX_JOINT_PARAMETERS
        self._hessian_count = output_count if x.shape[1] <= _MAX_CLASS_HESSIAN_COLUMNS else 1
        # A Hessian costs about as much as this many gradients.
        self._hessian_interval = (2 if self._is_joint else 8) + x.shape[1] * self._hessian_count // 30
        self._hessians: list[np.ndarray] = []
        self._hessian_age = self._hessian_interval

    def fit(self, penalty: float, tolerance: float = 1e-8) -> FittedModel:
        """`tolerance` bounds the decrease of the mean loss that a further step would predict."""
        if not self._parameters.any():
            self._start_from_pilot(penalty)
        has_converged = self._minimize_loss(penalty, tolerance * self._weights.sum())
        slopes = self._parameters[:, :-1]
        scores = LinearPredictor(slopes.T.copy(), self._parameters[:, -1] - slopes @ self._center)
        predictor = SoftmaxPredictor(scores, self._seen, self._classes)
        if has_converged:
            return FittedModel(predictor)
        return FittedModel(predictor, "not_converged", "the solver stopped before it reached its tolerance")

    def _start_from_pilot(self, penalty: float) -> None:
        """On a long table, take the first steps on an evenly spaced sample of its rows."""
        step = len(self._x) // max(_PILOT_ROWS_PER_COLUMN * self._parameters.size, _MIN_PILOT_ROWS)
        if step < 3 or len(np.unique(self._labels[::step])) < len(self._seen):
            return
        x, labels, weights = (each[::step].copy() for each in (self._x, self._labels, self._weights))
        if weights.any():
            pilot = LogisticSolver(x, labels, weights * step, len(self._seen))
            pilot._center = self._center
            pilot.fit(penalty, _PILOT_TOLERANCE)
            self._parameters = pilot._parameters

    def _minimize_loss(self, penalty: float, tolerance: float) -> bool:
        penalties = np.append(np.full(len(self._center), float(penalty)), 0)
        loss, gradient = self._compute_loss(self._parameters, penalties)
        history: deque[tuple[np.ndarray, np.ndarray]] = deque(maxlen=_HISTORY_LENGTH)
        precondition = None
        for _ in range(_MAX_STEPS):
            if self._hessian_age >= self._hessian_interval:
                self._hessians, self._hessian_age, precondition = self._compute_hessians(), 0, None
                history.clear()
            precondition = precondition or self._build_preconditioner(penalties)
            self._hessian_age += 1
            step = -_apply_inverse_hessian(gradient, history, precondition)
            if -np.vdot(gradient, step) <= tolerance:
                self._parameters = self._parameters + step
                return True
            for _ in range(_MAX_HALVINGS):
                new_loss, new_gradient = self._compute_loss(self._parameters + step, penalties)
                if new_loss <= loss + 1e-4 * np.vdot(gradient, step):
                    break
                step /= 2
            else:
                return False
            if np.vdot(step, new_gradient - gradient) > 0:
                history.append((step, new_gradient - gradient))
            self._parameters, loss, gradient = self._parameters + step, new_loss, new_gradient
        return False

    def _compute_log_probabilities(self, parameters: np.ndarray, rows: slice) -> np.ndarray:
        """As classes x rows."""
        slopes = parameters[:, :-1]
        intercepts = parameters[:, -1] - slopes @ self._center
        return compute_log_softmax(slopes @ self._x[rows].T + intercepts[:, None])

    def _compute_loss(self, parameters: np.ndarray, penalties: np.ndarray) -> tuple[float, np.ndarray]:
        """The penalized loss and its gradient."""
        loss, gradient = np.vdot(parameters * penalties, parameters) / 2, np.zeros_like(parameters)
        for rows in self._blocks:
            log_probabilities, weights = (
                self._compute_log_probabilities(parameters, rows),
                self._weights[rows],
            )
            is_label = self._labels[rows] == np.arange(len(self._seen))[:, None]
            loss -= np.vdot(log_probabilities, is_label * weights)
            outputs = slice(-len(parameters), None)
            residuals = (np.exp(log_probabilities[outputs]) - is_label[outputs]) * weights
            gradient[:, :-1] += residuals @ self._x[rows]
            gradient[:, -1] += residuals.sum(axis=1)
        gradient[:, :-1] -= np.outer(gradient[:, -1], self._center)
        return float(loss), gradient + parameters * penalties

    def _compute_hessians(self) -> list[np.ndarray]:
        """The upper triangles of the unpenalized Hessian's diagonal blocks; for wide inputs its diagonals."""
        output_count, width = self._parameters.shape
        is_diagonal = width > _MAX_HESSIAN_COLUMNS
        shape = (width,) if is_diagonal else (width, width)
        hessians = [np.zeros(shape, order="F") for _ in range(self._hessian_count)]
        has_cross_terms = self._is_joint and output_count > 1
        joint = np.zeros((output_count * width,) * 2 if has_cross_terms else 0)
        for rows in self._blocks:
            probabilities = np.exp(self._compute_log_probabilities(self._parameters, rows))
            # 1 - p would round to 0 where the terms between classes do not, and make the Hessian indefinite.
            complements = (1 - np.eye(len(probabilities))[-output_count:]) @ probabilities
            probabilities = probabilities[-output_count:]
            design = np.ones((probabilities.shape[1], width))
            np.subtract(self._x[rows], self._center, out=design[:, :-1])
            variances = probabilities * complements * self._weights[rows]
            if len(hessians) < output_count:
                variances = variances.mean(axis=0, keepdims=True)
            for hessian, variance in zip(hessians, variances, strict=True):
                if is_diagonal:
                    hessian += variance @ design**2
                else:
                    blas.dsyrk(1, (design * np.sqrt(variance)[:, None]).T, 1, hessian, overwrite_c=True)
            if has_cross_terms:
                scaled = np.hstack((probabilities * np.sqrt(self._weights[rows]))[:, :, None] * design)
                joint -= scaled.T @ scaled
        if not has_cross_terms:
            return hessians
        for start, hessian in zip(range(0, len(joint), width), hessians, strict=True):
            joint[start : start + width, start : start + width] = hessian
        return [joint]

    def _build_preconditioner(self, penalties: np.ndarray) -> Preconditioner:
        solvers = [_factorize_hessian(each, np.resize(penalties, len(each))) for each in self._hessians]

        def precondition(vector: np.ndarray) -> np.ndarray:
            parts = zip(solvers, vector.reshape(len(solvers), -1, len(self._hessians[0])), strict=True)
            result = np.reshape([solve(part.T).T for solve, part in parts], vector.shape)
            # A shift of all classes' scores changes no probability, and the optimum has none.
            return result - result.mean(axis=0) if len(result) > 1 else result

        return precondition


def _factorize_hessian(hessian: np.ndarray, penalties: np.ndarray) -> Preconditioner:
    """The jitter keeps it positive definite for collinear inputs and for separated classes."""
    diagonal = (hessian if hessian.ndim == 1 else hessian.diagonal()) + penalties
    diagonal = diagonal * (1 + _JITTER) + _JITTER**2
    if hessian.ndim == 1:
        return lambda vector: vector / diagonal[:, None]
    matrix = hessian.copy(order="F")
    np.fill_diagonal(matrix, diagonal)
    factor = cho_factor(matrix, overwrite_a=True, check_finite=False)
    return lambda vector: cho_solve(factor, vector, check_finite=False)


def _apply_inverse_hessian(
    gradient: np.ndarray, history: deque[tuple[np.ndarray, np.ndarray]], precondition: Preconditioner
) -> np.ndarray:
    """The two-loop recursion of L-BFGS. `history` pairs each step with its change of the gradient."""
    vector, coefficients = gradient, []
    for step, change in reversed(history):
        coefficients.append(np.vdot(step, vector) / np.vdot(step, change))
        vector = vector - coefficients[-1] * change
    vector = precondition(vector)
    if history:
        step, change = history[-1]
        vector *= np.vdot(step, change) / np.vdot(change, precondition(change))
    for step, change in history:
        vector += step * (coefficients.pop() - np.vdot(change, vector) / np.vdot(step, change))
    return vector
