"""Simulations against formulas, and the verdict on a peak against curves whose truth is known."""

import numpy as np
import pandas as pd
import pytest

from seedbed.stats.exact_risk import compute_exact_risk
from seedbed.studies.double_descent.bias_variance import compute_risk, compute_squared_bias, compute_variance
from seedbed.studies.double_descent.gradient_descent import run_gradient_descent
from seedbed.studies.double_descent.summaries.peaks import evaluate_peak


def test_the_formula_by_hand():
    assert compute_exact_risk(40, 20, signal=1, noise=0.25) == pytest.approx(0.25 * 20 / 19)
    assert compute_exact_risk(40, 80, signal=2, noise=0.25) == pytest.approx(1 + 0.25 * 40 / 39)
    assert compute_exact_risk(40, 20, 1, 0.25, signal_inputs=100) == pytest.approx(1.05 * 20 / 19 + 0.8)
    assert compute_exact_risk(40, 80, 1, 0.25, signal_inputs=100) == pytest.approx(0.4 + 0.45 * 40 / 39 + 0.2)
    assert [compute_exact_risk(40, size, 1, 0.25) == np.inf for size in range(38, 43)] == [0, 1, 1, 1, 0]
    assert compute_exact_risk(40, 40, signal=1, noise=0) == 0


def test_the_simulation_agrees_with_the_exact_risk_within_its_standard_error(lab):
    sweep = {"features": [5, 15, 30, 45, 70, 300], "signal_inputs": [None, 100]}
    study = lab.run({"kind": "linear_theory", "n_train": 30, "sweep": sweep, "refine": False, "repeats": 400})
    theory = study.get_table("theory")
    far = theory[theory["comparable"]]
    assert len(far) == 10 and far["signal_inputs"].notna().sum() == 5
    assert far["z"].abs().max() < 3
    assert (far["standard_error"] < 0.04 * far["exact"]).all()  # or agreeing would be no feat
    assert np.isinf(theory.loc[theory["features"] == 30, "exact"]).all()
    assert "of 5 sizes" in lab.caption(study, "linear_theory")


def test_bias_and_variance_are_each_estimated_without_bias():
    rng = np.random.default_rng(0)
    bias = rng.normal(size=(50, 2))
    samples = bias + 2 * rng.normal(size=(2000, 3, 50, 2))
    estimates = np.array(
        [[compute_squared_bias(errors), compute_variance(errors), compute_risk(errors)] for errors in samples]
    )
    assert estimates[:, :2].mean(axis=0) == pytest.approx([np.sum(bias**2) / 50, 8], rel=0.03)
    np.testing.assert_allclose(estimates[:, 0] + estimates[:, 1], estimates[:, 2])


@pytest.mark.parametrize("momentum", [0, 0.9])
def test_descent_keeps_the_null_space_component_of_its_start(momentum):
    rng = np.random.default_rng(0)
    matrix, targets, start = rng.normal(size=(10, 40)), rng.normal(size=(10, 2)), rng.normal(size=(40, 2))
    inverse = np.linalg.pinv(matrix)
    for own in (0 * start, start):
        *_, (step, end) = run_gradient_descent(matrix, targets, own, momentum, 600)
        assert step == 600
        np.testing.assert_allclose(end, inverse @ targets + own - inverse @ matrix @ own, atol=1e-9)


def add_noise(curve, repeats, seed):
    values = curve + np.random.default_rng(seed).normal(0, 0.02, (repeats, len(curve)))
    return pd.DataFrame(values, columns=10 * np.arange(1, len(curve) + 1))


def test_a_real_peak_is_found_and_measured():
    description = evaluate_peak(add_noise(np.array([0.9, 0.5, 0.3, 0.4, 0.6, 0.3, 0.1]), 20, 0), "error")
    assert (description["verdict"], description["first_size"], description["peak_size"]) == ("peak", 30, 50)
    assert [description[step] for step in ("rise", "fall", "gain")] == pytest.approx(
        [0.3, 0.5, 0.2], abs=0.02
    )


@pytest.mark.parametrize(
    "curve", [np.full(25, 0.3), np.linspace(0.32, 0.28, 25), np.linspace(-0.4, 0.4, 25) ** 2]
)
def test_noise_alone_is_seldom_called_a_peak(curve):
    assert (
        np.mean(
            [evaluate_peak(add_noise(curve, 10, seed), "error")["verdict"] == "peak" for seed in range(200)]
        )
        <= 0.05
    )


def test_one_repeat_or_none_gives_no_verdict():
    single = add_noise(np.array([0.3, 0.9, 0.1]), 1, 0)
    assert (
        evaluate_peak(single, "error")["verdict"]
        == evaluate_peak(single * np.nan, "error")["verdict"]
        == "unclear"
    )


@pytest.mark.parametrize("momentum", [0, 0.5, 0.994])
@pytest.mark.parametrize("shape", [(10, 40), (40, 10), (12, 12)])
def test_descent_equals_explicit_nesterov_steps(momentum, shape):
    rng = np.random.default_rng(1)
    matrix = rng.normal(size=(shape[0], 8)) @ rng.normal(size=(8, shape[1])) + 3  # rank-deficient
    targets, start = rng.normal(size=(shape[0], 2)), rng.normal(size=(shape[1], 2))
    iterates = dict(run_gradient_descent(matrix, targets, start, momentum, 500))
    assert {1, 2, 500} <= set(iterates)
    coefficients, velocity, rate = start, 0, np.linalg.norm(matrix, 2) ** -2
    for step in range(1, 501):
        look_ahead = coefficients + momentum * velocity
        velocity = momentum * velocity - rate * matrix.T @ (matrix @ look_ahead - targets)
        coefficients = coefficients + velocity
        if step in iterates:
            np.testing.assert_allclose(iterates[step], coefficients, atol=1e-9)
