"""A forest of extremely randomized trees, a member of `boosting`.

scikit-learn's forests spend more time on checks and dispatch than on the trees of a small table.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
import sklearn
from sklearn.tree import ExtraTreeRegressor

from seedbed.models.boosters import TargetCoding
from seedbed.protocols.model import FitTask

_PRIOR_TREES = 0.5  # the weight of the targets' mean, which keeps probabilities away from 0
_MAX_LEAF_VALUES = 30_000  # for each tree; this bounds the memory for many rows or classes


@dataclass(frozen=True)
class ForestPredictor:
    trees: list[Any]
    target_means: np.ndarray
    coding: TargetCoding

    def __call__(self, x: np.ndarray) -> np.ndarray:
        x = _convert_inputs(x)
        total = np.tile(_PRIOR_TREES * self.target_means, (len(x), 1))
        for tree in self.trees:
            total += tree.predict(x).reshape(total.shape)
        outputs = total / (len(self.trees) + _PRIOR_TREES)
        return self.coding.decode(outputs[:, 0] if outputs.shape[1] == 1 else outputs)


def fit_forest(task: FitTask, tree_count: int, leaf_rows: int, column_share: float) -> ForestPredictor:
    coding, weights = TargetCoding.fit(task.train.y, task.classes), task.train.weights
    labels = coding.encode(task.train.y)
    # The squared error of class indicators is the Gini impurity.
    targets = np.eye(len(coding.seen))[labels] if len(coding.seen) > 2 else labels[:, None].astype(np.float64)
    grower = ExtraTreeRegressor(
        min_samples_leaf=max(leaf_rows, targets.size // _MAX_LEAF_VALUES),
        max_features=float(column_share),
        random_state=np.random.RandomState(task.streams.seed("start") % 2**32),
    )
    x = _convert_inputs(task.train.x)
    with sklearn.config_context(skip_parameter_validation=True):
        trees = [grower.fit(x, targets, weights, check_input=False).tree_ for _ in range(tree_count)]
    return ForestPredictor(trees, np.average(targets, axis=0, weights=weights), coding)


def _convert_inputs(x: np.ndarray) -> np.ndarray:
    limit = float(np.finfo(np.float32).max) / 2
    return np.clip(x, -limit, limit, dtype=np.float64).astype(np.float32, order="C")
