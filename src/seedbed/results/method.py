"""A paragraph that states a study's method, from its tables and settings."""

from seedbed import formatting
from seedbed.results.study import StudyResults
from seedbed.stats.intervals import MIN_BOOTSTRAP_SIZE
from seedbed.text import format_count

_CORRECTED = (
    "the corrected resampled t-test (Nadeau and Bengio, 2003), which allows for overlapping training sets"
)
_SAMPLERS = {"random": "random search", "tpe": "TPE search"}
_SEEDS_ONLY = "whose intervals cover the seeds but not the sampling of the data"
_TESTS = {
    "corrected resampled": _CORRECTED,
    "corrected repeated k-fold": f"{_CORRECTED}, in its form for repeated cross-validation",
    "corrected Welch": "Welch's unpaired t-test, with a variance correction for overlapping training sets",
    "fixed test set": "a t-test that includes the variance of seeds and of the fixed test set's rows",
    "fixed test period": "a t-test that includes the variance of seeds and of the autocorrelated period",
    "seeds only": f"a paired t-test, {_SEEDS_ONLY}",
    "Welch": f"Welch's unpaired t-test, {_SEEDS_ONLY}",
}


def describe_method(study: StudyResults) -> str:
    sentences = [*_describe_design(study), *_describe_searches(study), *_describe_tests(study)]
    version = study.metadata["versions"]["seedbed"]
    return " ".join([*sentences, f"Results were computed with seedbed {version}."])


def _describe_design(study: StudyResults) -> list[str]:
    runs, settings = study.get_table("runs"), study.settings
    models = format_count(runs["model"].nunique(), "model")
    datasets = format_count(runs["dataset"].nunique(), "data set")
    repeats = format_count(study.repeats, "repeat")
    if "fixed_split" in settings:  # imported scores
        fraction = settings["test_fraction"]
        splits = f"each testing on {100 * fraction:.3g}% of the rows" if fraction else "all on one split"
        return [f"We compared {models} on {datasets}, from up to {repeats} of each, {splits}."]
    sentences = [
        f"We evaluated {models} on {datasets} in {repeats}, with root seed {study.metadata['seed']}."
    ]
    if "n_test" in runs:
        train, validation, test = (
            _format_range(study, column) for column in ("n_train", "n_validation", "n_test")
        )
        has_validation = runs["n_validation"].any()
        rows = f"{train} training, {validation} validation" if has_validation else f"{train} training"
        sentences.append(f"In each repeat, all models shared one split into {rows} and {test} test rows.")
        if "folds" in runs and (folds := runs["folds"].max()) > 1:
            sentences.append(f"The repeats are the folds of repeated {folds:.0f}-fold cross-validation.")
        if has_validation:
            sentences.append("Early stopping and hyperparameter selection used validation rows only.")
    if study.has_table("outline"):
        sentences += list(dict.fromkeys(study.get_table("outline").get("split_reason", ())))
    return sentences


def _describe_searches(study: StudyResults) -> list[str]:
    if not study.has_table("search_budget"):
        return []
    last_trials = study.get_table("candidates").groupby(["model", "sampler"], sort=False)["trial"].max()
    return [
        f"In each repeat, {model} was tuned by {_SAMPLERS[sampler]} with {format_count(last + 1, 'trial')}."
        for (model, sampler), last in last_trials.items()
        if sampler in _SAMPLERS
    ]


def _describe_tests(study: StudyResults) -> list[str]:
    sentences = []
    if study.has_table("contrasts") and (contrasts := study.get_table("contrasts"))["p_value"].notna().any():
        tests = " or ".join(_TESTS[method] for method in contrasts["method"].unique())
        sentences.append(
            f"The model {contrasts['model'].iloc[0]} was compared with each other one by {tests}."
        )
        sentences.append(
            "P-values are two-sided and adjusted by Holm's method; the 95% intervals are not adjusted."
        )
        if "margin" in contrasts and contrasts["margin"].notna().any():
            sentences.append("Equivalence was assessed by two one-sided tests.")
    if study.has_table("rankings"):
        sentences.append(_describe_ranking_tests(study))
    return sentences


def _describe_ranking_tests(study: StudyResults) -> str:
    rankings = study.get_rows("rankings")
    friedman = "by Friedman's test on their ranks and " if rankings["friedman_p"].notna().any() else ""
    is_bootstrap = rankings["datasets"].iloc[0] >= MIN_BOOTSTRAP_SIZE
    return (
        f"Across data sets, models were compared {friedman}by Wilcoxon's signed-rank tests with Holm's "
        f"adjustment, with {'bootstrap' if is_bootstrap else "Student's t"} intervals over data sets."
    )


def _format_range(study: StudyResults, column: str) -> str:
    values = study.get_table("runs")[column]
    return " to ".join(dict.fromkeys(map(formatting.format_number, (values.min(), values.max()))))
