"""Read access to one finished study's tables."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

import pandas as pd

from seedbed import layout
from seedbed.errors import InputError
from seedbed.results.frames import select_rows
from seedbed.results.store import read_frame, read_metadata


def get_primary_metric(scores: pd.DataFrame) -> str:
    """The metric by which a task is usually judged."""
    present = set(scores["metric"])
    return next(
        metric for metric in ("roc_auc", "accuracy", "error", "rmse", *sorted(present)) if metric in present
    )


class MissingResultError(InputError):
    """A table, or rows of it, that this study's settings did not produce."""


@contextmanager
def translate_shape_errors(reader: str) -> Iterator[None]:
    """A figure is written for one arrangement of models and sweeps, which a user can change."""
    try:
        yield
    except (ValueError, LookupError, StopIteration) as error:
        raise MissingResultError(f"{reader} does not suit the study's models or sweep ({error!r})") from error


@dataclass
class StudyResults:
    """The tables of one finished study: all that summaries, figures, claims and reports may see."""

    name: str
    results_directory: Path = layout.RESULTS
    used: list[str] = field(default_factory=list)
    """The tables read so far, which the report cites."""
    _frames: dict[str, pd.DataFrame] = field(default_factory=dict)

    @cached_property
    def metadata(self) -> dict[str, Any]:
        return read_metadata(self.get_table_path("runs"))

    @property
    def settings(self) -> dict[str, Any]:
        return self.metadata["settings"]

    @property
    def labels(self) -> list[str]:
        """The columns that identify a configuration: study, dataset, target, model, swept settings."""
        return self.metadata["labels"]

    @property
    def swept(self) -> list[str]:
        return [label for label in self.labels if label not in layout.STANDARD_LABELS]

    @property
    def repeats(self) -> int:
        return self.settings["repeats"]

    def resolve_path(self, path: Path) -> Path:
        """A path from `layout`, under `results_directory`."""
        return self.results_directory / path.relative_to(layout.RESULTS)

    def get_table_path(self, name: str) -> Path:
        return self.resolve_path(layout.get_table_path(self.name, name))

    def is_simulated(self, dataset: str) -> bool:
        return self.metadata["credits"][dataset].startswith("simulated")

    def has_table(self, table: str) -> bool:
        return table in self.metadata["tables"]

    def get_table(self, name: str, /, **equal: Any) -> pd.DataFrame:
        """The rows of a table in which each named column has the given value; there may be none."""
        if not self.has_table(name):
            raise MissingResultError(f"study '{self.name}' does not record the table '{name}'")
        if name not in self._frames:
            self._frames[name] = read_frame(self.get_table_path(name))
            self.used.append(name)
        return select_rows(self._frames[name], **equal)

    def get_rows(self, name: str, /, **equal: Any) -> pd.DataFrame:
        """Like `get_table`, but raises if no row matches."""
        rows = self.get_table(name, **equal)
        if rows.empty:
            conditions = ", ".join(f"{column} = {value}" for column, value in equal.items())
            raise MissingResultError(
                f"study '{self.name}' has no rows in '{name}' {conditions and 'with '}{conditions}"
            )
        return rows

    def list_tasks(self) -> list[dict[str, str]]:
        """Each data set and target that has standings."""
        return self.get_rows("standings")[["dataset", "target"]].drop_duplicates().to_dict("records")

    def get_scores(self, metric: str, split: str = "test", **equal: Any) -> pd.Series:
        """One configuration's scores, by repeat."""
        rows = self.get_rows("scores", metric=metric, split=split, **equal)
        if rows["repeat"].duplicated().any():
            raise MissingResultError(f"study '{self.name}' has several configurations where one is expected")
        return rows.set_index("repeat")["value"]


def load_current_studies(fingerprints: dict[str, str]) -> dict[str, StudyResults]:
    """The studies whose tables are all there, and all made from the settings that have these fingerprints."""

    def is_current(study: str, table: str) -> bool:
        path = layout.get_table_path(study, table)
        return path.exists() and read_metadata(path)["fingerprint"] == fingerprints[study]

    studies = [StudyResults(name) for name in fingerprints if is_current(name, "runs")]
    return {s.name: s for s in studies if all(is_current(s.name, table) for table in s.metadata["tables"])}
