"""Chooses the memory layout of a network. The choice affects only speed and rounding."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from seedbed.network.kernels.structs import MIN_MASKED_DEPTH, MIN_MASKED_WIDTH

CHUNK_BYTES = 160_000  # activations and errors of this size stay in the L2 cache
MIN_CHUNK_ROWS, LONG_CHUNK_ROWS, MAX_CHUNK_ROWS = 176, 256, 1024
CACHED_WEIGHTS = 16_000  # each chunk reads all weights, so more than these require long chunks
MAX_SPARSE_INPUTS = 2**16  # column indices are uint16
SAMPLED_ROWS = 64


class MemoryPlan(NamedTuple):
    capacity: int  # rows in a chunk
    sparse: bool  # whether the first layer reads lists of non-zeros
    by_unit: tuple[bool, ...]  # for the inputs and each layer: whether it is column-major
    max_masked_cost: float = 1.0  # see `Net`
    input_offsets: np.ndarray | None = None  # see `kernels/offsets.py`; requires dense, row-major inputs


def round_up(count: int, multiple: int) -> int:
    return -(-count // multiple) * multiple


def estimate_density(x: np.ndarray) -> float:
    """The fraction of entries that are not zero, from a sample of rows."""
    sample = sample_rows(x)
    return int(np.count_nonzero(sample)) / max(1, sample.size)


def sample_rows(x: np.ndarray) -> np.ndarray:
    return x[:: max(1, len(x) // SAMPLED_ROWS) | 1]


def make_memory_plan(
    sizes: tuple[int, ...], lanes: int, *, batch: int, rows: int, density: float, gathered_once: bool = False
) -> MemoryPlan:
    """For passes of `batch` rows through a table of `rows` rows."""
    bytes_per_row = (sizes[0] + 2 * sum(sizes[1:])) * 4
    weight_count = sum(inputs * units for inputs, units in pairwise(sizes))
    min_rows = MIN_CHUNK_ROWS if weight_count <= CACHED_WEIGHTS else LONG_CHUNK_ROWS
    max_rows = min(max(CHUNK_BYTES // bytes_per_row, min_rows), MAX_CHUNK_ROWS)
    chunk_count = -(-batch // max_rows)
    chunk_rows = -(-batch // chunk_count)
    capacity = round_up(max(chunk_rows, min(rows, 96)), lanes)  # evaluation uses larger chunks

    sparse = len(sizes) > 2 and _is_sparse_faster(sizes[0], -(-sizes[1] // lanes), chunk_rows, density)
    hidden = [_is_column_major_faster(units, chunk_rows, lanes) for units in sizes[1:-1]]
    if sparse:
        hidden[0] = False
    layers = (*hidden, True)  # the losses require one row per lane
    return MemoryPlan(capacity, sparse, (layers[0] and gathered_once, *layers))


def _is_sparse_faster(inputs: int, vectors: int, rows: int, density: float) -> bool:
    """Compares rough counts of CPU cycles for one row, forward and backward."""
    dense = inputs * (1.1 * vectors + 0.2)
    sparse = inputs * density * (2.4 * vectors + 2.5) + 60
    # Bit masks cost more for each input than a list, but less for each non-zero of a wide layer.
    fills_masks = vectors >= MIN_MASKED_WIDTH and rows >= MIN_MASKED_DEPTH and rows * density >= 4
    is_masking_faster = fills_masks and density * (2.05 * vectors - 1.8) > 2 + 0.06 * vectors
    return sparse < dense and not is_masking_faster and inputs <= MAX_SPARSE_INPUTS


def _is_column_major_faster(units: int, rows: int, lanes: int) -> bool:
    """Whether more lanes do useful work along the rows than along the units."""
    along_rows = rows / (round_up(rows, lanes) + lanes)  # the gradient ends by adding up lanes
    return along_rows > 1.04 * units / round_up(units, lanes)
