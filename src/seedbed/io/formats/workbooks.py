"""From a sheet of a workbook to a grid of cells."""

import datetime
import functools
import io
import zipfile
from collections.abc import Callable
from typing import IO
from xml.etree import ElementTree

import numpy as np
import pyarrow as pa
from python_calamine import (
    CalamineError,
    CalamineSheet,
    CalamineWorkbook,
    CellError,
    PasswordError,
    SheetTypeEnum,
    SheetVisibleEnum,
)

from seedbed.errors import InputError
from seedbed.io import limits
from seedbed.io.arrays import trim_cells
from seedbed.io.column_names import find_matching_names, format_lines, format_names
from seedbed.io.decisions import Decision
from seedbed.io.formats.sheet_profiles import (
    SheetProfile,
    find_sheet_members,
    format_column_letters,
    scan_sheet,
)
from seedbed.io.grid import Grid
from seedbed.io.options import format_option
from seedbed.text import escape_control_characters, format_count, quote_text


def read_workbook(
    file: IO[bytes], sheet_name: str | None, decisions: list[Decision], is_test_file: bool
) -> Grid:
    try:
        archive = zipfile.ZipFile(file) if file.read(2) == b"PK" else None
        members = archive.namelist() if archive else []
        if archive and sum(info.file_size for info in archive.infolist()) > limits.MAX_SHEET_BYTES:
            raise InputError(
                f"the workbook unpacks to more than the limit of {limits.MAX_SHEET_BYTES:,} bytes."
            )
        byte_count = file.seek(0, io.SEEK_END)
        file.seek(0)
        workbook = CalamineWorkbook.from_filelike(file)
        load_sheet = functools.partial(workbook.get_sheet_by_name, load_merged_cells=True)
        xml_members = find_sheet_members(archive) if archive and "xl/workbook.xml" in members else {}

        def build_profile(name: str) -> SheetProfile:
            if (
                archive
                and name in xml_members
                and (profile := scan_sheet(archive, xml_members[name], name)).cell_count
            ):
                return profile
            return _profile_loaded_sheet(load_sheet(name), byte_count)

        profile = _select_sheet(workbook, sheet_name, build_profile, decisions, is_test_file)
        profile.check_limits()
        sheet = load_sheet(profile.name)
        rows = sheet.to_python(skip_empty_area=False, preserve_errors=True)
    except PasswordError:
        raise InputError("the workbook has a password. Save it without one.") from None
    except (CalamineError, ElementTree.ParseError, KeyError) as error:
        raise InputError(
            f"this is not a workbook that can be opened ({escape_control_characters(str(error), 80)})."
        ) from None
    if not rows:
        raise InputError(
            f"sheet {quote_text(sheet.name)} is empty. Choose another with {format_option('sheet')}."
        )
    _fill_merged_cells(rows, sheet, decisions)
    decisions += _describe_invisible_content(profile)
    columns, stored_numbers = [], []
    for cells in zip(*rows, strict=True):
        columns.append(trim_cells(pa.array(map(_format_cell, cells), pa.string())))
        stored_numbers.append(
            np.array([cell if type(cell) in (float, int) else np.nan for cell in cells], float)
        )
    return Grid(columns, np.arange(1, len(rows) + 1), np.full(len(rows), len(columns)), stored_numbers)


