"""The last lines of a run: verdicts, the count of claims and paths, or a dry run's cost."""

import json
from collections import Counter
from collections.abc import Collection
from typing import TYPE_CHECKING

lazy import pyarrow.parquet as pq

from seedbed import layout
from seedbed.execution.plan import Job, Plan
from seedbed.text import format_count
lazy from seedbed.console import print_text
lazy from seedbed.io.decisions import format_decision
lazy from seedbed.report.figure_cards import describe_missing_fonts
lazy from seedbed.results.store import read_metadata
lazy from seedbed.results.study import StudyResults
lazy from seedbed.studies.compare.study import Compare
lazy from seedbed.studies.compare.terminal import print_comparison

if TYPE_CHECKING:
    from seedbed.execution.invocation import Invocation

JOB_STARTUP_SECONDS = 1


def print_outcome(invocation: Invocation, jobs: Collection[Job]) -> None:
    """`jobs` are those that this run has finished."""
    plan, config = invocation.plan, invocation.config
    if not jobs:
        print("Nothing to be done: all requested files are up to date.")
    studies = invocation.selected_studies or plan.studies
    pages = [name for name in studies if _is_finished(plan, f"report_study/{name}")]
    is_requested = bool(invocation.selected_studies) or pages == studies
    comparisons = [name for name in pages if is_requested and isinstance(config.studies[name], Compare)]
    if jobs:  # an unchanged run reads no table, which would take a seventh of its time
        _print_reading_decisions(invocation, studies)
    drawn = [job.params["study"] for job in jobs if job.outputs.get("figures")]
    others = [StudyResults(name) for name in drawn if name not in comparisons]
    if others and (message := describe_missing_fonts(others)):
        print_text(message, fg="yellow")

    if (config.root.report or not invocation.selected_studies) and _is_finished(plan, "report"):
        print(f"{describe_claims() if jobs else ''}Report: {layout.REPORT}")
    elif invocation.selected_studies and not pages:
        print(f"Tables: {layout.TABLES / studies[0] if len(studies) == 1 else layout.TABLES}")
    for name in pages:
        if name in comparisons:
            print_comparison(name, invocation.get_study_file(name))
        else:
            print(f"Page:   {layout.get_study_report_path(name)}")


def _is_finished(plan: Plan, key: str) -> bool:
    return key in plan.jobs and plan.jobs[key].is_up_to_date()


def _print_reading_decisions(invocation: Invocation, studies: list[str]) -> None:
    """Every decision that changed a value, row or column of these studies' data sets and test files."""
    plan, config = invocation.plan, invocation.config
    decisions = {}
    for name in dict.fromkeys(each.dataset for study in studies for each in config.configurations[study]):
        if name and _is_finished(plan, f"prepare/{name}"):
            metadata = read_metadata(layout.get_data_path(name))["facts"]
            decisions[f"the data set '{name}'"] = metadata.get("decisions", [])
    for study in studies:
        if (test := getattr(config.studies[study], "test", None)) and _is_finished(plan, f"export/{study}"):
            attempts = pq.ParquetFile(layout.get_attempts_path(study)).read().to_pylist()
            current = next(row for row in attempts if row["current"])
            decisions[test] = json.loads(current.get("test_decisions") or "[]")
    for source, entries in decisions.items():
        if changes := [format_decision(entry) for entry in entries if entry["changes_data"]]:
            print_text(f"Changes made while reading {source}:")
            for change in changes:
                print_text(change, indent=2)


def describe_claims() -> str:
    """A line with the count of each verdict; empty if the config has no study that a claim is about."""
    claims = pq.ParquetFile(layout.CLAIMS).read(["verdict", "checked", "configured"]).to_pylist()
    counts = Counter(c["verdict"] if c["checked"] else "not checked" for c in claims if c["configured"])
    return f"Claims: {', '.join(f'{name} {count}' for name, count in counts.most_common())}\n" * bool(counts)


def describe_cost(jobs: Collection[Job]) -> str:
    fit_count = sum(job.fit_count for job in jobs)
    seconds = sum((job.seconds * job.threads if job.fit_count else 0) + JOB_STARTUP_SECONDS for job in jobs)
    memory_mb = max(job.memory_mb for job in jobs)
    amount, unit = (seconds / 3600, "hours") if seconds >= 3600 else (seconds / 60, "minutes")
    return (
        f"Estimated cost: {format_count(fit_count, 'fit')} and {amount:.1f} core {unit} in "
        f"{format_count(len(jobs), 'job')}; the largest requests {memory_mb:,.0f} MB."
    )
