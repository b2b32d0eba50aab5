"""Claims about double descent."""

lazy import pandas as pd

from seedbed.formatting import format_list, format_number, format_percent
from seedbed.protocols.claim import StudyRequirement
from seedbed.textbook.claims.common import (
    DIGITS,
    register_textbook_claim,
)
lazy from seedbed.claims.checks import ABOVE_ZERO, Check, Finding
lazy from seedbed.results.study import MissingResultError, StudyResults
lazy from seedbed.stats.intervals import Estimate, estimate_mean, estimate_median


def _require_chapter_setup(*tables: str) -> StudyRequirement:
    settings = {"feature_map": "relu", "label_noise": 0}
    return StudyRequirement(
        "double_descent", tables, settings=settings, swept=("n_train", "features"), credit=DIGITS
    )


def _get_error_rates(study: StudyResults) -> pd.DataFrame:
    """Repeats x numbers of features."""
    rows = study.get_rows("scores", split="test", metric="error")
    if (
        rows["n_train"].nunique() > 1
        or not rows["features"].min() < rows["n_train"].max() < rows["features"].max()
    ):
        raise MissingResultError(f"study '{study.name}' does not sweep features across one value of n_train")
    return rows.pivot(index="repeat", columns="features", values="value")


@register_textbook_claim(
    "double_descent",
    "Test error falls until about 50 features, peaks, and then falls below that first minimum.",
    _require_chapter_setup("scores", "peaks"),
    figure="double_descent/double_descent",
)
def evaluate_double_descent(study: StudyResults) -> Finding:
    first_minimum = _get_error_rates(study).loc[:, :100].idxmin(axis=1)
    curve = study.get_rows("peaks", metric="error", n_train=100).iloc[0]
    minimum_check = Check(
        "the median number of features at the first minimum", estimate_median(first_minimum), 35, 70
    )
    if curve["verdict"] == "no peak":
        peak_count = Check.expect_count("the number of peaks in the median test error", 0, 1)
        return Finding([peak_count, minimum_check])

    def check_step(quantity: str, name: str) -> Check:
        estimate = Estimate(*curve[[name, f"{name}_low", f"{name}_high", "repeats"]])
        return Check(quantity, estimate, at_least=ABOVE_ZERO, unit="percentage_points")

    points = (
        f"{format_percent(curve[f'{point}_median'], 0)} at {format_number(curve[f'{point}_size'])}"
        for point in ("first", "peak", "last")
    )
    return Finding(
        [
            check_step("the mean decrease in test error from the first minimum to the largest size", "gain"),
            check_step("the mean increase in test error from the first minimum to the peak", "rise"),
            minimum_check,
        ],
        f"The median test error is {format_list(points)} features.",
    )


@register_textbook_claim(
    "peak_at_interpolation",
    "The peak lies near the size at which there are as many features as training images.",
    _require_chapter_setup("runs", "scores"),
    figure="double_descent/double_descent",
)
def evaluate_peak_at_interpolation(study: StudyResults) -> Finding:
    errors, runs = _get_error_rates(study), study.get_rows("runs").set_index(["repeat", "features"])
    row_count = runs["n_train"].iloc[0]
    # The smallest models have a high error too, because they underfit.
    peak_sizes = errors.loc[:, errors.columns >= row_count / 2].idxmax(axis=1)
    ranks = runs.loc[list(peak_sizes.items()), "rank"]
    quantity = "the median number of features at the peak"
    return Finding(
        [Check(quantity, estimate_median(peak_sizes), 0.9 * row_count, 1.1 * row_count)],
        "Some random ReLU features are zero on every training image and add nothing: at the peak the median "
        f"rank of the feature matrix is {format_number(ranks.median())}, for {row_count} images.",
    )


@register_textbook_claim(
    "descent_finds_minimum_norm",
    "Of all fits that interpolate the training data, gradient descent finds the one with the smallest norm.",
    StudyRequirement(
        "minimum_norm_descent", ("runs", "scores"), swept=("n_train", "features", "start", "momentum")
    ),
)
def evaluate_descent_finds_minimum_norm(study: StudyResults) -> Finding:
    def estimate_distance(start: str) -> Estimate:
        rows = study.get_rows("scores", split="train", metric="distance", start=start)
        return estimate_mean(rows.groupby("repeat")["value"].max())

    quantity = "the mean relative distance from the minimum-norm fit, starting at zero"
    return Finding(
        [Check(quantity, estimate_distance("zero"), at_most=0.01)],
        f"Steps use a momentum of {format_number(study.get_rows('runs')['momentum'].max())}, to converge "
        "sooner. The initialization matters: from random coefficients the distance is "
        f"{format_number(estimate_distance('random').value, 2)}.",
    )