def _profile_loaded_sheet(sheet: CalamineSheet, byte_count: int) -> SheetProfile:
    """For formats other than xlsx. In a large range, the file's size bounds the number of filled cells."""
    if sheet.end is None:
        return SheetProfile(sheet.name)
    corner = (sheet.end[0] + 1, sheet.end[1] + 1)
    if corner[0] * corner[1] > limits.MAX_SPARSE_SHEET_CELLS:
        cell_count = min(corner[0] * corner[1], byte_count)
        return SheetProfile(sheet.name, cell_count, min(corner[0], cell_count // 2), corner, corner)
    counts = [len(row) - row.count("") for row in sheet.iter_rows()]
    return SheetProfile(sheet.name, sum(counts), sum(map(bool, counts)), corner, corner)


def _select_sheet(
    workbook: CalamineWorkbook,
    query: str | None,
    build_profile: Callable[[str], SheetProfile],
    decisions: list[Decision],
    is_test_file: bool,
) -> SheetProfile:
    worksheets = [sheet for sheet in workbook.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
    names = [sheet.name for sheet in worksheets]
    if query is not None:
        matches = find_matching_names(names, query) or [n for i, n in enumerate(names, 1) if str(i) == query]
        if matches:
            decisions.append(Decision("sheet", None, f"Sheet: {quote_text(matches[0])}.", changes_data=False))
            return build_profile(matches[0])
        if not is_test_file:
            raise InputError(
                f"there is no sheet {quote_text(query)}. For {format_option('sheet')} choose from "
                f"{format_names([*map(quote_text, names)], 20)}."
            )

    profiles = [
        build_profile(sheet.name) for sheet in worksheets if sheet.visible == SheetVisibleEnum.Visible
    ]
    if not any(profile.cell_count for profile in profiles):
        raise InputError("the workbook is empty.")
    # Notes fill one cell per row, and a code book has far fewer rows than the data.
    largest = max(profiles, key=lambda each: (each.cell_count - each.row_count, each.cell_count))
    tables = [
        each
        for each in profiles
        if each.cell_count >= 1.5 * each.row_count and 4 * each.row_count > largest.row_count > 1
    ]
    if len(tables) > 1:
        sizes = format_names(
            [f"{quote_text(each.name)} ({format_count(each.row_count, 'line')})" for each in tables]
        )
        raise InputError(f"several sheets hold a table: {sizes}. Choose one with {format_option('sheet')}.")
    others = format_names([quote_text(name) for name in names if name != largest.name])
    advice = f" It holds the largest table; {format_option('sheet')} selects from {others}." if others else ""
    decisions.append(Decision("sheet", None, f"Sheet: {quote_text(largest.name)}.{advice}", bool(others)))
    return largest


def _describe_invisible_content(profile: SheetProfile) -> list[Decision]:
    decisions = []
    if cells := profile.uncached_formulas:
        text = (
            f"Read {format_count(len(cells), 'formula')} without a cached value as missing: "
            f"{format_names(cells)}. To compute them, open and save the workbook in a spreadsheet program."
        )
        decisions.append(Decision("missing_values", None, text))
    if rows := [row for row in profile.hidden_rows if row <= profile.lowest_cell[0]]:
        text = (
            f"Read {format_count(len(rows), 'hidden row')} as data: {format_lines(rows)}. To exclude rows, "
            "delete them."
        )
        decisions.append(Decision("hidden_cells", None, text))
    if letters := [
        format_column_letters(each) for each in profile.hidden_columns if each <= profile.rightmost_cell[1]
    ]:
        text = f"Read {format_count(len(letters), 'hidden column')} as data: {format_names(letters)}."
        decisions.append(Decision("hidden_cells", None, text))
    return decisions


def _fill_merged_cells(rows: list[list], sheet: CalamineSheet, decisions: list[Decision]) -> None:
    """A vertically merged cell applies to each of its rows; the file stores it in the first only."""
    ranges = [
        (top, bottom, left)
        for (top, left), (bottom, right) in sheet.merged_cell_ranges
        if left == right and top < bottom < len(rows) and left < len(rows[top])
    ]
    for top, bottom, column in ranges:
        for row in rows[top + 1 : bottom + 1]:
            row[column] = rows[top][column]
    if ranges:
        text = f"Repeated {format_count(len(ranges), 'merged cell')} in each row covered."
        decisions.append(Decision("merged_cells", None, text))


def _format_cell(cell: object) -> str:
    """A cell as a spreadsheet shows it, with dates in ISO form."""
    match cell:
        case str():
            return cell
        case float():
            return repr(cell).removesuffix(".0")
        case bool():
            return str(cell).upper()
        case CellError():
            return cell.value
        case datetime.timedelta():
            minutes, seconds = divmod(abs(cell.total_seconds()), 60)
            clock = f"{minutes // 60:.0f}:{minutes % 60:02.0f}:{seconds:06.3f}".removesuffix(".000")
            return f"-{clock}" if cell.days < 0 else clock
    return str(cell)
