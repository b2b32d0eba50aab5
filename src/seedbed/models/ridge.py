"""Least squares and logistic regression with an L2 penalty."""

from dataclasses import replace

from pydantic import PositiveFloat

from seedbed.protocols.model import FitTask, FittedModel, Model, register_model
lazy from seedbed.models.classifiers import fit_single_class
lazy from seedbed.models.penalized import build_solver
lazy from seedbed.models.predictors import ChainedPredictor, FloatConversion


@register_model("ridge")
class Ridge(Model):
    """Least squares or logistic regression with an L2 penalty, which shrinks the coefficients toward zero."""

    penalty: PositiveFloat = 1.0
    """The penalty's weight relative to the summed loss: scikit-learn's `alpha`."""

    def estimate_seconds(self, rows: int, inputs: int) -> float:
        return 0.002 + rows * inputs * (inputs + 150) / 3e10

    def fit(self, task: FitTask) -> FittedModel:
        if task.classes and (constant_fit := fit_single_class(task)):
            return constant_fit
        convert = FloatConversion()
        if "ridge" not in task.shared:
            task.shared["ridge"] = build_solver(task.train._replace(x=convert(task.train.x)), task.classes)
        fitted = task.shared["ridge"].fit(self.penalty)
        return replace(fitted, predict=ChainedPredictor(convert, fitted.predict))
