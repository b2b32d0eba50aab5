"""From a grid of cells to named columns: which rows are data, and why the others are skipped."""

from collections.abc import Mapping

import numpy as np
import pyarrow.compute as pc

from seedbed.errors import InputError
from seedbed.io import headers
from seedbed.io.arrays import match_cells, to_mask
from seedbed.io.column_names import format_lines, format_names, normalize_name
from seedbed.io.decisions import Decision
from seedbed.io.grid import Grid
from seedbed.io.options import ReadOptions, format_option
from seedbed.io.rows import COMMENT_MARKER, BodyProfile, Row, get_rows
from seedbed.io.schema import ColumnSchema
from seedbed.io.table import Column
from seedbed.text import format_count, quote_text

_MAX_SAMPLE_ROWS = 100
_MAX_SAMPLE_CELLS = 150_000
_COMMENT = rf"{COMMENT_MARKER}(?:[ =-].*)?"


class _Selection:
    """The rows that are still candidates for data. `skip` removes rows and records why."""

    def __init__(self, grid: Grid, decisions: list[Decision]) -> None:
        self.grid, self.decisions = grid, decisions
        self.filled_widths = grid.compute_filled_widths()
        self.is_kept = self.filled_widths > 0
        self.sample_size = min(_MAX_SAMPLE_ROWS, max(20, _MAX_SAMPLE_CELLS // len(grid.columns)))

    def skip(self, mask: np.ndarray, reason: str, *, quote: bool = True) -> None:
        indices = np.flatnonzero(mask & self.is_kept)
        if indices.size:
            self.is_kept[indices] = False
            example = (
                f": {quote_text(', '.join(filter(None, self.grid.get_rows(indices[:1])[0])))}"
                if quote
                else ""
            )
            lines = format_lines(self.grid.lines[indices].tolist())
            self.decisions.append(Decision("skipped_rows", None, f"Skipped {lines}, {reason}{example}."))

    def skip_rows(self, rows: list[Row], reason: str) -> None:
        self.skip(np.isin(self.grid.lines, [row.line for row in rows]), reason)

    def get_top_rows(self, count: int | None = None) -> list[Row]:
        return get_rows(self.grid, np.flatnonzero(self.is_kept)[: count or self.sample_size])

    def get_bottom_rows(self) -> list[Row]:
        return get_rows(self.grid, np.flatnonzero(self.is_kept)[-self.sample_size :])


def find_columns(
    grid: Grid, options: ReadOptions, schema: Mapping[str, ColumnSchema], decisions: list[Decision]
) -> list[Column]:
    """The table inside `grid`. A training `schema` identifies the header, and keeps empty rows."""
    selection, lines = _Selection(grid, decisions), grid.lines
    if not selection.is_kept.any():
        raise InputError("the file has no filled cells.")
    if options.header_line is None:
        _skip_long_preamble(selection)
    if options.last_line:
        selection.skip(lines > options.last_line, "below the last line of data")
    header, names, body = _select_header(selection, options, schema)
    schema_by_key = {normalize_name(name): column for name, column in schema.items()}
    references = [schema_by_key.get(normalize_name(name)) for name in names]
    known_levels = {index: set(each.levels) for index, each in enumerate(references) if each and each.levels}

    _skip_notes(selection, body, options, bool(schema))
    end_line = lines[-1] + 1
    if not options.last_line:
        if footer := headers.find_footer(selection.get_bottom_rows(), body, known_levels):
            end_line = footer[0].line
            selection.skip(
                lines >= end_line, f"notes below the data, which {format_option('last_line')} can keep"
            )
        _refuse_second_table(selection, body, bool(schema))
    names = _check_widths(selection, names, body, options)

    is_empty = selection.filled_widths == 0
    if schema and not any(each and each.is_id for each in references):
        # Without an id, predictions are matched by position, so an empty row needs one too.
        is_empty_data = is_empty & ((grid.widths >= len(names)) | (len(names) == 1))
        is_empty_data &= lines > (header.line if header else 0)
        if end_line <= lines[-1]:
            is_empty_data &= lines < lines[selection.is_kept].max(initial=0)
        if is_empty_data.any():
            empty_lines = format_lines(lines[is_empty_data].tolist())
            text = f"Read the empty {empty_lines} as data in which every value is missing."
            decisions.append(Decision("padded_rows", None, text))
        selection.is_kept |= is_empty_data
    if (is_skipped := is_empty & ~selection.is_kept).any():
        text = f"Skipped {format_lines(lines[is_skipped].tolist())}, empty."
        decisions.append(
            Decision("skipped_rows", None, text, bool(grid.widths[is_skipped].any() or len(names) == 1))
        )
    if not selection.is_kept.any():
        raise InputError(f"there are no rows of data{f' below {header}' if header else ''}.")
    return _extract_columns(selection, names)


def _select_header(
    selection: _Selection, options: ReadOptions, schema: Mapping[str, ColumnSchema]
) -> tuple[Row | None, list[str], BodyProfile]:
    """The header and its names. Removes it and everything else above the data from `selection`."""
    lines, top = selection.grid.lines, selection.get_top_rows()
    has_subheaders = options.first_line is not None
    if header := _find_row_with_names(top, schema):
        options = options.model_copy(update={"header_line": header.line, "first_line": None})
    is_among_comments = sum(row.is_comment or row.first_cell == "#" for row in top) > 1
    if options.header_line:
        selection.skip(lines < options.header_line, "above the header")
        top = selection.get_top_rows()
        if not top or top[0].line != options.header_line:
            raise InputError(
                f"line {options.header_line} has no names. Check {format_option('header_line')}."
            )
        header = top[0]
    if not top:
        raise InputError(f"no line is left to read. Check {format_option('last_line')}.")
    body = BodyProfile(top, options.missing)
    names = [""] * body.width
    if options.header_line != 0:
        numbering = [] if options.first_line else headers.find_numbering_rows(top, body)
        selection.skip_rows([row for row in numbering if row is not header], "column numbers")
        top = [row for row in top if row is header or row not in numbering]
        header = header or headers.find_header(top, body)
        top = [row for row in top if row is header or not (row.is_rule or _is_comment_below(row, header))]
        if schema and has_subheaders:
            selection.skip_rows(headers.find_subheaders(header, top, body), "headings below the header")
        else:
            headers.refuse_several_headers(header, top, body, options)
        selection.skip(lines < header.line, "above the header")
        selection.is_kept[header.index] = False
        _skip_repeated_headers(selection, header)
        names = headers.get_header_names(header, body, is_among_comments)
    if options.first_line:
        selection.skip(lines < options.first_line, "above the first line of data")
    elif header is None or header.is_comment or is_among_comments:
        comment_count = _count_leading_comments(selection)
        leading = selection.get_top_rows(comment_count) if comment_count else []
        selection.skip_rows([row for row in leading if not body.is_data(row)], "comments")
    return header, names, body


def _is_comment_below(row: Row, header: Row) -> bool:
    return row.line > header.line and (row.is_comment or row.first_cell == "#")


def _count_leading_comments(selection: _Selection) -> int:
    indices = np.flatnonzero(selection.is_kept)[: 100 * _MAX_SAMPLE_ROWS]
    return int(np.append(match_cells(selection.grid.columns[0].take(indices), _COMMENT), False).argmin())


def _skip_long_preamble(selection: _Selection) -> None:
    """Many comments would fill the sample of rows. The last few stay, since one may be the header."""
    comment_count = _count_leading_comments(selection)
    if comment_count > selection.sample_size / 2:
        lines = selection.grid.lines
        selection.skip(lines < lines[selection.is_kept][comment_count - 5], "comments")


def _find_row_with_names(top: list[Row], schema: Mapping[str, ColumnSchema]) -> Row | None:
    keys = {normalize_name(name) for name in schema}
    for row in top if keys else ():
        match_count = sum(normalize_name(cell) in keys for cell in row.cells)
        if match_count >= max(min(2, len(row.cells)), row.filled_count / 2):
            return row
    return None


def _skip_repeated_headers(selection: _Selection, header: Row) -> None:
    """Concatenated files repeat their header."""
    is_repeat = selection.is_kept.copy()
    for index in header.filled_indices:
        is_repeat &= to_mask(pc.equal(selection.grid.columns[index], header.cells[index]))
        if not is_repeat.any():
            return
    selection.skip(is_repeat, "a repeat of the header", quote=False)


def _skip_notes(selection: _Selection, body: BodyProfile, options: ReadOptions, is_test_file: bool) -> None:
    grid = selection.grid
    for row in [] if options.first_line else selection.get_top_rows(1):
        if row.is_rule or (set(row.cells) <= {"", "-"} and body.usual_filled_count > 1 and not is_test_file):
            selection.skip(grid.lines == row.line, "only dashes below the header", quote=False)
    is_comment = selection.is_kept & match_cells(grid.columns[0], rf"{_COMMENT}|#\pL.*")
    # A comment with as many separators as a data row has words where that has numbers.
    full_width = np.flatnonzero(is_comment & (grid.widths == body.width))
    is_comment[full_width] = False
    for row in get_rows(grid, full_width[: selection.sample_size]) if full_width.size else ():
        is_comment[row.index] = body.is_heading(row)
    selection.skip(is_comment, "a comment")


def _refuse_second_table(selection: _Selection, body: BodyProfile, is_test_file: bool) -> None:
    """New headings after an empty line would be read as missing values, and their rows as more data."""
    kept = np.flatnonzero(selection.is_kept)
    after_empty_line = kept[1:][selection.filled_widths[kept[1:] - 1] == 0][: selection.sample_size]
    for row in get_rows(selection.grid, after_empty_line) if after_empty_line.size else ():
        if body.is_heading(row) and len(body.classify_cells(row)[1]) > 1:
            last = selection.grid.lines[kept[kept < row.index][-1]]
            if is_test_file:  # the options of `compare` would apply to its training file
                raise InputError(
                    f"{row} starts a second table. Delete it, or add --last-line {last} to `seedbed predict`."
                )
            raise InputError(
                f"{row} starts a second table. Read the first with {format_option('last_line', last)}, "
                f"or the second with {format_option('header_line', row.line)}."
            )


def _check_widths(
    selection: _Selection, names: list[str], body: BodyProfile, options: ReadOptions
) -> list[str]:
    """Refuse rows whose cells may have shifted into other columns. Returns the names that remain."""
    grid, is_kept, filled_widths = selection.grid, selection.is_kept, selection.filled_widths
    if grid.stored_numbers is not None or not is_kept.any():
        return names
    named_width = max((width for width, name in enumerate(names, 1) if name), default=len(names))
    if 2 * (filled_widths[is_kept] > named_width).sum() < is_kept.sum():
        names = names[:named_width]  # a separator at the end of each line, not a column
    is_long = (filled_widths > len(names)) | (grid.widths > len(grid.columns))
    is_irregular = grid.widths < named_width
    if (filled_widths[is_kept] < named_width).any():  # then an extra separator could be anywhere in a row
        is_irregular |= grid.widths > max(body.width, len(names))
    if options.ragged == "skip":
        selection.skip(is_long | is_irregular, "with too few or too many cells")
        return names
    refused = np.flatnonzero(is_kept & (is_long if options.ragged == "pad" else is_long | is_irregular))
    if refused.size:
        row = get_rows(grid, refused[:1])[0]
        others = (
            f", and similarly {format_lines(grid.lines[refused[1:]].tolist())}" if refused.size > 1 else ""
        )
        padding = "" if is_long[row.index] else "--ragged pad fills short lines with missing values, and "
        raise InputError(
            f"{row} has {format_count(row.width, 'cell')} for {format_count(len(names), 'column')}{others}. "
            "Correct the file (a cell that contains a separator needs quotes), or check "
            f"{format_option('separator')}; "
            f"{padding}{format_option('ragged', 'skip')} skips such lines in a training file."
        )
    if (is_padded := is_kept & is_irregular).any():
        text = f"Padded {format_lines(grid.lines[is_padded].tolist())} with missing values."
        selection.decisions.append(Decision("padded_rows", None, text))
    return names


def _extract_columns(selection: _Selection, names: list[str]) -> list[Column]:
    grid, indices = selection.grid, np.flatnonzero(selection.is_kept)
    is_contiguous = indices[-1] - indices[0] + 1 == len(indices)
    lines = grid.lines[indices]
    columns, skipped = [], []
    for index, name in enumerate(names):
        all_cells = grid.columns[index]
        cells = all_cells.slice(indices[0], len(indices)) if is_contiguous else all_cells.take(indices)
        grid.columns[index] = None  # frees each column as its copy is made
        # In a sheet, a few cells in an unnamed column are remarks beside the table.
        remark_limit = 0 if grid.stored_numbers is None else min(3, len(cells) // 20)
        if name or len(cells) - cells.null_count > remark_limit:
            numbers = None if grid.stored_numbers is None else grid.stored_numbers[index][indices]
            columns.append(Column(name, cells, lines, numbers))
        else:
            skipped.append(str(index + 1))
    if skipped:
        text = (
            f"Skipped {format_count(len(skipped), 'column')} with no name and hardly any values: "
            f"{format_names(skipped)}."
        )
        selection.decisions.append(Decision("skipped_column", None, text))
    if not columns:
        raise InputError("there are no columns of data.")
    return columns
