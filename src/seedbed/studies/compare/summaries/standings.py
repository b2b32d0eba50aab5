"""Each model's mean scores and time, and the model and baseline that the validation rows select."""

from typing import Any

lazy import numpy as np
lazy import pandas as pd

from seedbed.errors import InputError
from seedbed.layout import FAILED_STATUSES
from seedbed.protocols.summary import register_summary
lazy from seedbed.metrics.scoring import get_direction, get_selection_metric
lazy from seedbed.results.frames import build_table, iterate_groups, select_rows
lazy from seedbed.results.study import StudyResults, get_primary_metric

COLUMNS = {
    "metric": "str",
    **dict.fromkeys(["validation", "selection", "test", "test_sd", "ceiling", "seconds"], "float64"),
    **dict.fromkeys(["candidates", "failed", "not_converged"], "int64"),
    **dict.fromkeys(["best_baseline", "chosen"], "bool"),
}


@register_summary("standings")
def summarize_standings(study: StudyResults) -> pd.DataFrame:
    scores = study.get_table("scores")
    rows = [
        row
        for task, _ in iterate_groups(scores, ["study", "dataset", "target"])
        for row in compute_task_standings(study, task)
    ]
    return build_table(rows, scores[study.labels], COLUMNS)


def compute_task_standings(study: StudyResults, task: dict[str, Any]) -> list[dict[str, Any]]:
    """Models are ranked by out-of-fold validation scores, which tuning on those rows cannot inflate."""
    scores = study.get_rows("scores", **task)
    selection = select_rows(scores, split="validation")
    if study.has_table("selection"):
        selection = study.get_rows("selection", **task)
    selection_metric = _replace_undefined_metric(
        _get_requested_metric(study.settings["metric"], scores), selection
    )
    # The test rows can change which metric is reported, but not which model is selected.
    metric = _replace_undefined_metric(selection_metric, scores)
    oracle = (
        study.get_table("ceiling", metric=metric, **task) if study.has_table("ceiling") else pd.DataFrame()
    )
    rows, rank_keys = [], {}
    for labels, model_scores in iterate_groups(select_rows(scores, metric=metric), ["model"]):
        runs, test = (
            study.get_rows("runs", **task, **labels),
            select_rows(model_scores, split="test")["value"],
        )
        row = {
            "metric": metric,
            "validation": select_rows(model_scores, split="validation")["value"].mean(),
            "selection": select_rows(selection, metric=metric, **labels)["value"].mean(),
            "test": test.mean(),
            "test_sd": test.std(),
            "ceiling": oracle.drop_duplicates("repeat")["value"].mean() if len(oracle) else np.nan,
            "seconds": runs["seconds"].median(),
            "candidates": max(len(study.get_table("candidates", **task, **labels)) // len(runs), 1),
            "failed": runs["status"].isin(FAILED_STATUSES).sum(),
            "not_converged": (runs["status"] == "not_converged").sum(),
        }
        rows.append(task | labels | row)
        score = select_rows(selection, metric=selection_metric, **labels)["value"].mean()
        loss = np.nan_to_num(-get_direction(selection_metric) * score, nan=np.inf)
        rank_keys[labels["model"]] = row["failed"], float(f"{loss:.12g}")  # ignore rounding errors

    first, *others = rank_keys
    baselines = [name for name in others if study.settings["models"][name].get("is_baseline", True)]
    best_baseline = min(baselines, key=rank_keys.__getitem__)
    # A tie goes to the baseline, and then to the first model.
    chosen = min([best_baseline, first, *others], key=rank_keys.__getitem__)
    return [
        row | {"best_baseline": row["model"] == best_baseline, "chosen": row["model"] == chosen}
        for row in rows
    ]


def _get_requested_metric(setting: str, scores: pd.DataFrame) -> str:
    available = list(scores["metric"].unique())
    if setting not in ("auto", *available):
        raise InputError(
            f"metric: '{setting}' does not suit this target; its metrics are {', '.join(available)}"
        )
    return get_primary_metric(scores) if setting == "auto" else setting


def _replace_undefined_metric(metric: str, scores: pd.DataFrame) -> str:
    """ROC-AUC is undefined on rows of one class. If that affects most repeats, log loss replaces it."""
    is_defined = select_rows(scores, metric=metric).groupby(["split", "repeat"])["value"].count() > 0
    fallback = get_selection_metric(classes=2)
    is_usable = is_defined.groupby("split").mean().min() > 0.5
    return metric if is_usable or select_rows(scores, metric=fallback).empty else fallback
