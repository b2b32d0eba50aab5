"""Each column's type and role."""

import re
from collections.abc import Iterable
from functools import cached_property

import numpy as np
import pandas as pd

from seedbed.errors import InputError
from seedbed.io.arrays import match_cells, sample_cells
from seedbed.io.column_names import find_column, format_names, is_time_name, split_words
from seedbed.io.limits import MAX_LEVELS
from seedbed.io.options import format_option
from seedbed.io.table import Column, Table
from seedbed.text import format_count, quote_text

_ID_WORDS = {"id", "uuid", "guid", "identifier", "pid", "uid", "idx"}
_JOINED_ID = re.compile(
    r"(user|person|pers|customer|client|patient|subject|subj|passenger|student|employee|household|hh|firm"
    r"|case|row|record|order|item|product|session|account|member|respondent|store|school)(id|nr)|idcode"
)
_ENTITY_WORDS = {
    "person",
    "subject",
    "patient",
    "participant",
    "respondent",
    "user",
    "customer",
    "household",
}
_SERIAL_WORDS = {"no", "nr", "number", "key", "code", "serial", "#"}
_COUNTER_WORDS = _SERIAL_WORDS | {"num", "index", "row", "obs", "unnamed"}
_MEASURE_WORDS = {"x", "n", "age", "rank", "price", "size", "dose", "count", "amount", "score"}
_CODE_WORDS = {"code", "zip", "zipcode", "postcode", "plz", "type", "category", "region", "state", "industry"}
_CODE_WORDS |= {"sector", "occupation", "status", "group", "class", "race", "country", "district", "brand"}
_CODE_WORDS |= {"store", "shop", "product", "item", "sku", "city", "county", "school"}
_MIN_ID_COUNT = 20
_MAX_MEASUREMENT = 1e14  # larger integers that all differ are codes
_UNIQUE_CODE_NOTE = "Excluded: it is a code that differs from row to row."


def describe_columns(
    table: Table,
    *,
    targets: Iterable[str] = (),
    group: str | None = None,
    time: str | None = None,
    drop: Iterable[str] = (),
) -> pd.DataFrame:
    """One row per column: `column`, `type`, `role`, `gaps` (missing values), `distinct`, `example`, `note`.

    Refuses a table that has an input or target with too many levels.
    """
    columns = profile_columns(table, targets=targets, group=group, time=time, drop=drop)
    check_levels(columns)
    return columns


def profile_columns(
    table: Table, *, targets: Iterable[str], group: str | None, time: str | None, drop: Iterable[str]
) -> pd.DataFrame:
    """`describe_columns` without the limit on levels."""
    assigned: dict[str, str] = {}
    for role, purpose, queries in (
        ("target", "target", targets),
        ("group", "group", [] if group is None else [group]),
        ("time", "time", [] if time is None else [time]),
        ("dropped", "drop", drop),
    ):
        for name in (find_column(table.frame.columns, each, purpose) for each in queries):
            if assigned.setdefault(name, role) != role:
                raise InputError(
                    f"Column {quote_text(name)} is named for both {assigned[name]} and {purpose}."
                )
    rows = []
    for name, values in table.frame.items():
        profile = _ColumnProfile(values, table.source[name])
        role, note = (assigned[name], "") if name in assigned else profile.infer_role()
        if role == "time" and profile.type not in ("number", "date"):
            raise InputError(
                f"Column {quote_text(name)} cannot order the rows in time: it holds no dates or numbers."
            )
        rows.append(
            (name, profile.type, role, profile.missing_count, profile.distinct_count, profile.example, note)
        )
    return pd.DataFrame(rows, columns=["column", "type", "role", "gaps", "distinct", "example", "note"])


def check_levels(columns: pd.DataFrame) -> None:
    """Refuse inputs and targets with more levels than the limit."""
    used = columns[columns["role"].isin(["input", "target"]) & columns["type"].isin(["category", "text"])]
    excessive = used[used["distinct"] > MAX_LEVELS]
    if len(excessive):
        counts = format_names(
            [f"{quote_text(row.column)} has {row.distinct:,}" for row in excessive.itertuples()]
        )
        advice = "Merge rare levels in the file"
        if (excessive["role"] == "input").any():
            advice += f", or exclude the column with {format_option('drop')}"
        raise InputError(f"A column may have {MAX_LEVELS:,} levels, and {counts}. {advice}.")


