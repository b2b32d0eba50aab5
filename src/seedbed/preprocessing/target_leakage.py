"""Univariate predictive scores of the inputs, and which are high enough to suggest target leakage."""

import numpy as np
lazy import pandas as pd
lazy from sklearn.tree import DecisionTreeRegressor

from seedbed.preprocessing.supervised import SupervisedDataset

_MAX_SAMPLE_SIZE = 6000
_FOLD_COUNT = 3


def flag_target_leakage(scores: np.ndarray, class_count: int) -> np.ndarray:
    """A mask of the suspicious inputs. With two classes, 1% of mislabelled rows can lower a score by 0.1."""
    return scores >= {0: 0.975, 2: 0.88}.get(class_count, 0.94)


def compute_univariate_scores(dataset: SupervisedDataset) -> np.ndarray:
    """For each input, the share of the target's variance that it explains alone on held-out rows.

    Numbers are replaced by ranks, so monotone transformations do not change a score. The result only
    describes the table: no fit and no choice depends on it.
    """
    rows = _sample_rows(dataset)
    y = dataset.y[rows]
    outcome = np.eye(len(dataset.classes))[y] if dataset.classes else _compute_ranks(y)[:, None]
    outcome = outcome - outcome.mean(axis=0)
    if dataset.groups is None:
        folds = np.argsort(np.argsort(y, kind="stable")) % _FOLD_COUNT
    else:  # otherwise any column that identifies the group would appear to leak the target
        folds = np.unique(dataset.groups[rows], return_inverse=True)[1] % _FOLD_COUNT
    return np.array(
        [
            _compute_score(dataset.inputs[rows, column], outcome, folds, column in dataset.levels)
            for column in range(len(dataset.names))
        ]
    )


def _compute_ranks(values: np.ndarray) -> np.ndarray:
    """Ties get their mean rank. scipy's `rankdata` would add a quarter of a second of imports."""
    return pd.Series(values).rank().to_numpy()


def _sample_rows(dataset: SupervisedDataset) -> np.ndarray:
    rows = np.random.default_rng(0).permutation(len(dataset.y))
    if not dataset.classes:
        return rows[:_MAX_SAMPLE_SIZE]
    # Stratified, with at least 30 rows of each class that has them.
    counts = np.bincount(dataset.y)
    sample_sizes = np.maximum(counts * _MAX_SAMPLE_SIZE // len(rows), 30)
    return np.concatenate(
        [rows[dataset.y[rows] == label][:count] for label, count in enumerate(sample_sizes)]
    )


def _compute_score(values: np.ndarray, outcome: np.ndarray, folds: np.ndarray, has_levels: bool) -> float:
    codes = np.unique(values, return_inverse=True)[1]  # ranks, with missing values highest
    total = np.sum(outcome**2)
    if not (codes.any() and total and np.unique(folds).size == _FOLD_COUNT):
        return 0.0
    predict = _predict_level_means if has_levels else _predict_with_tree
    squared_error = sum(
        np.sum(
            (outcome[is_held_out] - predict(codes[~is_held_out], outcome[~is_held_out], codes[is_held_out]))
            ** 2
        )
        for is_held_out in (folds == fold for fold in range(_FOLD_COUNT))
    )
    score = max(1 - squared_error / total, 0.0)
    if has_levels:
        return float(score)
    # On a few rows a tree underfits a linear relation, and misplaces a perfect threshold by a row or two.
    if outcome.shape[1] <= 2:
        score = max(score, np.corrcoef(_compute_ranks(codes), outcome[:, 0])[0, 1] ** 2)
    if outcome.shape[1] == 1:
        return float(score)
    ranges = np.array(
        sorted((codes[is_member].min(), codes[is_member].max()) for is_member in (outcome > 0).T)
    )
    return 1.0 if (ranges[:-1, 1] < ranges[1:, 0]).all() else float(score)


def _predict_level_means(codes: np.ndarray, outcome: np.ndarray, query_codes: np.ndarray) -> np.ndarray:
    sums = np.zeros((max(codes.max(), query_codes.max()) + 1, outcome.shape[1]))
    np.add.at(sums, codes, outcome)
    return sums[query_codes] / np.maximum(np.bincount(codes, minlength=len(sums)), 1)[query_codes, None]


def _predict_with_tree(codes: np.ndarray, outcome: np.ndarray, query_codes: np.ndarray) -> np.ndarray:
    tree = DecisionTreeRegressor(
        max_leaf_nodes=max(16, 2 * outcome.shape[1]),
        min_impurity_decrease=min(10 / len(codes), 0.01) * outcome.var(axis=0).mean(),
        random_state=0,
    )
    return tree.fit(codes[:, None], outcome).predict(query_codes[:, None]).reshape(len(query_codes), -1)
