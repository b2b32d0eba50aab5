"""Means under optional sample weights."""

lazy import numpy as np

type Weights = np.ndarray | None


def compute_mean(values: np.ndarray, weights: Weights) -> float:
    """Unlike `np.average`, it is NaN and raises nothing if the weights sum to zero."""
    if weights is not None:
        return np.sum(values * weights) / weights.sum()
    return np.float64(np.count_nonzero(values)) / values.size if values.dtype == bool else values.mean()
