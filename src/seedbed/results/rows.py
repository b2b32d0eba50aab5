"""The rows that a fit returns: plain columns, cheap enough for a hundred thousand small fits."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pyarrow as pa

from seedbed.results.arrow_arrays import convert_array, convert_items

Rows = Mapping[str, Any]
"""Column name -> a list or array, or one value for all rows. Only single values make one row."""

Tables = dict[str, list[Rows]]
"""Table name -> its pieces."""


def build_score_rows(split: str, scores: Mapping[str, float]) -> Rows:
    return {"split": split, "metric": list(scores), "value": list(scores.values())}


def build_array_rows(array: np.ndarray, *axes: str, value: str = "value") -> Rows:
    """An array in long form: one column of indices for each axis, and one of values."""
    indices = np.indices(array.shape, dtype=np.int32).reshape(array.ndim, -1)
    return dict(zip(axes, indices, strict=True)) | {value: array.ravel()}


def convert_to_arrow(pieces: list[Rows]) -> pa.Table:
    """The pieces concatenated; a column that a piece lacks is null there."""
    lengths = [next((len(v) for v in piece.values() if _is_column(v)), 1) for piece in pieces]
    names = dict.fromkeys(name for piece in pieces for name in piece)
    return pa.table({name: _build_column([piece.get(name) for piece in pieces], lengths) for name in names})


def _is_column(value: Any) -> bool:
    return isinstance(value, list | np.ndarray)


def _build_column(values: list[Any], lengths: list[int]) -> pa.Array:
    if not any(map(_is_column, values)):
        return convert_items(values, lengths)
    if all(isinstance(value, np.ndarray) for value in values):
        return convert_array(np.concatenate(values))
    items: list[Any] = []
    for value, length in zip(values, lengths, strict=True):
        items.extend(np.asarray(value, dtype=object) if _is_column(value) else [value] * length)
    return convert_items(items)
