"""Building sparse rows a vector at a time, without a branch that depends on the data."""

from typing import Any

from llvmlite import ir
from numba.core import cgutils, types

from seedbed.network.kernels.numba_extensions import LANES, llvm_intrinsic, noinline_kernel
from seedbed.network.kernels.random_numbers import get_dropout_parameters, make_keep_mask
from seedbed.network.kernels.structs import Chunk, Dropout, Matrix, Sparse
from seedbed.network.kernels.vectors import (
    emit_load,
    emit_shuffle,
    emit_store,
    load,
    load_indices,
    make_index_range,
    make_lane_mask,
    shift_indices,
    where,
)

GROUP = min(LANES, 8)  # lanes per permutation; the lookup table has 2 ** GROUP rows


def _emit_permutation_tables(module: ir.Module) -> list[Any]:
    """Row `bits` starts with the lanes whose bit is set: as they are, and as the two bytes of a uint16."""
    lanes = [
        lane for bits in range(2**GROUP) for lane in sorted(range(GROUP), key=lambda i: not bits >> i & 1)
    ]
    tables = {"lanes": bytes(lanes), "bytes": bytes(2 * lane + byte for lane in lanes for byte in (0, 1))}
    return [
        cgutils.global_constant(module, name, cgutils.make_bytearray(table)).bitcast(cgutils.voidptr_t)
        for name, table in tables.items()
    ]


def _emit_permute(builder: Any, vector: Any, table: Any, bits: Any) -> Any:
    """LLVM compiles this to one instruction where the CPU has a variable shuffle."""
    count, result = vector.type.count, vector.type(ir.Undefined)
    lanes = emit_load(builder, builder.gep(table, [builder.mul(bits, bits.type(count))]), count)
    if count == GROUP:
        lanes = builder.zext(lanes, ir.VectorType(cgutils.int32_t, count))
    for lane in map(cgutils.int32_t, range(count)):
        element = builder.extract_element(vector, builder.extract_element(lanes, lane))
        result = builder.insert_element(result, element, lane)
    return result


@llvm_intrinsic
def _append_nonzeros(
    typer: Any, out_indices: Any, out_values: Any, count: Any, indices: Any, values: Any
) -> Any:
    """Store the non-zero lanes from entry `count` on, and return the new count. Writes a whole vector."""

    def emit(context: Any, builder: Any, signature: Any, operands: Any) -> Any:
        index_pointer, value_pointer, end, *vectors = operands
        lane_table, byte_table = _emit_permutation_tables(builder.module)
        for first in range(0, LANES, GROUP):
            index_group, value_group = (
                emit_shuffle(builder, v, v, range(first, first + GROUP)) for v in vectors
            )
            mask = builder.fcmp_unordered("!=", value_group, value_group.type(None))
            bits = builder.zext(builder.bitcast(mask, ir.IntType(GROUP)), cgutils.intp_t)
            short_indices = builder.trunc(index_group, ir.VectorType(index_pointer.type.pointee, GROUP))
            index_bytes = builder.bitcast(short_indices, ir.VectorType(cgutils.int8_t, 2 * GROUP))
            for pointer, vector, table in [
                (index_pointer, index_bytes, byte_table),
                (value_pointer, value_group, lane_table),
            ]:
                emit_store(builder, builder.gep(pointer, [end]), _emit_permute(builder, vector, table, bits))
            end = builder.add(end, builder.ctpop(bits))
        return end

    return types.int64(out_indices, out_values, types.int64, indices, values), emit


@noinline_kernel
def compress_rows(dense: Matrix, out: Sparse, first_line: int) -> None:
    """List the non-zero entries of each row, after the `first_line` lines that `out` has already."""
    indices, values = out.indices, out.values
    count = out.ends[first_line - 1] if first_line else 0
    for i in range(dense.rows):
        out.starts[first_line + i] = count
        for j in range(0, dense.columns, LANES):  # the padding is zero
            vector = load(dense.data, i * dense.row_stride + j)
            count = _append_nonzeros(indices, values, count, make_index_range(j, 1), vector)
        out.ends[first_line + i] = count


@noinline_kernel
def apply_sparse_dropout(chunk: Chunk, rows: int, dropout: Dropout) -> None:
    """Copy the table's entries that the mask of `apply_dropout` keeps into the chunk's own arrays."""
    key, threshold, gain = get_dropout_parameters(dropout.inputs, dropout, -1)
    lines, indices, values = chunk.nonzeros, chunk.own_indices, chunk.own_values
    source_indices, source_values = lines.indices, lines.values
    count = 0
    for i in range(rows):
        start, end, counter = lines.starts[i], lines.ends[i], (dropout.first_row + i) * chunk.inputs.columns
        lines.starts[i] = count
        for k in range(start, end, LANES):
            column_indices = load_indices(source_indices, k)
            vector = where(make_lane_mask(end - k), load(source_values, k) * gain, 0.0)
            vector = where(
                make_keep_mask(key, shift_indices(column_indices, key + counter), threshold), vector, 0.0
            )
            count = _append_nonzeros(indices, values, count, column_indices, vector)
        lines.ends[i] = count
    lines.indices, lines.values = indices, values
