"""Prefetches the rows of the next chunk during the current chunk's matrix products.

Shuffled rows are scattered in memory, and prefetching all of them at once would stall the CPU.
"""

from seedbed.network.kernels.numba_extensions import kernel, offset_pointer, prefetch
from seedbed.network.kernels.structs import (
    PREFETCH_DISTANCE,
    SPARSE_ROWS,
    PrefetchQueue,
    RowIndices,
    Table,
)

ROWS_PER_TILE = 2


@kernel
def prefetch_rows(prefetch_queue: PrefetchQueue, table: Table, row_indices: RowIndices, rows: int) -> None:
    """Queue the next chunk's rows."""
    if not table.exceeds_cache or table.caches_chunks:
        return
    prefetch_queue.table = table
    if table.storage == SPARSE_ROWS:
        prefetch_queue.row_indices, prefetch_queue.remaining_lines = row_indices, rows
    else:  # `gather` has already prefetched the first PREFETCH_DISTANCE
        prefetch_queue.row_indices = offset_pointer(row_indices, PREFETCH_DISTANCE)
        prefetch_queue.remaining_rows = rows - PREFETCH_DISTANCE


@kernel
def prefetch_next_line(prefetch_queue: PrefetchQueue) -> None:
    """Called once per line of a sparse chunk."""
    if prefetch_queue.remaining_lines > 0:
        prefetch_queue.remaining_lines -= 1
        lines, row_indices = prefetch_queue.table.nonzeros, prefetch_queue.row_indices
        row = row_indices[prefetch_queue.remaining_lines]
        start, count = lines.starts[row], lines.ends[row] - lines.starts[row]
        prefetch(offset_pointer(lines.indices, start), count)
        prefetch(offset_pointer(lines.values, start), count)
        prefetch(offset_pointer(lines.starts, row_indices[max(prefetch_queue.remaining_lines - 2, 0)]), 2)


@kernel
def prefetch_next_rows(prefetch_queue: PrefetchQueue) -> None:
    """Called once per tile."""
    if prefetch_queue.remaining_rows >= ROWS_PER_TILE:
        prefetch_queue.remaining_rows -= ROWS_PER_TILE
        table, row_indices = prefetch_queue.table, prefetch_queue.row_indices
        for i in range(ROWS_PER_TILE):
            row = row_indices[prefetch_queue.remaining_rows + i]
            prefetch(offset_pointer(table.pixels, row * table.row_bytes), table.row_bytes)
