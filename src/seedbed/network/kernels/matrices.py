"""Matrix views, copies and reductions."""

from seedbed.network.kernels.numba_extensions import LANES, kernel, noinline_kernel, offset_pointer
from seedbed.network.kernels.structs import Matrix, Reals
from seedbed.network.kernels.vectors import (
    WIDE_LANES,
    Vector,
    broadcast,
    load,
    make_lane_mask,
    reduce_sum,
    store,
    where,
)


@kernel
def transpose(m: Matrix) -> Matrix:
    return Matrix(m.data, m.columns, m.rows, m.column_stride, m.row_stride)


@kernel
def slice_rows(m: Matrix, rows: int) -> Matrix:
    return Matrix(m.data, rows, m.columns, m.row_stride, m.column_stride)


@kernel
def slice_block(m: Matrix, top: int, left: int, rows: int, columns: int) -> Matrix:
    """At most this many rows and columns, from the given corner."""
    corner = offset_pointer(m.data, top * m.row_stride + left * m.column_stride)
    return Matrix(
        corner, min(rows, m.rows - top), min(columns, m.columns - left), m.row_stride, m.column_stride
    )


@kernel
def broadcast_row(row: Reals, like: Matrix) -> Matrix:
    """A matrix whose rows are all `row`."""
    return Matrix(row, like.rows, like.columns, 0, 1)


@kernel
def broadcast_zero(zero: Reals, like: Matrix) -> Matrix:
    """A matrix of zeros; `zero` points to one."""
    return Matrix(zero, like.rows, like.columns, 0, 0)


@kernel
def as_row_major(m: Matrix) -> Matrix:
    """The matrix or its transpose, whichever is row-major."""
    return m if m.column_stride == 1 else transpose(m)


@kernel
def get_contiguous_runs(m: Matrix) -> tuple[int, int, int]:
    """The count, length and stride of the contiguous runs that cover all elements.

    A wide vector that starts inside a run ends before the next one.
    """
    m = as_row_major(m)
    if m.row_stride - m.columns < WIDE_LANES:
        return 1, m.rows * m.row_stride, 0
    return m.rows, m.columns, m.row_stride


@kernel
def fill_zeros(data: Reals, count: int) -> None:
    for i in range(0, count, LANES):
        store(data, i, broadcast(0.0))


@kernel
def copy_or_add(source: Reals, count: int, out: Reals, accumulate: bool) -> None:
    """out = source, or out += source."""
    for i in range(0, count, LANES):
        store(out, i, load(source, i) + (load(out, i) if accumulate else broadcast(0.0)))


@kernel
def export(m: Matrix, out: Reals) -> None:
    """Copy into a plain array without padding."""
    for i in range(m.rows):
        for j in range(m.columns):
            out[i * m.columns + j] = m.data[i * m.row_stride + j * m.column_stride]


@noinline_kernel
def sum_columns(m: Matrix, out: Reals) -> None:
    """The padding of `out` is set to zero."""
    if m.column_stride == 1:
        for j in range(0, m.columns, LANES):
            sums = _sum_vectors(offset_pointer(m.data, j), m.rows, m.row_stride)
            store(out, j, where(make_lane_mask(m.columns - j), sums, 0.0))
    else:
        fill_zeros(out, m.columns)
        vector_count = (m.rows - 1) // LANES
        for j in range(m.columns):
            column = offset_pointer(m.data, j * m.column_stride)
            last = where(
                make_lane_mask(m.rows - vector_count * LANES), load(column, vector_count * LANES), 0.0
            )
            out[j] = reduce_sum(_sum_vectors(column, vector_count, LANES) + last)


@kernel
def _sum_vectors(data: Reals, count: int, step: int) -> Vector:
    a = b = c = d = broadcast(0.0)  # four accumulators hide the latency of addition
    for i in range(0, count - 3, 4):
        a += load(data, i * step)
        b += load(data, (i + 1) * step)
        c += load(data, (i + 2) * step)
        d += load(data, (i + 3) * step)
    for i in range(count & -4, count):
        a += load(data, i * step)
    return (a + b) + (c + d)
