"""Detection of the header among a grid's first rows, and of the notes among its last."""

import itertools
import re

from seedbed.errors import InputError
from seedbed.io.column_names import format_lines
from seedbed.io.options import ReadOptions, format_option
from seedbed.io.rows import COMMENT_MARKER, BodyProfile, Row
from seedbed.io.summary_labels import parse_label

_NOTE = re.compile(
    r"#|\*|```|©|\(c\)|_{3}|\(\d+ rows?|(sources?|notes?|quelle|stand|exported|generated)\b.*:", re.IGNORECASE
)
_MAX_HEADER_ROWS = 10


def find_numbering_rows(top: list[Row], body: BodyProfile) -> list[Row]:
    """The rows directly above or below the header that only number the columns: 1, 2, 3 or (1), (2), (3)."""
    rows = []
    for position, row in enumerate(top[:_MAX_HEADER_ROWS]):
        numbers = {
            index: match
            for index, cell in enumerate(row.cells)
            if (match := re.fullmatch(r"[(\[]?(\d+)[)\].]?", cell))
        }
        values = [int(match[1]) for match in numbers.values()]
        if len(values) < 2 or values[0] > 2 or values != list(range(values[0], values[0] + len(values))):
            continue
        if not set(row.filled_indices) & set(body.value_columns) - {0} <= set(numbers):
            continue
        headings = [each for each in top[: position + 2] if body.is_heading(each) and body.is_full(each)]
        following = top[position + 1] if position + 1 < len(top) else None
        if following in headings and all(
            each.filled_count < following.filled_count for each in headings[:-1]
        ):
            rows.append(row)
        elif position and top[position - 1] in headings:
            # Below the header, 1, 2, 3 can also be data.
            is_decorated = not any(match[0].isdecimal() for match in numbers.values())
            is_in_text = not set(numbers).isdisjoint(body.text_columns) and len(values) > 2
            later = [each.cells[index] for each in top[position + 1 :] for index in numbers]
            is_unlike_data = (
                len(later) > 20
                and len(values) > 2
                and sum(len(cell) > 2 for cell in later) > 0.8 * len(later)
            )
            rows += [row] if is_decorated or is_in_text or is_unlike_data else []
    return rows


def get_header_names(header: Row, body: BodyProfile, is_among_comments: bool) -> list[str]:
    """The header's cells without a comment marker. Without other comments, "#id" and "% done" are names."""
    names = header.cells[: header.width]
    marker = re.match(rf"{COMMENT_MARKER} *" if is_among_comments else "#(?: +|$)", header.first_cell)
    if not marker or body.is_data(header) or re.match(r"# of\b", header.first_cell):
        return names
    if (
        header.filled_count == 1
        and len(words := header.first_cell.removeprefix(marker[0]).split()) == body.width
    ):
        return words  # spaces between the names, although the data have another separator
    if marker[0] == header.first_cell or header.first_cell.endswith(":"):
        # The marker is a cell of its own, unless it names a column of row numbers.
        return names[1:] if header.width == body.width + 1 else names
    names[header.filled_indices[0]] = header.first_cell.removeprefix(marker[0])
    return names


def find_header(top: list[Row], body: BodyProfile) -> Row:
    """The row with the column names, among the first filled rows."""
    # Metadata such as "Year, 2020" resembles data, but not if a wider heading follows it.
    wide = next((index for index, row in enumerate(top) if row.filled_count > 2 and not row.is_comment), 0)
    if body.is_heading(top[wide]) and not body.is_heading(top[wide - 1]) and wide < len(top) - 1:
        top = top[wide:] if body.usual_filled_count > 2 else top
    full = [row for row in top if body.is_full(row) and not _has_marker_cell(row, body)] or top
    headings = list(
        itertools.takewhile(lambda row: not body.is_data(row) or _has_numeric_names(row, body), full)
    )
    if body.value_columns and not headings:
        return _find_header_above_data([row for row in top if row.line < full[0].line], full[0], body)
    for row, following in zip(headings, [*headings[1:], None], strict=True):
        if following is None or not _is_title(row, following, body):
            break
    later = top[top.index(row) + 1 :]
    recurs = all(
        any(other.cells[index] == row.cells[index] for other in later) for index in row.filled_indices
    )
    if not body.value_columns and recurs and all(other.cells != row.cells for other in later):
        raise _build_no_header_error(row)
    return row


def _has_marker_cell(row: Row, body: BodyProfile) -> bool:
    """Whether the row is a comment in a file that whitespace separates."""
    return row.width != body.width and bool(re.fullmatch(rf"{COMMENT_MARKER}(\w+:)?", row.first_cell))


