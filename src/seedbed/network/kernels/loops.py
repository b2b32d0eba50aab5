"""The entry points that Python calls: loops over the rows of a table."""

from seedbed.network.kernels.backpropagation import backward, forward
from seedbed.network.kernels.compaction import compress_rows
from seedbed.network.kernels.gathering import gather, gather_dense, gather_inputs
from seedbed.network.kernels.losses import add_scores, set_output_errors
from seedbed.network.kernels.matrices import export, slice_rows
from seedbed.network.kernels.numba_extensions import LANES, kernel, noinline_kernel, offset_pointer
from seedbed.network.kernels.optimizers import (
    are_parameters_finite,
    get_learning_rate,
    update_parameters,
)
from seedbed.network.kernels.prefetching import prefetch_rows
from seedbed.network.kernels.random_numbers import shuffle
from seedbed.network.kernels.structs import (
    CONVERGED,
    DIVERGED,
    RUNNING,
    Net,
    Optimizer,
    RowIndices,
    Table,
)


@kernel
def take_steps(net: Net, table: Table, optimizer: Optimizer, last_step: int) -> int:
    """Train until `optimizer.step` reaches `last_step`. Returns RUNNING, CONVERGED or DIVERGED."""
    batches = (table.rows + optimizer.batch_size - 1) // optimizer.batch_size
    while optimizer.step < last_step:
        epoch, batch = optimizer.step // batches, optimizer.step % batches
        if batch == 0 and batches > 1:
            shuffle(optimizer.order, table.rows, optimizer.order_seed, epoch)
        start = batch * optimizer.batch_size
        size = min(optimizer.batch_size, table.rows - start)
        scale = (-get_learning_rate(optimizer) if optimizer.in_place else 1.0) / size

        first = 0
        while first < size:
            rows, row_indices = (
                min(net.capacity, size - first),
                offset_pointer(optimizer.order, start + first),
            )
            net.dropout.step, net.dropout.first_row = optimizer.step, first
            gather(net, table, row_indices, rows, True)
            prefetch_rows(
                net.prefetch_queue,
                table,
                offset_pointer(row_indices, rows),
                min(rows, table.rows - start - first - rows),
            )
            forward(net, rows, True)
            set_output_errors(net, rows, scale)
            backward(net, rows, first > 0 or optimizer.in_place != 0)
            first += rows
        # `optimizer.order` may be freed before the next call.
        net.prefetch_queue.remaining_rows = net.prefetch_queue.remaining_lines = 0

        if not update_parameters(optimizer):
            return CONVERGED
        optimizer.step += 1
        if batch == batches - 1 and not are_parameters_finite(optimizer):
            return DIVERGED
    return RUNNING


@kernel
def _fill_row_indices(net: Net, table: Table, first: int) -> tuple[RowIndices, int]:
    row_indices, rows = net.row_indices, min(net.capacity, table.rows - first)
    for i in range(rows):
        row_indices[i] = first + i
    return row_indices, rows


@noinline_kernel
def evaluate(net: Net, table: Table, with_gradient: bool) -> int:
    """Sum a table's loss and score without dropout; `with_gradient` adds the mean loss's gradient."""
    net.loss_sum = net.score_sum = 0.0
    first = 0
    while first < table.rows:
        row_indices, rows = _fill_row_indices(net, table, first)
        gather(net, table, row_indices, rows, False)
        forward(net, rows, False)
        add_scores(net, rows)
        if with_gradient:
            set_output_errors(net, rows, 1 / table.rows)
            backward(net, rows, first > 0)
        first += rows
    return 0


@kernel
def predict(net: Net, table: Table, first_layer: int) -> int:
    """Export the activations of the layers from `first_layer` on."""
    net.chunk = net.scratch_chunk
    first = 0
    while first < table.rows:
        row_indices, rows = _fill_row_indices(net, table, first)
        gather_inputs(net, table, row_indices, rows, False)
        # Padding to whole vectors makes a row's rounding independent of the row count.
        is_padded = not (net.chunk.sparse or net.chunk.has_offsets)
        forward(net, (rows + LANES - 1) // LANES * LANES if is_padded else rows, False)
        for index in range(first_layer, net.depth):
            activations = slice_rows(net.layers[index].activations, rows)
            export(activations, offset_pointer(net.layers[index].export, first * activations.columns))
        first += rows
    return 0


@kernel
def list_nonzeros(net: Net, table: Table, capacity: int) -> int:
    """Fill `table.nonzeros` from the table's dense rows; 0 if `capacity` entries might not hold them."""
    first = 0
    while first < table.rows:
        row_indices, rows = _fill_row_indices(net, table, first)
        dense = gather_dense(table, row_indices, slice_rows(net.scratch_chunk.gathered, rows))
        if table.nonzeros.starts[first] + rows * dense.columns > capacity:
            return 0
        compress_rows(dense, table.nonzeros, first)
        first += rows
    return 1
