"""Inner loops of products that are vectorized along the summed dimension, unrolled as in `tiles.py`."""

from itertools import product
from typing import Any

from numba.core import cgutils

from seedbed.network.kernels.emitter import ZERO, Emitter, generate_kernel
from seedbed.network.kernels.numba_extensions import DTYPE, HAS_32_REGISTERS, LANES
from seedbed.network.kernels.structs import Matrix
from seedbed.network.kernels.vectors import (
    emit_broadcast,
    emit_lane_mask,
    emit_load,
    emit_partial_sum,
    emit_shuffle,
)

GROUP = 16 // DTYPE.itemsize  # CPUs move single lanes quickly only within 16 bytes
DOT_HEIGHT, DOT_WIDTH = 5 if HAS_32_REGISTERS else 3, 4


@generate_kernel
def multiply_dot_tiles(emit: Emitter, a: Matrix, b: Matrix, addend: Matrix, out: Matrix, *sizes: Any) -> None:
    """Columns `first` to `last` of out = a b' + addend, `width` at a time, for an `a` of a few rows.

    Each term is a vector of `a` times a vector of `b`; the lanes are added up at the end.
    """
    first, last, width = sizes
    builder = emit.builder
    vector_count = builder.udiv(a.columns, emit.integer(LANES))
    remainder = builder.urem(a.columns, emit.integer(LANES))
    lane_mask = emit_lane_mask(builder, remainder)

    def add_terms(sums: dict[Any, Any], columns: list[Any], k: Any, masked: bool) -> None:
        def read(matrix: Matrix, row: Any) -> Any:
            vector = emit.load(emit.vector(matrix, row, k))
            return builder.select(lane_mask, vector, ZERO) if masked else vector

        left = [read(a, i) for i in range(len(sums) // len(columns))]
        for j, column in enumerate(columns):
            right = read(b, column)
            for i, vector in enumerate(left):
                emit.add_product(sums[i, j], vector, right)

    def store_sums(totals: Any, row: int, column: Any) -> None:
        addend_pointer, count = emit.element(addend, row, column), totals.type.count
        for has_vectors in emit.cases(addend.column_stride, (0, 1)):
            addend_vector = (
                emit_load(builder, addend_pointer, count)
                if has_vectors
                else emit_broadcast(builder, builder.load(addend_pointer), count)
            )
            emit.store(
                emit.element(out._replace(column_stride=1), row, column), builder.fadd(totals, addend_vector)
            )

    for tile_height in emit.cases(a.rows, range(1, DOT_HEIGHT + 1)):
        for tile_width in emit.cases(width, range(1, DOT_WIDTH + 1)):
            with emit.loop(first, last, tile_width) as start:
                sums = emit.registers(tile_height, tile_width)
                columns = [emit.affine(start, j, 1) for j in range(tile_width)]
                with emit.loop(0, vector_count) as k:
                    add_terms(sums, columns, k, masked=False)
                with builder.if_then(cgutils.is_true(builder, remainder)):
                    add_terms(sums, columns, vector_count, masked=True)
                for i, left in product(range(tile_height), range(0, tile_width, GROUP)):
                    parts = [emit.load(sums[i, j]) for j in range(left, min(left + GROUP, tile_width))]
                    store_sums(_emit_lane_sums(builder, parts), i, columns[left])


def _emit_lane_sums(builder: Any, parts: list[Any]) -> Any:
    """A short vector with the lane sum of each of these vectors, of which there are at most `GROUP`."""
    count, parts = len(parts), parts + parts[-1:] * (GROUP - len(parts))
    size = 1
    while len(parts) > 1:
        # Interleave blocks of `size` lanes from the lower half of each group, and from the upper half.
        lower = [
            lane // GROUP * GROUP + lane % GROUP // (2 * size) * size + lane % size + lane // size % 2 * LANES
            for lane in range(LANES)
        ]
        upper = [lane + GROUP // 2 for lane in lower]
        pairs = zip(parts[::2], parts[1::2], strict=True)
        parts = [builder.fadd(*(emit_shuffle(builder, *pair, at) for at in (lower, upper))) for pair in pairs]
        size *= 2
    folded = emit_partial_sum(builder, parts[0], GROUP)
    return emit_shuffle(builder, folded, folded, range(count))
