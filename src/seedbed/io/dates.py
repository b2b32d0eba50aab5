"""Date columns: detection, and resolution of the field order, the century and the time zone."""

import itertools
import re
from dataclasses import dataclass, field

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from seedbed.io import missing_values
from seedbed.io.arrays import extract_groups, factorize_cells, get_filled_mask, match_cells, sample_cells
from seedbed.io.column_names import is_time_name
from seedbed.io.date_formats import LEAP_YEAR, ORDERS, DateFields, get_month, split_date, tokenize_date
from seedbed.io.durations import parse_clock_times
from seedbed.io.options import ReadOptions, format_option
from seedbed.io.schema import ColumnSchema
from seedbed.io.table import Column

_DATE_AND_TIME = (
    r"^(?P<date>.*?)(?:(?:t|,? +|_|:)(?P<time>\d\d?:\d\d(?::\d\d(?:[.,]\d+)?)?(?: ?[ap]\.?m\.?)?)"
    r" ?(?:[a-z]{1,4})? ?(?P<offset>[-+]\d\d:?(?:\d\d)?)?(?P<year> \d{4})?)?$"
)
_COMPACT = r"(?:19|20)\d\d(?:0[1-9]|1[0-2])(?:[0-3]\d)?|(?:0[1-9]|1[0-2])\.(?:19|20)\d\d"
_ORDER_NAMES = {"dmy": "day first", "mdy": "month first", "ymd": "year first"}
_DEFAULT_FIRST_YEAR = 1940


@dataclass
class DateScan:
    """A column parsed under each order of day, month and year, before one is selected."""

    column: Column
    candidates: dict[str, np.ndarray]
    """Order -> values; NaT where a cell is not a date in that order."""
    is_filled: np.ndarray
    is_dotted: bool = False
    remarks: dict[str, list[str]] = field(default_factory=dict)
    """Order -> the decisions that apply if it is selected."""
    ambiguous_centuries: set[str] = field(default_factory=set)
    """The orders under which two-digit years fill a whole century."""

    def get_parsed_mask(self) -> np.ndarray:
        return np.logical_or.reduce([~np.isnat(values) for values in self.candidates.values()])

    def get_best_orders(self) -> list[str]:
        """The orders under which most cells are dates."""
        counts = {order: (~np.isnat(values)).sum() for order, values in self.candidates.items()}
        return [order for order, count in counts.items() if count == max(counts.values())]

    def get_evidence(self) -> set[str]:
        orders = self.get_best_orders()
        return set(orders) if len(orders) == 1 and len(self.candidates) > 1 else set()

    def resolve(self, date_order: str | None, fallback: str | None) -> np.ndarray:
        """The values in the order that the cells show, else the option `date_order`, else `fallback`."""
        column, order = self.column, self._select_order(date_order, fallback)
        values = self.candidates[order]
        if order in self.ambiguous_centuries:
            column.raise_error(
                f"the century of two-digit years such as {column.format_first_cell(~np.isnat(values))} is "
                f"ambiguous. Write four digits, or give the earliest year with {format_option('first_year')}."
            )
        if not all(np.array_equal(values, other, equal_nan=True) for other in self.candidates.values()):
            row, column.convention = int(np.isnat(values).argmin()), order
            day = values[row].astype("datetime64[D]")
            column.add_decision(
                "date_format", f"Dates are {_ORDER_NAMES[order]}: {column.format_cell(row)} is {day}."
            )
        for remark in self.remarks.get(order, ()):
            column.add_decision("date_format", remark)
        missing_values.record_parse_failures(column, self.is_filled & np.isnat(values), "date")
        return values

    def _select_order(self, date_order: str | None, fallback: str | None) -> str:
        column, best_orders = self.column, self.get_best_orders()
        dotted_order = "dmy" if self.is_dotted else None  # month.day.year is not in use
        preferences = (date_order, fallback, dotted_order)
        order = next((choice for choice in preferences if choice in best_orders), best_orders[0])
        values, advice = self.candidates[order], format_option("date_order", " or ".join(self.candidates))
        for other, other_values in self.candidates.items():
            is_lost = np.isnat(values) & ~np.isnat(other_values)
            if is_lost.any() and date_order in (order, other):
                return date_order
            if is_lost.any():
                column.raise_error(
                    f"{column.format_first_cell(~np.isnat(values) & np.isnat(other_values))} is "
                    f"{_ORDER_NAMES[order]}, but {column.format_first_cell(is_lost)} is "
                    f"{_ORDER_NAMES[other]}. Correct the file, or choose with {advice}."
                )
            differs = (values < other_values) | (values > other_values)
            if other in best_orders and order not in preferences and differs.any():
                column.raise_error(
                    f"{column.format_first_cell(differs)} could be {_ORDER_NAMES[order]} or "
                    f"{_ORDER_NAMES[other]}. Choose with {advice}."
                )
        return order


