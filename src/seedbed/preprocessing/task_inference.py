"""Whether a target column calls for classification or regression."""

import numpy as np
import pandas as pd

from seedbed.io.column_names import split_words
from seedbed.preprocessing.name_hints import CLASS_WORDS, QUANTITY_WORDS

MAX_INFERRED_CLASSES = 10
_SAMPLE_SIZE = 5000
_MAX_INPUT_COUNT = 50


def infer_task(values: pd.Series, inputs: pd.DataFrame) -> tuple[str, str]:
    """The task that a column without missing values suggests, and the reason."""
    distinct_count = values.nunique()
    if distinct_count == 2:
        return "binary", "it has two values"
    if values.dtype.kind == "O":
        return "multiclass", f"it is text with {distinct_count:,} levels"
    if not has_few_integers(values):
        return "regression", f"it is a number with {distinct_count:,} different values"
    subject = f"its {distinct_count} whole numbers"
    words = set(split_words(str(values.name)))
    if bool(words & CLASS_WORDS) != bool(words & QUANTITY_WORDS):
        if words & CLASS_WORDS:
            return "multiclass", f"its name marks {subject} as class codes"
        return "regression", f"its name marks {subject} as a quantity"
    if distinct_count > 3:  # three classes are too often in order by chance
        is_peaked, linear_share = _has_count_distribution(values), _compute_linear_share(values, inputs)
        if is_peaked and (linear_share is None or linear_share >= 0.4):
            return "regression", f"{subject} are distributed like counts or ratings"
        if linear_share is not None and linear_share >= 0.85:
            return "regression", f"the inputs change in the order of {subject}"
    return "multiclass", f"it has only {distinct_count} values, all whole numbers, with no sign of an order"


def has_few_integers(values: pd.Series) -> bool:
    return values.nunique() <= min(MAX_INFERRED_CLASSES, len(values) / 5) and bool((values % 1 == 0).all())


def _has_count_distribution(values: pd.Series) -> bool:
    """Whether the frequencies have one mode and a thin tail, within sampling error."""
    roots = np.sqrt(values.value_counts().sort_index().to_numpy())  # each has a standard error of 0.5
    mode = roots.argmax()
    for flank in (roots[mode:], roots[mode::-1]):
        if np.max(flank - np.minimum.accumulate(flank)) > 2:
            return False
    tail = min(roots[0], roots[-1])
    return bool(tail < 0.6 * roots[mode] and roots[mode] - tail > 2.5)


def _compute_linear_share(values: pd.Series, inputs: pd.DataFrame) -> float | None:
    """The share of the between-class variance of the inputs that is linear in the class value.

    It is near 1 for a quantity and near 1 / (classes - 1) for codes. None if the classes do not differ.
    """
    rows = np.random.default_rng(0).permutation(len(values))[:_SAMPLE_SIZE]
    columns = inputs.iloc[rows, : min(_MAX_INPUT_COUNT, len(rows) // 10)]
    if columns.empty:
        return None
    ranks = columns.rank(na_option="bottom").to_numpy(np.float64)
    basis, singular_values, _ = np.linalg.svd(ranks - ranks.mean(axis=0), full_matrices=False)
    whitened = basis[:, singular_values > 1e-6 * singular_values[0]] * np.sqrt(len(rows))
    y = values.to_numpy(np.float64)[rows]
    indicators = y[:, None] == np.unique(y)
    degrees_of_freedom = whitened.shape[1] * (indicators.shape[1] - 1)
    between = np.sum((indicators.T @ whitened) ** 2 / indicators.sum(axis=0)[:, None]) - degrees_of_freedom
    if between <= 4 * np.sqrt(2 * degrees_of_freedom):
        return None
    centered = y - y.mean()
    return float((np.sum((centered @ whitened) ** 2) / (centered @ centered) - whitened.shape[1]) / between)
