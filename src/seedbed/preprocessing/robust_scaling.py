"""Input scalers that bound the influence of skewed columns and outliers.

skrub's SquashingScaler computes nearly the same as `RobustScaler`, but takes 2 to 6 times as long, and its
import longer than a fit. The tests compare the two.
"""

import numpy as np

from seedbed.preprocessing.encoding import convert_to_float

MAX_SAMPLE_ROWS = 20_000
_QUANTILE_COUNT = 65
_BLOCK_VALUES = 32_768  # the temporary arrays of a block stay in cache


def sample_rows(x: np.ndarray, max_rows: int = MAX_SAMPLE_ROWS) -> np.ndarray:
    """Evenly spaced rows."""
    return x[:: len(x) // max_rows + 1]


def find_numeric_columns(x: np.ndarray) -> np.ndarray:
    """A mask of the columns with more than two distinct values."""
    return ((x > x.min(axis=0)) & (x < x.max(axis=0))).any(axis=0)


def _scale_and_squash(x: np.ndarray, center: np.ndarray, scale: np.ndarray, limit: float) -> np.ndarray:
    scaled = np.clip((x - center) / scale, -1e6, 1e6).astype(np.float32)
    scaled /= np.sqrt(1 + (scaled / limit) ** 2)
    return scaled


class RobustScaler:
    """Centers on the median, scales by the interquartile range, and squashes into (-3, 3)."""

    def __init__(self, x: np.ndarray, with_ranks: bool) -> None:
        sample = convert_to_float(sample_rows(x))
        probabilities = np.linspace(0, 1, _QUANTILE_COUNT)
        quantiles = np.quantile(sample, probabilities, axis=0)
        minimum, low, self.median, high, maximum = quantiles[:: _QUANTILE_COUNT // 4]
        is_numeric = find_numeric_columns(sample)
        # Where most rows share a value, the quartiles coincide: use outer quantiles, and then the range.
        scale = np.maximum(high - low, (quantiles[-4] - quantiles[3]) / 4)
        for fallback in (quantiles[-2] - quantiles[1], maximum - minimum, np.inf):
            scale = np.where(scale > 0, scale, fallback)
        self.scale = np.where(is_numeric | (maximum == minimum), scale, maximum - minimum)
        self.rank_curves = []
        for column in np.flatnonzero(is_numeric).tolist() if with_ranks else ():
            values, tie_ids = np.unique(quantiles[:, column], return_inverse=True)
            ranks = 3 * (np.bincount(tie_ids, probabilities) / np.bincount(tie_ids) - 0.5)
            self.rank_curves.append((column, values, ranks))

    def __call__(self, x: np.ndarray) -> np.ndarray:
        x = convert_to_float(x)
        scaled = _scale_and_squash(x, self.median, self.scale, limit=3.0)
        ranks = [np.interp(x[:, column], values, ranks) for column, values, ranks in self.rank_curves]
        return np.hstack([scaled, np.array(ranks, dtype=np.float32).T]) if ranks else scaled


class SquashedStandardScaler:
    """Standardizes, and squashes beyond about 4 standard deviations. Indicators get a range of 1."""

    def __init__(self, x: np.ndarray) -> None:
        sample = convert_to_float(sample_rows(x))
        is_numeric = find_numeric_columns(sample)
        # Winsorizing keeps one extreme value from dominating the standard deviation.
        low = np.quantile(sample, 0.01, axis=0, method="higher")
        high = np.quantile(sample, 0.99, axis=0, method="lower")
        margin = np.where(high > low, high - low, np.inf)
        winsorized = np.clip(sample, low - margin, high + margin)
        extent = np.ptp(winsorized, axis=0)
        extent = np.where(extent > 0, extent, np.inf)  # a constant column becomes 0
        self.center = winsorized.mean(axis=0)
        self.scale = extent * np.where(is_numeric, ((winsorized - self.center) / extent).std(axis=0), 1)
        squashed = _scale_and_squash(sample, self.center, self.scale, limit=4.0)
        self.offset = squashed.mean(axis=0)
        self.gain = (1 / np.where(is_numeric, squashed.std(axis=0), 1)).astype(np.float32)

    def __call__(self, x: np.ndarray) -> np.ndarray:
        output, block_rows = np.empty(x.shape, np.float32), _BLOCK_VALUES // x.shape[1] + 1
        for start in range(0, len(x), block_rows):
            rows = slice(start, start + block_rows)
            squashed = _scale_and_squash(convert_to_float(x[rows]), self.center, self.scale, limit=4.0)
            np.multiply(squashed - self.offset, self.gain, out=output[rows])
        return output