class _ColumnProfile:
    """One column's statistics. No other column is examined, so no role can leak a target."""

    def __init__(self, values: pd.Series, source: Column) -> None:
        self.source = source
        self.present = values.dropna()
        self.missing_count = len(values) - len(self.present)
        self.distinct_count = int(self.present.nunique())
        self.kind = values.dtype.kind
        self.words = split_words(source.name)

    @property
    def example(self) -> str:
        if self.present.empty:
            return ""
        return str(self.source.cells.slice(self.present.index[0], 1).cast("string")[0].as_py())

    @cached_property
    def type(self) -> str:
        if self.kind != "O":
            return "date" if self.kind == "M" else "number"
        return (
            "text"
            if not self.source.is_categorical and (self.is_mostly_unique or self.is_prose)
            else "category"
        )

    @property
    def is_unique(self) -> bool:
        return self.distinct_count == len(self.present)

    @cached_property
    def is_mostly_unique(self) -> bool:
        """Too few repeats for a model to learn anything about a level."""
        if self.distinct_count <= _MIN_ID_COUNT:
            return self.is_unique and self.distinct_count >= 5
        return self.distinct_count > len(self.present) / 2

    @cached_property
    def words_per_cell(self) -> float:
        return float(self.present.iloc[:: max(1, len(self.present) // 1000)].str.count(r"\s+").mean()) + 1

    @property
    def is_prose(self) -> bool:
        return self.distinct_count > max(100, len(self.present) / 10) and self.words_per_cell >= 5

    @cached_property
    def is_integral(self) -> bool:
        if self.kind != "f":
            return self.kind == "i"
        values = self.present.to_numpy()
        return bool((np.isfinite(values) & (np.floor(values) == values)).all())

    @property
    def has_id_name(self) -> bool:
        ends = self.words[:1] + self.words[-1:]
        return any(word in _ID_WORDS or _JOINED_ID.fullmatch(word) for word in ends)

    @property
    def has_entity_name(self) -> bool:
        """`person` or `patient_no`, but not `patient_age` or `number_of_person`."""
        return bool(self.words) and self.words[0] in _ENTITY_WORDS and set(self.words[1:]) <= _COUNTER_WORDS

    @cached_property
    def has_leading_zeros(self) -> bool:
        return bool(match_cells(sample_cells(self.source.cells).cast("string"), r"0\d+").any())

    def infer_role(self) -> tuple[str, str]:
        """The role, and the reason for it."""
        if self.distinct_count == 0:
            return "constant", "Excluded: it has no values."
        if self.distinct_count == 1:
            if self.missing_count:
                return "input", "It has one value, so only whether it is filled can matter."
            return "constant", "Excluded: it is the same in every row."
        if self.kind == "M" or self.source.is_categorical or (self.kind == "f" and not self.is_integral):
            return "input", ""
        is_repeating = self.distinct_count < 0.9 * len(self.present)
        if is_repeating and (
            (self.has_id_name and self.distinct_count > 2)
            or (self.has_entity_name and self.distinct_count >= 8)
        ):
            return "id", self._describe_repeating_id()
        if self.has_id_name and not is_repeating:
            return "id", "Excluded: it is an id."
        return self._infer_text_role() if self.kind == "O" else self._infer_integer_role()

    def _describe_repeating_id(self) -> str:
        return (
            f"Excluded: it is an id that repeats ({format_count(self.distinct_count, 'value')} in "
            f"{format_count(len(self.present), 'row')}). A comparison groups its splits by "
            f"such an id, as does {format_option('group', quote_text(self.source.name))}. "
            "If it holds categories, --categorical makes it an input."
        )

    def _infer_text_role(self) -> tuple[str, str]:
        if self.type == "text":
            if self.distinct_count >= 0.95 * len(self.present) and self.words_per_cell < 1.5:
                return "id", _UNIQUE_CODE_NOTE
            return "text", (
                f"Free text ({self.distinct_count:,} of {len(self.present):,} cells differ): "
                "its words become inputs if they lower the validation loss."
            )
        is_serial = (
            self.distinct_count >= 8 and self.present.iloc[:1000].str.fullmatch(r"[^\W\d]+[-_ ]?\d{2,}").all()
        )
        if is_serial and self.distinct_count >= len(self.present) / 50:
            return "input", f"If these codes identify people or other entities, use {format_option('group')}."
        return "input", ""

    def _infer_integer_role(self) -> tuple[str, str]:
        low, high = float(self.present.min()), float(self.present.max())
        words, last_word = set(self.words), set(self.words[-1:])
        if is_time_name(self.source.name):
            are_serial_days = bool(words & {"date", "datum"}) and low > 20_000 and high < 60_000
            return (
                "input",
                "Used as numbers; they may be a spreadsheet's day numbers." if are_serial_days else "",
            )
        if self.is_unique and not self.missing_count and not last_word & _MEASURE_WORDS:
            is_long = self.distinct_count >= _MIN_ID_COUNT
            if high - low + 1 == self.distinct_count and self._is_row_counter(low):
                return "id", "Excluded: it counts the rows."
            has_code_name = self.has_entity_name or (is_long and bool(last_word & _SERIAL_WORDS))
            if has_code_name or self.has_leading_zeros or low >= _MAX_MEASUREMENT:
                return "id", _UNIQUE_CODE_NOTE
        # Counts and short scales look like codes too, so this is only a note.
        is_short_range = low in (0, 1) and high - low + 1 == self.distinct_count <= min(
            12, len(self.present) / 10
        )
        is_coded = (is_short_range and not words & (_MEASURE_WORDS | {"number", "num"})) or bool(
            last_word & _CODE_WORDS
        )
        if self.distinct_count > 2 and (is_coded or self.has_leading_zeros):
            advice = format_option("categorical", quote_text(self.source.name))
            return "input", f"Used as a number. If these are codes, add {advice}."
        return "input", ""

    def _is_row_counter(self, low: float) -> bool:
        """For consecutive numbers. A short run needs a name as well: 1, 2, ..., 10 can be a dose."""
        if self.source.name == "column_1" or _COUNTER_WORDS & set(self.words[-1:]):
            return True
        if low in (0, 1):
            return self.distinct_count >= _MIN_ID_COUNT
        return self.distinct_count > 100 and bool(self.present.is_monotonic_increasing)
