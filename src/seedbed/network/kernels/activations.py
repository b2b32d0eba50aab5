"""Activation functions and their derivatives."""

from seedbed.network.kernels.elementary import exp, exp_as_ratio
from seedbed.network.kernels.numba_extensions import LANES, kernel, noinline_kernel, offset_pointer
from seedbed.network.kernels.structs import RELU, SIGMOID, SQUAREPLUS, STEP, TANH, Matrix
from seedbed.network.kernels.vectors import Vector, broadcast, load, maximum, sqrt, store, where

# Derivatives are functions of the activation a, which the forward pass stores, not of the pre-activation z.


@kernel
def relu(z: Vector) -> Vector:
    return maximum(z, 0.0)


@kernel
def multiply_by_relu_derivative(d: Vector, a: Vector) -> Vector:
    return where(a > 0.0, d, 0.0)


@kernel
def sigmoid(z: Vector) -> Vector:
    """1 / (1 + e^-z), which is e^z / (e^z + 1)."""
    power, even, odd = exp_as_ratio(z)
    exponential = power * (even + odd)
    return exponential / (exponential + (even - odd))


@kernel
def sigmoid_derivative(a: Vector) -> Vector:
    return a * (1.0 - a)


@kernel
def tanh(z: Vector) -> Vector:
    """(e^2z - 1) / (e^2z + 1), arranged so that nothing cancels near zero."""
    power, even, odd = exp_as_ratio(z + z)
    power_minus_one, power_plus_one = power - 1.0, power + 1.0
    return (power_minus_one * even + power_plus_one * odd) / (power_plus_one * even + power_minus_one * odd)


@kernel
def tanh_derivative(a: Vector) -> Vector:
    return 1.0 - a * a


@kernel
def squareplus(z: Vector) -> Vector:
    """A smooth ReLU that requires no exponential."""
    return 0.5 * (z + sqrt(z * z + 0.25))


@kernel
def squareplus_derivative(a: Vector) -> Vector:
    return a * a / (a * a + 0.0625)


@kernel
def step(z: Vector) -> Vector:
    return where(z > 0.0, 1.0, 0.0)


@kernel
def activation(kind: int, z: Vector) -> Vector:
    if kind == RELU:
        return relu(z)
    if kind == SIGMOID:
        return sigmoid(z)
    if kind == TANH:
        return tanh(z)
    if kind == STEP:
        return step(z)
    if kind == SQUAREPLUS:
        return squareplus(z)
    return z


@kernel
def multiply_by_derivative(kind: int, d: Vector, a: Vector) -> Vector:
    if kind == RELU:
        return multiply_by_relu_derivative(d, a)
    if kind == SIGMOID:
        return d * sigmoid_derivative(a)
    if kind == TANH:
        return d * tanh_derivative(a)
    if kind == STEP:
        return d * 0.0
    if kind == SQUAREPLUS:
        return d * squareplus_derivative(a)
    return d


@noinline_kernel
def softmax(sums: Matrix, out: Matrix) -> None:
    """`sums` and `out` are column-major, so each lane holds one row."""
    stride = sums.column_stride
    for row in range(0, sums.rows, LANES):
        z, a = offset_pointer(sums.data, row), offset_pointer(out.data, row)
        max_z = load(z, 0)
        for unit in range(1, sums.columns):
            max_z = maximum(load(z, unit * stride), max_z)
        exponential_sum = broadcast(0.0)
        for unit in range(sums.columns):
            exponential = exp(load(z, unit * stride) - max_z)
            store(a, unit * stride, exponential)
            exponential_sum += exponential
        reciprocal = 1.0 / exponential_sum
        for unit in range(sums.columns):
            store(a, unit * stride, load(a, unit * stride) * reciprocal)
