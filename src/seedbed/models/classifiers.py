"""What classifiers have in common: training rows of a single class, and the convergence status."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import numpy as np
lazy from sklearn.exceptions import ConvergenceWarning

from seedbed.models.predictors import ConstantPredictor
from seedbed.protocols.model import FitTask, FittedModel


@dataclass
class Convergence:
    status: str = "ok"
    reason: str = ""


@contextmanager
def record_convergence() -> Iterator[Convergence]:
    """Turn a `ConvergenceWarning` into a status. All other warnings are shown as usual."""
    convergence, show_warning = Convergence(), warnings.showwarning

    def handle_warning(message: Warning | str, category: type[Warning], *args: Any, **kwargs: Any) -> None:
        if not issubclass(category, ConvergenceWarning):
            return show_warning(message, category, *args, **kwargs)
        convergence.status = "not_converged"
        convergence.reason = "the solver stopped before it reached its tolerance"

    with warnings.catch_warnings(action="always", category=ConvergenceWarning):
        # Newton's method warns when it switches to L-BFGS, which warns again if it does not converge.
        warnings.filterwarnings("ignore", "(?s).*resort to lbfgs", module="sklearn")
        warnings.showwarning = handle_warning
        yield convergence


def fit_single_class(task: FitTask) -> FittedModel | None:
    """The constant fit for training rows of one class, which most classifiers reject; else None."""
    if np.ptp(task.train.y):
        return None
    predictor = ConstantPredictor(np.eye(task.classes)[task.train.y[0]])
    return FittedModel(predictor, "not_converged", "all training rows are one class")
