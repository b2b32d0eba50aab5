"""Conversion between a typed frame and the numeric matrix of unscaled inputs."""

from dataclasses import dataclass, field

import numpy as np
lazy import pandas as pd

_MICROSECONDS_PER_DAY = 86_400e6


@dataclass(frozen=True)
class InputSchema:
    """The names and types of the inputs. It holds plain data only, so a stored model can include it."""

    names: list[str]
    levels: dict[int, list[str]] = field(default_factory=dict)
    dates: tuple[int, ...] = ()
    pixel_max: float | None = None
    """The value of a white pixel, if the inputs are an image."""

    @classmethod
    def infer(cls, frame: pd.DataFrame, names: list[str], pixel_max: float | None = None) -> InputSchema:
        kinds = [dtype.kind for dtype in frame.dtypes[names]]
        levels = {i: sorted(frame[names[i]].dropna().unique()) for i, kind in enumerate(kinds) if kind == "O"}
        return cls(names, levels, tuple(i for i, kind in enumerate(kinds) if kind == "M"), pixel_max)

    def extract_inputs(self, frame: pd.DataFrame) -> np.ndarray:
        """Rows x inputs, with NaN for missing values. An unseen level gets the index after the last one."""
        if self.pixel_max is not None:
            pixels = np.ascontiguousarray(frame[self.names].to_numpy())
            return pixels if pixels.dtype == np.uint8 and self.pixel_max == 255 else pixels / self.pixel_max
        inputs = np.empty((len(frame), len(self.names)), order="F")
        for column, name in enumerate(self.names):
            values = frame[name]
            if column in self.levels:
                codes = pd.Index(self.levels[column]).get_indexer(values)
                codes = np.where(codes < 0, len(self.levels[column]), codes)
                inputs[:, column] = np.where(values.isna(), np.nan, codes)
            else:
                inputs[:, column] = convert_to_numbers(values)
        return np.ascontiguousarray(inputs)

    def build_frame(self, inputs: np.ndarray) -> pd.DataFrame:
        """The inverse of `extract_inputs`: floats, categoricals and dates. An unseen level is missing."""
        frame = pd.DataFrame(inputs / 255 if inputs.dtype == np.uint8 else inputs, columns=self.names)
        for column, levels in self.levels.items():
            codes = np.where(inputs[:, column] < len(levels), inputs[:, column], -1).astype(np.int64)
            frame[self.names[column]] = pd.Categorical.from_codes(codes, levels)
        for column in self.dates:
            microseconds = np.round(inputs[:, column] * _MICROSECONDS_PER_DAY)
            frame[self.names[column]] = pd.to_datetime(microseconds, unit="us")
        return frame


def convert_to_numbers(values: pd.Series) -> np.ndarray:
    """Floats with NaN for missing and infinite values; dates become days since 1970."""
    if values.dtype.kind == "M":
        return (values.to_numpy("datetime64[us]") - np.datetime64(0, "us")) / np.timedelta64(1, "D")
    numbers = values.to_numpy(np.float64, na_value=np.nan)
    return np.where(np.isfinite(numbers), numbers, np.nan)
