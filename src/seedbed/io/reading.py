"""The entry points of the reader, for files of any supported format and for DataFrames."""

import contextlib
import os
from collections.abc import Collection, Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from seedbed.errors import InputError
from seedbed.io.arrays import to_series
from seedbed.io.column_names import (
    deduplicate_names,
    find_column,
    find_matching_names,
    format_lines,
    format_names,
)
from seedbed.io.decisions import Decision
from seedbed.io.formats.frames import convert_frame, write_frame
from seedbed.io.formats.loading import load_file
from seedbed.io.grid import Grid
from seedbed.io.inference import ColumnScan, resolve_columns, scan_column
from seedbed.io.layout import find_columns
from seedbed.io.missing_values import match_codes
from seedbed.io.options import ALL_COLUMNS, ReadOptions, format_option
from seedbed.io.schema import ColumnSchema, parse_schema
from seedbed.io.shift import check_shift
from seedbed.io.summary_rows import find_summary_rows
from seedbed.io.table import Column, Table
from seedbed.text import escape_control_characters, quote_text

__all__ = ["read_raw_text", "read_table", "read_with_schema", "write_frame"]

type Source = str | os.PathLike[str] | pd.DataFrame


def read_table(source: Source, options: ReadOptions | None = None, *, unused: Iterable[str] = ()) -> Table:
    """Read a file, or type a DataFrame's columns as those of a file.

    Raises InputError if the input is ambiguous, except in the `unused` columns, which then stay text.
    """
    options, decisions = options or ReadOptions(), list[Decision]()
    with _prefix_errors(source):
        columns, separator = _load_columns(source, options, {}, decisions)
        names = [column.name for column in columns]
        for key in ("categorical", "keep_case", "keep_codes", "allow_shift"):
            for name in set(getattr(options, key)) - {ALL_COLUMNS}:
                find_column(names, name, format_option(key))
        _check_missing_codes(columns, options.missing)
        return _build_table(columns, separator, options, {}, _match_names(names, unused), decisions)


def read_with_schema(source: Source, schema: dict[str, Any], inputs: Iterable[str] = ()) -> Table:
    """Read rows to predict, with the names, types and spellings of the training table in `schema`.

    The `inputs` must be present, and must have the levels and scale of their training columns.
    """
    options, references = parse_schema(schema)
    if isinstance(source, pd.DataFrame):  # the caller aligns the predictions with its rows
        options = options.model_copy(update={"keep_summary_rows": True})
    inputs, decisions = list(inputs), list[Decision]()
    with _prefix_errors(source):
        columns, separator = _load_columns(source, options, references, decisions)
        _adopt_training_names(columns, list(references))
        names = {column.name for column in columns}
        if absent := [quote_text(name) for name in inputs if name not in names]:
            raise InputError(
                f"it lacks {format_names(absent)}, which the models use. "
                f"Add such columns, or exclude them from training with {format_option('drop')}."
            )
        unused = names.difference(inputs) if inputs else ()
        table = _build_table(columns, separator, options, references, unused, decisions)
        allowed = _match_names(list(names), options.allow_shift)
        for name in (name for name in inputs if name in references):
            check_shift(table.source[name], table.frame[name], references[name], len(inputs), name in allowed)
    return table


def read_raw_text(path: Path, options: ReadOptions) -> tuple[pd.DataFrame, str | None]:
    """A file's cells as text, and its separator if it has one."""
    with _prefix_errors(path):
        columns, separator = _load_columns(path, options, {}, [])
    return pd.DataFrame({column.name: to_series(column.get_text()) for column in columns}), separator


@contextlib.contextmanager
def _prefix_errors(source: Source) -> Iterator[None]:
    label = "DataFrame" if isinstance(source, pd.DataFrame) else escape_control_characters(str(source))
    try:
        yield
    except OSError as error:
        raise InputError(f"{label}: cannot be read ({error.strerror or error}).") from None
    except InputError as error:
        raise InputError(f"{label}: {error}") from None


def _load_columns(
    source: Source, options: ReadOptions, references: Mapping[str, ColumnSchema], decisions: list[Decision]
) -> tuple[list[Column], str | None]:
    """Untyped columns with distinct names, and the separator of a text file."""
    separator = None
    if isinstance(source, pd.DataFrame):
        columns = convert_frame(source, decisions)
    elif isinstance(
        content := load_file(Path(source), options, decisions, is_test_file=bool(references)), Grid
    ):
        columns, separator = find_columns(content, options, references, decisions), content.separator
    else:
        columns = content
    names = deduplicate_names([column.name for column in columns])
    for position, (column, name) in enumerate(zip(columns, names, strict=True), start=1):
        original, column.name = " ".join(column.name.split()), name
        column.decisions = [decision._replace(column=name) for decision in column.decisions]
        if (not original and options.header_line != 0) or (
            original and original != name and original in names
        ):
            cause = f"repeats the name {quote_text(original)}" if original else "has no name"
            column.add_decision(
                "column_name", f"Column {position} {cause}, and is called {quote_text(name)}."
            )
    return columns, separator


