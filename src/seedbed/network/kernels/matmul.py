"""The dense matrix product, for operands in row-major or column-major layout."""

from numba.core import types

from seedbed.network.kernels.dot_tiles import DOT_HEIGHT, DOT_WIDTH, multiply_dot_tiles
from seedbed.network.kernels.epilogue import Epilogue, apply_epilogue
from seedbed.network.kernels.masks import MASK_BITS, estimate_density, find_nonzeros
from seedbed.network.kernels.matrices import fill_zeros, slice_block, sum_columns, transpose
from seedbed.network.kernels.numba_extensions import LANES, kernel, noinline_kernel, offset_pointer
from seedbed.network.kernels.structs import (
    BAND_ROWS,
    BAND_STRIDE,
    IDENTITY,
    MAX_MASKED_WIDTH,
    MAX_UNPACKED_STRIDE,
    MIN_MASKED_DEPTH,
    MIN_MASKED_WIDTH,
    PANEL_DEPTH,
    PANEL_VECTORS,
    Matrix,
    Net,
    Reals,
)
from seedbed.network.kernels.tiles import (
    PREFERRED_TILE_WIDTH,
    TILE_HEIGHTS,
    TileEpilogue,
    get_epilogue_code,
    multiply_masked_tiles,
    multiply_outer_tiles,
)
from seedbed.network.kernels.transposing import transpose_into
from seedbed.network.kernels.vectors import load, store

CACHED_VECTORS = PANEL_DEPTH * PANEL_VECTORS // 2
DOT_DEPTH = 6  # depth per row of `a` from which horizontal sums cost less than transposing `b`
MIN_REUSE_COUNT = 48  # a block with a large stride is packed if it is read this often


@noinline_kernel
def multiply(a: Matrix, b: Matrix, addend: Matrix, out: Matrix, epilogue: Epilogue, net: Net) -> None:
    """out = epilogue(a b + addend). `addend` is `out`, or a broadcast row, column or zero.

    In the backward pass, it also stores the sum of each column of `out` in `net.column_sums`.
    """
    result, by_row = out, out.column_stride == 1
    if not by_row:
        a, b, addend, out = transpose(b), transpose(a), transpose(addend), transpose(out)
    is_contiguous_in_k = a.column_stride == 1 and b.row_stride == 1
    uses_dot_products = is_contiguous_in_k and (a.columns >= DOT_DEPTH * a.rows or 2 * out.columns <= LANES)
    code = IDENTITY if uses_dot_products else get_epilogue_code(epilogue)
    tile_epilogue = TileEpilogue(
        code, epilogue.activations, epilogue.dropout if code else 0.0, code < 0 and by_row, net.column_sums
    )
    if tile_epilogue.adds_totals:
        fill_zeros(net.column_sums, out.columns)

    if uses_dot_products:
        _multiply_by_dot_products(a, transpose(b), addend, out)
    elif by_row and _is_masking_faster(a, out, net):
        _multiply_by_bands(a, b, addend, out, tile_epilogue, True, net)
    elif a.rows <= BAND_ROWS and a.columns <= PANEL_DEPTH and not _needs_packing(a, out):
        _multiply_by_panels(a, b, addend, out, tile_epilogue, net)
    else:
        _multiply_by_bands(a, b, addend, out, tile_epilogue, False, net)

    if code == IDENTITY:
        apply_epilogue(result, epilogue)
    if epilogue.backward and not tile_epilogue.adds_totals:
        sum_columns(result, net.column_sums)


@kernel
def _multiply_by_dot_products(a: Matrix, b: Matrix, addend: Matrix, out: Matrix) -> None:
    for top in range(0, out.rows, DOT_HEIGHT):
        left = slice_block(a, top, 0, DOT_HEIGHT, a.columns)
        start = slice_block(addend, top, 0, DOT_HEIGHT, out.columns)
        result = slice_block(out, top, 0, DOT_HEIGHT, out.columns)
        first = 0
        while first < out.columns:
            width, last = _plan_next_tiles(first, out.columns, DOT_WIDTH)
            multiply_dot_tiles((left, b, start, result, first, last, width))
            first = last


@kernel
def _needs_packing(a: Matrix, out: Matrix) -> bool:
    return a.column_stride > MAX_UNPACKED_STRIDE and out.columns >= 4 * MIN_REUSE_COUNT


@noinline_kernel
def _multiply_by_bands(
    a: Matrix, b: Matrix, addend: Matrix, out: Matrix, tile_epilogue: TileEpilogue, masked: bool, net: Net
) -> None:
    """Split `a` into bands that fit the L2 cache. Only a row's last band applies the epilogue."""
    depth = _get_balanced_size(a.columns, MASK_BITS if masked else PANEL_DEPTH)
    for top in range(0, out.rows, BAND_ROWS):
        for k in range(0, a.columns, depth):
            band, result = (
                slice_block(a, top, k, BAND_ROWS, depth),
                slice_block(out, top, 0, BAND_ROWS, out.columns),
            )
            if not masked and _needs_packing(a, out):
                band = _pack_matrix(band, net.band, BAND_STRIDE)
            start = slice_block(addend, top, 0, BAND_ROWS, out.columns) if k == 0 else result
            band_epilogue = _offset_epilogue(tile_epilogue, top * out.row_stride, 0)
            if k + depth < a.columns:
                band_epilogue = TileEpilogue(IDENTITY, out.data, 0.0, False, out.data)
            terms = slice_block(b, k, 0, depth, out.columns)
            if masked:
                _multiply_by_masks(band, terms, start, result, band_epilogue, net)
            else:
                _multiply_by_panels(band, terms, start, result, band_epilogue, net)


