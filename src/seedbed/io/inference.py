"""Type inference. All columns are scanned before any is resolved, since one can show another's convention."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from seedbed.errors import InputError
from seedbed.io import missing_values
from seedbed.io.arrays import (
    SAMPLE_SIZE,
    factorize_cells,
    match_cells,
    sample_cells,
    set_null,
    to_floats,
    to_series,
)
from seedbed.io.date_formats import ORDERS
from seedbed.io.dates import DateScan, has_compact_dates, scan_dates
from seedbed.io.durations import DURATION_UNIT, DurationScan, scan_durations
from seedbed.io.levels import BOOLEANS, parse_boolean, parse_levels
from seedbed.io.number_formats import OTHER_MARK, ParsedNumbers
from seedbed.io.numbers import NumberScan, finalize_numbers, scan_numbers
from seedbed.io.options import ReadOptions, format_option
from seedbed.io.schema import ColumnSchema
from seedbed.io.table import Column
from seedbed.text import format_count


@dataclass
class ColumnScan:
    """A column with its candidate values. Scanning raises no error and records no decision."""

    column: Column
    reference: ColumnSchema | None
    """The training column, unless that had no values."""
    values: NumberScan | DurationScan | DateScan | None = None
    """None for text."""
    is_missing: np.ndarray | None = None
    """The cells that hold a missing-value marker or code."""
    remark: str = ""
    """Why the column has a type that its cells do not suggest."""


def scan_column(column: Column, options: ReadOptions, reference: ColumnSchema | None) -> ColumnScan:
    reference = None if reference is None or reference.type == "empty" else reference
    scan = ColumnScan(column, reference)
    if column.is_categorical or (reference is not None and reference.type == "text"):
        return scan
    is_date = has_compact_dates(column) if reference is None else reference.type == "date"
    if not pa.types.is_string(column.cells.type) and not is_date:
        numbers = to_floats(column.cells)
        scan.values = NumberScan(
            column, ParsedNumbers(dict.fromkeys(OTHER_MARK, numbers)), ~np.isnan(numbers)
        )
        return scan
    text = column.get_text()
    if reference is None and column.declared_type == "text" and _is_digit_code(text):
        return scan
    scan.is_missing = missing_values.match_words(text, missing_values.MISSING_WORDS)
    scan.is_missing |= missing_values.match_codes(text, column.missing_codes)
    text = set_null(text, scan.is_missing)
    if reference is None and text.null_count == len(text):
        if len(pc.unique(column.cells.drop_null())) <= 1:
            scan.values = scan_numbers(column, text, options.decimal, None)
    elif is_date:
        scan.values = scan_dates(column, text, options, reference)
    elif reference is not None:
        if (converted := _convert_booleans(text, reference)) is not None:
            text, scan.remark = converted, "Read true and false as 1 and 0, as in the training file."
        scan.values = scan_numbers(column, text, options.decimal, reference)
        if text.null_count < len(text) and reference.unit == DURATION_UNIT:
            scan.values = scan_durations(column, text, reference) or scan.values
    elif column.declared_type == "category":
        scan.values = scan_dates(column, text, options, None)
    else:
        _scan_undeclared(scan, text, options)
    return scan


def _scan_undeclared(scan: ColumnScan, text: pa.Array, options: ReadOptions) -> None:
    column = scan.column
    if not (_has_digits(text[:SAMPLE_SIZE]) or _has_digits(pc.unique(text))):
        return
    numbers = scan_numbers(column, text, options.decimal, None)
    if numbers is None or numbers.parsed.units is not None:
        scan.values = scan_durations(column, text, None)
    if scan.values is None and numbers is not None and numbers.is_numeric(text):
        scan.values = numbers
    if scan.values is None:
        scan.values = scan_dates(column, text, options, None)
    if scan.values is None and numbers is not None:
        is_failure = numbers.is_filled & ~numbers.get_parsed_mask()
        if 0 < 2 * is_failure.sum() <= numbers.is_filled.sum():
            scan.remark = (
                f"Read as text, since it has {format_count(is_failure.sum(), 'cell')} without a number, "
                f"first {column.format_first_cell(is_failure)}. If these are missing values, use "
                f"{format_option('missing')}."
            )


def _has_digits(text: pa.Array) -> bool:
    return bool(pc.any(pc.match_substring_regex(text, "[0-9０-９]")).as_py())


def _is_digit_code(text: pa.Array) -> bool:
    """Whether a column that is declared as text holds codes such as 01230 rather than formatted numbers."""
    return bool(match_cells(text.drop_null(), r"\d+").all() or match_cells(sample_cells(text), r"0\d+").any())


def _convert_booleans(text: pa.Array, reference: ColumnSchema) -> pa.Array | None:
    """`text` with 1 and 0 for words such as True and no, if the training column holds only 1 and 0."""
    if set(reference.levels or ()) != {"0.0", "1.0"}:
        return None
    if not missing_values.match_words(text, frozenset(BOOLEANS) - {"0", "1"}).any():
        return None
    distinct, indices = factorize_cells(text)
    cells = [
        cell if cell is None or (value := parse_boolean(cell)) is None else str(int(value))
        for cell in distinct.to_pylist()
    ]
    return pa.array(cells, pa.string()).take(indices)


class _Conventions:
    """The decimal mark or date order for a column whose own cells are ambiguous."""

    def __init__(
        self, scans: list[ColumnScan], schema: Mapping[str, ColumnSchema], default: set[str]
    ) -> None:
        evidence = [(scan, mark) for scan in scans if scan.values for mark in scan.values.get_evidence()]
        self.in_file = {mark for _, mark in evidence}
        self.in_training = {column.convention for column in schema.values() if column.convention}
        self.default = default
        # A test file that departs from its training file in one column was saved differently throughout.
        self.departures = {
            mark
            for scan, mark in evidence
            if mark not in self.in_training
            or (scan.reference and scan.reference.convention) not in (None, mark)
        }

    def select(self, reference: ColumnSchema | None, choices: Collection[str]) -> str | None:
        inherited = reference.convention if reference else None
        for source in (self.departures, {inherited}, self.in_file, self.in_training, self.default):
            if matches := [choice for choice in choices if choice in source]:
                return matches[0] if len(matches) == 1 else inherited
        return inherited


def resolve_columns(
    scans: list[ColumnScan],
    options: ReadOptions,
    schema: Mapping[str, ColumnSchema],
    default_decimal: str | None,
    unused: Collection[str],
) -> pd.DataFrame:
    """The typed columns; empties `scans` to free their memory. Ambiguity in `unused` columns is no error."""
    conventions = _Conventions(scans, schema, {default_decimal} if default_decimal else set())
    typed = {}
    scans.reverse()
    while scans:
        scan = scans.pop()
        column = scan.column
        try:
            typed[column.name] = _resolve_column(scan, options, conventions)
        except InputError:
            if column.name not in unused:
                raise
            typed[column.name] = to_series(column.get_text())
            column.add_decision("column_type", "Read as text: it is ambiguous, and is not an input.")
    return pd.DataFrame(typed, copy=False)


def _resolve_column(
    scan: ColumnScan, options: ReadOptions, conventions: _Conventions
) -> np.ndarray | pd.Series:
    column, reference = scan.column, scan.reference
    if scan.remark:
        column.add_decision("column_type", scan.remark)
    if scan.values is None:
        return parse_levels(column, reference.levels if reference else None)
    if reference is not None:
        _check_type(scan.values, reference)
    if scan.is_missing is not None:
        missing_values.record_missing_values(column, scan.is_missing)
    if isinstance(scan.values, DateScan):
        return scan.values.resolve(options.date_order, conventions.select(reference, ORDERS))
    if isinstance(scan.values, DurationScan):
        return scan.values.resolve(reference)
    numbers = scan.values.resolve(options.decimal, conventions.select(reference, OTHER_MARK), reference)
    finalized = finalize_numbers(column, numbers, reference)
    if reference is not None and (finalized is None or reference.type == "float"):
        return numbers if finalized is None else finalized.astype(np.float64)
    if finalized is None:
        column.add_decision(
            "column_type", "Read as text, since these integers are too long to store exactly."
        )
        return parse_levels(column, None)
    return finalized


def _check_type(scan: NumberScan | DurationScan | DateScan, reference: ColumnSchema) -> None:
    """A column that mostly fails to parse as the training column's type is a different column."""
    is_failure = scan.is_filled & ~scan.get_parsed_mask()
    if is_failure.sum() > scan.is_filled.sum() / 2:
        scan.column.raise_error(
            f"it holds {'dates' if reference.type == 'date' else 'numbers'} in the training file, but here "
            f"{scan.column.format_first_cell(is_failure)}. If that is a missing value, use "
            f"{format_option('missing')}."
        )
