"""The `export` and `report_study` jobs: files that a study writes from its tables."""

from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from seedbed.execution.plan import Source
from seedbed.plugins import import_object
from seedbed.protocols.summary import SUMMARIES
from seedbed.results.store import write_table
from seedbed.results.study import StudyResults
lazy from seedbed.execution.collection import open_collector

type ArtifactCall = tuple[str, dict[str, Any]]
"""The import path of an artifact's function, and that function's parameters."""


def write_artifacts(study: StudyResults, artifacts: list[ArtifactCall], outputs: list[str]) -> None:
    for (write, parameters), output in zip(artifacts, outputs, strict=True):
        import_object(write)(study, parameters, Path(output))


def export_artifacts(
    study: str,
    sources: list[Source],
    metadata: dict[str, Any],
    summary_names: list[str],
    artifacts: list[ArtifactCall],
    outputs: list[str],
) -> None:
    """Reads the shards and not the study's tables, so that it runs beside `analyze` and ignores a redraw."""

    class OnDemandResults(StudyResults):
        """Writes a temporary copy of each table when it is first read."""

        def get_table_path(self, name: str) -> Path:
            path = super().get_table_path(name)
            if not path.exists() and name in summary_names:
                write_table(path, SUMMARIES[name].summarize(self), metadata)
            elif not path.exists():
                collect_table(name, path)
            return path

    with TemporaryDirectory() as directory, open_collector(sources, metadata) as collect_table:
        write_artifacts(OnDemandResults(study, results_directory=Path(directory)), artifacts, outputs)
