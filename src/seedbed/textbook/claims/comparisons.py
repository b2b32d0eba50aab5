"""Claims about networks against simple models, and about preprocessing."""

lazy import numpy as np
lazy import pandas as pd

from seedbed.formatting import format_list, format_number, get_metric_label
from seedbed.metrics.scoring import get_direction
from seedbed.protocols.claim import StudyRequirement
from seedbed.protocols.metric import METRICS
from seedbed.textbook.claims.common import (
    ANY_NETWORK,
    BOSTON,
    LINEAR_MODEL,
    SINGLE_NETWORK,
    register_textbook_claim,
)
lazy from seedbed.claims.checks import ABOVE_ZERO, Check, Finding
lazy from seedbed.results.study import MissingResultError, StudyResults
lazy from seedbed.stats.intervals import Estimate, estimate_mean, estimate_proportion
lazy from seedbed.stats.seeds import estimate_variance

_BOSTON_MODELS = {"network": SINGLE_NETWORK | {"hidden": [5, 3]}, "linear": LINEAR_MODEL}
_RELATIVE_MARGIN = 0.03
_ABSOLUTE_MARGIN = 0.01


@register_textbook_claim(
    "scaling_matters",
    "Networks need scaled inputs; OLS does not.",
    StudyRequirement(
        "scaling",
        ("scores",),
        {"network": ANY_NETWORK | {"inputs": "plain"}, "linear": LINEAR_MODEL},
        swept=("scaling",),
        credit=BOSTON,
    ),
)
def evaluate_scaling_matters(study: StudyResults) -> Finding:
    def compute_increase(model: str) -> pd.Series:
        unscaled, scaled = (
            study.get_scores("rmse", model=model, scaling=name) for name in ("none", "minmax")
        )
        return unscaled - scaled

    return Finding(
        [
            Check(
                "the mean increase in the network's test RMSE without scaling",
                estimate_mean(compute_increase("network")),
                at_least=ABOVE_ZERO,
            ),
            Check(
                "the mean absolute change in OLS's test RMSE",
                estimate_mean(compute_increase("linear").abs()),
                at_most=1e-6,
            ),
        ]
    )


@register_textbook_claim(
    "scaler_leak",
    "Fitting the scaler on all rows leaks the test rows into the fit.",
    StudyRequirement(
        "scaler_leak",
        ("scores",),
        {"network": ANY_NETWORK},
        {"scaling": "minmax"},
        swept=("scale_on",),
        credit=BOSTON,
    ),
)
def evaluate_scaler_leak(study: StudyResults) -> Finding:
    def get_rmse(split: str, scale_on: str) -> pd.Series:
        return study.get_scores("rmse", split, model="network", scale_on=scale_on)

    is_changed = get_rmse("train", "train") != get_rmse("train", "all")
    optimism = estimate_mean(get_rmse("test", "train") - get_rmse("test", "all"))
    value, low, high = (format_number(number, 2) for number in optimism[:3])
    quantity = "the proportion of splits in which test rows change the fit to the training rows"
    return Finding(
        [
            Check(
                quantity, estimate_proportion(is_changed.sum(), len(is_changed)), at_least=0.5, unit="percent"
            )
        ],
        f"The leak lowers mean test RMSE by {value} (95% interval {low} to {high}), from "
        f"{format_number(get_rmse('test', 'train').mean())}. The lecture's script has it; seedbed's default "
        "does not.",
    )


@register_textbook_claim(
    "boston_network_wins",
    "On Boston, a 5-3 network usually beats OLS, by a little.",
    StudyRequirement("boston", ("scores", "contrasts"), _BOSTON_MODELS, swept=(), credit=BOSTON),
    figure="boston/margin",
)
def evaluate_boston_network_wins(study: StudyResults) -> Finding:
    network, ols = (study.get_scores("rmse", model=model) for model in ("network", "linear"))
    contrast = study.get_rows("contrasts", metric="rmse", model="network", baseline="linear").iloc[0]
    wins = Estimate(*contrast[["win_share", "win_low", "win_high", "repeats"]])
    return Finding(
        [
            Check("the proportion of splits that the network wins", wins, at_least=0.5, unit="percent"),
            Check(
                "the mean reduction of OLS's test RMSE",
                estimate_mean(1 - network / ols),
                0,
                0.1,
                unit="percent",
            ),
        ],
        f"Mean test RMSE is {format_number(network.mean())} against {format_number(ols.mean())}.",
    )


