"""Selection and grouping of the rows of result tables."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd


def select_rows(frame: pd.DataFrame, **equal: Any) -> pd.DataFrame:
    """The rows in which each named column has the given value."""
    if not equal:
        return frame
    if any(column not in frame for column in equal):
        return frame.iloc[:0]
    # On the arrays and with one `take`, because each Series and each copy costs more than a comparison.
    is_selected = np.ones(len(frame), dtype=bool)
    for column, value in equal.items():
        values = frame[column].array
        matches = values.isna() if pd.isna(value) else values == value
        is_selected &= matches if isinstance(matches, np.ndarray) else matches.to_numpy(bool, na_value=False)
    return frame.take(np.flatnonzero(is_selected))


def iterate_groups(frame: pd.DataFrame, keys: list[str]) -> Iterator[tuple[dict[str, Any], pd.DataFrame]]:
    """Each combination of the keys with its rows. A null, for a setting that a model lacks, counts."""
    for values, rows in frame.groupby(keys, dropna=False, sort=False):
        yield dict(zip(keys, values, strict=True)), rows


def build_table(rows: list[dict[str, Any]], like: pd.DataFrame, columns: dict[str, str]) -> pd.DataFrame:
    """The rows under the label columns of `like`, then `columns`, typed even if there are no rows."""
    types = like.dtypes.to_dict() | columns
    return pd.DataFrame(rows, columns=list(types)).astype(types)
