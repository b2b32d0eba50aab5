"""Batch orders and dropout masks.

Each random number is a hash of a seed and a counter. So no state is kept, and a seed gives the same
choices whatever the vector width and the layout in memory.
"""

from typing import Any

from llvmlite import ir
from numba.core import cgutils, types

from seedbed.network.kernels.matrices import as_row_major
from seedbed.network.kernels.numba_extensions import LANES, kernel, llvm_intrinsic, noinline_kernel
from seedbed.network.kernels.structs import Dropout, Matrix, RowIndices
from seedbed.network.kernels.vectors import (
    MASK,
    emit_broadcast,
    load,
    make_index_range,
    shift_indices,
    store,
    where,
)


@kernel
def _hash_counter(seed: int, counter: int) -> int:
    """The 64 bits that SplitMix64 gives at index `counter` of its sequence."""
    x = types.uint64(seed) + types.uint64(counter + 1) * types.uint64(0x9E3779B97F4A7C15)
    x = (x ^ (x >> types.uint64(30))) * types.uint64(0xBF58476D1CE4E5B9)
    x = (x ^ (x >> types.uint64(27))) * types.uint64(0x94D049BB133111EB)
    return types.int64(x ^ (x >> types.uint64(31)))  # type: ignore[return-value]


@llvm_intrinsic
def _scale_to_range(typer: Any, bits: Any, limit: Any) -> Any:
    """64 random bits as a whole number below `limit`."""

    def emit(context: Any, builder: Any, signature: Any, operands: Any) -> Any:
        wide = ir.IntType(128)
        product = builder.mul(*(builder.zext(value, wide) for value in operands))
        return builder.trunc(builder.lshr(product, wide(64)), cgutils.intp_t)

    return types.int64(types.int64, types.int64), emit


@noinline_kernel
def shuffle(order: RowIndices, count: int, seed: int, epoch: int) -> None:
    """Fisher and Yates's shuffle."""
    key = _hash_counter(seed, epoch)
    for i in range(count - 1, 0, -1):
        j = _scale_to_range(_hash_counter(key, i), i + 1)
        order[i], order[j] = order[j], order[i]


@llvm_intrinsic
def make_keep_mask(typer: Any, key: Any, counters: Any, threshold: Any) -> Any:
    """True where a 32-bit hash of `counters`, which start at `key`, is at least the threshold."""

    def emit(context: Any, builder: Any, signature: Any, operands: Any) -> Any:
        key_, x, threshold_ = operands
        high_key, limit = (
            emit_broadcast(builder, builder.trunc(value, cgutils.int32_t))
            for value in (builder.lshr(key_, cgutils.intp_t(32)), threshold_)
        )
        words = x.type

        def mix_bits(x: Any, shift: int, factor: int) -> Any:  # a round of MurmurHash3's finaliser
            return builder.mul(
                builder.xor(x, builder.lshr(x, words([shift] * LANES))), words([factor] * LANES)
            )

        x = mix_bits(builder.xor(mix_bits(x, 16, 0x85EBCA6B), high_key), 13, 0xC2B2AE35)
        return builder.icmp_unsigned(">=", x, limit)

    return MASK(types.int64, counters, types.int64), emit


@kernel
def get_dropout_parameters(drop_probability: float, dropout: Dropout, layer: int) -> tuple[int, int, float]:
    """The key and the threshold of `make_keep_mask`, and the factor of the kept elements."""
    key = _hash_counter(_hash_counter(dropout.seed, dropout.step), layer)
    return key, int(drop_probability * 2.0**32), 1 / (1 - drop_probability)


@noinline_kernel
def apply_dropout(m: Matrix, drop_probability: float, dropout: Dropout, layer: int) -> None:
    """Inverted dropout: zero each element with `drop_probability`, and rescale the others."""
    key, threshold, gain = get_dropout_parameters(drop_probability, dropout, layer)
    line_stride, lane_stride = (m.columns, 1) if m.column_stride == 1 else (1, m.columns)
    line_counters = make_index_range(key + dropout.first_row * m.columns, lane_stride)
    m = as_row_major(m)
    for i in range(m.rows):
        counters = line_counters
        for at in range(i * m.row_stride, i * m.row_stride + m.columns, LANES):
            store(m.data, at, where(make_keep_mask(key, counters, threshold), load(m.data, at) * gain, 0.0))
            counters = shift_indices(counters, LANES * lane_stride)
        line_counters = shift_indices(line_counters, line_stride)
