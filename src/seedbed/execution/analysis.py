"""The `analyze` job: one study's tables, summaries and figures."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

from seedbed.execution.collection import open_collector
from seedbed.execution.plan import Source
from seedbed.plotting.appearance import Appearance
from seedbed.protocols.summary import SUMMARIES
from seedbed.results.store import write_table
from seedbed.results.study import StudyResults
lazy from seedbed.plotting.saving import save_figure


def write_tables(
    study: StudyResults,
    sources: list[Source],
    metadata: dict[str, Any],
    tables: Iterable[str | Path],
    summaries: Iterable[str | Path],
) -> None:
    """`tables` and `summaries` are the paths of the study's tables, each named after its table."""
    with open_collector(sources, metadata) as collect_table:
        for path in map(Path, tables):
            collect_table(path.stem, path)
    for path in map(Path, summaries):
        write_table(path, SUMMARIES[path.stem].summarize(study), metadata)


def write_figures(study: StudyResults, names: list[str], style: dict[str, Any]) -> None:
    for name in names:
        save_figure(study, name, Appearance(**style))
