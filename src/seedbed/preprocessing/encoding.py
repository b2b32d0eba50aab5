"""Scaling and encoding of a data set's inputs, fitted on training rows and independent of the target."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
lazy from sklearn.preprocessing import OneHotEncoder

if TYPE_CHECKING:
    from seedbed.preprocessing.supervised import SupervisedDataset

_PERIOD_DAYS = {"time of year": 365.2425, "day of week": 7.0, "time of day": 1.0}
_MAX_INDICATOR_CELLS = 40_000_000  # bounds memory: a longer table keeps fewer levels


def convert_to_float(x: np.ndarray) -> np.ndarray:
    """Pixel bytes as brightness between 0 and 1; other inputs as they are."""
    return x / 255 if x.dtype == np.uint8 else x


@dataclass(frozen=True)
class Scaler:
    """StandardScaler or MinMaxScaler without their input checks, which take longer than a small fit."""

    center: np.ndarray | float = 0.0
    scale: np.ndarray | float = 1.0

    @classmethod
    def fit(cls, values: np.ndarray, method: str) -> Scaler:
        if method == "none":
            return cls()
        values = convert_to_float(values)
        extent = np.ptp(values, axis=0)
        if method == "minmax":
            return cls(values.min(axis=0), np.where(extent > 0, extent, 1))
        with np.errstate(over="ignore"):
            scale = values.std(axis=0)
        scale = np.where((scale > 0) & (scale < np.inf), scale, extent)  # the squares can overflow
        return cls(values.mean(axis=0), np.where(extent > 0, scale, 1))

    def transform(self, values: np.ndarray) -> np.ndarray:
        # Unscaled pixels stay bytes, which the trainer reads fastest.
        return values if isinstance(self.center, float) and self == Scaler() else self._standardize(values)

    def _standardize(self, values: np.ndarray) -> np.ndarray:
        return (convert_to_float(values) - self.center) / self.scale

    def inverse_transform(self, scaled: np.ndarray) -> np.ndarray:
        return scaled.astype(np.float64) * self.scale + self.center


class Feature(NamedTuple):
    """One column of an encoded table."""

    source: int
    """The index of the input column that it is derived from."""
    name: str
    is_reference: bool = False
    """Whether it indicates the most frequent level, the reference of a coefficient table."""


class Encoder:
    """Imputes and scales numbers, one-hot encodes levels and missing values, and adds the phases of dates."""

    def __init__(
        self, dataset: SupervisedDataset, train_inputs: np.ndarray, scaling: str, max_levels: int
    ) -> None:
        excluded = {*dataset.levels, *dataset.cyclic_dates}
        self._numeric_columns = [column for column in range(len(dataset.names)) if column not in excluded]
        self._cycles = [
            (column, name)
            for column in dataset.dates
            for name, days in _PERIOD_DAYS.items()
            if _covers_period(train_inputs[:, column], days)
        ]
        self.features = [Feature(column, dataset.names[column]) for column in self._numeric_columns]
        self.features += [
            Feature(column, f"{dataset.names[column]}: {name} ({wave})")
            for column, name in self._cycles
            for wave in ("sine", "cosine")
        ]
        numbers = self._append_phases(train_inputs)
        self._medians = np.array([_compute_median(values[~np.isnan(values)]) for values in numbers.T])
        self._scaler = Scaler.fit(self._impute(numbers), scaling)
        self._columns_with_missing = [
            column for column in self._numeric_columns if np.isnan(train_inputs[:, column]).any()
        ]
        self.features += [
            Feature(column, f"{dataset.names[column]} is missing") for column in self._columns_with_missing
        ]

        self._indicators = {}
        self.truncated_columns: list[int] = []  # those whose rarest levels share one indicator
        max_affordable_levels = max(
            _MAX_INDICATOR_CELLS // (len(train_inputs) * max(len(dataset.levels), 1)), 8
        )
        for column, levels in dataset.levels.items():
            codes = get_level_codes(train_inputs, column)
            one_hot = OneHotEncoder(
                max_categories=min(max_levels, max_affordable_levels),
                handle_unknown="infrequent_if_exist",
                sparse_output=False,
            ).fit(codes)
            # A lookup table with one row per code, starting at -1 for missing values.
            table = one_hot.transform(np.arange(-1, len(levels) + 1)[:, None])
            counts = np.bincount(codes[:, 0] + 1, minlength=len(table)) @ table
            kept_indices = [1 - counts.argmax()] if len(counts) == 2 else list(range(len(counts)))
            self._indicators[column] = table[:, kept_indices]
            if len(np.unique(codes)) > len(counts):
                self.truncated_columns.append(column)
            for index in kept_indices:
                code_indices = np.flatnonzero(table[:, index])
                level = ["(missing)", *levels][code_indices[0]] if len(code_indices) == 1 else "(rare levels)"
                name = f"{dataset.names[column]} = {level}"
                self.features.append(Feature(column, name, bool(index == counts.argmax())))
        self.sources = np.array([feature.source for feature in self.features], dtype=int)

    def transform(self, inputs: np.ndarray) -> np.ndarray:
        numbers = self._scaler.transform(self._impute(self._append_phases(inputs)))
        blocks = [numbers, np.isnan(inputs[:, self._columns_with_missing])]
        blocks += [
            table[get_level_codes(inputs, column)[:, 0] + 1] for column, table in self._indicators.items()
        ]
        return np.ascontiguousarray(np.hstack(blocks, dtype=np.float64))

    def _impute(self, numbers: np.ndarray) -> np.ndarray:
        np.copyto(numbers, self._medians, where=np.isnan(numbers))  # `numbers` is already a copy
        return numbers

    def _append_phases(self, inputs: np.ndarray) -> np.ndarray:
        angles = [2 * np.pi * (inputs[:, column] / _PERIOD_DAYS[name] % 1) for column, name in self._cycles]
        waves = [wave(angle) for angle in angles for wave in (np.sin, np.cos)]
        numbers = inputs.take(np.array(self._numeric_columns, dtype=int), axis=1).astype(
            np.float64, copy=False
        )
        return np.column_stack([numbers, *waves]) if waves else numbers


def _compute_median(present: np.ndarray) -> float:
    return float(np.median(present)) if len(present) else 0.0


def get_level_codes(inputs: np.ndarray, column: int) -> np.ndarray:
    return np.nan_to_num(inputs[:, [column]], nan=-1).astype(np.int64)


def _covers_period(days: np.ndarray, length: float) -> bool:
    """Whether the dates span at least two periods of `length` days, and differ in their phase."""
    days = days[~np.isnan(days)]
    if not len(days) or np.ptp(days) < 2 * length:
        return False
    return bool(abs(np.exp(2j * np.pi * days / length).mean()) < 0.99)
