"""The compiled L-BFGS against scipy's, from equal weights."""

import numpy as np
import pytest
from scipy.optimize import minimize

from seedbed.network.model import Network
from seedbed.network.settings import NetworkSettings
from seedbed.network.training import Examples, Seeds, train


def fit_with_both(settings, seed, input_scale=1.0):
    """Our fit and scipy's result on a random regression."""
    random = np.random.default_rng(seed)
    x = random.normal(size=(25, 2))
    data = Examples(input_scale * x, np.sin(2 * x[:, 0]) + random.normal(0, 0.2, 25))
    weights = [random.normal(size=(2, 3)), random.normal(size=(3, 1))]
    start = Network.from_layers(settings, weights, [random.normal(size=3), np.zeros(1)])
    penalties = settings.l2 * np.repeat([1, 0, 1, 0], [6, 3, 3, 1])

    def compute_loss_and_gradient(point):
        loss, gradient = start.with_parameters(point).gradient(*data)
        return loss + penalties @ point**2 / 2, gradient.parameters + penalties * point

    options = {"maxiter": settings.epochs, "gtol": settings.tolerance or 1e-5, "ftol": np.finfo(float).eps}
    expected = minimize(
        compute_loss_and_gradient, start.parameters, jac=True, method="L-BFGS-B", options=options
    )
    return train(settings, data, classes=0, seeds=Seeds(0, 0, 0), start=start), expected


@pytest.mark.parametrize("input_scale", [0.01, 1, 30])
@pytest.mark.parametrize("activation", ["relu", "tanh", "sigmoid"])
def test_steps_match_scipy(activation, input_scale):
    # 14 steps overwrite the oldest pairs; many more would amplify rounding errors.
    settings = NetworkSettings(
        hidden=(3,), activation=activation, optimizer="lbfgs", epochs=14, dtype="float64"
    )
    for seed in range(12):
        fit, expected = fit_with_both(
            settings.model_copy(update={"l2": 0.01 * (seed % 2)}), seed, input_scale
        )
        assert fit.epochs == expected.nit
        np.testing.assert_allclose(fit.network.parameters, expected.x, rtol=0, atol=1e-6)


@pytest.mark.parametrize("tolerance", [1e3, 1e-2, 1e-3])
def test_convergence_is_detected_at_the_same_step_as_by_scipy(tolerance):
    settings = NetworkSettings(
        hidden=(3,), activation="tanh", optimizer="lbfgs", l2=0.01, tolerance=tolerance, dtype="float64"
    )
    fit, expected = fit_with_both(settings, seed=0)
    assert (fit.status, fit.epochs) == ("ok", expected.nit)


def test_a_failed_line_search_keeps_the_last_parameters():
    settings = NetworkSettings(hidden=(), optimizer="lbfgs", init="zeros")
    data = Examples(np.array([[1e30], [-1e30]]), np.array([1.0, -1.0]))  # every trial overflows float32
    fit = train(settings, data, classes=0, seeds=Seeds(0, 0, 0))
    assert fit.epochs == 0
    assert not fit.network.parameters.any()
