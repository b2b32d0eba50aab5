"""The difference between two models' mean test scores.

More repeats reduce the variance that seeds and splits cause, but not the variance that comes from sampling
the data set. Each test therefore includes a sampling variance that does not depend on the number of repeats.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike
lazy from scipy import special

from seedbed.stats.intervals import Estimate, compute_t_quantile, drop_non_finite

# A few accuracies often differ by the same amount, which says little about their variance. Six is the
# smallest sample in which a sign test is significant.
MIN_EQUAL_DIFFERENCES = 6
ROUNDING_TOLERANCE = 1e-12


class Difference(NamedTuple):
    """An estimate and the components of its variance. Fields may be arrays that broadcast together."""

    mean: float
    repeat_variance: float
    """The variance of one repeat's difference."""
    n: int
    """The number of repeats."""
    overlap_correction: float = 0
    """The sampling variance of resampled splits, as a multiple of `repeat_variance`."""
    dof_per_repeat: float = 1
    """The degrees of freedom (dof) that each repeat after the first adds to `repeat_variance`."""
    group_dof: float = np.inf
    """The limit that the data set's number of groups sets on those degrees of freedom."""
    test_set_variance: float = 0
    """The sampling variance of a fixed test set."""
    test_set_dof: float = np.inf

    def project(self, repeats: Any) -> tuple[np.ndarray, np.ndarray]:
        """The standard error and Satterthwaite's degrees of freedom after `repeats`; NaN if too few."""
        repeats = np.asarray(repeats, dtype=np.float64)
        with np.errstate(all="ignore"):
            from_repeats = self.repeat_variance * (1 / repeats + self.overlap_correction)
            variance = from_repeats + self.test_set_variance
            is_constant = np.sqrt(variance) <= ROUNDING_TOLERANCE * np.abs(self.mean)
            share = np.where(is_constant, 1, from_repeats / variance)
            inverse_dof = 1 / (self.dof_per_repeat * (repeats - 1)) + 1 / self.group_dof
            dof = 1 / (share**2 * inverse_dof + (1 - share) ** 2 / self.test_set_dof)
        has_enough_repeats = repeats >= np.where(is_constant, MIN_EQUAL_DIFFERENCES, 2)
        return np.where(has_enough_repeats, np.sqrt(variance), np.nan), dof

    def compute_p_value(self, repeats: Any) -> np.ndarray:
        """Two-sided, for the null hypothesis of no difference."""
        standard_error, dof = self.project(repeats)
        return 2 * special.stdtr(dof, -_compute_t_statistic(np.abs(self.mean), standard_error))

    def compute_equivalence_p_value(self, margin: Any, repeats: Any) -> np.ndarray:
        """The larger p-value of two one-sided tests (TOST) of `|difference| >= margin`."""
        standard_error, dof = self.project(repeats)
        return special.stdtr(dof, _compute_t_statistic(np.abs(self.mean) - margin, standard_error))

    @property
    def standard_error(self) -> float:
        return float(self.project(self.n)[0])

    @property
    def p_value(self) -> float:
        return float(self.compute_p_value(self.n))

    @property
    def estimate(self) -> Estimate:
        standard_error, dof = self.project(self.n)
        half_width = float(compute_t_quantile(dof) * standard_error)
        return Estimate(self.mean, self.mean - half_width, self.mean + half_width, self.n)


def _compute_t_statistic(value: Any, standard_error: np.ndarray) -> np.ndarray:
    with np.errstate(all="ignore"):
        return np.where((value == 0) & (standard_error == 0), 0, value / standard_error)


def compare_resampled(
    differences: ArrayLike, test_train_ratio: float, group_count: float = np.inf
) -> Difference:
    """Nadeau and Bengio's corrected t-test for random splits; `test_train_ratio=0` gives the naive t-test.

    For repeated K-fold cross-validation, pass every fold's difference and the ratio 1 / (K - 1).
    """
    mean, variance, n = _compute_moments(differences)
    return Difference(mean, variance, n, test_train_ratio, group_dof=max(group_count - 1, 1))


