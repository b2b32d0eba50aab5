"""The training, validation and test rows of one repeat.

Test rows are returned latest first if the data set has times, and else group by group if it has groups.
"""

from typing import NamedTuple

import numpy as np

from seedbed.errors import InputError
from seedbed.preprocessing.sampling import Sampling
from seedbed.preprocessing.supervised import SupervisedDataset
from seedbed.text import format_count, quote_text

_MIN_RETAINED_SHARE = 0.75


class SplitIndices(NamedTuple):
    train: np.ndarray
    validation: np.ndarray
    test: np.ndarray


def split_rows(
    dataset: SupervisedDataset, sampling: Sampling, rng: np.random.Generator, fold: int = 0
) -> SplitIndices:
    """Test rows first, then validation, then training, all from one order: shuffled, or latest first.

    A smaller `n_train` is therefore a subset of a larger one, with the same test rows. With
    `sampling.folds`, `rng` determines the partition and `fold` selects its test rows.
    """
    if sampling.folds:
        test, remaining = _select_fold(dataset, sampling, rng, fold)
        train, validation = _hold_out_validation(remaining, dataset, sampling)
    elif dataset.fixed_test is not None:
        train, validation, test = _split_predefined(dataset, dataset.fixed_test, sampling, rng)
    elif dataset.times is not None and dataset.groups is not None:
        train, validation, test = _split_by_group_and_time(dataset, dataset.groups, dataset.times, sampling)
    else:
        order = _order_rows(np.arange(len(dataset.y)), dataset, sampling, rng)
        test_count = _count_test_rows(len(order), sampling)
        test, remaining = _cut_order(order, test_count, dataset, 1 + sampling.has_validation())
        train, validation = _hold_out_validation(remaining, dataset, sampling)
    train = train[: sampling.n_train]
    if len(train) < (sampling.n_train or 2):
        raise InputError(
            f"after {len(test)} test and {len(validation)} validation rows, only {len(train)} of "
            f"{len(dataset.y)} rows are left for training, and {sampling.n_train or 2} are required"
        )
    return SplitIndices(train, validation, test)


def hold_out_rows(
    dataset: SupervisedDataset, rows: np.ndarray, share: float, rng: np.random.Generator
) -> np.ndarray:
    """About `share` of `rows`: the latest periods if there are times, and else whole groups."""
    sampling = Sampling(validation_share=share)
    return _hold_out_validation(_order_rows(rows, dataset, sampling, rng), dataset, sampling)[1]


def _count_test_rows(row_count: int, sampling: Sampling) -> int:
    return sampling.n_test or max(1, round(row_count * sampling.test_share))


def _count_validation_rows(row_count: int, sampling: Sampling) -> int:
    return sampling.n_validation or int(np.ceil(row_count * sampling.validation_share))


def _hold_out_validation(
    order: np.ndarray, dataset: SupervisedDataset, sampling: Sampling
) -> tuple[np.ndarray, np.ndarray]:
    validation, train = _cut_order(order, _count_validation_rows(len(order), sampling), dataset, 1)
    return train, validation


def _split_predefined(
    dataset: SupervisedDataset, is_test: np.ndarray, sampling: Sampling, rng: np.random.Generator
) -> SplitIndices:
    test = np.flatnonzero(is_test)[: sampling.n_test]
    if dataset.groups is not None:
        test = test[np.argsort(dataset.groups[test], kind="stable")]
    if dataset.fixed_validation is None:
        remaining = _order_rows(np.flatnonzero(~is_test), dataset, sampling, rng)
        return SplitIndices(*_hold_out_validation(remaining, dataset, sampling), test)
    train = _order_rows(np.flatnonzero(~is_test & ~dataset.fixed_validation), dataset, sampling, rng)
    return SplitIndices(train, np.flatnonzero(dataset.fixed_validation)[: sampling.n_validation], test)


def _select_fold(
    dataset: SupervisedDataset, sampling: Sampling, rng: np.random.Generator, fold: int
) -> tuple[np.ndarray, np.ndarray]:
    """The rows of one fold, and all others in an order from which validation rows can be cut."""
    fold_count = sampling.folds or 0
    if dataset.has_fixed_test_set:
        is_detected = dataset.split_decision.is_detected
        remedy = ", or set --split random to ignore the time order" if is_detected else ""
        raise InputError(
            f"folds={fold_count} requires exchangeable rows, and this split has one fixed test set. "
            f"{dataset.split_decision.reason} Remove --folds{remedy}."
        )
    order = _order_rows(np.arange(len(dataset.y)), dataset, sampling, rng)
    unit_count = len(order) if dataset.groups is None else dataset.groups.max() + 1
    if unit_count < fold_count:
        units = format_count(int(unit_count), "row" if dataset.groups is None else "group")
        raise InputError(f"folds={fold_count} exceeds the {units} of the data set")
    if dataset.groups is None:
        strata = _get_strata(dataset, sampling)
        # Assigned in rotation within each stratum, so its counts differ by at most one between folds.
        order = order if strata is None else order[np.argsort(strata[order], kind="stable")]
        is_test = np.arange(len(order)) % fold_count == fold
    else:
        is_test = np.zeros(len(order), dtype=bool)
        start = 0
        for index in range(fold + 1):
            later_count = fold_count - index - 1
            size = (len(order) - start) // (later_count + 1)
            size = len(_cut_order(order[start:], size, dataset, later_count)[0]) if later_count else size
            start += size
        is_test[start - size : start] = True
    return order[is_test], _order_rows(order[~is_test], dataset, sampling, rng.spawn(fold_count)[fold])


