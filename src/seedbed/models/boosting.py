"""Gradient-boosted trees that stop on the same validation rows as a network."""

from typing import Any, Self

from pydantic import Field, PositiveInt

from seedbed.models.members import Averaging
from seedbed.protocols.model import FitTask, FittedModel, register_model
lazy from seedbed.models.boosting_fitting import fit_boosting

_REFERENCE_ROWS = 10_000
_MAX_LEARNING_RATE_MULTIPLIER = 2


@register_model("boosting")
class Boosting(Averaging):
    """Gradient-boosted trees, each fitted to the errors of those before it; `members` can add a forest."""

    ensemble_prior = 1.5

    learning_rate: float = Field(0.1, gt=0, le=1)
    """The shrinkage factor of each tree."""
    trees: PositiveInt = 500
    """The maximum number of boosting rounds."""
    leaves: int = Field(16, ge=2, le=131_072)
    """The maximum number of leaves of a tree."""
    leaf_rows: PositiveInt = 20
    """The minimum number of training rows in a leaf, capped at 5% of them."""
    column_share: float = Field(1.0, gt=0, le=1)
    """The fraction of inputs, drawn at random, that each split considers."""
    random_thresholds: bool = False
    """Try one random threshold for each input of a split, instead of all. This gives smoother fits."""
    linear_leaves: bool = False
    """Fit a ridge regression in each leaf, on the inputs of its splits, clipped to their training range."""
    forest_trees: PositiveInt | None = None
    """If set, do not boost: average this many independent trees, of any size, with random thresholds."""
    patience: PositiveInt | None = 10
    """Stop after this many rounds without a better validation loss; if null, grow all trees."""
    fit_to_rows: bool = False
    """With k = √(training rows / 10,000) > 1: `leaf_rows` times k, and up to k = 2 the learning rate times k
    and `patience` over k.
    """

    def scale_to_rows(self, row_count: int) -> Self:
        factor = max(row_count / _REFERENCE_ROWS, 1) ** 0.5 if self.fit_to_rows else 1
        multiplier = min(factor, _MAX_LEARNING_RATE_MULTIPLIER)
        changes = {
            "learning_rate": min(self.learning_rate * multiplier, 1),
            "leaf_rows": min(round(self.leaf_rows * factor), max(row_count // 20, 1)),
            "patience": self.patience and max(round(self.patience / multiplier), 1),
        }
        return self.model_copy(update=changes)

    def stops_early(self) -> bool:
        return bool(self.patience) and self.stop_fraction is None and self.forest_trees is None

    def needs_validation(self) -> bool:
        members = list(map(self._apply_changes, self.members)) or [self]
        is_stopped = any(member.stops_early() for member in members if member.member_weight != 0)
        return is_stopped or not self.has_fixed_weights() or super().needs_validation()

    def get_fixed_stopping_settings(self, rounds: int) -> dict[str, Any]:
        return {"patience": None, "trees": rounds} if self.stops_early() and not self.members else {}

    def estimate_seconds(self, rows: int, inputs: int) -> float:
        return min(len(self.members) or 1, 3) * (0.02 + rows * (inputs + 20) / 1e7)

    def fit(self, task: FitTask) -> FittedModel:
        return fit_boosting(self, task)