@register_textbook_claim(
    "boston_margin_moves",
    "On Boston, the network's margin over OLS varies with the seed.",
    StudyRequirement("boston", ("scores",), _BOSTON_MODELS, swept=(), credit=BOSTON),
    figure="boston/margin",
)
def evaluate_boston_margin_moves(study: StudyResults) -> Finding:
    network = study.get_scores("rmse", model="network")
    margin = (study.get_scores("rmse", model="linear") - network).dropna()
    variation = np.sqrt(estimate_variance(margin)[:3]) / abs(margin.mean())
    return Finding(
        [
            Check(
                "the margin's coefficient of variation",
                Estimate(variation[0], variation[1], variation[2], len(margin)),
                at_least=0.25,
            )
        ],
        f"The network's test RMSE ranges from {format_number(network.min())} to "
        f"{format_number(network.max())}, and the margin from {format_number(margin.min())} to "
        f"{format_number(margin.max())}.",
    )


@register_textbook_claim(
    "prediction_not_causal",
    "A good predictor is not an estimate of a causal effect.",
    StudyRequirement("confounding", ("scores", "effects"), {"network": ANY_NETWORK}, swept=()),
)
def evaluate_prediction_not_causal(study: StudyResults) -> Finding:
    unobserved, observed = (
        study.get_rows("effects", dataset=dataset, model="network", input="treatment")
        for dataset in ("cause_unseen", "cause_seen")
    )
    effect_ratio = estimate_mean(unobserved["implied_effect"] / unobserved["true_effect"])
    r2 = estimate_mean(study.get_scores("r2", dataset="cause_unseen", model="network"))
    return Finding(
        [
            Check(
                "the mean ratio of the network's implied effect to the true one", effect_ratio, at_least=1.5
            ),
            Check("the network's mean test R²", r2, at_least=0.7),
        ],
        "The data are simulated. With the confounder as an input, the implied effect is "
        f"{format_number(observed['implied_effect'].mean(), 2)} and the true one "
        f"{format_number(observed['true_effect'].iloc[0])}.",
    )


@register_textbook_claim(
    "simple_models_match",
    "On small tables, regression, GAMs and boosted trees are as accurate as a network.",
    StudyRequirement("small_tables", ("runs", "scores", "standings"), {"network": ANY_NETWORK}, swept=()),
    figure="small_tables/table_margins",
)
def evaluate_simple_models_match(study: StudyResults) -> Finding:
    if next(iter(study.settings["models"])) != "network":
        raise MissingResultError(f"the first model of study '{study.name}' is not 'network'")
    checks, times = [], []
    for best in study.get_rows("standings", best_baseline=True).itertuples():
        task, label = {"dataset": best.dataset, "target": best.target}, get_metric_label(best.metric)
        network, simple = (
            study.get_scores(best.metric, model=name, **task) for name in ("network", best.model)
        )
        shortfall = get_direction(best.metric) * (network - simple)
        if METRICS[best.metric].unit == "target":
            quantity = f"the mean excess of {best.model}'s test {label} over the network's on {best.dataset}"
            checks.append(
                Check(quantity, estimate_mean(shortfall / network), at_most=_RELATIVE_MARGIN, unit="percent")
            )
        else:
            quantity = f"the mean test {label} by which {best.model} trails the network on {best.dataset}"
            checks.append(Check(quantity, estimate_mean(shortfall), at_most=_ABSOLUTE_MARGIN))
        seconds = study.get_rows("runs", **task).groupby("model")["seconds"].median()
        times.append(f"{format_number(seconds[best.model] / seconds['network'], 2)} on {best.dataset}")
    return Finding(
        checks,
        "Each table's simple model is the one that validation selected. The lecture also calls such models "
        "faster, which depends on the machine and is not judged: their median CPU time, tuning included, "
        f"relative to the network's is {format_list(times)}.",
    )


@register_textbook_claim(
    "harder_target",
    "One of the two unemployment targets is harder to predict than the other.",
    StudyRequirement("unemployment", ("difficulty",)),
    figure="unemployment/table_difficulty",
)
def evaluate_harder_target(study: StudyResults) -> Finding:
    pair = study.get_rows("difficulty", metric="roc_auc").iloc[0]
    sign = np.sign(pair["difference"]) or 1
    harder, easier = (pair["target"], pair["other"])[:: -int(sign)]
    low, high = sorted(sign * pair[["low", "high"]])
    difference = Estimate(sign * pair["difference"], low, high, pair["repeats"])
    return Finding(
        [Check(f"the mean test ROC-AUC of {easier} minus that of {harder}", difference, at_least=ABOVE_ZERO)],
        f"They score {format_number(pair['value'])} ({pair['target']}) and "
        f"{format_number(pair['other_value'])} ({pair['other']}). This applies to "
        f"{'simulated' if study.is_simulated(pair['dataset']) else 'these'} data only.",
    )
