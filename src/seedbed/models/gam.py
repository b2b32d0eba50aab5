"""A generalized additive model: a linear term for every input, plus a penalized spline for numeric ones."""

from dataclasses import replace

from pydantic import Field, PositiveFloat
lazy import numpy as np

from seedbed.protocols.model import FitTask, FittedModel, Model, register_model
lazy from seedbed.models.classifiers import fit_single_class
lazy from seedbed.models.penalized import build_solver
lazy from seedbed.models.row_blocks import list_row_blocks
lazy from seedbed.models.splines import GamPredictor, SplineBasis, fit_spline_basis
lazy from seedbed.preprocessing.subsets import Subset

_MAX_DESIGN_VALUES = 70_000_000
_MIN_SAMPLE_ROWS = 100_000


@register_model("gam")
class Gam(Model):
    """A generalized additive model: a sum of smooth curves, one per numeric input, without interactions."""

    penalty: PositiveFloat = 1.0
    """The L2 penalty that shrinks the cubic splines toward straight lines."""
    knots: int = Field(5, ge=2, le=50)
    """The number of knots of each spline, at the column's quantiles."""

    def estimate_seconds(self, rows: int, inputs: int) -> float:
        return 0.005 + min(rows * inputs, _MAX_DESIGN_VALUES / 4) / 2e7

    def fit(self, task: FitTask) -> FittedModel:
        if task.classes and (constant_fit := fit_single_class(task)):
            return constant_fit
        key = ("gam", self.knots)
        if key not in task.shared:
            basis = fit_spline_basis(task, self.knots)
            train = _expand_training_rows(basis, task.train)
            task.shared[key] = basis, build_solver(train, task.classes), len(train.y)
        basis, solver, row_count = task.shared[key]
        fitted = solver.fit(self.penalty)
        return replace(
            fitted, predict=GamPredictor(basis, fitted.predict), details={"rows_fitted": row_count}
        )


def _expand_training_rows(basis: SplineBasis, train: Subset) -> Subset:
    """The design matrix is held in memory, so a very long table is subsampled evenly."""
    row_count = len(train.y)
    max_rows = max(_MAX_DESIGN_VALUES // basis.width, _MIN_SAMPLE_ROWS)
    used = np.linspace(0, row_count - 1, min(row_count, max_rows)).round().astype(np.int64)
    design = np.empty((len(used), basis.width))
    for rows in list_row_blocks(*design.shape):
        design[rows] = basis.expand(train.x[used[rows]])
    weights = None if train.weights is None else train.weights[used]
    return Subset(design, train.y[used], train.rows[used], weights)
