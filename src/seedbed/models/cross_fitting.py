"""Out-of-fold validation predictions.

A model that selects an epoch, a candidate or weights on the validation rows scores too well on those rows.
Selecting on all folds but one and predicting the remaining fold removes that optimism, with no further fits.
Nested selections, such as epochs and then weights, must leave out the same fold, or its targets leak back in.
"""

from collections.abc import Iterable

import numpy as np

from seedbed.preprocessing.subsets import Subset
from seedbed.protocols.model import FitTask

FOLD_COUNT = 4
MIN_PROBABILITY = 1e-15
_MAX_ROW_LOSS = 1e290


def assign_validation_folds(
    validation: Subset, groups: np.ndarray | None, times: np.ndarray | None
) -> np.ndarray | None:
    """Each row's fold, such that dependent rows share one. `groups` and `times` cover the whole data set."""
    units = np.arange(len(validation.y))
    if groups is not None and np.ptp(groups[validation.rows]):
        units = np.unique(groups[validation.rows], return_inverse=True)[1]
    elif times is not None:
        ranks = times[validation.rows].argsort(kind="stable").argsort()
        units = ranks * min(FOLD_COUNT, len(ranks)) // len(ranks)
    return units % FOLD_COUNT if len(units) > 1 else None


def compute_row_losses(validation: Subset, predictions: np.ndarray) -> np.ndarray:
    """Each row's weighted squared error or log loss; infinite where its prediction is not finite."""
    predictions = np.asarray(predictions, dtype=np.float64)
    with np.errstate(over="ignore", invalid="ignore"):
        if predictions.ndim == 1:
            losses = (predictions - validation.y) ** 2
        else:
            losses = -np.log(
                np.maximum(predictions[np.arange(len(predictions)), validation.y], MIN_PROBABILITY)
            )
        losses = losses if validation.weights is None else losses * validation.weights
    return np.where(np.isfinite(losses), losses, np.inf)


def cross_fit_stages(task: FitTask, stages: Iterable[np.ndarray]) -> np.ndarray | None:
    """For each fold, the stage with the lowest loss on the other folds, as `FittedModel.out_of_fold`.

    `stages` yields validation predictions, such as one array per epoch. A stage that involves a selection
    itself is in the format of the result. `stages` is not consumed if `task.validation_folds` is None.
    """
    if task.validation_folds is None or task.validation is None:
        return None
    selector = StageSelector(task)
    for stage in stages:
        selector.add_stage(stage)
    return selector.out_of_fold


class StageSelector:
    """Tracks the stage with the lowest loss on all validation rows, and on those outside each fold."""

    def __init__(self, task: FitTask) -> None:
        assert task.validation is not None
        self._validation, folds = task.validation, task.validation_folds
        self._stage_dimensions = 2 if task.classes else 1
        fold_count = 0 if folds is None else folds.max() + 1
        self._is_other_fold = np.array([folds != fold for fold in range(fold_count)], dtype=np.float64)
        self._best_fold_losses = [np.inf] * fold_count
        self._selected: list[np.ndarray] = []
        self.stage_count = 0
        self.best_loss = np.inf
        self.best_stage = 1
        """Counted from 1. Stages that involve a selection themselves are not considered."""

    def add_stage(self, stage: np.ndarray) -> None:
        """`stage` is kept without a copy, so the caller must not modify it afterwards."""
        self.stage_count += 1
        if stage.ndim == self._stage_dimensions:
            row_losses = compute_row_losses(self._validation, stage)
            by_fold = [stage] * len(self._best_fold_losses)
            if (loss := row_losses.sum()) < self.best_loss:
                self.best_loss, self.best_stage = loss, self.stage_count
        else:
            by_fold = list(stage)
            row_losses = np.array([compute_row_losses(self._validation, each) for each in by_fold])
        if not by_fold:
            return
        self._selected = self._selected or by_fold
        # An infinite loss in the fold itself must not turn the others' sum into NaN.
        losses = np.vecdot(self._is_other_fold, np.minimum(row_losses, _MAX_ROW_LOSS))
        for fold, loss in enumerate(losses.tolist()):
            if loss < self._best_fold_losses[fold]:
                self._selected[fold], self._best_fold_losses[fold] = by_fold[fold], loss

    @property
    def out_of_fold(self) -> np.ndarray | None:
        return np.array(self._selected, dtype=np.float64) if self._selected else None


def broadcast_to_folds(predictions: np.ndarray, task: FitTask) -> np.ndarray:
    """Validation predictions in the format of `FittedModel.out_of_fold`, which they may have already."""
    folds = task.validation_folds
    assert folds is not None
    return np.broadcast_to(
        predictions, (folds.max() + 1, len(folds), *([task.classes] if task.classes else []))
    )


def select_held_out(by_fold: np.ndarray, folds: np.ndarray) -> np.ndarray:
    """From `FittedModel.out_of_fold`, each row's prediction by the fit that did not use the row's fold."""
    return by_fold[folds, np.arange(len(folds))]