def _check_missing_codes(columns: list[Column], codes: tuple[str, ...]) -> None:
    """Refuse COLUMN=VALUE with an unknown column, unless the whole text occurs as a cell."""
    names = [column.name for column in columns]
    for code in codes:
        name = code.rpartition("=")[0]
        if any(map(str.isalnum, name)) and not find_matching_names(names, name):
            text_cells = (column.cells for column in columns if pa.types.is_string(column.cells.type))
            if not any(match_codes(cells, (code,)).any() for cells in text_cells):
                find_column(names, name, format_option("missing"))


def _match_names(names: list[str], queries: Iterable[str]) -> set[str]:
    return {
        name
        for query in queries
        for name in (names if query == ALL_COLUMNS else find_matching_names(names, query))
    }


def _adopt_training_names(columns: list[Column], training_names: list[str]) -> None:
    taken, known = {column.name for column in columns}, set(training_names)
    for column in columns:
        matches = [] if column.name in known else find_matching_names(training_names, column.name)
        if len(matches) == 1 and matches[0] not in taken:
            original, column.name = column.name, matches[0]
            taken.add(column.name)
            column.add_decision("column_name", f"This file calls the column {quote_text(original)}.")


def _apply_column_options(columns: list[Column], options: ReadOptions, training_names: list[str]) -> None:
    names = [column.name for column in columns]
    categorical, keep_case, keep_codes = (
        _match_names(names, queries)
        for queries in (options.categorical, options.keep_case, options.keep_codes)
    )
    # "age=999" applies to one column; if no column has that name, the whole text is the code.
    scopes = [
        (code, find_matching_names(names + training_names, code.rpartition("=")[0]))
        for code in options.missing
    ]
    for column in columns:
        column.is_categorical = column.name in categorical
        column.keeps_case = column.name in keep_case
        column.keeps_codes = column.name in keep_codes
        column.missing_codes = tuple(
            code.rpartition("=")[2] if scope else code
            for code, scope in scopes
            if not scope or column.name in scope
        )


def _build_table(
    columns: list[Column],
    separator: str | None,
    options: ReadOptions,
    references: Mapping[str, ColumnSchema],
    unused: Collection[str],
    decisions: list[Decision],
) -> Table:
    _apply_column_options(columns, options, list(references))
    scans = [scan_column(column, options, references.get(column.name)) for column in columns]
    if (is_summary := _select_summary_rows(scans, options, bool(references))).any():
        decisions.append(_describe_summary_rows(columns, is_summary))
        columns = [column.filter_rows(~is_summary) for column in columns]
        scans.clear()
        scans += [scan_column(column, options, references.get(column.name)) for column in columns]
    # Commas between cells all but rule out decimal commas, as does a format that stores numbers.
    default_decimal = "." if separator == "," or columns[0].line_label == "row" else None
    frame = resolve_columns(scans, options, references, default_decimal, unused)
    return Table(frame, decisions, {column.name: column for column in columns})


def _select_summary_rows(scans: list[ColumnScan], options: ReadOptions, is_test_file: bool) -> np.ndarray:
    if options.keep_summary_rows:
        return np.zeros(len(scans[0].column.cells), dtype=bool)
    is_summary = find_summary_rows(scans)
    is_footer = np.logical_and.accumulate(is_summary[::-1])[::-1]
    if is_test_file and not any(scan.reference and scan.reference.is_id for scan in scans):
        return is_footer  # skipping another row would shift the predictions after it
    if options.last_line and (is_summary == is_footer).all():
        return np.zeros_like(is_summary)
    return is_summary


def _describe_summary_rows(columns: list[Column], is_summary: np.ndarray) -> Decision:
    first = int(is_summary.argmax())
    cells = (column.cells[first].as_py() for column in columns[:20])
    example = quote_text(", ".join(str(cell) for cell in cells if cell is not None))
    lines = format_lines(columns[0].lines[is_summary].tolist(), columns[0].line_label)
    return Decision(
        "skipped_rows",
        None,
        f"Skipped {lines}, totals or other summaries of rows: {example}. "
        f"If they are data, use {format_option('keep_summary_rows')}.",
    )