def has_compact_dates(column: Column) -> bool:
    """Whether numbers such as 20240131, 202401 or 01.2024 are dates, which the column name must confirm."""
    if not re.search("date|datum|day|fecha|month|monat|period|yyyymm", column.name, re.IGNORECASE):
        return False
    sample = sample_cells(column.cells).cast(pa.string())
    return len(sample) > 0 and match_cells(sample, _COMPACT).mean() > 0.9


def scan_dates(
    column: Column, text: pa.Array, options: ReadOptions, reference: ColumnSchema | None
) -> DateScan | None:
    """Parse `text`, the column without its missing values; None if it does not hold dates."""
    is_filled, sample = get_filled_mask(text), sample_cells(text)
    if reference is None and match_cells(sample, r".{0,30}(?:\d.{2}|..\d).{0,50}").mean() < 0.5:
        return None
    try:
        pc.cast(sample, pa.timestamp("us"))  # a failing cast is slow, and usually the sample fails too
        return DateScan(column, {"ymd": np.array(pc.cast(text, pa.timestamp("us")))}, is_filled)
    except pa.ArrowInvalid:
        if reference is not None:
            return _parse_dates(column, text, options, reference)
    if (
        len(sample) < is_filled.sum()
        and _parse_dates(column, sample, options, None).get_parsed_mask().mean() < 0.5
    ):
        return None
    scan = _parse_dates(column, text, options, None)
    parsed_count = int(scan.get_parsed_mask().sum())
    is_tolerable = missing_values.are_failures_tolerable(int(is_filled.sum()) - parsed_count, parsed_count)
    return scan if parsed_count and is_tolerable else None


def _parse_dates(
    column: Column, text: pa.Array, options: ReadOptions, reference: ColumnSchema | None
) -> DateScan:
    distinct, indices = factorize_cells(text)
    groups = extract_groups(pc.utf8_lower(pc.utf8_normalize(distinct, "NFKC")), _DATE_AND_TIME)
    dates, date_indices = factorize_cells(pc.binary_join_element_wise(groups["date"], groups["year"], ""))
    date_texts = [date or "" for date in dates.to_pylist()]
    splits, remarks = _split_dates(date_texts, date_indices[indices], column, reference)
    times, time_remarks = _parse_times(groups["time"], groups["offset"])

    scan = DateScan(
        column, {}, get_filled_mask(text), any(re.match(r"\d+\. ?\d+\.", date) for date in date_texts)
    )
    has_year_first = options.date_order == "ymd" or any(
        "ymd" in split and "" not in split and "-" in date
        for date, split in zip(date_texts, splits, strict=True)
    )
    for order in ORDERS if has_year_first else ORDERS[:2]:
        fields = [split.get(order) or split.get("") for split in splits]
        scan.remarks[order] = [*remarks, *time_remarks]
        short_years = sorted({int(each.year) for each in fields if each and len(each.year) == 2})
        first_year = options.first_year or _infer_first_year(short_years, reference)
        if first_year is None:
            scan.ambiguous_centuries.add(order)
            first_year = _DEFAULT_FIRST_YEAR
        if short_years:
            years = [first_year + (year - first_year) % 100 for year in short_years]
            scan.remarks[order].append(
                f"Read two-digit years as {min(years)} to {max(years)}. If not, set "
                f"{format_option('first_year')}."
            )
        scan.candidates[order] = (_convert_fields(fields, first_year)[date_indices] + times)[indices]
    return scan


def _split_dates(
    dates: list[str], indices: np.ndarray, column: Column, reference: ColumnSchema | None
) -> tuple[list[dict[str, DateFields]], list[str]]:
    """The fields of each distinct date, in the forms that only the whole column reveals too, and remarks."""
    seasons = [re.fullmatch(r"(?:fy ?)?(\d{4}) ?[-/–] ?(?:\d\d)?(\d\d)", date) for date in dates if date]
    if seasons and all(season and (int(season[1]) + 1) % 100 == int(season[2]) for season in seasons):
        splits = [{"": DateFields(re.findall(r"\d{4}", date)[0], 1)} if date else {} for date in dates]
        return splits, ["Read each span of two years as the start of its first year."]
    is_time_column = reference is not None or is_time_name(column.name) or has_compact_dates(column)
    splits = [split_date(date, is_time_column=is_time_column) for date in dates]
    # The cells with a month name and one short number: index -> month, number.
    partial = {
        index: (max(get_month(token) or 0 for token in tokens), min(tokens))
        for index, tokens in enumerate(map(tokenize_date, dates))
        if len(tokens) == 2 and any(map(get_month, tokens)) and re.fullmatch(r"\d\d?", min(tokens))
    }
    if partial and len({month for month, _ in partial.values()}) == 1 and not is_time_column:
        return [{} for _ in dates], []  # codes such as SET-10, SET-11
    if partial and _are_days([partial[index] for index in indices[:10_000] if index in partial], reference):
        splits = [split_date(date, is_time_column=is_time_column, has_days=True) for date in dates]
        return splits, [f"The dates have no year, and are read as days of {LEAP_YEAR}."]
    has_periods = any(
        split
        and (len(tokens := tokenize_date(date)) < 3 or (not any(map(get_month, tokens)) and "" in split))
        and not "".join(tokens).isdecimal()
        for date, split in zip(dates[:100], splits, strict=False)
    )
    return splits, ["Read each month, quarter or other period as its first day."] if has_periods else []


