"""Copying the rows of a chunk out of their table, in the form that the first layer and the loss read."""

from seedbed.network.kernels.compaction import apply_sparse_dropout, compress_rows
from seedbed.network.kernels.matrices import slice_rows, transpose
from seedbed.network.kernels.numba_extensions import (
    LANES,
    REAL,
    kernel,
    noinline_kernel,
    offset_pointer,
    prefetch,
)
from seedbed.network.kernels.offsets import subtract_offsets
from seedbed.network.kernels.random_numbers import apply_dropout
from seedbed.network.kernels.structs import (
    BYTE_ROWS,
    PREFETCH_DISTANCE,
    SPARSE_ROWS,
    Bytes,
    Matrix,
    Net,
    Reals,
    RowIndices,
    Table,
)
from seedbed.network.kernels.transposing import transpose_into
from seedbed.network.kernels.vectors import (
    WIDE_LANES,
    broadcast,
    load,
    load_wide,
    make_lane_mask,
    store,
    where,
)


@kernel
def gather(net: Net, table: Table, row_indices: RowIndices, rows: int, training: bool) -> None:
    """Make the rows at `row_indices` the current chunk."""
    net.chunk = table.chunks[row_indices[0] // net.capacity] if table.caches_chunks else net.scratch_chunk
    if not net.chunk.filled:
        gather_inputs(net, table, row_indices, rows, training)
        _gather_targets(net, table, row_indices, rows)
        net.chunk.filled = table.caches_chunks


@noinline_kernel
def gather_inputs(net: Net, table: Table, row_indices: RowIndices, rows: int, training: bool) -> None:
    chunk = net.chunk
    if table.storage == SPARSE_ROWS:  # without dropout nothing is copied: the chunk points into the table
        chunk.nonzeros.indices, chunk.nonzeros.values = table.nonzeros.indices, table.nonzeros.values
        starts, ends = chunk.nonzeros.starts, chunk.nonzeros.ends
        all_starts, all_ends = table.nonzeros.starts, table.nonzeros.ends
        for i in range(rows):
            starts[i], ends[i] = all_starts[row_indices[i]], all_ends[row_indices[i]]
        if training and net.dropout.inputs:
            apply_sparse_dropout(chunk, rows, net.dropout)
        return
    gathered = gather_dense(table, row_indices, slice_rows(chunk.gathered, rows))
    drop_probability = net.dropout.inputs if training else 0.0
    if drop_probability:
        apply_dropout(gathered, drop_probability, net.dropout, -1)
    if chunk.has_offsets:
        subtract_offsets(gathered, net.input_offsets, 1 / (1 - drop_probability))
    if chunk.sparse:
        chunk.nonzeros.indices, chunk.nonzeros.values = chunk.own_indices, chunk.own_values
        compress_rows(gathered, chunk.nonzeros, 0)
    elif chunk.inputs.column_stride != 1:
        transpose_into(gathered, transpose(chunk.inputs))


@kernel
def gather_dense(table: Table, row_indices: RowIndices, out: Matrix) -> Matrix:
    if table.storage == BYTE_ROWS:
        _copy_rows(table.pixels, table, row_indices, out)
    else:
        _copy_rows(table.reals, table, row_indices, out)
    return out


@noinline_kernel
def _copy_rows(source: Reals | Bytes, table: Table, row_indices: RowIndices, out: Matrix) -> None:
    columns, scale, exceeds_cache = out.columns, table.scale, table.exceeds_cache
    wide_columns, element_count = columns - columns % WIDE_LANES, table.rows * columns
    for i in range(out.rows):
        if exceeds_cache:
            prefetch(offset_pointer(source, row_indices[i + PREFETCH_DISTANCE] * columns), columns)
        row, copy = (
            offset_pointer(source, row_indices[i] * columns),
            offset_pointer(out.data, i * out.row_stride),
        )
        if columns >= LANES:
            for j in range(0, wide_columns, WIDE_LANES):
                store(copy, j, load_wide(row, j) * scale)
            for j in range(wide_columns, columns - LANES, LANES):
                store(copy, j, load(row, j) * scale)
            # The table has no padding, so the last vector overlaps the one before.
            store(copy, columns - LANES, load(row, columns - LANES) * scale)
        elif row_indices[i] * columns + LANES <= element_count:  # the vector ends inside the table
            store(copy, 0, where(make_lane_mask(columns), load(row, 0) * scale, 0.0))
        else:
            for j in range(columns):
                copy[j] = REAL(row[j]) * REAL(scale)


@noinline_kernel
def _gather_targets(net: Net, table: Table, row_indices: RowIndices, rows: int) -> None:
    targets, weights, table_targets = net.chunk.targets, net.chunk.weights, table.targets
    if table.weighted:
        for i in range(rows):
            weights[i] = table.weights[row_indices[i]]
    else:
        for i in range(0, rows, LANES):
            store(weights, i, broadcast(1.0))
    columns = 1 if net.classes else targets.columns
    for j in range(columns):
        for i in range(rows):
            targets.data[j * targets.column_stride + i] = table_targets[row_indices[i] * columns + j]
    if net.classes and targets.columns > 1:  # one-hot encode the class codes
        for i in range(0, rows, LANES):
            codes = load(targets.data, i)
            for j in range(targets.columns):
                store(targets.data, j * targets.column_stride + i, where(codes == j, 1.0, 0.0))
