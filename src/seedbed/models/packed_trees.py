"""Evaluating a LightGBM model on many rows, 2 to 15 times as fast as LightGBM does.

LightGBM follows one row through one tree at a time, and mispredicts most branches. Here the rows that reach a
node are a bit mask, so one NumPy operation applies a split to all rows in many trees.
"""

import re
from collections.abc import Iterator
from typing import Any

import numpy as np

_MAX_LEAVES = 256  # a leaf's index is one byte
_BLOCK_ROWS = 25_600
_BLOCK_NODES = 512  # the masks of a block of trees stay in cache


def _parse_field(model_text: str, name: str, dtype: Any) -> np.ndarray:
    """The values of all trees, concatenated."""
    return np.array(" ".join(re.findall(rf"\n{name}=(.*)", model_text)).split(), dtype=dtype)


def pack_trees(model_text: str) -> PackedTrees | None:
    """None if a tree has too many leaves."""
    return (
        PackedTrees(model_text) if _parse_field(model_text, "num_leaves", int).max() <= _MAX_LEAVES else None
    )


class PackedTrees:
    """The trees of `Booster.model_to_string`, for numeric inputs without missing values."""

    def __init__(self, model_text: str) -> None:
        (self._output_count,) = _parse_field(model_text, "num_tree_per_iteration", int)
        leaf_counts = _parse_field(model_text, "num_leaves", int)
        self._width = width = leaf_counts.max()
        is_split = np.arange(width - 1) < leaf_counts[:, None] - 1

        def pad_splits(values: np.ndarray, fill: int) -> np.ndarray:
            padded = np.full(is_split.shape, fill)
            padded[is_split] = values
            return padded

        # A child is a split's index, or -1 - a leaf's. Padding points at the unused index between the two.
        self._left, self._right = (
            pad_splits(_parse_field(model_text, name, int), width - 1)
            for name in ("left_child", "right_child")
        )
        columns = _parse_field(model_text, "split_feature", int)
        thresholds = _parse_field(model_text, "threshold", float)
        conditions = np.zeros(len(columns), dtype=int)
        self._thresholds: dict[int, np.ndarray] = {}
        offset = 0
        for column in np.unique(columns).tolist():
            self._thresholds[column], indices = np.unique(thresholds[columns == column], return_inverse=True)
            conditions[columns == column] = offset + indices
            offset += len(self._thresholds[column])
        self._conditions = pad_splits(conditions, 0)

        is_leaf = np.arange(width) < leaf_counts[:, None]
        is_linear = "\nleaf_const=" in model_text
        self._values = np.zeros(is_leaf.shape)
        self._values[is_leaf] = _parse_field(model_text, "leaf_const" if is_linear else "leaf_value", float)
        self._slopes: list[dict[int, np.ndarray]] = [{} for _ in leaf_counts]
        """For each tree: column -> each leaf's coefficient."""
        if is_linear:
            for (tree, leaf), column, slope in zip(
                np.argwhere(is_leaf).repeat(_parse_field(model_text, "num_features", int), axis=0).tolist(),
                _parse_field(model_text, "leaf_features", int).tolist(),
                _parse_field(model_text, "leaf_coeff", float).tolist(),
                strict=True,
            ):
                self._slopes[tree].setdefault(column, np.zeros(width))[leaf] = slope

    def compute_scores(self, x: np.ndarray) -> np.ndarray:
        """LightGBM's raw scores, as outputs x rows."""
        blocks = np.split(x, range(_BLOCK_ROWS, len(x), _BLOCK_ROWS))
        return np.hstack([self._score_block(block) for block in blocks])

    def _score_block(self, x: np.ndarray) -> np.ndarray:
        columns = {column: x[:, column].astype(np.float64) for column in self._thresholds}
        scores, term = np.zeros((self._output_count, len(x))), np.empty(len(x))
        for tree, leaf_bytes in enumerate(self._iterate_leaves(columns, len(x))):
            leaves, total = leaf_bytes.astype(np.intp), scores[tree % self._output_count]
            total += self._values[tree].take(leaves, out=term, mode="clip")  # the mode skips bounds checks
            for column, slopes in self._slopes[tree].items():
                total += np.multiply(slopes.take(leaves, out=term, mode="clip"), columns[column], out=term)
        return scores

    def _iterate_leaves(self, columns: dict[int, np.ndarray], row_count: int) -> Iterator[np.ndarray]:
        """For each tree, the index of each row's leaf."""
        byte_count = -(-row_count // 8)
        masks = [np.empty((0, byte_count), np.uint8)]
        for column, thresholds in self._thresholds.items():
            bins = thresholds.searchsorted(columns[column]).astype(np.min_scalar_type(len(thresholds)))
            masks.append(np.packbits(bins > np.arange(len(thresholds), dtype=bins.dtype)[:, None], axis=1))
        is_above, width = np.concatenate(masks), self._width
        tree_count = _BLOCK_NODES // width
        for start in range(0, len(self._values), tree_count):
            trees = slice(start, start + tree_count)
            left, right, conditions = self._left[trees], self._right[trees], self._conditions[trees]
            reached, indices = np.zeros((2 * width, len(left), byte_count), np.uint8), np.arange(len(left))
            reached[0] = 255
            for split in range(width - 1):  # a parent precedes its children
                goes_right = is_above[conditions[:, split]] & reached[split]
                reached[right[:, split], indices] = goes_right
                reached[left[:, split], indices] = goes_right ^ reached[split]
            leaves = np.zeros((len(left), row_count), np.uint8)
            for bit in reversed(range(int(width - 1).bit_length())):
                has_bit = np.bitwise_or.reduce(reached[-1 - np.flatnonzero(np.arange(width) >> bit & 1)])
                leaves += leaves
                leaves |= np.unpackbits(has_bit, axis=1, count=row_count)
            yield from leaves
