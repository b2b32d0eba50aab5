"""Confidence intervals for a mean, a median and a proportion."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
lazy from scipy import special

ALPHA = 0.05
INTERVAL_LEVELS = (ALPHA / 2, 1 - ALPHA / 2)
MIN_BOOTSTRAP_SIZE = 6
"""In a smaller sample, even the range undercovers."""


class Estimate(NamedTuple):
    value: float
    low: float
    high: float
    n: int
    """The sample size."""


def drop_non_finite(values: ArrayLike) -> np.ndarray:
    """The values without those of failed fits and undefined scores."""
    array = np.asarray(values, dtype=np.float64)
    return array[np.isfinite(array)]


def compute_t_quantile(degrees_of_freedom: ArrayLike) -> np.ndarray:
    return special.stdtrit(degrees_of_freedom, 1 - ALPHA / 2)


def estimate_mean(values: ArrayLike) -> Estimate:
    """Student's t interval."""
    sample = drop_non_finite(values)
    n = len(sample)
    mean = sample.mean() if n else np.nan
    half_width = compute_t_quantile(n - 1) * sample.std(ddof=1) / np.sqrt(n) if n > 1 else np.nan
    return Estimate(float(mean), float(mean - half_width), float(mean + half_width), n)


def estimate_median(values: ArrayLike) -> Estimate:
    """The distribution-free interval from order statistics, which requires at least six values."""
    sample = np.sort(drop_non_finite(values))
    n = len(sample)
    rank = int(np.sum(special.bdtr(np.arange(n), n, 0.5) <= ALPHA / 2))
    low, high = (sample[rank - 1], sample[n - rank]) if rank else (np.nan, np.nan)
    return Estimate(float(np.median(sample)) if n else np.nan, float(low), float(high), n)


def estimate_proportion(successes: float, n: int) -> Estimate:
    """Wilson's interval.

    Importing statsmodels' or scipy.stats' version takes 0.4 s in each analysis process. The tests compare
    this one with statsmodels'.
    """
    if n == 0:
        return Estimate(np.nan, np.nan, np.nan, 0)
    z, proportion = special.ndtri(1 - ALPHA / 2), successes / n
    center = (proportion + z**2 / (2 * n)) / (1 + z**2 / n)
    half_width = z * np.sqrt(proportion * (1 - proportion) / n + z**2 / (4 * n**2)) / (1 + z**2 / n)
    return Estimate(
        float(proportion), float(max(center - half_width, 0)), float(min(center + half_width, 1)), n
    )
