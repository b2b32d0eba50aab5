"""The innermost loops of the matrix product, which keep a tile of sums in registers.

Registers cannot be indexed, so each size of tile needs its own unrolled code. The functions here
write that code: their Python loops run while compiling, and `emit.loop` is a loop of the result.
"""

from collections.abc import Iterator
from functools import reduce
from typing import Any, NamedTuple

from numba.core import cgutils

from seedbed.network.kernels import vectors
from seedbed.network.kernels.activations import (
    multiply_by_relu_derivative,
    relu,
    sigmoid_derivative,
    tanh_derivative,
)
from seedbed.network.kernels.emitter import ZERO, Emitter, generate_kernel
from seedbed.network.kernels.epilogue import Epilogue, multiply_by_dropout_derivative
from seedbed.network.kernels.numba_extensions import HAS_32_REGISTERS, LANES, kernel
from seedbed.network.kernels.prefetching import prefetch_next_rows
from seedbed.network.kernels.structs import (
    IDENTITY,
    MAX_MASKED_WIDTH,
    MIN_MASKED_WIDTH,
    RELU,
    SIGMOID,
    TANH,
    Matrix,
    Reals,
)

# The maximum row count of a tile, by its width in vectors: the sums and their operands fill the registers.
TILE_HEIGHTS = (0, 8, 8, 8, 6) if HAS_32_REGISTERS else (0, 8, 6, 4, 2)
PREFERRED_TILE_WIDTH = 4 if HAS_32_REGISTERS else 2
# Fused epilogues: an activation's code, or the negated code for its derivative. Sigmoid and tanh
# are compute-bound, so a separate pass over their sums costs nothing more.
MIN_EPILOGUE_CODE, MAX_EPILOGUE_CODE = -TANH, RELU


class TileEpilogue(NamedTuple):
    code: int  # from `get_epilogue_code`
    activations: Reals  # for a derivative; laid out like the product
    dropout: float  # likewise
    adds_totals: bool
    totals: Reals  # of the columns


@kernel
def get_epilogue_code(epilogue: Epilogue) -> int:
    """IDENTITY if the epilogue cannot be fused."""
    code = -epilogue.kind if epilogue.backward else epilogue.kind
    return code if MIN_EPILOGUE_CODE <= code <= MAX_EPILOGUE_CODE else IDENTITY


@generate_kernel
def multiply_masked_tiles(
    emit: Emitter, a: Matrix, b: Matrix, addend: Matrix, out: Matrix, *rest: Any
) -> None:
    """out = a b + addend, a row of `width` vectors at a time, over the terms whose bits are in `masks`."""
    tile_epilogue, prefetch_queue, masks, width = rest
    dropout_factors = _store_dropout_factors(emit, tile_epilogue.dropout)
    for tile_width in emit.cases(width, range(MIN_MASKED_WIDTH, MAX_MASKED_WIDTH + 1)):
        with emit.loop(0, out.rows) as top:
            emit.call(prefetch_next_rows, prefetch_queue)
            tile = _Tile(emit, top, emit.integer(0), 1, tile_width)
            chain_count = 2 if tile_width <= 6 else 1  # as far as the registers allow
            terms = emit.iterate_bits(emit.builder.load(emit.at(masks, top)), chain_count)
            tile.multiply(a, b, addend, terms, chain_count)
            tile.apply(tile_epilogue, out, *dropout_factors)
            tile.store_result(out, tile_epilogue)


def _store_dropout_factors(emit: Emitter, dropout: Any) -> list[Any]:
    """The keep probability and its reciprocal, in memory, because the sums need all registers."""
    builder, one = emit.builder, dropout.type(1)
    keep_probability = builder.fsub(one, dropout)
    return [
        cgutils.alloca_once_value(builder, builder.fptrunc(factor, vectors.SCALAR_IR))
        for factor in (keep_probability, builder.fdiv(one, keep_probability))
    ]


@generate_kernel
def multiply_outer_tiles(
    emit: Emitter, a: Matrix, b: Matrix, addend: Matrix, out: Matrix, *rest: Any
) -> None:
    """Rows `first` to `last` of out = a b + addend, in tiles of `height` rows and `width` vectors.

    Each term is one number of `a` times a vector of `b`. The padding of `out` is set to zero.
    """
    tile_epilogue, prefetch_queue, first, last, height, width = rest
    dropout_factors = _store_dropout_factors(emit, tile_epilogue.dropout)
    for tile_width in emit.cases(width, range(1, len(TILE_HEIGHTS))):
        for tile_height in emit.cases(height, range(1, TILE_HEIGHTS[tile_width] + 1)):
            with (
                emit.loop(first, last, tile_height) as top,
                emit.loop(0, out.columns, tile_width * LANES) as left,
            ):
                emit.call(prefetch_next_rows, prefetch_queue)
                tile = _Tile(emit, top, left, tile_height, tile_width)
                # Few sums are latency-bound, so each gets several accumulators.
                chain_count = 4 if len(tile.sums) <= 2 else 2 if len(tile.sums) <= 4 else 1
                tile.multiply(a, b, addend, emit.unrolled(a.columns, chain_count), chain_count)
                tile.apply(tile_epilogue, out, *dropout_factors)
                tile.store_result(out, tile_epilogue)


