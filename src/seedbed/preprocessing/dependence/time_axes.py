"""The columns that could order the rows in time."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from seedbed.io.column_names import split_words
from seedbed.preprocessing.dependence.table import DetectionTable, is_whole
from seedbed.preprocessing.name_hints import CYCLE_WORDS, TIME_WORDS

MIN_PERIOD_COUNT = 5
_MAX_MISSING_SHARE = 0.2
_MAX_CANDIDATES = 8


@dataclass(frozen=True)
class TimeAxis:
    column: str
    rows: np.ndarray
    """Indices of the rows that have a time."""
    periods: np.ndarray
    """For each of `rows`, the rank of its time among the distinct times."""
    times: np.ndarray
    """The distinct times, in order."""
    is_date: bool
    is_temporal: bool
    """Whether its type, name or range says that it is a time."""
    is_index: bool
    """Whether it indexes a series: the file is sorted by it, or its values form a grid."""


def list_time_axes(table: DetectionTable) -> list[TimeAxis]:
    """Dates first, then the finest resolution."""
    ranking = []
    for name in table.get_names("input", "id", "dropped"):
        sample, kind = table.get_values(name)[table.sample], table.get_kind(name)
        if kind == "text" or np.isfinite(sample).mean() < 1 - _MAX_MISSING_SHARE:
            continue
        times = np.unique(sample[np.isfinite(sample)])
        is_temporal = kind == "date" or _is_temporal_number(name, times)
        if len(times) >= MIN_PERIOD_COUNT - 1 and (is_temporal or is_whole(times) or is_regular(times)):
            is_likely = _is_balanced(sample) or _is_sorted(sample)
            ranking.append((kind == "date", is_temporal, is_likely, len(times), name))
    axes = []
    for is_date, is_temporal, is_likely, _, name in sorted(ranking, reverse=True)[:_MAX_CANDIDATES]:
        values = table.get_values(name)
        if is_temporal or is_likely or is_regular(np.unique(values)):
            rows = np.flatnonzero(np.isfinite(values))
            times, periods = np.unique(values[rows], return_inverse=True)
            # Random integers that fill a quarter of their range would have collided.
            is_unique = len(times) == len(rows) and is_whole(times) and np.ptp(times) < 4 * len(times)
            is_grid = (is_unique and not is_date) or (is_regular(times) and _is_balanced(periods))
            axes.append(
                TimeAxis(name, rows, periods, times, is_date, is_temporal, is_grid or _is_sorted(periods))
            )
    return axes


def list_series_keys(table: DetectionTable, axis: TimeAxis) -> list[str]:
    """Columns whose values recur from period to period, about once in each."""
    if len(axis.times) > 0.6 * len(axis.rows) or not is_regular(axis.times):
        return []
    if not axis.is_temporal and not (axis.is_index and len(axis.times) >= 20 and len(table.regressors) > 2):
        return []  # more likely a factor of an experiment
    is_early = axis.periods <= max(np.quantile(axis.periods, min(2000 / len(axis.rows), 1)), 3)
    rows, periods = axis.rows[is_early], axis.periods[is_early]
    keys = []
    for name in table.get_names("input", "id", "text", "dropped"):
        codes, levels = pd.factorize(table.get_values(name)[rows], use_na_sentinel=False)
        pair_count = len(np.unique(codes * len(axis.times) + periods))
        if len(levels) < len(rows) / 3 and pair_count > 0.98 * len(rows):
            keys.append(name)
    return keys[:3]


def _is_temporal_number(name: str, times: np.ndarray) -> bool:
    words = set(split_words(name))
    if words & CYCLE_WORDS and times[-1] <= 53:
        return False  # probably the hour of the day or the month of the year
    # Years, then the forms 202401 and 20240131, then Unix times in seconds and in milliseconds.
    ranges = [(1700, 2100), (1700e2, 2100e2), (1700e4, 2100e4), (6e8, 2.5e9), (6e11, 2.5e12)]
    is_named = bool(words & TIME_WORDS) or name.lower() == "t"
    return is_named or any(low <= times[0] and times[-1] <= high for low, high in ranges)


def is_regular(times: np.ndarray) -> bool:
    """Whether most steps between distinct times are equal, as far as months and business days are."""
    steps = np.diff(times[np.isfinite(times)])
    return len(steps) > 0 and bool(np.mean(np.abs(steps / np.median(steps) - 1) < 0.12) >= 0.7)


def _is_balanced(values: np.ndarray) -> bool:
    """Whether most values occur equally often, which includes once."""
    counts = np.unique_counts(values).counts
    return bool(np.bincount(counts).max() >= 0.7 * len(counts))


def _is_sorted(values: np.ndarray) -> bool:
    steps = np.diff(values[np.isfinite(values)])
    return bool((steps >= 0).all() or (steps <= 0).all())
