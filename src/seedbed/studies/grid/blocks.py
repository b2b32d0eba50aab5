"""Scores on blocks of a test set that all repeats share, from which its sampling variance is estimated."""

from collections.abc import Collection

import numpy as np

from seedbed.metrics import scoring
from seedbed.preprocessing.subsets import Subset
from seedbed.preprocessing.supervised import SupervisedDataset
from seedbed.results.rows import Rows, build_score_rows
from seedbed.streams import Streams

MAX_BLOCKS = 20
MIN_PERIODS = 5


def assign_blocks(dataset: SupervisedDataset, rows: np.ndarray) -> dict[str, np.ndarray]:
    """For each kind of dependence among `rows` (time, group, or row for none), each row's block index."""
    partitions = {}
    if dataset.times is not None:
        partitions["time"] = _assign_consecutive_blocks(dataset.times[rows])
    if dataset.groups is not None:
        groups = dataset.groups[rows]
        if dataset.times is None or not _is_nested(groups, dataset.times[rows]):
            partitions["group"] = _assign_random_blocks(groups)
    return partitions or {"row": _assign_random_blocks(rows)}


def _is_nested(groups: np.ndarray, times: np.ndarray) -> bool:
    """Each group lies within one period, as copies of a row do, so blocks of periods already cover it."""
    _, first_indices, indices = np.unique(groups, return_index=True, return_inverse=True)
    return bool(np.all(times == times[first_indices][indices]))


def _assign_consecutive_blocks(times: np.ndarray) -> np.ndarray:
    """Rows of one period share a block, unless there are too few periods to estimate a variance from."""
    ranks = np.unique(times, return_inverse=True)[1]
    if ranks.max() + 1 < MIN_PERIODS:
        ranks = np.argsort(np.argsort(times, kind="stable"))
    count = int(ranks.max()) + 1
    return ranks * min(MAX_BLOCKS, count) // count


def _assign_random_blocks(units: np.ndarray) -> np.ndarray:
    distinct, indices = np.unique(units, return_inverse=True)
    return np.random.default_rng(0).permutation(len(distinct))[indices] % MAX_BLOCKS


def score_test_blocks(
    dataset: SupervisedDataset,
    test: Subset,
    predicted: np.ndarray,
    streams: Streams,
    metrics: Collection[str] = (),
    threshold: float = 0.5,
) -> list[Rows]:
    """`value` is the score on a block, and `jackknife` the score on all other blocks.

    The tests use `jackknife`: unlike `value`, it is defined and unbiased for ROC-AUC or RMSE on tiny blocks.
    """
    if not (dataset.has_fixed_test_set or streams.is_pinned("split")):
        return []
    pieces: list[Rows] = []
    for block_by, blocks in assign_blocks(dataset, test.rows).items():
        for scores, jackknife in scoring.compute_block_scores(
            test.y, predicted, len(dataset.classes), test.weights, blocks, metrics, threshold
        ):
            columns = {"block": len(pieces), "block_by": block_by, "jackknife": list(jackknife.values())}
            pieces.append({**columns, **build_score_rows("test", scores)})
    return pieces
