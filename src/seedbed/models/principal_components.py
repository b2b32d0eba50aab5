"""The principal components of a table's standardized columns, without their collinear directions."""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import lapack

from seedbed.models.predictors import LinearPredictor
from seedbed.models.row_blocks import list_row_blocks

_RANK_TOLERANCE = 1e-10
"""Singular values of the standardized inputs below this fraction of the largest are treated as zero."""
_QR_PANEL_COLUMNS = 32


@dataclass(frozen=True)
class PrincipalComponents:
    center: np.ndarray
    basis: np.ndarray

    def transform(self, x: np.ndarray) -> np.ndarray:
        components = np.empty((len(x), self.basis.shape[1]))
        for rows in list_row_blocks(*x.shape):
            np.matmul(x[rows] - self.center, self.basis, out=components[rows])
        return components

    def compose(self, predictor: LinearPredictor) -> LinearPredictor:
        """A linear function of the components, as one of the inputs themselves."""
        slopes = self.basis @ predictor.coefficients
        return LinearPredictor(slopes, predictor.intercept - self.center @ slopes)


def fit_principal_components(x: np.ndarray, weights: np.ndarray | None) -> PrincipalComponents:
    """From a QR factorization by blocks of rows. A Gram matrix would lose half of the digits."""
    weights = np.ones(len(x)) if weights is None else weights
    fractions = weights / weights.sum()
    center, triangle = fractions @ x, np.empty((0, x.shape[1]))
    is_varying = np.zeros(x.shape[1], dtype=bool)
    for rows in list_row_blocks(*x.shape):
        is_varying |= (x[rows] != x[0]).any(axis=0)
        stacked = np.concatenate([triangle, (x[rows] - center) * np.sqrt(fractions[rows, None])])
        factored, _, _ = lapack.dgeqrt(min(_QR_PANEL_COLUMNS, *stacked.shape), stacked)
        triangle = np.triu(factored[: x.shape[1]])
    deviations = np.hypot.reduce(triangle, axis=0)  # the squares can overflow
    scales = np.divide(1, deviations, out=np.zeros_like(center), where=is_varying & (deviations > 0))
    _, singular_values, directions = np.linalg.svd(triangle * scales, full_matrices=False)
    is_kept = singular_values > _RANK_TOLERANCE * singular_values[0]
    return PrincipalComponents(center, scales[:, None] * directions[is_kept].T)
