"""The tables that an export holds."""

from typing import Any, NamedTuple

import pandas as pd

from seedbed import formatting
from seedbed.results.frames import iterate_groups, select_rows
from seedbed.results.metric_lookup import get_task_metric
from seedbed.results.study import StudyResults

_CONTRAST_COLUMNS = ["difference", "low", "high", "p_holm", "conclusion"]
_MAX_CONTRAST_TABLES = 5


class DisplayTable(NamedTuple):
    caption: str
    header: list[str]
    rows: list[list[str]]
    label_count: int
    """The number of leading columns that hold text."""


def build_result_table(study: StudyResults) -> pd.DataFrame:
    """Each configuration's test score in the deciding metric, and the first model's contrast with it."""
    summary = study.get_rows("summary", split="test")
    tasks = [
        select_rows(rows, metric=get_task_metric(study, rows))
        for _, rows in iterate_groups(summary, ["dataset", "target"])
    ]
    keys = [*(label for label in study.labels if label != "study"), "metric"]
    table = pd.concat(tasks)[[*keys, "repeats", "failed", "mean", "sd"]]
    if not study.has_table("contrasts") or study.get_table("contrasts").empty:
        return table
    contrasts = study.get_table("contrasts").rename(columns={"model": "first_model", "baseline": "model"})
    contrasts = contrasts.assign(conclusion=contrasts.get("conclusion", contrasts["verdict"]))
    # A baseline without a swept setting is contrasted at each value of that setting.
    by_sweep = [key for key in study.swept if table[key].isna().any()]
    merged = table.merge(
        contrasts[[*keys, "first_model", *_CONTRAST_COLUMNS]],
        "left",
        on=[key for key in keys if key not in by_sweep],
        suffixes=("", "_first_model"),
    )
    for key in by_sweep:
        other = merged.pop(f"{key}_first_model")
        merged = merged.assign(**{key: merged[key].fillna(other)})[
            merged[key].isna() | other.isna() | (merged[key] == other)
        ]
    return merged.reset_index(drop=True)


def build_display_tables(study: StudyResults) -> list[DisplayTable]:
    tasks = list(iterate_groups(build_result_table(study), ["dataset", "target"]))
    if not study.has_table("rankings"):
        return [_build_task_table(study, task, rows) for task, rows in tasks]
    if len(tasks) <= _MAX_CONTRAST_TABLES or study.swept:
        return [_build_ranking_table(study), *(_build_task_table(study, task, rows) for task, rows in tasks)]
    return [_build_ranking_table(study), _build_mean_table(tasks)]


def _describe_task(task: dict[str, Any]) -> str:
    return f"{task['dataset']} ({task['target']})" if task["target"] else task["dataset"]


def _build_task_table(study: StudyResults, task: dict[str, Any], rows: pd.DataFrame) -> DisplayTable:
    metric, labels = rows["metric"].iloc[0], ["model", *study.swept]
    caption = f"Test {formatting.get_metric_label(metric)} on {_describe_task(task)}."
    header = ["Model", *study.swept, "Mean", "SD"]
    has_contrasts = "difference" in rows and rows["first_model"].notna().any()
    if has_contrasts:
        unit = ", in percentage points" if formatting.is_proportion(metric) else ""
        first_model = rows["first_model"].dropna().iloc[0]
        caption += f" Differences and conclusions are for {first_model} against the row's model{unit}."
        header += ["Difference (95% interval)", "Holm p", "Conclusion"]
    if failed := rows["failed"].sum():
        caption += f" Failed fits, which are not in the means: {failed}."
    cells = [
        ["" if pd.isna(row[label]) else str(row[label]) for label in labels]
        + [formatting.format_score(row[key], metric) for key in ("mean", "sd")]
        + (_format_contrast(row) if has_contrasts else [])
        for row in rows.to_dict("records")
    ]
    return DisplayTable(caption, header, cells, len(labels))


def _format_contrast(row: dict[str, Any]) -> list[str]:
    if pd.isna(row["first_model"]):
        return ["", "", ""]
    value, low, high = (
        formatting.format_difference(row[key], row["metric"], unit=False)
        for key in ("difference", "low", "high")
    )
    return [f"{value} ({low} to {high})", formatting.format_p_value(row["p_holm"]), row["conclusion"]]


def _build_mean_table(tasks: list[tuple[dict[str, Any], pd.DataFrame]]) -> DisplayTable:
    models = list(tasks[0][1]["model"])
    cells = []
    for task, rows in tasks:
        metric, means = rows["metric"].iloc[0], rows.set_index("model")["mean"].reindex(models)
        scores = [formatting.format_score(mean, metric) for mean in means]
        cells.append([_describe_task(task), formatting.get_metric_label(metric), *scores])
    return DisplayTable("Mean test scores.", ["Data set", "Metric", *models], cells, 2)


def _build_ranking_table(study: StudyResults) -> DisplayTable:
    def format_estimate(row: dict[str, Any], column: str) -> str:
        value, low, high = (
            formatting.format_number(row[column + suffix]) for suffix in ("", "_low", "_high")
        )
        return f"{value} ({low} to {high})"

    rankings = study.get_rows("rankings")
    cells = [
        [row["model"], format_estimate(row, "mean_rank"), format_estimate(row, "relative_error")]
        for row in rankings.to_dict("records")
    ]
    caption = (
        f"Mean rank over {rankings['datasets'].iloc[0]} data sets, and the geometric mean of the error "
        "relative to each data set's best model, with 95% intervals over data sets."
    )
    return DisplayTable(caption, ["Model", "Mean rank", "Relative error"], cells, 1)
