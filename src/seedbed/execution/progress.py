"""Showing a run's progress: bars on a terminal, and a few lines anywhere else."""

import sys

lazy from rich.console import Console
lazy from rich.progress import BarColumn, MofNCompleteColumn, Progress, TaskID, TextColumn, TimeElapsedColumn

from seedbed.execution.events import StageProgress

MAXIMUM_MESSAGE_COUNT = 12
_MILESTONE_COUNTS = {"Fitting": 10, "Analyzing": 4}


class ProgressDisplay:
    """Writes to standard error, which a notebook also shows."""

    def __init__(self) -> None:
        self._bars: Progress | None = None
        self._tasks: dict[str, TaskID] = {}
        self._milestones: dict[str, int] = {}
        self._messages: set[str] = set()

    def show_progress(self, progress: StageProgress) -> None:
        if sys.stderr.isatty():
            self._update_bar(progress)
            return
        milestone = _MILESTONE_COUNTS.get(progress.stage, 1) * progress.completed // progress.total
        if milestone > self._milestones.get(progress.stage, 0):
            self._milestones[progress.stage] = milestone
            line = f"{progress.stage}: {progress.completed:,} of {progress.total:,} {progress.unit} done"
            print(line, file=sys.stderr, flush=True)

    def show_message(self, message: str) -> None:
        if message not in self._messages and len(self._messages) < MAXIMUM_MESSAGE_COUNT:
            print(message, file=sys.stderr, flush=True)
        self._messages.add(message)

    def close(self) -> None:
        if self._bars:
            self._bars.stop()
        if (omitted_count := len(self._messages) - MAXIMUM_MESSAGE_COUNT) > 0:
            print(f"{omitted_count} more warnings are in .snakemake/log.", file=sys.stderr)

    def _update_bar(self, progress: StageProgress) -> None:
        if self._bars is None:
            self._bars = Progress(
                TextColumn("{task.description}"),
                BarColumn(),
                MofNCompleteColumn(),
                TextColumn("{task.fields[unit]}"),
                TimeElapsedColumn(),
                console=Console(stderr=True, highlight=False),
                transient=True,
                refresh_per_second=2,
            )
            self._bars.start()
        if progress.stage not in self._tasks:
            self._tasks[progress.stage] = self._bars.add_task(
                progress.stage, total=progress.total, unit=progress.unit
            )
        self._bars.update(self._tasks[progress.stage], completed=progress.completed)
