"""The result of a `compare` study in sentences, for its page, the main report and the terminal."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from seedbed import formatting
from seedbed.layout import FAILED_STATUSES
from seedbed.metrics import scoring
from seedbed.results.study import StudyResults
from seedbed.studies.grid.statements import (
    Statement,
    describe_budgets,
    describe_contrast,
    describe_rankings,
    format_interval,
)
from seedbed.text import format_count

_MAX_LEAKAGE_WARNINGS = 3
_NEAR_PERFECT_SCORE = 0.9995

type Task = dict[str, str]
type Standing = dict[str, Any]


@dataclass(frozen=True)
class Verdict:
    """On one target of one data set."""

    task: Task
    heading: str
    warnings: list[str]
    """Conditions that limit the validity of `sentences`."""
    sentences: list[Statement]


def build_verdicts(study: StudyResults) -> list[Verdict]:
    return [_build_verdict(study, task) for task in study.list_tasks()]


def describe_verdicts(study: StudyResults) -> list[str]:
    """One paragraph for each target, one for each pair of targets, and one over all data sets."""
    paragraphs = [
        " ".join([f"{verdict.heading}:", *verdict.warnings, *map(str, verdict.sentences)])
        for verdict in build_verdicts(study)
    ]
    overall = [str(describe_rankings(study))] if study.has_table("rankings") else []
    return [*paragraphs, *describe_difficulty(study), *overall]


def _build_verdict(study: StudyResults, task: Task) -> Verdict:
    standings = study.get_rows("standings", **task).to_dict("records")
    metric, ceiling = standings[0]["metric"], standings[0]["ceiling"]
    selected = next(row["model"] for row in standings if row["chosen"])
    sentences = [
        *_describe_contrasts(study, task, standings),
        Statement(f'On validation rows, the best model is "{selected}".'),
    ]
    if np.isfinite(ceiling):
        score = formatting.format_score(ceiling, metric)
        oracle = f"The oracle (the simulation's true function) scores {score} on the same test rows"
        sentences.append(Statement(f"{oracle}; no model can expect a better score."))
    sentences += [
        Statement(text) for text in study.get_table("outline", **task).get("split_reason", []) if text
    ]
    simulated = ", simulated" if study.is_simulated(task["dataset"]) else ""
    warnings = [*_list_data_warnings(study, task, metric), *_list_fit_warnings(study, task, standings)]
    return Verdict(task, f"{task['target']} ({task['dataset']}{simulated})", warnings, sentences)


def _describe_contrasts(study: StudyResults, task: Task, standings: list[Standing]) -> list[Statement]:
    """Against the linear model and the best baseline, and against the constant unless that is beaten."""
    contrasts = study.get_rows("contrasts", metric=standings[0]["metric"], **task)
    by_baseline = {row["baseline"]: row for row in contrasts.to_dict("records")}
    by_kind = {study.settings["models"][name]["kind"]: name for name in reversed(by_baseline)}
    linear, constant = by_kind.get("linear"), by_kind.get("constant")
    best = next((row["model"] for row in standings if row["best_baseline"]), None)
    statements = []
    if linear is not None:
        label = "the linear model, which is also the best baseline" if linear == best else "the linear model"
        statements.append(describe_contrast(by_baseline[linear], label))
    if best not in (None, linear):
        statements.append(describe_contrast(by_baseline[best], f'the best baseline, "{best}"'))
    if constant not in (None, best):
        contrast = by_baseline[constant]
        if contrast["verdict"] != "better" and np.isfinite(contrast["low"]):
            statements.append(
                Statement("It is not shown to beat a constant prediction, which ignores the inputs.")
            )
    return statements


def _list_data_warnings(study: StudyResults, task: Task, metric: str) -> list[str]:
    leaks = study.get_table("notes", kind="giveaway", **task)
    warnings = list(leaks.get("text", []))[:_MAX_LEAKAGE_WARNINGS]
    if len(leaks) > _MAX_LEAKAGE_WARNINGS:
        names = (f'"{name}"' for name in leaks["column"].iloc[_MAX_LEAKAGE_WARNINGS:])
        warnings.append(f"The same applies to {formatting.format_list(names)}.")
    if metric == scoring.get_selection_metric(classes=2) != study.settings["metric"]:
        label = formatting.get_metric_label(metric)
        warnings.append(f"Most splits have held-out rows of only one class, so the verdict uses {label}.")
    unit_free = scoring.get_unit_free_metric(metric)
    best_score = study.get_rows("summary", split="test", metric=unit_free, **task)["mean"].max()
    if leaks.empty and scoring.get_direction(unit_free) > 0 and _NEAR_PERFECT_SCORE < best_score <= 1:
        warnings.append(
            "A model predicts almost perfectly; check that the target is not computed from inputs."
        )
    return warnings + list(study.get_table("notes", kind="warning", **task).get("text", []))


def _list_fit_warnings(study: StudyResults, task: Task, standings: list[Standing]) -> list[str]:
    warnings = []
    for row in standings:
        runs = study.get_rows("runs", model=row["model"], **task)
        name, repeats = row["model"], len(runs)
        if row["failed"]:
            reason = runs["reason"][runs["status"].isin(FAILED_STATUSES)].iloc[0]
            warnings.append(
                f"The model {name} failed in {format_count(row['failed'], 'repeat')} ({reason}); failed "
                "fits count as losses and are excluded from its mean."
            )
        if row["not_converged"] and 2 * (row["not_converged"] + row["failed"]) > repeats:
            outcome = (
                "never converged" if row["not_converged"] + row["failed"] == repeats else "did not converge"
            )
            warnings.append(
                f"The model {name} {outcome} ({row['not_converged']} of {format_count(repeats, 'repeat')}), "
                "so its score may understate it."
            )
    return [*warnings, *filter(None, [describe_budgets(study, **task)])]


def describe_difficulty(study: StudyResults) -> list[str]:
    """For each pair of targets, which is harder to predict, by the first metric that both have."""
    if not study.has_table("difficulty"):
        return []
    sentences = []
    for pair in study.get_table("difficulty").drop_duplicates(["dataset", "target", "other"]).itertuples():
        if pair.harder:
            easier = pair.other if pair.harder == pair.target else pair.target
            answer = f"{pair.harder} is harder to predict than {easier}"
        else:
            answer = f"Neither {pair.target} nor {pair.other} is shown to be harder to predict"
        value, other_value = (
            formatting.format_score(each, pair.metric) for each in (pair.value, pair.other_value)
        )
        interval = format_interval(pair.low, pair.high, pair.metric, getattr(pair, "method", ""))
        sentences.append(
            f"{answer}{' in the simulated data' if study.is_simulated(pair.dataset) else ''}. Test "
            f"{formatting.get_metric_label(pair.metric)} is {value} for {pair.target} and {other_value} for "
            f"{pair.other} ({formatting.format_difference(pair.difference, pair.metric)}; {interval})."
            f"{_describe_oracle_difference(study, pair)}"
        )
    return sentences


def _describe_oracle_difference(study: StudyResults, pair: Any) -> str:
    """The part of a difference between two simulated targets that no model could remove."""
    if not study.has_table("ceiling"):
        return ""
    tables = [
        study.get_table("ceiling", dataset=pair.dataset, target=target, metric=pair.metric)
        for target in (pair.target, pair.other)
    ]
    if any(table.empty for table in tables):
        return ""
    first, second = (table["value"].mean() for table in tables)
    scores = " and ".join(formatting.format_score(score, pair.metric) for score in (first, second))
    return (
        f" The oracle scores {scores}, so a difference of "
        f"{formatting.format_difference(first - second, pair.metric)} is due to the targets, not the models."
    )
