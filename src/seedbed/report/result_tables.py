"""Tables of formatted cells that several pages show: scores, contrasts and rankings."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import pandas as pd

from seedbed import formatting
from seedbed.results.descriptions import describe_configuration, describe_task
from seedbed.results.frames import iterate_groups, select_rows
from seedbed.results.metric_lookup import describe_direction, get_task_metric
from seedbed.results.study import StudyResults
from seedbed.studies.grid.statements import Statement, describe_interval, describe_rankings

type Row = Mapping[str, Any]


class Table(NamedTuple):
    caption: str
    header: list[str]
    rows: list[list[str]]
    text_column_count: int = 1
    """The columns after these are numbers, aligned right."""
    note: str = ""


class TaskTables(NamedTuple):
    name: str
    tables: list[Table]


class Rankings(NamedTuple):
    verdict: Statement
    tables: list[Table]


def format_cell(value: float, digits: int = 3) -> str:
    return "" if pd.isna(value) else formatting.format_number(value, digits)


def format_p_cell(value: float) -> str:
    return "" if pd.isna(value) else formatting.format_p_value(value)


def format_difference_interval(row: Row) -> str:
    ends = (formatting.format_difference(row[end], row["metric"], unit=False) for end in ("low", "high"))
    return "" if pd.isna(row["low"]) else " to ".join(ends)


def build_task_tables(study: StudyResults) -> list[TaskTables]:
    """For each task, the test scores and the contrasts in its deciding metric."""
    if not study.has_table("contrasts"):
        return []
    contrasts = dict(list(study.get_table("contrasts").groupby(["dataset", "target"], sort=False)))
    tasks = []
    for task, summary in iterate_groups(study.get_table("summary", split="test"), ["dataset", "target"]):
        metric = get_task_metric(study, summary)
        tables = [_build_summary_table(study, select_rows(summary, metric=metric))]
        if (rows := contrasts.get((task["dataset"], task["target"]))) is not None:
            tables.append(build_contrast_table(study, select_rows(rows, metric=metric)))
        tasks.append(TaskTables(describe_task(study, task), tables))
    return tasks


def _build_summary_table(study: StudyResults, summary: pd.DataFrame) -> Table:
    metric = summary["metric"].iloc[0]

    def format_range(low: float, high: float) -> str:
        return (
            "" if pd.isna(low) else " to ".join(formatting.format_score(end, metric) for end in (low, high))
        )

    rows = [
        [
            describe_configuration(study, row),
            *(formatting.format_score(row[key], metric) for key in ("mean", "median")),
            format_range(row["low"], row["high"]),
            format_range(row["min"], row["max"]),
            f"{row['failed']} of {row['repeats']}",
        ]
        for row in summary.to_dict("records")
    ]
    return Table(
        f"Test {formatting.get_metric_label(metric)} over repeats ({describe_direction(study, metric)})",
        ["model", "mean", "median", "95% interval of the mean (this data set)", "range", "failed fits"],
        rows,
        note="The interval of a mean covers the variation between repeats on this data set, not new data.",
    )


def build_contrast_table(study: StudyResults, contrasts: pd.DataFrame) -> Table:
    """`contrasts` are rows of one task and metric."""
    records = contrasts.to_dict("records")
    model, metric = records[0]["model"], records[0]["metric"]
    unit = ", in percentage points" if formatting.is_proportion(metric) else ""
    rows = [
        [
            f"{row['baseline']} ({describe_configuration(study, row)})" if study.swept else row["baseline"],
            row["conclusion"]
            + (", within the margin" if row["equivalent"] and row["conclusion"] != "equivalent" else ""),
            formatting.format_difference(row["difference"], metric, unit=False),
            format_difference_interval(row),
            format_p_cell(row["p_holm"]),
            formatting.format_difference(row["margin"], metric, unit=False).replace("+", "±"),
            format_p_cell(row["p_equivalence"]),
            f"{row['wins']} / {row['ties']} / {row['losses']}"
            if row["wins"] + row["ties"] + row["losses"]
            else "",
            _format_required_repeats(row),
        ]
        for row in records
    ]
    header = [
        "baseline", f"{model} is", "mean difference", "95% interval of the difference", "p (Holm)",
        "equivalence margin", "p (equivalence)", "wins / ties / losses", "repeats required for significance",
    ]  # fmt: skip
    return Table(
        f"Test {formatting.get_metric_label(metric)} of {model} minus that of each baseline{unit}",
        header,
        rows,
        text_column_count=2,
        note=" ".join(map(describe_interval, contrasts["method"].unique())),
    )


def _format_required_repeats(row: Row) -> str:
    if row["conclusion"] != "undecided" or pd.isna(row["low"]):
        return ""
    required = row["repeats_needed"]
    return "not attainable at this sample size" if pd.isna(required) else formatting.format_number(required)


def build_rankings(study: StudyResults) -> Rankings | None:
    """The overall verdict and its tables, if the study has several data sets."""
    if not study.has_table("rankings") or study.get_table("rankings").empty:
        return None

    def format_estimate(row: Row, column: str, prefix: str) -> list[str]:
        value, low, high = row[column], row[f"{prefix}low"], row[f"{prefix}high"]
        return ["" if pd.isna(value) else f"{value:.2f}", "" if pd.isna(low) else f"{low:.2f} to {high:.2f}"]

    interval = "95% interval over data sets"
    ranks = Table(
        "Ranks over data sets, best first",
        ["model", "mean rank", interval, "relative error", interval],
        [
            [
                row["model"],
                *format_estimate(row, "mean_rank", "mean_rank_"),
                *format_estimate(row, "relative_error", "relative_error_"),
            ]
            for row in study.get_table("rankings").to_dict("records")
        ],
        note=(
            "Relative error is the geometric mean over data sets of a model's error divided by the lowest "
            "error. The intervals cover the sampling of data sets."
        ),
    )
    pairs = study.get_table("ranking_pairs")
    if pairs.empty:
        return Rankings(describe_rankings(study), [ranks])
    model = pairs["model"].iloc[0]
    comparisons = Table(
        f"{model} against each other model, over data sets",
        ["baseline", f"{model} is", "p (Wilcoxon, Holm)", "probability of improvement", interval],
        [
            [
                row["baseline"],
                row["verdict"],
                format_p_cell(row["p_holm"]),
                *format_estimate(row, "probability_of_improvement", ""),
            ]
            for row in select_rows(pairs, model=model).to_dict("records")
        ],
        text_column_count=2,
        note=(
            f"The probability of improvement is the chance that a repeat of {model} beats a repeat of the "
            "baseline on a data set drawn at random."
        ),
    )
    return Rankings(describe_rankings(study), [ranks, comparisons])
