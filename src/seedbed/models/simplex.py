"""Minimizing a smooth loss of a few non-negative weights that have a fixed weighted sum.

One repeat of a comparison solves 16 such problems. On a small table, scipy's SLSQP takes three times as long,
most of it outside the loss.
"""

from collections.abc import Callable

import numpy as np

type Loss = Callable[[np.ndarray], tuple[float, np.ndarray, np.ndarray]]
"""Weights -> the loss, its gradient, and a positive semidefinite approximation of its Hessian."""

_FIRST_BARRIER, _LAST_BARRIER, _BARRIER_DECAY = 3e-3, 1e-6, 0.1
_TOLERANCE = 1e-7
_BOUNDARY_FRACTION = 0.99
_MAX_STEPS, _MAX_HALVINGS = 100, 30


def minimize_on_simplex(compute_loss: Loss, units: np.ndarray, prior_strengths: np.ndarray) -> np.ndarray:
    """Minimize the loss minus `prior_strengths @ log(weights)`, subject to `weights @ units == 1`.

    This is a primal-dual interior-point method, whose barrier has the form of the prior.
    """
    weights, barrier = np.full(len(units), 1 / units.sum()), _FIRST_BARRIER
    multipliers = (prior_strengths + barrier) / weights
    loss, gradient, hessian = compute_loss(weights)
    for _ in range(_MAX_STEPS):
        strengths = prior_strengths + barrier
        residual, curvatures = strengths / weights - gradient, multipliers / weights
        free_step, correction = np.linalg.solve(
            hessian + np.diag(curvatures), np.array([residual, units]).T
        ).T
        step = free_step - correction * (units @ free_step) / (units @ correction)
        if barrier == _LAST_BARRIER and not residual @ step > _TOLERANCE:
            break
        # These multipliers solve the linearization of multipliers * weights == strengths.
        multipliers = np.maximum(
            strengths / weights - curvatures * step, multipliers * (1 - _BOUNDARY_FRACTION)
        )
        step *= _BOUNDARY_FRACTION / max((-step / weights).max(), _BOUNDARY_FRACTION)
        previous_loss = loss
        for _ in range(_MAX_HALVINGS):
            loss, gradient, hessian = compute_loss(weights + step)
            if loss <= previous_loss + strengths @ np.log1p(step / weights):
                break
            step /= 2
        weights, barrier = weights + step, max(barrier * _BARRIER_DECAY, _LAST_BARRIER)
    return weights
