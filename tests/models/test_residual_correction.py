"""The kernel regression that corrects a network, against scikit-learn's."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.gaussian_process.kernels import Matern
from sklearn.kernel_ridge import KernelRidge
from sklearn.metrics import r2_score

from seedbed.models import residual_correction
from seedbed.models.residual_correction import ResidualPredictor, add_residuals


@settings(max_examples=20)
@given(st.integers(0, 1000), st.integers(1, 3), st.booleans())
def test_the_fit_equals_kernel_ridge_regression(seed, output_count, is_weighted):
    rng = np.random.default_rng(seed)
    x, residuals = rng.normal(size=(150, 4)).round(), rng.normal(size=(150, output_count))  # with duplicates
    weights = rng.uniform(0.1, 3, 150) if is_weighted else None
    predictor = ResidualPredictor.fit(x, residuals, weights, rng.normal(size=(20, 4)))
    reference = KernelRidge(alpha=0.05, kernel="precomputed")
    new_x = np.vstack([x[:10], rng.normal(size=(70, 4))])
    points, new_points, kernel = x @ predictor.projection, new_x @ predictor.projection, Matern(nu=0.5)
    expected = reference.fit(kernel(points), residuals, weights).predict(kernel(new_points, points))
    np.testing.assert_allclose(predictor(new_x), expected, atol=1e-3)


@pytest.mark.parametrize("max_cell_rows", [2048, 100])
def test_distances_follow_the_direction_of_the_gradients(monkeypatch, max_cell_rows):
    monkeypatch.setattr(residual_correction, "MAX_CELL_ROWS", max_cell_rows)
    x, direction = np.random.default_rng(0).normal(size=(1000, 8)), np.full((1, 8), 8**-0.5)
    residuals = np.sin(3 * x @ direction.T)
    aligned, isotropic = (
        r2_score(residuals[600:], ResidualPredictor.fit(x[:600], residuals[:600], None, gradients)(x[600:]))
        for gradients in (direction, np.eye(8))
    )
    assert aligned > 0.9 and isotropic < 0.6


def test_identical_rows_extreme_weights_and_distant_rows_give_finite_residuals(monkeypatch):
    monkeypatch.setattr(residual_correction, "MAX_CELL_ROWS", 100)
    weights = np.resize([0, 1e6, 1], 300)
    predictor = ResidualPredictor.fit(np.ones((300, 2)), np.ones((300, 1)), weights, np.zeros((1, 2)))
    np.testing.assert_allclose(predictor(np.array([[1, 1], [1e30, 0]])), [[1], [0]], atol=1e-3)


@given(st.integers(0, 1000))
def test_corrected_probabilities_are_positive_and_normalized(seed):
    rng = np.random.default_rng(seed)
    corrected = add_residuals(rng.dirichlet(np.ones(3), 20), rng.normal(size=(20, 3)), classes=3)
    assert corrected.min() > 0 and np.allclose(corrected.sum(axis=1), 1)
