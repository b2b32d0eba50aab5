"""Parameter updates of sgd, adam and rprop. L-BFGS is in `quasi_newton.py`."""

import math

from seedbed.network.kernels.numba_extensions import LANES, kernel, noinline_kernel
from seedbed.network.kernels.structs import ADAM, RPROP, Optimizer, Reals
from seedbed.network.kernels.vectors import (
    Vector,
    absolute,
    broadcast,
    get_nonzero_bits,
    load,
    maximum,
    minimum,
    reduce_sum,
    sqrt,
    store,
    where,
)

ADAM_BETA1, ADAM_EPSILON = 0.9, 1e-8
# The defaults of R's neuralnet.
RPROP_GROWTH, RPROP_SHRINKAGE, RPROP_MIN_STEP, RPROP_MAX_STEP = 1.2, 0.5, 1e-10, 0.1


@kernel
def get_learning_rate(optimizer: Optimizer) -> float:
    rate = optimizer.learning_rate
    if optimizer.step + 1 < optimizer.warmup_steps:
        rate *= (optimizer.step + 1) / optimizer.warmup_steps
    if optimizer.cosine:
        return rate * (1 + math.cos(math.pi * optimizer.step / optimizer.total_steps)) / 2
    return rate


@kernel
def update_parameters(optimizer: Optimizer) -> bool:
    """Take one step; False if rprop has converged instead."""
    if optimizer.method == RPROP:
        parameters, gradient, l2 = optimizer.parameters, optimizer.gradient, optimizer.l2
        for i in range(0, optimizer.weight_count if l2 else 0, LANES):
            store(gradient, i, _add_penalty(load(gradient, i), load(parameters, i), l2))
        if _is_gradient_small(optimizer):
            return False
        _apply_rprop(optimizer)
        return True
    if optimizer.in_place:
        if optimizer.averaging:
            weight = _get_averaging_weight(optimizer)
            for i in range(0, optimizer.parameter_count, LANES):
                _update_average(optimizer.average, i, load(optimizer.parameters, i), weight)
        return True
    rate = get_learning_rate(optimizer)
    decay_factor = 1 - rate * optimizer.weight_decay
    if optimizer.method == ADAM:
        optimizer.beta1_power *= ADAM_BETA1
        optimizer.beta2_power *= optimizer.beta2
        rate *= math.sqrt(1 - optimizer.beta2_power) / (1 - optimizer.beta1_power)
    # Weight decay and the penalty skip the biases, which follow the weights in `parameters`.
    _descend(optimizer, 0, optimizer.weight_count, rate, decay_factor, optimizer.l2)
    _descend(optimizer, optimizer.weight_count, optimizer.parameter_count, rate, 1.0, 0.0)
    return True


@noinline_kernel
def _descend(
    optimizer: Optimizer, first: int, last: int, rate: float, decay_factor: float, l2: float
) -> None:
    """sgd or adam, with the penalty and the average in the same pass: adam's square root hides their cost."""
    parameters, gradient, average = optimizer.parameters, optimizer.gradient, optimizer.average
    means, squares, is_adam = optimizer.first_state, optimizer.second_state, optimizer.method == ADAM
    momentum, beta2, averaging_weight = optimizer.momentum, optimizer.beta2, _get_averaging_weight(optimizer)
    for i in range(first, last, LANES):
        parameter = load(parameters, i)
        g = _add_penalty(load(gradient, i), parameter, l2)
        if is_adam:
            mean = ADAM_BETA1 * load(means, i) + (1 - ADAM_BETA1) * g
            square = beta2 * load(squares, i) + (1 - beta2) * g * g
            store(means, i, mean)
            store(squares, i, square)
            step = rate * mean / (sqrt(square) + ADAM_EPSILON)
        else:
            step = rate * g
            if momentum:
                step += momentum * load(means, i)
                store(means, i, step)
        parameter = decay_factor * parameter - step
        store(parameters, i, parameter)
        if averaging_weight:
            _update_average(average, i, parameter, averaging_weight)


@kernel
def _get_averaging_weight(optimizer: Optimizer) -> float:
    """Makes the average's window the fraction `averaging` of the steps so far; 0 without averaging."""
    return min(1.0, 1 / (optimizer.averaging * (optimizer.step + 1))) if optimizer.averaging else 0.0


@kernel
def _update_average(average: Reals, index: int, parameter: Vector, weight: float) -> None:
    store(average, index, (1 - weight) * load(average, index) + weight * parameter)


@kernel
def _add_penalty(gradient: Vector, weights: Vector, l2: float) -> Vector:
    """Add the gradient of l2 / 2 * the sum of squared weights."""
    return gradient + l2 * weights


@kernel
def _apply_rprop(optimizer: Optimizer) -> None:
    """Each parameter has its own step size, which grows while the gradient keeps its sign.

    A change of sign means that the last step overshot a minimum: it is reverted, and the size shrinks.
    """
    parameters, signs, sizes = optimizer.parameters, optimizer.first_state, optimizer.second_state
    for i in range(0, optimizer.parameter_count, LANES):
        sign, last_sign = _sign(load(optimizer.gradient, i)), load(signs, i)
        size = load(sizes, i) if optimizer.step else broadcast(RPROP_MAX_STEP)
        size = where(sign * last_sign > 0.0, minimum(size * RPROP_GROWTH, RPROP_MAX_STEP), size)
        sign_changed = sign * last_sign < 0.0
        store(parameters, i, load(parameters, i) - sign * size)  # reverts the step after a sign change
        store(sizes, i, where(sign_changed, maximum(size * RPROP_SHRINKAGE, RPROP_MIN_STEP), size))
        store(signs, i, where(sign_changed, 0.0, sign))


@kernel
def _sign(x: Vector) -> Vector:
    return where(x > 0.0, 1.0, where(x < 0.0, -1.0, x * 0.0))  # NaN stays NaN


@kernel
def _is_gradient_small(optimizer: Optimizer) -> bool:
    excess = broadcast(0.0)
    for i in range(0, optimizer.parameter_count, LANES):
        excess += maximum(absolute(load(optimizer.gradient, i)) - optimizer.tolerance, 0.0)
    return reduce_sum(excess) == 0


@kernel
def are_parameters_finite(optimizer: Optimizer) -> bool:
    bits = 0
    for i in range(0, optimizer.parameter_count, LANES):
        bits |= get_nonzero_bits(load(optimizer.parameters, i) * 0.0)  # NaN for an infinity or a NaN
    return bits == 0