def _split_by_group_and_time(
    dataset: SupervisedDataset, groups: np.ndarray, times: np.ndarray, sampling: Sampling
) -> SplitIndices:
    """Cut the groups and the periods into three, and keep the rows for which the two cuts agree.

    The result does not depend on the repeat, like any other split by time.
    """
    row_count = len(times)
    test_count = _count_test_rows(row_count, sampling)
    validation_count = _count_validation_rows(row_count - test_count, sampling)
    counts = np.array([test_count, validation_count, max(row_count - test_count - validation_count, 0)])
    by_time = np.argsort(-times, kind="stable")
    # Late groups test, which retains the most rows. Ties, as in a balanced panel, are broken at random.
    mean_ranks = np.bincount(groups, np.unique(times, return_inverse=True)[1]) / np.bincount(groups)
    group_ranks = np.argsort(np.lexsort((np.random.default_rng(0).random(len(mean_ranks)), -mean_ranks)))
    by_group = np.argsort(group_ranks[groups], kind="stable")

    def assign_subsets(order: np.ndarray, units: np.ndarray, role: str, sizes: np.ndarray) -> np.ndarray:
        column = dataset.split_decision.get_column(role)
        test_end = _find_boundary(units[order], sizes[0], 1 + sampling.has_validation(), role, column)
        validation_end = test_end + _find_boundary(units[order[test_end:]], sizes[1], 1, role, column)
        return np.digitize(np.argsort(order), [test_end, validation_end])

    # Where groups span all periods, a subset retains the product of its two shares: hence the square root.
    for shares in (counts, np.sqrt(counts)):
        sizes = np.ceil(row_count * shares / shares.sum()).astype(np.int64)
        subsets = assign_subsets(by_time, times, "time", sizes)
        is_retained = subsets == assign_subsets(by_group, groups, "group", sizes)
        if is_retained.mean() >= _MIN_RETAINED_SHARE:
            break
    test, validation, train = (by_time[(is_retained & (subsets == i))[by_time]] for i in range(3))
    if not len(test) or (sampling.has_validation() and not len(validation)):
        raise InputError(
            "no held-out group has rows in the held-out periods; use only one of --group and --time. "
            f"{dataset.split_decision.reason}"
        )
    return SplitIndices(train, validation, test)


def _cut_order(
    order: np.ndarray, size: int, dataset: SupervisedDataset, later_subset_count: int
) -> tuple[np.ndarray, np.ndarray]:
    """The first rows and the others, cut as near to `size` as keeps each group or period whole."""
    role, units = ("group", dataset.groups) if dataset.times is None else ("time", dataset.times)
    if units is not None:
        column = dataset.split_decision.get_column(role)
        size = _find_boundary(units[order], size, later_subset_count, role, column)
    return order[:size], order[size:]


def _find_boundary(
    units: np.ndarray, size: int, later_subset_count: int, role: str, column: str | None
) -> int:
    """The index nearest to `size` at which `units` changes, leaving a unit for each later subset."""
    if not size:
        return 0
    boundaries = np.flatnonzero(np.diff(units)) + 1
    if len(boundaries) < later_subset_count:
        values = f"values in {quote_text(column)}" if column else "rows"
        raise InputError(
            f"a split by {role} requires at least {later_subset_count + 1} different {values}, "
            f"and there are {len(boundaries) + 1}"
        )
    boundaries = boundaries[: len(boundaries) - later_subset_count + 1]
    return int(boundaries[np.abs(boundaries - size).argmin()])


def _get_strata(dataset: SupervisedDataset, sampling: Sampling) -> np.ndarray | None:
    if not sampling.stratify:
        return None
    return dataset.y if dataset.strata is None and dataset.classes else dataset.strata


def _order_rows(
    rows: np.ndarray, dataset: SupervisedDataset, sampling: Sampling, rng: np.random.Generator
) -> np.ndarray:
    if dataset.times is not None:
        return rows[np.argsort(-dataset.times[rows], kind="stable")]
    strata = _get_strata(dataset, sampling)
    if dataset.groups is None:
        return _shuffle_rows(rows, strata, rng)
    group_count = dataset.groups.max() + 1
    if strata is not None:  # the stratum of a group is its rarest class
        rarity = np.argsort(np.argsort(-np.bincount(strata), kind="stable"))[strata]
        strata = np.zeros(group_count, dtype=np.int64)
        np.maximum.at(strata, dataset.groups, rarity)
    group_ranks = np.argsort(_shuffle_rows(np.arange(group_count), strata, rng))
    return rows[np.argsort(group_ranks[dataset.groups[rows]], kind="stable")]


def _shuffle_rows(rows: np.ndarray, strata: np.ndarray | None, rng: np.random.Generator) -> np.ndarray:
    """A random order; with `strata`, one in which every slice has their overall proportions."""
    rows = rng.permutation(rows)
    if strata is None:
        return rows
    labels, position = strata[rows], np.empty(len(rows))
    for label, count in enumerate(np.bincount(labels)):
        # A class with one row comes last, among the training rows: no model could predict it unseen.
        position[labels == label] = (np.arange(count) + rng.random()) / count + (count == 1)
    return rows[np.argsort(position)]