def _find_header_above_data(above: list[Row], first_data_row: Row, body: BodyProfile) -> Row:
    """The header, if a comment marker or unnamed columns keep it from looking like a heading."""
    last = above[-1] if above else None
    if last and last.filled_indices != [0] and not last.is_comment and not _has_marker_cell(last, body):
        return last
    scores = {}
    for position, row in enumerate(above):
        names = get_header_names(row, body, is_among_comments=True)
        if len(names) == body.width and sum(map(bool, names)) > 1 and not body.is_data(row):
            identifiers = {name for name in names if re.fullmatch(r"[^\W\d][\w.]*", name)}
            scores[position] = (row.filled_count > 1, len(identifiers))
    if not scores:
        raise _build_no_header_error(first_data_row)
    # Prose with as many separators has spaces in its cells; units directly follow the names.
    best = max(reversed(scores), key=scores.__getitem__)
    while scores.get(best - 1) == scores[best]:
        best -= 1
    return above[best]


def _is_title(row: Row, following: Row, body: BodyProfile) -> bool:
    """Whether a row that could be the header only introduces the next one."""
    if body.value_columns and not body.is_heading(following):
        return False
    is_set_apart = following.index > row.index + 1 and row.filled_count < following.filled_count
    return is_set_apart or row.first_cell.endswith(":") or row.width != body.width == following.width


def _has_numeric_names(row: Row, body: BodyProfile) -> bool:
    """Whether the row's numbers are names: years, or 0, 1, 2 as pandas numbers its columns."""
    values, words = body.classify_cells(row)
    if len(values) < 2 or not all(value.isdecimal() and len(value) <= 4 for value in values):
        return False
    numbers = [int(value) for value in values]
    are_years = any(
        all(1900 <= a < b <= 2100 for a, b in itertools.pairwise(numbers[::step])) for step in (1, -1)
    )
    return are_years or (numbers == list(range(len(numbers))) and (len(numbers) > 2 or bool(words)))


def _build_no_header_error(row: Row) -> InputError:
    return InputError(
        f"{row} looks like data, not column names. If the file has no names, use "
        f"{format_option('header_line', 0)}; if these are the names, --header-line {row.line}."
    )


def find_subheaders(header: Row, top: list[Row], body: BodyProfile) -> list[Row]:
    """The rows of units or further headings directly below the header."""
    following = top[top.index(header) + 1 :]
    rows = list(itertools.takewhile(body.is_heading, following))
    later = following[len(rows) :]
    if not rows or not later:
        return []
    # Similar rows further down, or a level shared with them, make these data rows with words in them.
    shares_level = any(
        row.cells[index] == other.cells[index] != ""
        for row in rows
        for other in later
        for index in body.text_columns
    )
    recurs = any(body.is_heading(row) and row.cells != header.cells for row in later[:-5])
    return [] if shares_level or recurs else rows


def refuse_several_headers(header: Row, top: list[Row], body: BodyProfile, options: ReadOptions) -> None:
    """With group names above the header or units below it, only the user knows which line has the names."""
    above: list[Row] = []
    for row in reversed(top[: top.index(header)] if options.header_line is None else []):
        if row.index != header.index - len(above) - 1 or row.is_comment or row.filled_count < 2:
            break
        above.insert(0, row)
    # Metadata such as "Source:, survey" fills adjacent cells from the left; group names are spread out.
    if all(row.filled_indices[-1] - header.filled_indices[0] < row.filled_count for row in above):
        above = []
    below = [] if options.first_line else find_subheaders(header, top, body)
    if not above and not below:
        return
    block = [*above, header, *below]
    best = (
        max(reversed(block), key=lambda row: (len(set(row.cells) - {""}), row is header)) if below else header
    )
    advice = format_option("header_line", best.line)
    if best is not block[-1]:
        advice += f" and where the data start with {format_option('first_line', block[-1].line + 1)}"
    raise InputError(
        f"there are several header rows, {format_lines(row.line for row in block)}: see "
        f"{(above or below)[0]}. "
        "A table needs one row of names and one row for each case. Say which line has the names with "
        f"{advice}."
    )


def find_footer(bottom: list[Row], body: BodyProfile, known_levels: dict[int, set[str]]) -> list[Row]:
    """The notes among the last filled rows. A row that starts with one of the `known_levels` is data."""
    start = len(bottom)
    for position in reversed(range(1, len(bottom))):
        row = bottom[position]
        if row.first_cell in known_levels.get(row.filled_indices[0], ()):
            break
        values, words = body.classify_cells(row)
        is_single_cell = row.filled_count == 1 and body.usual_filled_count > 1
        is_prose = not values and (is_single_cell or row.width != body.width)
        is_marked = bool(_NOTE.match(row.first_cell)) and (is_prose or row.first_cell == "```")
        # Summary rows of the full width are found later, together with subtotals.
        is_short_total = (
            row.width < body.width and (label := parse_label(row.first_cell)) and not label.qualifier
        )
        if is_marked or (is_single_cell and words) or is_short_total:
            start = position if start == position + 1 else start
        elif not is_prose:
            break
        if is_prose and row.index > bottom[position - 1].index + 1:
            start = position  # everything from an empty line down is prose
    return bottom[start:]