@kernel
def _is_masking_faster(a: Matrix, out: Matrix, net: Net) -> bool:
    """Compares rough counts of CPU cycles for one row and mask."""
    vectors = (out.columns + LANES - 1) // LANES
    if vectors < MIN_MASKED_WIDTH or a.columns < MIN_MASKED_DEPTH:
        return False
    depth = _get_balanced_size(a.columns, MASK_BITS)
    masked_cost = depth * (estimate_density(a) * max(0.7 * vectors, 0.4 * vectors + 2.2) + 0.125) + 30
    return masked_cost < net.max_masked_cost * depth * 0.52 * vectors


@kernel
def _multiply_by_masks(
    a: Matrix, b: Matrix, addend: Matrix, out: Matrix, tile_epilogue: TileEpilogue, net: Net
) -> None:
    """Like `_multiply_by_panels`, but skips the zeros of `a`."""
    find_nonzeros(a, net.masks)
    left = 0
    while left < out.columns:
        vectors = (out.columns - left + LANES - 1) // LANES
        width = vectors if vectors <= MAX_MASKED_WIDTH else min(8, (vectors + 1) >> 1)
        columns = width * LANES
        panel = slice_block(b, 0, left, b.rows, columns)
        if b.column_stride != 1:
            panel = _pack_matrix(panel, net.panel, columns)
        start, result = (
            slice_block(addend, 0, left, out.rows, columns),
            slice_block(out, 0, left, out.rows, columns),
        )
        panel_epilogue = _offset_epilogue(tile_epilogue, 0, left)
        multiply_masked_tiles((a, panel, start, result, panel_epilogue, net.prefetch_queue, net.masks, width))
        left += columns


@kernel
def _multiply_by_panels(
    a: Matrix, b: Matrix, addend: Matrix, out: Matrix, tile_epilogue: TileEpilogue, net: Net
) -> None:
    """Split `b` into panels that fit the L1 cache, and multiply the rows of `a` by each."""
    left = 0
    while left < out.columns:
        width, count = _plan_next_panels(a, (out.columns - left + LANES - 1) // LANES)
        columns = count * width * LANES
        panels = slice_block(b, 0, left, b.rows, columns)
        if b.column_stride != 1 or (b.row_stride > MAX_UNPACKED_STRIDE and a.rows >= MIN_REUSE_COUNT):
            panels = _pack_matrix(panels, net.panel, columns)
        start, result = (
            slice_block(addend, 0, left, out.rows, columns),
            slice_block(out, 0, left, out.rows, columns),
        )
        panel_epilogue, first = _offset_epilogue(tile_epilogue, 0, left), 0
        while first < out.rows:
            height, last = _plan_next_tiles(first, out.rows, TILE_HEIGHTS[width])
            multiply_outer_tiles(
                (a, panels, start, result, panel_epilogue, net.prefetch_queue, first, last, height, width)
            )
            first = last
        left += columns


@kernel
def _offset_epilogue(tile_epilogue: TileEpilogue, row_offset: int, column: int) -> TileEpilogue:
    code, activations, dropout, adds_totals, totals = tile_epilogue
    activations, totals = offset_pointer(activations, row_offset + column), offset_pointer(totals, column)
    return TileEpilogue(code, activations, dropout, adds_totals, totals)


@noinline_kernel
def _pack_matrix(m: Matrix, scratch: Reals, row_stride: int) -> Matrix:
    """A compact row-major copy."""
    copy = Matrix(scratch, m.rows, m.columns, row_stride, 1)
    if m.column_stride != 1:
        transpose_into(transpose(m), copy)
        return copy
    for i in range(m.rows):
        for j in range(0, m.columns, LANES):
            store(scratch, i * row_stride + j, load(m.data, i * m.row_stride + j))
    return copy


@kernel
def _get_balanced_size(count: int, max_size: int) -> int:
    """The size of equal blocks, in whole vectors, that avoids a small remainder."""
    if count <= max_size:
        return count
    block_count = _divide_uint32(count + max_size - 1, max_size)
    return _divide_uint32(count + block_count * LANES - 1, block_count * LANES) * LANES


@kernel
def _plan_next_panels(a: Matrix, vectors: int) -> tuple[int, int]:
    """The width in vectors of the next panels, and how many of them to take at once.

    Few rows need a wide tile to saturate the FMA units, and a remainder of one vector would be slow.
    """
    if vectors <= 2:
        return vectors, 1
    min_width = 4 if a.rows <= TILE_HEIGHTS[4] else 3 if a.rows <= TILE_HEIGHTS[3] or vectors == 3 else 2
    width = min(vectors, max(min_width, PREFERRED_TILE_WIDTH))
    count = _divide_uint32(vectors, width)
    if vectors - count * width == 1:
        if count == 1:
            return width - 1, 1
        count -= 1
    size = width * (a.columns + LANES)
    return width, count if count * size <= CACHED_VECTORS else max(1, _divide_uint32(CACHED_VECTORS, size))


@kernel
def _divide_uint32(a: int, b: int) -> int:
    """a // b for small, positive numbers, in a fraction of the time."""
    return types.int64(types.uint32(a) // types.uint32(b))  # type: ignore[return-value]


@kernel
def _plan_next_tiles(first: int, end: int, max_size: int) -> tuple[int, int]:
    """The size of the next equal tiles, and their end. A remainder is balanced over two tiles."""
    remaining = end - first
    if remaining <= max_size:
        return remaining, end
    if remaining < 2 * max_size:
        half = (remaining + 1) >> 1
        return half, first + half if remaining & 1 else end
    full_tile_rows = _divide_uint32(remaining, max_size) * max_size
    return max_size, end if full_tile_rows == remaining else first + full_tile_rows - max_size
