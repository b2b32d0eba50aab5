"""The losses and their derivatives.

The output layer is column-major, so each lane of a vector is one row. Below, z is a unit's
weighted sum, a its activation and y its target.
"""

from typing import NamedTuple

from seedbed.network.kernels.activations import sigmoid_derivative
from seedbed.network.kernels.elementary import log
from seedbed.network.kernels.numba_extensions import LANES, kernel, offset_pointer
from seedbed.network.kernels.structs import SIGMOID, SOFTMAX, Net, Reals
from seedbed.network.kernels.vectors import (
    Vector,
    broadcast,
    load,
    make_lane_mask,
    maximum,
    reduce_sum,
    store,
    where,
)


class Outputs(NamedTuple):
    """The output layer from one row on."""

    z: Reals
    a: Reals
    y: Reals
    units: int
    stride: int  # between units


@kernel
def _get_outputs(net: Net) -> Outputs:
    last, targets = net.layers[net.depth - 1], net.chunk.targets
    return Outputs(
        last.sums.data, last.activations.data, targets.data, targets.columns, targets.column_stride
    )


@kernel
def _skip_rows(outputs: Outputs, rows: int) -> Outputs:
    z, a, y, units, stride = outputs
    return Outputs(offset_pointer(z, rows), offset_pointer(a, rows), offset_pointer(y, rows), units, stride)


@kernel
def _cross_entropy(outputs: Outputs, is_softmax: bool) -> Vector:
    """-sum of y log a, with the logarithm taken from z, because a may have been rounded to 0 or 1."""
    z, a, y, units, stride = outputs
    loss = broadcast(0.0)
    if is_softmax:
        max_z, max_a = load(z, 0), load(a, 0)
        for unit in range(1, units):
            max_z, max_a = maximum(load(z, unit * stride), max_z), maximum(load(a, unit * stride), max_a)
        log_max_a = log(max_a)
        for unit in range(units):
            loss += load(y, unit * stride) * (max_z - load(z, unit * stride) - log_max_a)
    else:  # each sigmoid unit is an independent binary output
        for unit in range(units):
            sum_, probability = load(z, unit * stride), load(a, unit * stride)
            loss += (
                maximum(sum_, 0.0)
                - load(y, unit * stride) * sum_
                - log(maximum(probability, 1.0 - probability))
            )
    return loss


@kernel
def _summed_squares(outputs: Outputs) -> Vector:
    _, a, y, units, stride = outputs
    squares = broadcast(0.0)
    for unit in range(units):
        residual = load(a, unit * stride) - load(y, unit * stride)
        squares += residual * residual
    return squares


@kernel
def _count_correct(outputs: Outputs) -> Vector:
    z, _, y, units, stride = outputs
    best, correct = load(z, 0), load(y, 0)
    if units == 1:
        return where(best > 0.0, correct, 1.0 - correct)
    for unit in range(1, units):
        correct = where(load(z, unit * stride) > best, load(y, unit * stride), correct)
        best = maximum(best, load(z, unit * stride))
    return correct


@kernel
def add_scores(net: Net, rows: int) -> None:
    """Add the chunk's loss, and its correct count or squared error, to `net.loss_sum` and `net.score_sum`."""
    chunk_outputs, loss_sum, score_sum = _get_outputs(net), net.loss_sum, net.score_sum
    for row in range(0, rows, LANES):
        outputs = _skip_rows(chunk_outputs, row)
        squares = broadcast(0.0) if net.classes and net.cross_entropy else _summed_squares(outputs)
        loss = (
            _cross_entropy(outputs, net.output == SOFTMAX)
            if net.cross_entropy
            else net.square_factor * squares
        )
        score = _count_correct(outputs) if net.classes else squares
        weight, is_valid = load(net.chunk.weights, row), make_lane_mask(rows - row)
        loss_sum += reduce_sum(where(is_valid, weight * loss, 0.0))
        score_sum += reduce_sum(where(is_valid, weight * score, 0.0))
    net.loss_sum, net.score_sum = loss_sum, score_sum


@kernel
def set_output_errors(net: Net, rows: int, scale: float) -> None:
    """The derivative of scale * the summed loss by each z of the output layer."""
    output, cross_entropy, errors = net.output, net.cross_entropy, net.layers[net.depth - 1].errors.data
    outputs, weights = _get_outputs(net), net.chunk.weights
    scale = scale if cross_entropy else 2 * net.square_factor * scale
    for row in range(0, rows, LANES):
        _, a, y, units, stride = _skip_rows(outputs, row)
        weight = load(weights, row) * scale
        softmax_term = broadcast(0.0)
        if output == SOFTMAX and not cross_entropy:  # under softmax, every a depends on every z
            for unit in range(units):
                softmax_term += (load(a, unit * stride) - load(y, unit * stride)) * load(a, unit * stride)
        for unit in range(units):
            activation = load(a, unit * stride)
            # With cross-entropy, the activation's derivative cancels.
            error = activation - load(y, unit * stride)
            if output == SOFTMAX and not cross_entropy:
                error = (error - softmax_term) * activation
            elif output == SIGMOID and not cross_entropy:
                error *= sigmoid_derivative(activation)
            store(errors, row + unit * stride, error * weight)
