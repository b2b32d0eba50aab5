"""Submission attempts as a comparison's page shows them."""

import json
from itertools import groupby
from math import nan
from typing import Any, NamedTuple

import pandas as pd

from seedbed import formatting, layout
from seedbed.io.decisions import format_decision
from seedbed.report.result_tables import Table, format_cell
from seedbed.results.study import StudyResults
from seedbed.studies.compare.submissions.changes import describe_changes

type AttemptRow = dict[str, Any]
"""One target of one attempt. Attempts of format version 1 lack some columns."""


class AttemptDescription(NamedTuple):
    number: int
    created: str
    file: str
    sentences: list[str]
    """What changed, and whether it helped."""
    settings: dict[str, str]


def read_attempts(study: StudyResults) -> list[AttemptRow]:
    """Oldest first, without the cells that are missing."""
    path = study.resolve_path(layout.get_attempts_path(study.name))
    rows = pd.read_parquet(path).to_dict("records") if path.exists() else []
    return [{key: value for key, value in row.items() if not pd.isna(value)} for row in rows]


def describe_attempts(attempts: list[AttemptRow]) -> list[AttemptDescription]:
    descriptions, previous = [], None
    for number, group in groupby(attempts, key=lambda row: row["attempt"]):
        first, *others = rows = list(group)
        changes = first["changes"] if "changes" in first else previous and describe_changes(previous, first)
        effects = [f"{row['target']}: " * bool(others) + row["effect"] for row in rows if row.get("effect")]
        settings = {
            key: json.dumps(value, ensure_ascii=False) for key, value in json.loads(first["settings"]).items()
        }
        sentences = [changes or "This is the first attempt.", *effects]
        descriptions.append(AttemptDescription(number, first["made"], first["file"], sentences, settings))
        previous = first
    return descriptions


def build_attempt_table(study: StudyResults, attempts: list[AttemptRow]) -> Table:
    rows = [
        [
            f"{row['attempt']} (current)"
            if row["current"] and study.settings["test"]
            else str(row["attempt"]),
            f"{row['model']} ({row['refit']})" if row.get("refit") else row["model"],
            f"{row['target']}: {row['content']}",
            formatting.get_metric_label(row["metric"]),
            formatting.format_score(row.get("selection") or row.get("validation", nan), row["metric"]),
            formatting.format_score(row.get("test", nan), row["metric"]),
            format_cell(row.get("threshold", nan)),
            str(study.settings["leaderboard"].get(str(row["attempt"]), "")),
        ]
        for row in attempts
    ]
    return Table(
        "Attempts",
        ["attempt", "model", "content", "metric", "validation", "test", "threshold", "leaderboard"],
        rows,
        text_column_count=4,
        note=(
            "Validation and test scores are means over the splits of the training file. To list a "
            "competition's score, add --set leaderboard.1=0.77 to the command."
        ),
    )


def list_test_decisions(attempts: list[AttemptRow]) -> list[str]:
    """How the current attempt's test file was read."""
    current = next((row for row in attempts if row["current"]), {})
    return list(map(format_decision, json.loads(current.get("test_decisions", "[]"))))
