"""The forward pass and backpropagation, for a chunk of rows at once.

Each layer has weights W and biases b, weighted sums z, activations a, and errors d, which are the
derivatives of the loss by z. A prime is a transpose, and * multiplies element by element.

    forward      z = a_below W + b            a = f(z)
    backward     d_below = (d W') * f'(z_below)
    gradient     by W: a_below' d             by b: the column sums of d
"""

from seedbed.network.kernels.epilogue import (
    activate,
    apply_epilogue,
    make_activation_epilogue,
    make_derivative_epilogue,
)
from seedbed.network.kernels.matmul import multiply
from seedbed.network.kernels.matrices import (
    broadcast_row,
    broadcast_zero,
    copy_or_add,
    slice_rows,
    sum_columns,
    transpose,
)
from seedbed.network.kernels.numba_extensions import kernel, noinline_kernel
from seedbed.network.kernels.offsets import append_column_sums, compute_offset_biases
from seedbed.network.kernels.random_numbers import apply_dropout
from seedbed.network.kernels.sparse import multiply_sparse, multiply_sparse_transposed
from seedbed.network.kernels.structs import IDENTITY, Matrix, Net


@kernel
def _get_layer_inputs(net: Net, index: int, rows: int) -> Matrix:
    """The chunk's inputs for layer 0, and otherwise the previous layer's activations."""
    return slice_rows(net.layers[index - 1].activations if index else net.chunk.inputs, rows)


@noinline_kernel
def forward(net: Net, rows: int, training: bool) -> None:
    for index in range(net.depth):
        layer, hidden = net.layers[index], index < net.depth - 1
        sums, activations = slice_rows(layer.sums, rows), slice_rows(layer.activations, rows)
        biases = broadcast_row(layer.biases, sums)
        epilogue = make_activation_epilogue(net.activation if hidden else IDENTITY, sums)

        if index == 0 and net.chunk.sparse:
            multiply_sparse(net.chunk.nonzeros, layer.weights, layer.biases, sums)
            apply_epilogue(sums, epilogue)
        else:
            if index == 0 and net.chunk.has_offsets:
                biases = broadcast_row(compute_offset_biases(net, layer, rows), sums)
            multiply(_get_layer_inputs(net, index, rows), layer.weights, biases, sums, epilogue, net)

        if not hidden:  # the losses read the sums too
            activate(net.output, sums, activations)
        elif training and net.dropout.hidden:
            apply_dropout(activations, net.dropout.hidden, net.dropout, index)


@noinline_kernel
def backward(net: Net, rows: int, accumulate: bool) -> None:
    """Backpropagate the output errors. The gradient is added to if `accumulate`, and else overwritten."""
    sum_columns(slice_rows(net.layers[net.depth - 1].errors, rows), net.column_sums)
    for index in range(net.depth - 1, -1, -1):
        layer, layer_inputs = net.layers[index], _get_layer_inputs(net, index, rows)
        errors, gradient = slice_rows(layer.errors, rows), layer.weight_gradient
        copy_or_add(net.column_sums, errors.columns, layer.bias_gradient, accumulate)  # sums from `multiply`

        if index > 0:
            errors_below = slice_rows(net.layers[index - 1].errors, rows)
            zeros = broadcast_zero(net.zero, errors_below)
            epilogue = make_derivative_epilogue(net.activation, layer_inputs, net.dropout.hidden)
            multiply(errors, transpose(layer.weights), zeros, errors_below, epilogue, net)

        if index == 0 and net.chunk.sparse:
            multiply_sparse_transposed(net.chunk.nonzeros, errors, gradient, accumulate, net.prefetch_queue)
        else:
            if index == 0 and net.chunk.has_offsets:
                append_column_sums(errors, net.column_sums)
                layer_inputs, errors = slice_rows(layer_inputs, rows + 1), slice_rows(errors, rows + 1)
            addend = gradient if accumulate else broadcast_zero(net.zero, gradient)
            multiply(
                transpose(layer_inputs),
                errors,
                addend,
                gradient,
                make_activation_epilogue(IDENTITY, gradient),
                net,
            )
