"""A ridge regression that stands in for any model while features are chosen and learned."""

from collections.abc import Callable

import numpy as np

MAX_PROXY_ROWS = 5000
PROXY_PENALTY = 0.01  # per training row


def encode_targets(y: np.ndarray, class_count: int) -> np.ndarray:
    """A regression target is one column, as is the positive class of two; more classes are one-hot."""
    return np.eye(class_count)[y][:, class_count == 2 :] if class_count else y[:, None].astype(float)


def fit_proxy(x_train: np.ndarray, targets: np.ndarray) -> Callable[[np.ndarray], np.ndarray]:
    """Returns the prediction function. The inputs are standardized."""
    center, scale = x_train.mean(axis=0), x_train.std(axis=0) + 1e-12
    design, intercepts = (x_train - center) / scale, targets.mean(axis=0)
    centered, penalty = targets - intercepts, PROXY_PENALTY * len(design)
    if len(design) < design.shape[1]:  # the dual problem is the smaller one
        slopes = design.T @ np.linalg.solve(design @ design.T + penalty * np.eye(len(design)), centered)
    else:
        slopes = np.linalg.solve(design.T @ design + penalty * np.eye(design.shape[1]), design.T @ centered)
    limits = np.abs(x_train - center).max(axis=0)
    return lambda x: np.clip(x - center, -limits, limits) / scale @ slopes + intercepts


def compute_residuals(x: np.ndarray, is_used: np.ndarray, targets: np.ndarray) -> np.ndarray:
    """Of a fit on the columns where `is_used`. It works in blocks, so that a long table is not copied."""
    step = -(-len(x) // MAX_PROXY_ROWS)
    predict = fit_proxy(x[::step][:, is_used], targets[::step])
    return targets - np.vstack([predict(block[:, is_used]) for block in np.array_split(x, step)])
