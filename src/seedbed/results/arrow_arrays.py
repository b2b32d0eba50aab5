"""Arrow arrays from Python and NumPy values. `pyarrow.array` imports pandas, which costs a fit job 0.2 s."""

import numbers
from types import NoneType
from typing import Any

import numpy as np
import pyarrow as pa


def convert_array(values: np.ndarray, is_valid: np.ndarray | None = None) -> pa.Array:
    """Like `pyarrow.array`, with nulls where `is_valid` is False."""
    if values.dtype.kind in "UO" and is_valid is None:
        return convert_items(values.tolist())
    if values.dtype.kind not in "biuf" or values.ndim != 1:
        return pa.array(values, mask=None if is_valid is None else ~is_valid)
    data = _pack_bits(values) if values.dtype == bool else pa.py_buffer(np.ascontiguousarray(values))
    return pa.Array.from_buffers(pa.from_numpy_dtype(values.dtype), len(values), [_pack_bits(is_valid), data])


def convert_items(items: list[Any], counts: list[int] | None = None) -> pa.Array:
    """Like `pyarrow.array`, with each item repeated by its entry in `counts`."""
    counts = counts or [1] * len(items)
    kinds = set(map(type, items)) - {NoneType}
    if not kinds:
        return pa.nulls(sum(counts))
    is_valid = np.array([item is not None for item in items])
    if all(issubclass(kind, str) for kind in kinds):
        texts = [(item or "").encode() for item in items]
        offsets = np.cumulative_sum(np.repeat(list(map(len, texts)), counts), include_initial=True)
        if offsets[-1] <= np.iinfo(np.int32).max:
            data = b"".join(map(bytes.__mul__, texts, counts, strict=True))
            buffers = map(pa.py_buffer, (offsets.astype(np.int32), data))
            return pa.Array.from_buffers(
                pa.string(), sum(counts), [_pack_bits(is_valid.repeat(counts)), *buffers]
            )
    elif kinds <= {bool, np.bool_} or all(issubclass(kind, numbers.Real) for kind in kinds):
        present = np.array([item for item in items if item is not None])
        values = np.zeros(len(items), present.dtype)
        values[is_valid] = present
        return convert_array(values.repeat(counts), is_valid.repeat(counts))
    return pa.array(items).take(np.arange(len(items)).repeat(counts))


def _pack_bits(flags: np.ndarray | None) -> pa.Buffer | None:
    return None if flags is None else pa.py_buffer(np.packbits(flags, bitorder="little"))
