"""Claims about overfitting and regularization."""

lazy import numpy as np

from seedbed.formatting import format_number
from seedbed.protocols.claim import StudyRequirement
from seedbed.textbook.claims.common import (
    ANY_NETWORK,
    MNIST,
    SIMULATED,
    register_textbook_claim,
)
lazy from seedbed.claims.checks import ABOVE_ZERO, Check, Finding
lazy from seedbed.results.frames import select_rows
lazy from seedbed.results.study import StudyResults
lazy from seedbed.stats.intervals import Estimate, estimate_mean
lazy from seedbed.stats.selection import filter_selected, select_by_validation

_UNREGULARIZED = ANY_NETWORK | {"early_stopping": False, "dropout": 0, "l2": 0, "weight_decay": 0}


def _require_regularized_model(name: str, settings: dict[str, object]) -> StudyRequirement:
    models = {"unguarded": _UNREGULARIZED, name: ANY_NETWORK | settings}
    return StudyRequirement("overfitting", ("scores",), models, swept=(), credit=SIMULATED)


def _check_improvement(study: StudyResults, model: str) -> Check:
    reduction = study.get_scores("rmse", model="unguarded") - study.get_scores("rmse", model=model)
    quantity = f"the mean reduction in test RMSE through {model.replace('_', ' ')}"
    return Check(quantity, estimate_mean(reduction), at_least=ABOVE_ZERO)


def _describe_errors(study: StudyResults, model: str) -> str:
    def describe_change(split: str) -> str:
        return " to ".join(
            format_number(study.get_scores("rmse", split, model=name).mean()) for name in ("unguarded", model)
        )

    return (
        f"Mean RMSE goes from {describe_change('test')} on test points, and from {describe_change('train')} "
        "on training points."
    )


@register_textbook_claim(
    "early_stopping",
    "With 500 units on 40 points, held-out loss falls and then rises, and training loss goes below the "
    "noise variance.",
    StudyRequirement(
        "overfitting",
        ("scores", "shape", "curves"),
        {
            "unguarded": _UNREGULARIZED | {"hidden": [500]},
            "early_stopping": ANY_NETWORK | {"hidden": [500], "early_stopping": True},
        },
        {"n_train": 40},
        swept=(),
        credit=SIMULATED,
    ),
    figure="overfitting/early_stopping",
)
def evaluate_early_stopping(study: StudyResults) -> Finding:
    points = study.get_rows("shape", model="unguarded", part="train")
    noise_variance = np.mean((points["y"] - points["truth"]) ** 2)
    first_epoch = study.get_rows("curves", model="unguarded", split="test", metric="rmse", epoch=1)
    decrease = first_epoch.set_index("repeat")["value"] - study.get_scores("rmse", model="early_stopping")
    below_noise = noise_variance - study.get_scores("rmse", "train", model="unguarded") ** 2
    return Finding(
        [
            _check_improvement(study, "early_stopping"),
            Check(
                "the mean decrease in test RMSE from the first epoch to the stop",
                estimate_mean(decrease),
                at_least=ABOVE_ZERO,
            ),
            Check(
                "the noise variance minus the final mean squared training error",
                estimate_mean(below_noise),
                at_least=ABOVE_ZERO,
            ),
        ],
        "The epoch is selected on validation points and scored on test points. "
        + _describe_errors(study, "early_stopping"),
    )


@register_textbook_claim(
    "weight_decay",
    "Weight decay reduces overfitting.",
    _require_regularized_model("weight_decay", {"early_stopping": False, "dropout": 0}),
    figure="overfitting/guards",
)
def evaluate_weight_decay(study: StudyResults) -> Finding:
    return Finding([_check_improvement(study, "weight_decay")], _describe_errors(study, "weight_decay"))


@register_textbook_claim(
    "dropout",
    "Dropout reduces overfitting.",
    _require_regularized_model("dropout", {"early_stopping": False, "l2": 0, "weight_decay": 0}),
    figure="overfitting/guards",
)
def evaluate_dropout(study: StudyResults) -> Finding:
    return Finding([_check_improvement(study, "dropout")], _describe_errors(study, "dropout"))


@register_textbook_claim(
    "epochs_under_overfit",
    "Too few epochs underfit, and too many overfit.",
    StudyRequirement(
        "epochs", ("curves",), {"network": ANY_NETWORK | {"early_stopping": False}}, swept=(), credit=MNIST
    ),
)
def evaluate_epochs_under_overfit(study: StudyResults) -> Finding:
    study.get_rows("curves", split="validation")  # without these rows, no epoch can be selected
    curves = study.get_rows("curves", model="network")
    best_epochs = select_by_validation(curves, "epoch", by="loss")

    def estimate_excess(metric: str, epoch: int) -> Estimate:
        test = select_rows(curves, split="test", metric=metric)
        at_best = filter_selected(test, best_epochs).set_index("repeat")["value"]
        return estimate_mean(select_rows(test, epoch=epoch).set_index("repeat")["value"] - at_best)

    first, last = curves["epoch"].min(), curves["epoch"].max()
    quantity = "the mean test loss at the {} epoch minus that at the selected one"
    return Finding(
        [
            Check(quantity.format("last"), estimate_excess("loss", last), at_least=ABOVE_ZERO),
            Check(quantity.format("first"), estimate_excess("loss", first), at_least=ABOVE_ZERO),
        ],
        f"The median epoch that validation selects is {format_number(best_epochs.median())} of {last}. From "
        "there to the last, test accuracy changes by "
        f"{format_number(100 * estimate_excess('accuracy', last).value, 2)} percentage points.",
    )