class _Tile:
    def __init__(self, emit: Emitter, top: Any, left: Any, tile_height: int, tile_width: int) -> None:
        self.emit, self.top, self.left, self.tile_height, self.tile_width = (
            emit,
            top,
            left,
            tile_height,
            tile_width,
        )
        self.sums = emit.registers(tile_height, tile_width)

    def _read(self) -> list[Any]:
        return list(map(self.emit.load, self.sums.values()))

    def _write(self, values: list[Any]) -> None:
        for register, value in zip(self.sums.values(), values, strict=True):
            self.emit.store(register, value)

    def _get_addresses(self, matrix: Matrix) -> list[Any]:
        lines = self.emit.lines(matrix._replace(column_stride=1), self.top, self.tile_height, self.left)
        return [self.emit.at(lines[i], j * LANES) for i, j in self.sums]

    def multiply(
        self, a: Matrix, b: Matrix, addend: Matrix, terms: Iterator[tuple[int, Any]], chain_count: int
    ) -> None:
        """Sum over `terms`, which are pairs of accumulator index and column index of `a`."""
        emit, builder = self.emit, self.emit.builder
        has_rows = cgutils.is_true(builder, addend.row_stride)
        has_columns = cgutils.is_true(builder, addend.column_stride)
        with builder.if_then(builder.and_(has_rows, builder.not_(has_columns))):
            scalars = [emit.broadcast(scalar) for scalar in emit.lines(addend, self.top, self.tile_height)]
            self._write([scalars[i] for i, _ in self.sums])
        with builder.if_then(builder.and_(has_columns, builder.not_(has_rows))):
            row = [
                emit.load(emit.at(addend.data, emit.affine(self.left, j, LANES)))
                for j in range(self.tile_width)
            ]
            self._write([row[j] for _, j in self.sums])
        rows = list(map(emit.make_opaque, emit.lines(a, self.top, self.tile_height)))
        panel = b._replace(data=emit.at(b.data, self.left))
        chains = [
            self.sums,
            *(emit.registers(self.tile_height, self.tile_width) for _ in range(chain_count - 1)),
        ]
        for chain, k in terms:
            right = [emit.load(emit.vector(panel, k, j)) for j in range(self.tile_width)]
            for i, row in enumerate(rows):
                scalar = emit.broadcast(emit.at(row, builder.mul(k, a.column_stride)))
                for j in range(self.tile_width):
                    emit.add_product(chains[chain][i, j], scalar, right[j])
        self._write([reduce(builder.fadd, [emit.load(part[at]) for part in chains]) for at in self.sums])
        with builder.if_then(builder.and_(has_rows, has_columns)):
            # A matrix is added last, or small terms would be lost against a large weight.
            self._write(
                list(
                    map(builder.fadd, self._read(), map(emit.load, self._get_addresses(addend)), strict=True)
                )
            )

    def apply(self, tile_epilogue: TileEpilogue, out: Matrix, keep_probability: Any, gain: Any) -> None:
        """One vector at a time, because the sums leave few registers for temporary values."""
        emit, builder, call = self.emit, self.emit.builder, self.emit.call_on_vectors

        def iterate_errors_and_activations() -> Iterator[tuple[Any, Any]]:
            addresses = self._get_addresses(out._replace(data=tile_epilogue.activations))
            return zip(self._read(), map(emit.load, addresses), strict=True)

        with builder.if_then(cgutils.is_true(builder, tile_epilogue.dropout)):
            factor, pairs = emit.broadcast(gain), iterate_errors_and_activations()
            self._write([call(multiply_by_dropout_derivative, d, a, factor) for d, a in pairs])
        for code in emit.cases(tile_epilogue.code, range(MIN_EPILOGUE_CODE, MAX_EPILOGUE_CODE + 1)):
            if code == RELU:
                self._write([call(relu, z) for z in self._read()])
            elif code == -RELU:
                self._write(
                    [call(multiply_by_relu_derivative, *pair) for pair in iterate_errors_and_activations()]
                )
            elif code != IDENTITY:
                derivative = sigmoid_derivative if code == -SIGMOID else tanh_derivative
                factor, pairs = emit.broadcast(keep_probability), iterate_errors_and_activations()
                self._write([builder.fmul(d, call(derivative, builder.fmul(a, factor))) for d, a in pairs])

    def store_result(self, out: Matrix, tile_epilogue: TileEpilogue) -> None:
        emit, builder, tile_width = self.emit, self.emit.builder, self.tile_width
        last_lanes = emit.affine(builder.sub(out.columns, self.left), 1 - tile_width, LANES)
        lane_mask, values = vectors.emit_lane_mask(builder, last_lanes), self._read()
        values[tile_width - 1 :: tile_width] = [
            builder.select(lane_mask, value, ZERO) for value in values[tile_width - 1 :: tile_width]
        ]
        for address, value in zip(self._get_addresses(out), values, strict=True):
            emit.store(address, value)
        with builder.if_then(tile_epilogue.adds_totals):
            for j in range(tile_width):
                column_sum = emit.at(tile_epilogue.totals, emit.affine(self.left, j, LANES))
                emit.store(column_sum, reduce(builder.fadd, [*values[j::tile_width], emit.load(column_sum)]))
