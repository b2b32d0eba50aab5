"""Comparison of several models over several data sets. Arrays are data sets x models; lower is better."""

import numpy as np
lazy from scipy import special, stats

from seedbed.stats.intervals import ALPHA, MIN_BOOTSTRAP_SIZE, compute_t_quantile, estimate_mean
from seedbed.stats.multiple_testing import adjust_holm

BOOTSTRAP_RESAMPLES = 2000
_SIGNIFICANT_DIGITS = 12


def compute_ranks(losses: np.ndarray) -> np.ndarray:
    """1 is best, and ties share their mean rank."""
    return stats.rankdata(_round_off(losses), axis=1)


def compute_relative_errors(errors: np.ndarray) -> np.ndarray:
    """Each error divided by the smallest on its data set; 1 or infinite where that is zero."""
    smallest = errors.min(axis=1, keepdims=True)
    with np.errstate(divide="ignore", invalid="ignore"):
        return np.where(errors == smallest, 1, errors / smallest)


def bootstrap_means(values: np.ndarray, minimum: float = -np.inf, maximum: float = np.inf) -> np.ndarray:
    """Rows: each column's mean over data sets, and the two ends of its percentile bootstrap interval.

    The percentiles are expanded to those of Student's t, since the plain ones undercover in small samples.
    If even the sample's range would undercover, it is Student's interval, clipped to `minimum` and `maximum`.
    """
    n = len(values)
    if n < MIN_BOOTSTRAP_SIZE:
        return np.clip(np.transpose([estimate_mean(column)[:3] for column in values.T]), minimum, maximum)
    tail = special.ndtr(-np.sqrt(n / (n - 1)) * compute_t_quantile(n - 1))
    result = stats.bootstrap(
        (values,),
        np.mean,
        n_resamples=BOOTSTRAP_RESAMPLES,
        batch=100,
        confidence_level=1 - 2 * max(tail, 1 / BOOTSTRAP_RESAMPLES),
        method="percentile",
        rng=np.random.default_rng(0),
    )
    return np.vstack([values.mean(axis=0), *result.confidence_interval])


def run_friedman_test(losses: np.ndarray) -> tuple[float, float]:
    """The tie-corrected statistic and its p-value; NaN for fewer than three models or two data sets."""
    ranks = compute_ranks(losses)
    if ranks.shape[0] < 2 or ranks.shape[1] < 3:
        return np.nan, np.nan
    if not np.ptp(ranks):
        return 0.0, 1.0
    result = stats.friedmanchisquare(*ranks.T)
    return float(result.statistic), float(result.pvalue)


def run_pairwise_tests(losses: np.ndarray) -> tuple[np.ndarray, ...]:
    """Models x models: Wilcoxon's p-values, their Holm adjustment over all pairs, and the outcomes.

    An outcome is 1 if the row's model is better, -1 if it is worse, and 0 unless both that test and
    Friedman's are significant.
    """
    model_count = losses.shape[1]
    p_values, p_holm, signs = np.ones((3, model_count, model_count))
    upper, losses = np.triu_indices(model_count, 1), _round_off(losses)
    signed_ranks = _compute_signed_ranks(losses.T[upper[0]], losses.T[upper[1]])
    p_values[upper] = p_values.T[upper] = _run_wilcoxon_tests(signed_ranks)
    p_holm[upper] = p_holm.T[upper] = adjust_holm(p_values[upper])
    signs[upper] = np.sign(signed_ranks.sum(axis=1))
    signs.T[upper] = -signs[upper]
    is_significant = (p_holm < ALPHA) & (not run_friedman_test(losses)[1] >= ALPHA)
    return p_values, p_holm, signs * is_significant


def _compute_signed_ranks(losses: np.ndarray, other_losses: np.ndarray) -> np.ndarray:
    """Pairs x data sets, with 0 for equal losses. Differences would be infinite where one model failed."""
    is_different = losses != other_losses
    differences = np.subtract(other_losses, losses, out=np.zeros(losses.shape), where=is_different)
    ranks = stats.rankdata(np.abs(_round_off(differences, digits=9)), axis=1)
    return np.sign(differences) * (ranks - np.sum(~is_different, axis=1, keepdims=True))


def _run_wilcoxon_tests(signed_ranks: np.ndarray) -> np.ndarray:
    """One p-value for each row. scipy's overhead is 1 ms a call, so rows with the same method share one."""
    magnitudes = np.sort(np.abs(signed_ranks), axis=1)
    sizes = np.count_nonzero(magnitudes, axis=1)
    has_ties = ((np.diff(magnitudes, axis=1) == 0) & (magnitudes[:, 1:] > 0)).any(axis=1)
    p_values = np.ones(len(signed_ranks))
    for size, is_tied in set(zip(sizes[sizes > 1], has_ties[sizes > 1], strict=True)):
        is_selected = (sizes == size) & (has_ties == is_tied)
        rows = signed_ranks[is_selected]
        # With ties, scipy's default enumerates permutations up to n = 13, which takes seconds for each row.
        method = "exact" if size <= 13 else "auto"
        p_values[is_selected] = stats.wilcoxon(
            rows[rows != 0].reshape(-1, size), method=method, axis=1
        ).pvalue
    return p_values


def find_clique_ends(mean_ranks: np.ndarray, outcomes: np.ndarray) -> np.ndarray:
    """For each model, the mean rank at which its bar in a critical-difference diagram ends, or NaN.

    A bar joins a maximal run of consecutively ranked models of which no two differ significantly.
    """
    order = np.argsort(mean_ranks, kind="stable")
    ordered = outcomes[np.ix_(order, order)]
    ends, previous_end = np.full(len(order), np.nan), 0
    for start in range(len(order)):
        end = max(start, previous_end)
        while end + 1 < len(order) and not ordered[start : end + 1, end + 1].any():
            end += 1
        if end > max(start, previous_end):
            ends[order[start]] = mean_ranks[order[end]]
        previous_end = end
    return ends


def compute_improvement_probabilities(losses: np.ndarray) -> np.ndarray:
    """From models x repeats on one data set: P(a repeat of the row's model beats one of the column's).

    A tie counts half. NaN marks a missing repeat, and infinity a failed one.
    """
    losses, is_present = _round_off(losses), ~np.isnan(losses)
    columns = []
    for baseline in losses:
        ordered = np.sort(baseline[~np.isnan(baseline)])
        beaten_by = sum(np.searchsorted(ordered, losses, side) for side in ("left", "right")) / 2
        columns.append(1 - np.mean(beaten_by / len(ordered), axis=1, where=is_present))
    return np.column_stack(columns)


def _round_off(values: np.ndarray, digits: int = _SIGNIFICANT_DIGITS) -> np.ndarray:
    """Round to significant digits, so that floating-point error does not break a tie."""
    with np.errstate(all="ignore"):
        scale = 10 ** (digits - np.ceil(np.log10(np.abs(values))))
        rounded = np.round(values * scale) / scale
    return np.where(np.isfinite(rounded), rounded, values)
