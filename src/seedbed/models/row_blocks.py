"""Blocks of rows that fit the CPU's cache, so that a long table needs no temporary of its own size."""

_BLOCK_VALUES = 250_000
_MIN_BLOCK_ROWS = 512


def list_row_blocks(row_count: int, column_count: int) -> list[slice]:
    """At least one block, also for no rows."""
    size = max(_BLOCK_VALUES // max(column_count, 1), _MIN_BLOCK_ROWS)
    return [slice(start, start + size) for start in range(0, max(row_count, 1), size)]
