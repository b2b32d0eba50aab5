"""Training LightGBM boosters round by round, and their stored form."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import lightgbm
import numpy as np

from seedbed.models.packed_trees import PackedTrees, pack_trees
from seedbed.models.predictors import (
    ChainedPredictor,
    Clipping,
    Standardization,
    compute_log_softmax,
    expand_class_columns,
)
from seedbed.preprocessing.encoding import Scaler
from seedbed.protocols.model import FitTask

_MIN_PACKED_ROWS = 4000  # for fewer, parsing the trees takes longer than it saves
_ROWS_PER_BIN = 16
_BIN_COUNT_RANGE = (64, 255)
_COMMON_PARAMETERS = {
    "num_threads": 1,
    "verbosity": -1,
    "deterministic": True,
    "force_col_wise": True,  # otherwise LightGBM chooses by timing both layouts
    "metric": "none",
    "feature_pre_filter": False,  # lets boosters with different leaf sizes share the bins
    "bin_construct_sample_cnt": 30_000,
    "min_data_in_bin": 1,
}


@dataclass(frozen=True)
class TargetCoding:
    """Between a task's targets and LightGBM's, which are standardized or index the classes that occur."""

    scaler: Scaler
    seen: np.ndarray
    """The classes of the training rows; empty for regression."""
    classes: int

    @classmethod
    def fit(cls, y: np.ndarray, classes: int) -> TargetCoding:
        if classes:
            return cls(Scaler(), np.unique(y), classes)
        return cls(Scaler.fit(y, "standard"), np.empty(0, dtype=int), 0)

    def get_objective_parameters(self) -> dict[str, Any]:
        if len(self.seen) > 2:
            return {"objective": "multiclass", "num_class": len(self.seen)}
        return {"objective": "binary" if self.classes else "regression"}

    def encode(self, y: np.ndarray) -> np.ndarray:
        return self.seen.searchsorted(y) if self.classes else self.scaler.transform(y)

    def decode(self, outputs: np.ndarray) -> np.ndarray:
        if not self.classes:
            return self.scaler.inverse_transform(outputs)
        probabilities = np.array([1 - outputs, outputs]).T if outputs.ndim == 1 else outputs
        return expand_class_columns(probabilities, self.seen, self.classes)


class BinnedRows:
    """A task's rows in LightGBM's histogram bins, which all boosters of that task share."""

    def __init__(self, task: FitTask, has_linear_leaves: bool) -> None:
        train, validation = task.train, task.validation
        self._transform = None
        if has_linear_leaves:  # their penalty depends on the inputs' scale, and they would extrapolate
            clipping = Clipping(train.x.min(axis=0), train.x.max(axis=0))
            self._transform = ChainedPredictor(clipping, Standardization(Scaler.fit(train.x, "standard")))
            train = train._replace(x=self._transform(train.x))
            validation = validation and validation._replace(x=self._transform(validation.x))
        self.coding = TargetCoding.fit(train.y, task.classes)
        # On a small table, scanning the bins takes most of the time.
        bin_count = int(np.clip(len(train.y) // _ROWS_PER_BIN, *_BIN_COUNT_RANGE))
        self._parameters = (
            _COMMON_PARAMETERS
            | self.coding.get_objective_parameters()
            | {"max_bin": bin_count, "linear_tree": has_linear_leaves}
        )
        labels = self.coding.encode(train.y)
        self._train = lightgbm.Dataset(train.x, labels, weight=train.weights, params=self._parameters)
        self._validation = validation and self._train.create_valid(validation.x, params=self._parameters)

    def create_booster(self, parameters: dict[str, Any]) -> lightgbm.Booster:
        return lightgbm.Booster(self._parameters | parameters, self._train)

    def build_predictor(self, booster: lightgbm.Booster) -> Callable[[np.ndarray], np.ndarray]:
        """It predicts with the rounds that `booster` has now."""
        predictor = BoosterPredictor(booster, booster.current_iteration(), self.coding)
        return predictor if self._transform is None else ChainedPredictor(self._transform, predictor)

    def iterate_stages(self, booster: lightgbm.Booster) -> Iterator[np.ndarray]:
        """Add one round to `booster` per step, and yield its validation predictions."""
        assert self._validation is not None
        booster.add_valid(self._validation, "validation")
        stages = []

        def record_stage(outputs: np.ndarray, _: lightgbm.Dataset) -> list[Any]:
            stages.append(self.coding.decode(outputs))
            return []

        while True:
            booster.update()
            booster.eval_valid(record_stage)  # the public access to LightGBM's running predictions
            yield stages.pop()


@dataclass
class BoosterPredictor:
    """Stored as LightGBM's model text, which later versions of the library read."""

    booster: lightgbm.Booster
    rounds: int
    """LightGBM's count, which omits rounds that found no split."""
    coding: TargetCoding

    def __call__(self, x: np.ndarray) -> np.ndarray:
        if len(x) < _MIN_PACKED_ROWS or self._packed_trees is None:
            outputs = np.asarray(self.booster.predict(x, num_iteration=self.rounds, num_threads=1))
        else:
            scores = self._packed_trees.compute_scores(x)
            outputs = np.exp(compute_log_softmax(scores)).T if self.coding.classes else scores[0]
        return self.coding.decode(outputs)

    @cached_property
    def _packed_trees(self) -> PackedTrees | None:
        return pack_trees(self.booster.model_to_string(self.rounds))

    def __getstate__(self) -> dict[str, Any]:
        return {
            "booster": self.booster.model_to_string(self.rounds),
            "rounds": self.rounds,
            "coding": self.coding,
        }

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, booster=lightgbm.Booster(model_str=state["booster"]))
