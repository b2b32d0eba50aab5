"""Detection of integer columns whose many values act on the target as levels, such as postal codes."""

from typing import TYPE_CHECKING

import numpy as np

from seedbed.preprocessing.proxy_model import compute_residuals, encode_targets

if TYPE_CHECKING:
    from seedbed.preprocessing.supervised import SupervisedDataset

MIN_CODE_COUNT = 100
"""Values that occur at least twice. A model can resolve fewer values from the number itself."""
MIN_VARIANCE_SHARE = 0.05
MIN_STANDARD_ERRORS = 6
_MIN_RECURRING_SHARE = 0.8
_SCREENED_ROWS, _MAX_TESTED_ROWS = 1000, 50_000


def find_code_columns(
    dataset: SupervisedDataset, train_rows: np.ndarray, train_y: np.ndarray
) -> dict[int, np.ndarray]:
    """Column index -> its sorted values in `train_rows`, for the numeric columns that hold codes."""
    if dataset.image_shape or len(train_rows) < 2 * MIN_CODE_COUNT:
        return {}
    sample = dataset.inputs[train_rows[:: -(-len(train_rows) // _SCREENED_ROWS)]]
    is_integer = (np.isnan(sample) | (sample == sample.round())).all(axis=0)
    is_candidate = is_integer & (np.ptp(np.nan_to_num(sample), axis=0) >= MIN_CODE_COUNT / 2)
    is_numeric = ~np.isin(np.arange(len(is_integer)), [*dataset.levels, *dataset.dates])
    step = -(-len(train_rows) // _MAX_TESTED_ROWS)
    rows, found, residuals = train_rows[::step], {}, None
    for column in np.flatnonzero(is_candidate & is_numeric).tolist():
        values = dataset.inputs[rows, column]
        _, codes, counts = np.unique(values, return_inverse=True, return_counts=True, equal_nan=False)
        if np.sum(counts > 1) <= MIN_CODE_COUNT:
            continue
        if dataset.times is not None and not _recurs_later(
            values[dataset.times[rows].argsort(kind="stable")]
        ):
            continue
        if residuals is None:
            x = np.nan_to_num(dataset.inputs[rows] - np.nan_to_num(sample).mean(axis=0))
            residuals = compute_residuals(
                x, is_numeric, encode_targets(train_y[::step], len(dataset.classes))
            )
        if _has_level_effects(codes[is_repeated := counts[codes] > 1], residuals[is_repeated]):
            values = dataset.inputs[train_rows, column]
            found[column] = np.unique(values[~np.isnan(values)])
    return found


def _has_level_effects(codes: np.ndarray, targets: np.ndarray) -> bool:
    """Whether the target means of adjacent values differ by more than noise, as no smooth function's do."""
    _, codes, counts = np.unique(codes, return_inverse=True, return_counts=True)
    means = np.column_stack([np.bincount(codes, target) / counts for target in targets.T])
    weights, degrees_of_freedom = 1 / (1 / counts[1:] + 1 / counts[:-1]), len(codes) - len(counts)
    # Without level effects both estimate the variance of the noise, as in von Neumann's ratio.
    noise = np.sum((targets - means[codes]) ** 2) / degrees_of_freedom
    roughness = np.sum(weights @ np.diff(means, axis=0) ** 2) / len(weights)
    standard_error = noise * np.sqrt(3 / len(weights) + 2 / degrees_of_freedom)
    level_variance = (roughness - noise) / (2 * weights.mean())
    return bool(
        roughness - noise > MIN_STANDARD_ERRORS * standard_error
        and level_variance > MIN_VARIANCE_SHARE * targets.var(axis=0).sum()
    )


def _recurs_later(values_by_time: np.ndarray) -> bool:
    """False for a counter of days or the like, whose effects a model could not use on later rows."""
    earlier, later = np.split(values := values_by_time[~np.isnan(values_by_time)], [len(values) * 4 // 5])
    return bool(np.isin(later, earlier).mean() >= _MIN_RECURRING_SHARE)
