"""Matrix products over lists of non-zero inputs: four fifths of an MNIST image are background.

Their loops are unrolled for each width, as in `tiles.py`.
"""

from collections.abc import Iterator
from typing import Any, NamedTuple

from numba.core import cgutils

from seedbed.network.kernels.emitter import Emitter, generate_kernel
from seedbed.network.kernels.matrices import fill_zeros, slice_block
from seedbed.network.kernels.numba_extensions import LANES, kernel, offset_pointer
from seedbed.network.kernels.prefetching import prefetch_next_line
from seedbed.network.kernels.structs import Matrix, PrefetchQueue, Reals, Sparse

MAX_WIDTH = 8  # of a panel, in vectors


@kernel
def multiply_sparse(x: Sparse, b: Matrix, biases: Reals, out: Matrix) -> None:
    """out = x b + biases. The matrices are row-major."""
    for left in range(0, out.columns, MAX_WIDTH * LANES):
        panel = slice_block(b, 0, left, b.rows, MAX_WIDTH * LANES)
        result = slice_block(out, 0, left, out.rows, MAX_WIDTH * LANES)
        _combine_rows((_get_lines(x), panel, offset_pointer(biases, left), result))


@kernel
def multiply_sparse_transposed(
    x: Sparse, b: Matrix, out: Matrix, accumulate: bool, prefetch_queue: PrefetchQueue
) -> None:
    """out = x' b, or out += x' b."""
    if not accumulate:
        fill_zeros(out.data, out.rows * out.row_stride)
    for left in range(0, out.columns, MAX_WIDTH * LANES):
        panel = slice_block(b, 0, left, b.rows, MAX_WIDTH * LANES)
        result = slice_block(out, 0, left, out.rows, MAX_WIDTH * LANES)
        _scatter_rows((_get_lines(x), panel, result, prefetch_queue))


class _Lines(NamedTuple):
    """The fields of a `Sparse`."""

    starts: Any
    ends: Any
    indices: Any
    values: Any

    def iterate_entries(self, emit: Emitter, line: Any, copies: int) -> Iterator[list[tuple[Any, Any]]]:
        """Emit the caller's loop body for groups of up to `copies` pairs of column index and value."""
        builder = emit.builder
        start, end = (builder.load(emit.at(bounds, line)) for bounds in (self.starts, self.ends))
        indices, values = emit.at(self.indices, start), emit.at(self.values, start)
        for group in emit.iterate_groups(builder.sub(end, start), copies):
            columns = [builder.zext(builder.load(emit.at(indices, k)), cgutils.intp_t) for k in group]
            yield list(zip(columns, [emit.broadcast(emit.at(values, k)) for k in group], strict=True))


@kernel
def _get_lines(x: Sparse) -> _Lines:
    return _Lines(x.starts, x.ends, x.indices, x.values)


def _iterate_widths(emit: Emitter, panel: Matrix) -> Iterator[int]:
    vectors = emit.builder.udiv(emit.affine(panel.columns, LANES - 1, 1), emit.integer(LANES))
    return emit.cases(vectors, range(1, MAX_WIDTH + 1))


@generate_kernel
def _combine_rows(emit: Emitter, x: _Lines, b: Matrix, biases: Any, out: Matrix) -> None:
    for width in _iterate_widths(emit, b):
        chain_count = 4 if width <= 2 else 2 if width <= 5 else 1  # hides the latency of addition
        with emit.loop(0, out.rows) as line:
            sums = emit.registers(chain_count, width)
            for entries in x.iterate_entries(emit, line, chain_count):
                for chain, (row, value) in enumerate(entries):
                    for j in range(width):
                        emit.add_product(sums[chain, j], value, emit.load(emit.vector(b, row, j)))
            for j in range(width):
                total = emit.load(emit.at(biases, j * LANES))
                for chain in range(chain_count):
                    total = emit.builder.fadd(total, emit.load(sums[chain, j]))
                emit.store(emit.vector(out, line, j), total)


@generate_kernel
def _scatter_rows(emit: Emitter, x: _Lines, b: Matrix, out: Matrix, prefetch_queue: Any) -> None:
    for width in _iterate_widths(emit, b):
        with emit.loop(0, b.rows) as line:
            emit.call(prefetch_next_line, prefetch_queue)
            factors = [emit.load(emit.vector(b, line, j)) for j in range(width)]
            for entries in x.iterate_entries(emit, line, 4 if width <= 2 else 1):
                # A line's column indices are distinct, so all loads can precede the stores.
                updates = [
                    (
                        address := emit.vector(out, row, j),
                        emit.multiply_add(value, factor, emit.load(address)),
                    )
                    for row, value in entries
                    for j, factor in enumerate(factors)
                ]
                for address, vector in updates:
                    emit.store(address, vector)
