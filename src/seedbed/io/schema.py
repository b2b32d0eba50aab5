"""The schema of a training table: what is needed to read and check another file without that table."""

from collections.abc import Collection
from dataclasses import asdict, dataclass, field
from typing import Any, Literal

import numpy as np
import pandas as pd

from seedbed.io.limits import MAX_LEVELS
from seedbed.io.options import ReadOptions
from seedbed.io.table import Column, Table

MAX_SPELLINGS = 5 * MAX_LEVELS
"""A column with more distinct cells holds ids or free text, whose spellings are not reconciled."""
MAX_DISCRETE_VALUES = 12
_QUANTILE_COUNT = 25
_MIN_SERIAL_CORRELATION = 0.5


@dataclass(frozen=True)
class ColumnSchema:
    name: str
    type: Literal["integer", "float", "date", "text", "empty"]
    count: int = 0
    """The number of values that are not missing."""
    is_id: bool = False
    convention: str | None = None
    unit: str = ""
    levels: dict[str, int] | None = None
    """Value -> row count, for text and for numbers with few distinct values."""
    minimum: float = 0
    """For dates, a year; the same for `maximum`."""
    maximum: float = 0
    nonzero_count: int = 0
    quantiles: list[float] = field(default_factory=list)
    """Evenly spaced quantiles of the nonzero values; zeros do not reveal a change of scale."""
    is_serial: bool = False
    """Whether the values are autocorrelated in row or date order, so that later rows may drift."""

    @property
    def is_numeric(self) -> bool:
        return self.type in ("integer", "float")


def build_schema(table: Table, options: ReadOptions, id_columns: Collection[str] = ()) -> dict[str, Any]:
    """A JSON-serializable description of `table`, which was read with `options`."""
    dates = table.frame.select_dtypes("datetime")
    orders: list[slice | np.ndarray] = [slice(None)]
    orders += [np.argsort(values.to_numpy(), kind="stable") for _, values in dates.iloc[:, :2].items()]
    columns = [
        asdict(_describe_column(values, table.source[name], name in id_columns, orders))
        for name, values in table.frame.items()
    ]
    return {"options": options.model_dump(mode="json", exclude_defaults=True), "columns": columns}


def override_options(schema: dict[str, Any], options: dict[str, Any]) -> dict[str, Any]:
    """`schema` with the `options` of one file to predict. A list extends that of the training file."""
    merged = dict(schema["options"])
    for key, value in ReadOptions(**options).model_dump(mode="json", exclude_unset=True).items():
        merged[key] = [*merged.get(key, ()), *value] if isinstance(value, list) else value
    return schema | {"options": merged, "test_last_line": options.get("last_line")}


def parse_schema(schema: dict[str, Any]) -> tuple[ReadOptions, dict[str, ColumnSchema]]:
    """The options for a file to predict, and the training columns by name."""
    columns = {column["name"]: ColumnSchema(**column) for column in schema["columns"]}
    # The training file's last line says nothing about another file, in which every row needs a prediction.
    changes = {"last_line": schema.get("test_last_line"), "ragged": schema["options"].get("ragged") and "pad"}
    return ReadOptions(**schema["options"] | changes), columns


def _describe_column(
    values: pd.Series, source: Column, is_id: bool, orders: list[slice | np.ndarray]
) -> ColumnSchema:
    count = int(values.count())
    if not count:
        return ColumnSchema(source.name, "empty")
    fields: dict[str, Any] = {"count": count, "is_id": is_id, "convention": source.convention}
    if values.dtype.kind == "O":
        counts = values.value_counts()
        levels = counts.to_dict() if len(counts) <= MAX_SPELLINGS else None
        return ColumnSchema(source.name, "text", levels=levels, **fields)
    if values.dtype.kind == "M":
        return ColumnSchema(
            source.name, "date", minimum=values.min().year, maximum=values.max().year, **fields
        )
    numbers = values.to_numpy(np.float64)
    distinct, frequencies = np.unique(numbers[~np.isnan(numbers)], return_counts=True)
    if len(distinct) <= MAX_DISCRETE_VALUES:
        fields["levels"] = dict(zip(map(repr, distinct.tolist()), frequencies.tolist(), strict=True))
    nonzero = np.repeat(distinct[distinct != 0], frequencies[distinct != 0])
    ranks = ((np.arange(_QUANTILE_COUNT) + 0.5) / _QUANTILE_COUNT * len(nonzero)).astype(int)
    return ColumnSchema(
        source.name,
        "integer" if values.dtype.kind == "i" else "float",
        unit=source.unit,
        minimum=float(distinct[0]),
        maximum=float(distinct[-1]),
        nonzero_count=len(nonzero),
        quantiles=nonzero[ranks].tolist() if len(nonzero) else [],
        is_serial=any(_is_autocorrelated(numbers[order]) for order in orders),
        **fields,
    )


def _is_autocorrelated(numbers: np.ndarray) -> bool:
    """At lag 1, or along a trend that interleaved series hide from neighbouring rows."""
    numbers = numbers[~np.isnan(numbers)]
    centered = numbers / (np.abs(numbers).max() or 1)
    centered -= centered.mean()
    ramp = np.linspace(-1, 1, len(numbers))
    variance = centered @ centered
    return bool(
        centered[1:] @ centered[:-1] > _MIN_SERIAL_CORRELATION * variance
        or (centered @ ramp) ** 2 > _MIN_SERIAL_CORRELATION**2 * variance * (ramp @ ramp)
    )
