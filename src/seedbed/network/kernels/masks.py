"""Bit masks of a dense matrix's non-zeros, with which a product skips zeros such as ReLU's."""

from typing import Any

from llvmlite import ir
from numba.core import cgutils

from seedbed.network.kernels.emitter import Emitter, generate_kernel
from seedbed.network.kernels.matrices import as_row_major
from seedbed.network.kernels.numba_extensions import kernel, noinline_kernel
from seedbed.network.kernels.structs import Integers, Matrix
from seedbed.network.kernels.vectors import (
    WIDE_LANES,
    count_bits,
    emit_load,
    get_nonzero_bits,
    load_wide,
)

MASK_BITS = 64
SAMPLED_LINES = 4


@kernel
def _get_low_bits(count: int) -> int:
    """An integer whose lowest `count` bits are set, for `count` of at least 1."""
    return ~(-2 << (min(count, MASK_BITS) - 1))


@kernel
def estimate_density(m: Matrix) -> float:
    """The fraction of non-zeros in a few rows, or columns if `m` is column-major."""
    m, count = as_row_major(m), 0
    line_count = min(SAMPLED_LINES, m.rows)
    for sample in range(line_count):
        start = max(sample, sample * m.rows // SAMPLED_LINES) * m.row_stride
        for j in range(0, m.columns, WIDE_LANES):
            count += count_bits(get_nonzero_bits(load_wide(m.data, start + j)) & _get_low_bits(m.columns - j))
        if sample == 0 and count == m.columns:  # dense data must not pay for the whole sample
            return 1.0
    return count / (line_count * m.columns)


@noinline_kernel
def find_nonzeros(m: Matrix, masks: Integers) -> None:
    """Set bit j of `masks[i]` if element (i, j) is not zero. `m` has at most MASK_BITS columns."""
    if m.column_stride != 1:
        _find_nonzeros_by_column((m, masks))
        return
    valid_bits = _get_low_bits(m.columns)
    for i in range(m.rows):
        bits = 0
        for j in range(0, m.columns, WIDE_LANES):
            bits |= get_nonzero_bits(load_wide(m.data, i * m.row_stride + j)) << j
        masks[i] = bits & valid_bits


@generate_kernel
def _find_nonzeros_by_column(emit: Emitter, m: Matrix, masks: Any) -> None:
    """Each 32-bit lane collects half of a row's mask, by shifting in one column at a time."""
    builder, halves = emit.builder, ir.VectorType(cgutils.int32_t, WIDE_LANES)
    words, half_bits = ir.VectorType(cgutils.intp_t, WIDE_LANES), emit.integer(MASK_BITS // 2)
    middle = builder.select(builder.icmp_signed("<", m.columns, half_bits), m.columns, half_bits)
    with emit.loop(0, m.rows, WIDE_LANES) as top:
        parts = []
        for first, last in [(emit.integer(0), middle), (middle, m.columns)]:
            bits = cgutils.alloca_once_value(builder, halves(None))
            with emit.loop(0, builder.sub(last, first)) as index:
                column = emit.affine(builder.sub(last, index), -1, 1)
                vector = emit_load(builder, emit.element(m._replace(row_stride=1), top, column), WIDE_LANES)
                is_nonzero = builder.sext(builder.fcmp_unordered("!=", vector, vector.type(None)), halves)
                builder.store(builder.sub(builder.shl(builder.load(bits), halves(1)), is_nonzero), bits)
            parts.append(builder.zext(builder.load(bits), words))
        emit.store(emit.at(masks, top), builder.or_(parts[0], builder.shl(parts[1], words(MASK_BITS // 2))))
