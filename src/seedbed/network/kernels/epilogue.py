"""Epilogues of a matrix product: the activation (forward pass) or its derivative (backward pass).

Where possible, `tiles.py` fuses the epilogue into each tile. The separate passes here handle the
other cases and are memory-bound.
"""

from typing import NamedTuple

from seedbed.network.kernels.activations import activation, multiply_by_derivative, softmax
from seedbed.network.kernels.matrices import get_contiguous_runs
from seedbed.network.kernels.numba_extensions import kernel, noinline_kernel, offset_pointer
from seedbed.network.kernels.structs import IDENTITY, SOFTMAX, Matrix, Reals
from seedbed.network.kernels.vectors import WIDE_LANES, Vector, load_wide, store, where


class Epilogue(NamedTuple):
    kind: int  # of activation
    backward: bool
    activations: Reals  # laid out like the product
    dropout: float


@kernel
def make_activation_epilogue(kind: int, out: Matrix) -> Epilogue:
    return Epilogue(kind, False, out.data, 0.0)


@kernel
def make_derivative_epilogue(kind: int, activations: Matrix, dropout: float) -> Epilogue:
    """Multiplies by the derivative of the activation and of any dropout after it."""
    return Epilogue(kind, True, activations.data, dropout)


@kernel
def apply_epilogue(out: Matrix, epilogue: Epilogue) -> None:
    if epilogue.backward:
        _scale_by_derivative(epilogue.kind, out, epilogue.activations, epilogue.dropout)
    else:
        activate(epilogue.kind, out, out)


@kernel
def activate(kind: int, sums: Matrix, out: Matrix) -> None:
    """out = activation(sums). A no-op for IDENTITY, where `out` aliases `sums`."""
    if kind == SOFTMAX:
        softmax(sums, out)
    elif kind != IDENTITY:
        _apply_activation(kind, sums, out)


@noinline_kernel
def _apply_activation(kind: int, sums: Matrix, out: Matrix) -> None:
    count, length, stride = get_contiguous_runs(sums)
    for run in range(count):
        z, a = offset_pointer(sums.data, run * stride), offset_pointer(out.data, run * stride)
        for i in range(0, length, WIDE_LANES):
            store(a, i, activation(kind, load_wide(z, i)))


@noinline_kernel
def _scale_by_derivative(kind: int, errors: Matrix, activations: Reals, dropout: float) -> None:
    count, length, stride = get_contiguous_runs(errors)
    keep_probability, gain = 1 - dropout, 1 / (1 - dropout)
    for run in range(count):
        d, activated = offset_pointer(errors.data, run * stride), offset_pointer(activations, run * stride)
        for i in range(0, length, WIDE_LANES):
            error, a = load_wide(d, i), load_wide(activated, i)
            if dropout:
                error, a = multiply_by_dropout_derivative(error, a, gain), a * keep_probability
            store(d, i, multiply_by_derivative(kind, error, a))


@kernel
def multiply_by_dropout_derivative(d: Vector, a: Vector, gain: Vector) -> Vector:
    """A dropped unit's activation `a` is 0, and the others were multiplied by `gain`."""
    return where(a == 0.0, 0.0, d * gain)
