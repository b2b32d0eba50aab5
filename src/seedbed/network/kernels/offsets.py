"""Turns each input's most frequent value into a zero, which the first layer's products can skip.

Standardized indicators and bins have few zeros, but are mostly constant. For a row vector c of
offsets, and s = x - c:

    forward      x W + b = s W + (c W + b)
    gradient     x' d = s' d + c' (the column sums of d)
"""

from seedbed.network.kernels.epilogue import make_activation_epilogue
from seedbed.network.kernels.matmul import multiply
from seedbed.network.kernels.matrices import broadcast_row, copy_or_add, slice_rows
from seedbed.network.kernels.numba_extensions import LANES, kernel, noinline_kernel, offset_pointer
from seedbed.network.kernels.structs import IDENTITY, Layer, Matrix, Net, Reals
from seedbed.network.kernels.vectors import load, store


@kernel
def _get_extra_row(m: Matrix) -> Matrix:
    """The row after the last one of a row-major matrix."""
    return Matrix(offset_pointer(m.data, m.rows * m.row_stride), 1, m.columns, m.row_stride, 1)


@noinline_kernel
def subtract_offsets(inputs: Matrix, offsets: Reals, gain: float) -> None:
    """Store c = `gain` * `offsets` as the extra row of `inputs`, and subtract it from the others."""
    extra_row = _get_extra_row(inputs).data
    for j in range(0, inputs.columns, LANES):
        store(extra_row, j, load(offsets, j) * gain)
    for i in range(inputs.rows):
        row = offset_pointer(inputs.data, i * inputs.row_stride)
        for j in range(0, inputs.columns, LANES):
            store(row, j, load(row, j) - load(extra_row, j))


@kernel
def compute_offset_biases(net: Net, layer: Layer, rows: int) -> Reals:
    """c W + b, which is stored as the extra row of the layer's sums."""
    offsets = _get_extra_row(slice_rows(net.chunk.inputs, rows))
    out = _get_extra_row(slice_rows(layer.sums, rows))
    epilogue = make_activation_epilogue(IDENTITY, out)
    multiply(offsets, layer.weights, broadcast_row(layer.biases, out), out, epilogue, net)
    return out.data


@kernel
def append_column_sums(errors: Matrix, column_sums: Reals) -> None:
    """As the extra row of `errors`, they make the gradient's product include the term of c."""
    copy_or_add(column_sums, errors.columns, _get_extra_row(errors).data, False)