def compare_unpaired(scores: ArrayLike, baseline_scores: ArrayLike, test_train_ratio: float) -> Difference:
    """Welch's t-test, with the resampling correction applied to each sample."""
    means, variances, counts = np.transpose([_compute_moments(scores), _compute_moments(baseline_scores)])
    mean, n = float(means[0] - means[1]), int(counts.min())
    if n < 2 or not variances.any():
        return Difference(mean, float(variances.sum()), n, test_train_ratio)
    repeat_variance = n * np.sum(variances / counts)
    components = variances * (1 / counts + test_train_ratio)
    dof = 1 / np.sum((components / components.sum()) ** 2 / (counts - 1))
    correction = test_train_ratio * variances.sum() / repeat_variance
    return Difference(mean, repeat_variance, n, correction, dof_per_repeat=dof / (n - 1))


class Partition(NamedTuple):
    """A division of a fixed test set into blocks."""

    jackknife: np.ndarray
    """Repeats x blocks: the difference on the test set without that block."""
    is_serial: bool = False
    """The blocks are consecutive in time, and may be autocorrelated."""


def compare_on_fixed_test_set(
    differences: ArrayLike, partitions: Sequence[Partition], test_train_ratio: float
) -> Difference:
    """For repeats that share one test set. The variances of crossed partitions (time and group) are added.

    Blocks show only the sampling variance of the test rows. That of the training rows is taken to be
    `test_train_ratio` times as large, which is its size when the models differ only by estimation error.
    """
    variances, dofs = np.transpose([_estimate_block_variance(partition) for partition in partitions])
    if len(partitions) > 1:
        # Noise from the groups masks part of the periods' autocorrelation. Doubling the periods' variance
        # holds the level in benchmarks/false_winners.py.
        variances *= [1 + partition.is_serial for partition in partitions]
    variance = float(variances.sum()) * (1 + test_train_ratio)
    return compare_resampled(differences, 0)._replace(test_set_variance=variance, test_set_dof=dofs.min())


def _estimate_block_variance(partition: Partition) -> tuple[float, float]:
    """The variance of the mean that is due to blocks, and its degrees of freedom.

    Seeds and blocks are crossed random effects in a two-way analysis of jackknife pseudo-values.
    """
    jackknife = partition.jackknife[np.isfinite(partition.jackknife).any(axis=1)]
    repeat_count, block_count = jackknife.shape
    if repeat_count < 2 or block_count < 2 or not np.isfinite(jackknife).all():
        return np.nan, np.nan
    deviations = (block_count - 1) * (jackknife.mean(axis=1, keepdims=True) - jackknife)
    block_effects = deviations.mean(axis=0)
    interaction = np.sum((deviations - block_effects) ** 2) / ((repeat_count - 1) * (block_count - 1))
    variance = max(np.mean(block_effects**2) - interaction / repeat_count * (1 - 1 / block_count), 0)
    effective_count = (
        _count_effective_blocks(block_effects) if partition.is_serial and variance else block_count
    )
    return variance / (effective_count - 1), max(effective_count - 1, 1)


def _count_effective_blocks(block_effects: np.ndarray) -> float:
    """The number of independent blocks whose mean has the variance of the mean of these AR(1) blocks."""
    count = len(block_effects)
    sample = block_effects[1:] @ block_effects[:-1] / (block_effects @ block_effects)
    # The sample autocorrelation is biased by -(1 + 4r) / count, and an underestimate costs more than an
    # overestimate gains. These larger constants hold the level in benchmarks/false_winners.py.
    autocorrelation = np.clip(sample + (2 + 10 * sample) / count, 0, 0.99)
    indices = np.arange(count)
    return float(1 / np.mean(autocorrelation ** np.abs(indices[:, None] - indices)))


def _compute_moments(values: ArrayLike) -> tuple[float, float, int]:
    """The mean, variance and number of the finite values."""
    sample = drop_non_finite(values)
    n = len(sample)
    return float(sample.mean()) if n else np.nan, float(sample.var(ddof=1)) if n > 1 else np.nan, n
