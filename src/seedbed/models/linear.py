"""Ordinary least squares and logistic regression. Collinear inputs give the minimum-norm solution."""

from dataclasses import replace
from typing import Any

lazy import numpy as np

from seedbed.protocols.model import FitTask, FittedModel, Model, register_model
lazy from seedbed.models.classifiers import fit_single_class
lazy from seedbed.models.logistic import LogisticSolver
lazy from seedbed.models.penalized import build_solver
lazy from seedbed.models.predictors import ChainedPredictor, FloatConversion
lazy from seedbed.models.principal_components import fit_principal_components
lazy from seedbed.preprocessing.subsets import Subset

_STRICT_TOLERANCE = 1e-10
_MAX_SCORE_CHANGE = 0.5  # in log odds, between the two tolerances
_SEPARATION_PENALTY = 1e-3


@register_model("linear")
class Linear(Model):
    """Ordinary least squares, or logistic regression for classes: one coefficient per input."""

    def estimate_seconds(self, rows: int, inputs: int) -> float:
        return 0.003 + rows * inputs * (inputs + 150) / 7e9

    def fit(self, task: FitTask) -> FittedModel:
        if task.classes and (constant_fit := fit_single_class(task)):
            return constant_fit
        convert = FloatConversion()
        x = convert(task.train.x)
        # Orthogonal inputs leave the predictions unchanged, and avoid the rounding errors of collinear ones.
        components = fit_principal_components(x, task.train.weights)
        train = task.train._replace(x=components.transform(x))
        fitted = _fit_logistic(train, task.classes) if task.classes else build_solver(train, 0).fit(0)
        predictor: Any = fitted.predict
        if task.classes:
            predictor = replace(predictor, scores=components.compose(predictor.scores))
        else:
            predictor = components.compose(predictor)
        details = {"rank": train.x.shape[1] + 1}
        return replace(fitted, predict=ChainedPredictor(convert, predictor), details=details)


def _fit_logistic(train: Subset, classes: int) -> FittedModel:
    solver = LogisticSolver(train.x, train.y, train.weights, classes)
    first: Any = solver.fit(0).predict
    fitted = solver.fit(0, _STRICT_TOLERANCE)
    second: Any = fitted.predict
    if np.abs(second.scores(train.x) - first.scores(train.x)).max() < _MAX_SCORE_CHANGE:
        return fitted
    # Some rows are separated, so the scores diverge and the solver's stopping point is arbitrary.
    # A vanishing penalty selects the widest margin instead.
    fitted = LogisticSolver(train.x, train.y, train.weights, classes).fit(_SEPARATION_PENALTY)
    if (second(train.x).argmax(axis=1) == train.y).all():
        reason = "the inputs separate the training classes, so the likelihood has no finite maximum"
        return replace(fitted, status="not_converged", reason=reason)
    return fitted