def _are_days(cells: list[tuple[int, str]], reference: ColumnSchema | None) -> bool:
    """Whether the numbers in `cells` (month, number), such as the 15 of Jan-15, are days and not years."""
    if reference is not None:
        return reference.minimum == reference.maximum == int(LEAP_YEAR)
    numbers = {int(number) for _, number in cells}
    if not numbers or min(numbers) < 1 or max(numbers) > 31:
        return False
    month_changes, number_changes = (
        sum(previous[part] != current[part] for previous, current in itertools.pairwise(cells))
        for part in (0, 1)
    )
    is_unpadded = any(len(number) == 1 for _, number in cells)
    return is_unpadded or number_changes > 2 * month_changes or (min(numbers) <= 3 and max(numbers) >= 30)


def _infer_first_year(years: list[int], reference: ColumnSchema | None) -> int | None:
    """The start of the 100-year window for the sorted two-digit `years`; None if no window stands out."""
    if reference is not None:  # files to predict more often extend the training period than precede it
        return int(reference.minimum - max(0, 100 - (reference.maximum - reference.minimum)) // 4)
    if not years:
        return _DEFAULT_FIRST_YEAR
    # Each year -> its distance from the previous one, cyclically.
    distances = {year: (year - years[index - 1]) % 100 or 100 for index, year in enumerate(years)}
    default = min(years, key=lambda year: (year - _DEFAULT_FIRST_YEAR) % 100)
    widest = max(years, key=distances.__getitem__)
    if distances[widest] < 3:
        return None
    return _DEFAULT_FIRST_YEAR if 2 * distances[default] > distances[widest] else 1900 + widest


def _convert_fields(fields: list[DateFields | None], first_year: int) -> np.ndarray:
    """Midnight of each date; NaT where the calendar has no such day."""
    days, weeks = [], []
    for each in fields:
        year = 0 if each is None else int(each.year)
        if each and len(each.year) == 2:
            year = first_year + (year - first_year) % 100
        is_valid = each is not None and year >= 1000
        days.append(f"{year}-{each.month}-{each.day}" if each and is_valid and each.week is None else None)
        weeks.append(f"{year}-{each.week}-1" if each and is_valid and each.week is not None else None)
    dates = pd.to_datetime(days, format="%Y-%m-%d", errors="coerce").to_numpy("datetime64[us]")
    mondays = pd.to_datetime(weeks, format="%G-%V-%u", errors="coerce").to_numpy("datetime64[us]")
    return np.where(np.isnat(dates), mondays, dates)


def _parse_times(times: pa.Array, offsets: pa.Array) -> tuple[np.ndarray, list[str]]:
    """The time since midnight, local unless the offsets are those of several zones, and remarks."""
    seconds = np.where(match_cells(times, ".+"), parse_clock_times(times)[0], 0)
    seconds = np.where(seconds <= 86_400, seconds, np.nan)
    distinct, indices = factorize_cells(offsets)
    shifts = np.array([_parse_offset(offset) if offset else np.nan for offset in distinct.to_pylist()])
    remarks = []
    if not np.isnan(shifts).all():
        # Daylight saving time moves one zone by an hour, and midnight everywhere means plain dates.
        is_local = np.nanmax(shifts) - np.nanmin(shifts) <= 3600 or not (seconds > 0).any()
        seconds = seconds if is_local else seconds - np.nan_to_num(shifts)[indices]
        remarks = ["Kept local times without their zone." if is_local else "Converted several zones to UTC."]
    return np.rint(seconds * 1e6).astype("timedelta64[us]"), remarks


def _parse_offset(offset: str) -> int:
    digits = offset[1:].replace(":", "").ljust(4, "0")
    return (int(digits[:2]) * 3600 + int(digits[2:]) * 60) * (-1 if offset.startswith("-") else 1)
