"""Checks that an input of a file to predict has the levels and the scale of its training column.

Ordinary drift, such as a later period, is reported at most. A recoded or rescaled column is an error.
"""

import re
import shlex

import numpy as np
import pandas as pd
lazy from scipy.special import bdtrc

from seedbed.io.column_names import format_names, is_time_name
from seedbed.io.date_formats import get_month
from seedbed.io.options import format_option
from seedbed.io.schema import ColumnSchema
from seedbed.io.table import Column
from seedbed.text import format_count, quote_text

_SIGNIFICANCE = 0.01
"""For each text column. Numeric columns, of which there can be thousands, share it equally."""
_MIN_SCALE_RATIO = 1.5
_MAX_DRIFT_RATIO = 3
_MIN_TRAINING_VALUES = 10
_PERIOD = re.compile(
    r".*\b(?:19|20)\d\d\b.*|(?:week|wk|w|kw|wave|day|month|year|q|period|round|season)\W?_?\d+"
)


def check_shift(
    column: Column, values: pd.Series, reference: ColumnSchema, input_count: int, is_allowed: bool
) -> None:
    """Record how `values` differ from `reference`; raise InputError for a recoding unless `is_allowed`."""
    present = values.dropna()
    if present.empty and reference.count:
        column.add_decision("distribution_shift", "All values are missing, unlike in the training file.")
    if present.empty or reference.count < _MIN_TRAINING_VALUES:
        return
    significance = _SIGNIFICANCE / input_count
    if reference.type == "text":
        description, is_error = _compare_levels(present, reference)
    elif reference.is_numeric:
        numbers = present.to_numpy(np.float64)
        description, is_error = _compare_codes(numbers, reference, significance)
        if not description:
            description, is_error = _compare_scales(numbers, reference, significance)
    else:
        return
    if is_error and not is_allowed:
        name = shlex.quote(column.name)
        column.raise_error(
            f"{description}. Make the two files consistent, exclude the column with --drop {name}, or, if "
            f"the difference is real, use {format_option('allow_shift', name)}."
        )
    if description:
        column.add_decision("distribution_shift", f"{description[0].upper()}{description[1:]}.")


def _is_improbable(count: int, trial_count: int, probability: float, significance: float) -> bool:
    """Whether `count` or more events in `trial_count` binomial trials are rarer than `significance`."""
    return bool(bdtrc(count - 1, trial_count, min(probability, 1)) < significance)


def _estimate_unseen_rate(levels: dict[str, int]) -> float:
    """The Good-Turing estimate of the share of new rows that have a new level."""
    return (sum(count == 1 for count in levels.values()) + 1) / (sum(levels.values()) + 1)


def _compare_levels(values: pd.Series, reference: ColumnSchema) -> tuple[str, bool]:
    levels = reference.levels
    if levels is None or len(levels) > max(20, reference.count / 2):
        return "", False  # names or free text
    if (expected_rate := _estimate_unseen_rate(levels)) > 0.4:
        return "", False
    counts = values.value_counts()
    unseen = counts[~counts.index.isin(list(levels))]
    if unseen.empty:
        return "", False
    description = (
        f"{unseen.sum():,} of {format_count(len(values), 'value')} are levels that the training file lacks "
        f"({format_names([*map(quote_text, unseen.index)], 3)}; it has "
        f"{format_names([*map(quote_text, levels)], 3)})"
    )
    if _are_later_periods(reference.name, list(levels), list(unseen.index)):
        return description, False
    share = unseen.sum() / len(values)
    absent_share = (
        sum(count for level, count in levels.items() if level not in counts and count > 5) / reference.count
    )
    is_renamed = share > 0.2 and absent_share > 0.2 and (1 - absent_share) ** len(values) < _SIGNIFICANCE / 10
    is_excessive = share > 2 * expected_rate and _is_improbable(
        unseen.sum(), len(values), expected_rate, _SIGNIFICANCE
    )
    return description, is_excessive and (share > 0.5 or is_renamed)


def _are_later_periods(name: str, known: list[str], unseen: list[str]) -> bool:
    """Whether the `unseen` levels continue a calendar, as Nov follows Oct or wave_4 follows wave_3."""
    months = [get_month(level.lower()) for level in (*known, *unseen)]
    if all(months):
        return not set(months[: len(known)]) & set(months[len(known) :])  # else Jan was respelled January
    templates = {re.sub(r"\d+", "0", level) for level in known}
    return all(
        re.search(r"\d", level)
        and re.sub(r"\d+", "0", level) in templates
        and (is_time_name(name) or _PERIOD.fullmatch(level.lower().replace("_", " ")))
        for level in unseen
    )


