"""The cubic spline basis of the additive model, and its fitted predictor."""

from collections.abc import Callable
from dataclasses import dataclass
from math import factorial

import numpy as np
from scipy.interpolate import BSpline

from seedbed.models.row_blocks import list_row_blocks
from seedbed.preprocessing.encoding import Scaler
from seedbed.preprocessing.feature_selection import select_top_features
from seedbed.protocols.model import FitTask

_MAX_SPLINES = 50
_DEGREE = 3


@dataclass(frozen=True)
class SplineBasis:
    """Expands inputs to the inputs themselves, followed by the columns of their splines.

    A spline is its value at the first knot, plus one cubic for each interval of the part of that interval
    that lies below the input. That form needs no search for the interval, and is a matrix product.
    """

    scaler: Scaler
    columns: np.ndarray
    knots: np.ndarray
    """Splines x knots. A spline with fewer knots repeats its last."""
    coefficients: np.ndarray
    """Splines x basis functions x terms: the constant, then each power of each interval."""
    is_used: np.ndarray
    """Splines x basis functions; False where the spline has fewer."""
    width: int
    """The number of columns of the expansion."""

    def expand(self, x: np.ndarray) -> np.ndarray:
        x = self.scaler.transform(x)
        spline_count, interval_count = len(self.columns), self.knots.shape[1] - 1
        terms = np.empty((spline_count, 1 + _DEGREE * interval_count, len(x)))
        terms[:, 0] = 1
        fractions, squares, cubes = np.split(terms[:, 1:], _DEGREE, axis=1)
        lengths = np.diff(self.knots)[:, :, None]
        np.subtract(x.T[self.columns, None], self.knots[:, :-1, None], out=fractions)
        np.clip(fractions, 0, lengths, out=fractions)
        fractions /= np.where(lengths > 0, lengths, 1)
        np.multiply(fractions, fractions, out=squares)
        np.multiply(squares, fractions, out=cubes)
        return np.concatenate([x.T, (self.coefficients @ terms)[self.is_used]]).T


@dataclass(frozen=True)
class GamPredictor:
    basis: SplineBasis
    predictor: Callable[[np.ndarray], np.ndarray]

    def __call__(self, x: np.ndarray) -> np.ndarray:
        blocks = list_row_blocks(len(x), 2 * self.basis.width)
        return np.concatenate([self.predictor(self.basis.expand(x[rows])) for rows in blocks])


def fit_spline_basis(task: FitTask, knot_count: int) -> SplineBasis:
    x = task.train.x
    scaler = Scaler.fit(x, "standard" if x.dtype == np.uint8 else "none")
    sample = scaler.transform(x[:: len(x) // 20_000 + 1])
    distinct = [np.unique(column) for column in sample.T]
    numeric = np.array([column for column, values in enumerate(distinct) if len(values) > 2], dtype=int)
    columns = numeric[select_top_features(x, task.train.y, task.classes, _MAX_SPLINES, numeric)]
    all_knots = np.quantile(sample[:, columns], np.linspace(0, 1, knot_count), axis=0).T.copy()
    function_count = knot_count + _DEGREE - 2
    coefficients = np.zeros((len(columns), function_count, 1 + _DEGREE * (knot_count - 1)))
    is_used = np.zeros((len(columns), function_count), dtype=bool)
    for index, column in enumerate(columns):
        knots = all_knots[index]
        if not np.diff(knots).all():  # tied quantiles: use those of the distinct values
            knots = np.quantile(distinct[column], np.linspace(0, 1, min(knot_count, len(distinct[column]))))
            all_knots[index] = np.pad(knots, (0, knot_count - len(knots)), mode="edge")
        used = _compute_step_coefficients(knots, knot_count - 1)
        coefficients[index, : len(used)], is_used[index, : len(used)] = used, True
    return SplineBasis(scaler, columns, all_knots, coefficients, is_used, x.shape[1] + int(is_used.sum()))


def _compute_step_coefficients(knots: np.ndarray, interval_count: int) -> np.ndarray:
    """Cumulative sums of B-splines are smooth steps, so an L2 penalty acts on the curve's increments."""
    knots = (knots - knots[0]) / (knots[-1] - knots[0])
    function_count = len(knots) + _DEGREE - 2
    steps = BSpline.construct_fast(_pad_knots(knots), np.tri(function_count + 1, function_count, -1), _DEGREE)
    taylor_terms = np.zeros((_DEGREE, interval_count, function_count))
    for power, terms in enumerate(taylor_terms, start=1):
        terms[: len(knots) - 1] = (
            steps(knots[:-1], power) * np.diff(knots)[:, None] ** power / factorial(power)
        )
    return np.concatenate([steps(knots[:1]), *taylor_terms]).T


def _pad_knots(knots: np.ndarray) -> np.ndarray:
    """Continue the outermost spacing at both ends, as scikit-learn's `SplineTransformer` does."""
    offsets = np.arange(1, _DEGREE + 1)
    before = knots[0] - (knots[1] - knots[0]) * offsets[::-1]
    return np.concatenate([before, knots, knots[-1] + (knots[-1] - knots[-2]) * offsets])
