"""The effect of seeds on a score: the sources of its variance, and the gain from selecting among them."""

from collections.abc import Mapping

import numpy as np
from numpy.typing import ArrayLike
lazy from scipy import special

from seedbed.stats.intervals import INTERVAL_LEVELS, Estimate, drop_non_finite

MONTE_CARLO_DRAWS = 2000


def compute_selection_probabilities(n: int, k: int) -> np.ndarray:
    """The probability that the best, second best, ... of `n` values is the best in a random subset of `k`."""
    ranks = np.arange(n - 1)
    return k / n * np.cumprod(np.append(1, np.maximum(n - k - ranks, 0) / (n - 1 - ranks)))


def compute_expected_maximum(values: np.ndarray, k: int) -> float:
    """The mean, over all subsets of `k` values, of the subset's maximum."""
    return float(compute_selection_probabilities(len(values), k) @ np.sort(values)[::-1])


def estimate_variance(values: ArrayLike) -> Estimate:
    """The sample variance, with a chi-squared interval whose degrees of freedom allow for kurtosis."""
    sample = drop_non_finite(values)
    variance, low, high = _compute_variance_quantiles(sample, INTERVAL_LEVELS).tolist()
    return Estimate(variance, low, high, len(sample))


def _compute_variance_quantiles(sample: np.ndarray, levels: ArrayLike) -> np.ndarray:
    """The sample variance, followed by its confidence limits at the one-sided `levels`."""
    n, levels = len(sample), np.asarray(levels)
    if n < 2 or sample.min() == sample.max():
        return np.full(len(levels) + 1, np.nan if n < 2 else 0.0)
    kurtosis = max(np.mean(((sample - np.median(sample)) / sample.std()) ** 4), 1)
    # A small sample that lacks the tail of a skewed distribution underestimates both its variance and its
    # kurtosis, so the upper limit needs the larger allowance. benchmarks/false_winners.py measures coverage.
    kurtosis *= 1 + np.where(levels > 0.5, 6, 2) / np.sqrt(n)
    dof = np.minimum(2 * n / (kurtosis - (n - 3) / (n - 1)), n - 1)
    return sample.var(ddof=1) * np.append(1, dof / special.chdtri(dof, levels))


def estimate_variance_shares(by_source: Mapping[str, np.ndarray]) -> dict[str, tuple[Estimate, Estimate]]:
    """For each source varied alone: its variance, and its share of the sum over sources.

    The sample `all`, in which every source varies, is divided by the same sum; its share differs from one
    where sources interact. Intervals of shares are propagated from those of the variances by Monte Carlo.
    """
    rng = np.random.default_rng(0)
    levels = (np.arange(MONTE_CARLO_DRAWS) + 0.5) / MONTE_CARLO_DRAWS
    draws = {
        source: _compute_variance_quantiles(drop_non_finite(values), rng.permutation(levels))
        for source, values in by_source.items()
    }
    total = sum(draws[source] for source in draws if source != "all")
    estimates = {}
    for source, values in by_source.items():
        variance = estimate_variance(values)
        with np.errstate(invalid="ignore", divide="ignore"):
            shares = draws[source] / total
            low, high = np.quantile(shares[1:], INTERVAL_LEVELS)
        estimates[source] = variance, Estimate(float(shares[0]), float(low), float(high), variance.n)
    return estimates