def _is_temporal(reference: ColumnSchema) -> bool:
    is_year = 1800 <= reference.minimum <= reference.maximum <= 2200
    return reference.is_serial or is_year or is_time_name(reference.name)


def _compare_codes(values: np.ndarray, reference: ColumnSchema, significance: float) -> tuple[str, bool]:
    """For a column with few distinct numbers, which may be codes such as 0 and 1."""
    if not reference.levels or (expected_rate := _estimate_unseen_rate(reference.levels)) > 0.1:
        return "", False
    known = np.array([float(level) for level in reference.levels])
    is_outside = (values < known[0]) | (values > known[-1])
    is_extension = (
        len(known) > 2 and known[-1] < values[is_outside].min(initial=np.inf) <= 2 * known[-1] - known[-2]
    )
    is_recoded = is_outside.mean() > 0.5 or (len(known) == 2 and is_outside.mean() > 0.25)
    if not is_recoded or _is_temporal(reference) or is_extension:
        return "", False
    unseen = format_names([f"{value:g}" for value in np.unique(values[is_outside])], 3)
    description = (
        f"{is_outside.sum():,} of {format_count(len(values), 'value')} ({unseen}) do not occur in the "
        f"training file, which has only {format_names([f'{value:g}' for value in known])}"
    )
    return description, _is_improbable(is_outside.sum(), len(values), expected_rate, significance)


def _compute_distance(values: np.ndarray, quantiles: np.ndarray) -> float:
    """The Kolmogorov-Smirnov distance between two sorted samples."""
    grid = np.concatenate([values, quantiles])
    first, second = (np.searchsorted(each, grid, side="right") / len(each) for each in (values, quantiles))
    return float(np.abs(first - second).max())


def _compare_scales(all_values: np.ndarray, reference: ColumnSchema, significance: float) -> tuple[str, bool]:
    values, quantiles = np.sort(all_values[all_values != 0]), np.array(reference.quantiles)
    if not values.size or reference.nonzero_count < _MIN_TRAINING_VALUES:
        return "", False
    low, high = reference.minimum, reference.maximum
    excess = np.maximum(low - values, values - high)
    outside_count, distance = int((excess > 0).sum()), _compute_distance(values, quantiles)
    noise = np.sqrt(1 / len(values) + 1 / reference.nonzero_count)
    is_significant = distance > noise * np.sqrt(-np.log(significance / 2) / 2) or (
        outside_count > len(values) / 2
        and _is_improbable(outside_count, len(values), 4 / reference.nonzero_count, significance)
    )
    is_remote = np.median(excess) > 3 * (high - low) and (is_significant or 2 * len(values) > len(all_values))
    if not is_remote and not (is_significant and distance > 0.4):
        return "", False
    ratio = float(np.median(np.abs(values)) / np.median(np.abs(quantiles)))
    description = (
        f"the values lie between {all_values.min():g} and {all_values.max():g}, and in the training file "
        f"between {low:g} and {high:g}"
    )
    factor = max(ratio, 1 / ratio)
    if factor < _MIN_SCALE_RATIO or _is_drift(values, reference, factor):
        return description, False
    # A change of unit is undone by one factor; a shifted or narrower population is not.
    residual, tolerance = _compute_distance(values / ratio, quantiles), 1.36 * noise + 1 / len(quantiles)
    if outside_count > len(values) / 4:
        is_rescaled = residual < max(distance / 2, tolerance)
    else:
        is_rescaled = residual < tolerance and factor > _MAX_DRIFT_RATIO
    if is_rescaled or (is_remote and not _is_temporal(reference)):
        return (
            f"{description}: typical values are {ratio:.3g} times as large, as after a change of unit",
            True,
        )
    return description, False


def _is_drift(values: np.ndarray, reference: ColumnSchema, factor: float) -> bool:
    """Whether the sorted `values` continue the training column, as a counter or a time series does."""
    low, high = reference.minimum, reference.maximum
    jump = max(values[0] - high, low - values[-1])
    if _is_temporal(reference):
        return factor < _MAX_DRIFT_RATIO or 0 <= jump <= (high - low) / 2
    # A counter in shuffled rows resumes within a few of its own steps.
    return reference.type == "integer" and 0 < values[0] - high <= max(2, 5 * (high - low) / reference.count)
