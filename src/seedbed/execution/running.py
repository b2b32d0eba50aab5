"""Running the workflow in a child process, for the commands and the Python API."""

import json
import os
import signal
import subprocess
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import TextIO

from seedbed import layout
from seedbed.errors import InputError
from seedbed.execution.events import INTERRUPTION_MESSAGE, StageProgress
from seedbed.execution.progress import ProgressDisplay
from seedbed.files import write_json
lazy from seedbed.config.loading import read_directory_config
lazy from seedbed.execution.locking import LOCK_HOLDER_VARIABLE

_SNAKEFILE_OPTION = ("--snakefile", str(layout.BUNDLE / "Snakefile"))


def build_snakemake_command(arguments: Sequence[str]) -> list[str]:
    """Snakemake on the packaged workflow. `--profile slurm` falls back on the packaged profile."""
    packaged_profile = layout.BUNDLE / "profiles" / "slurm"
    arguments = [
        str(packaged_profile)
        if flag == "--profile" and Path(value).name == "slurm" and not Path(value).is_dir()
        else value
        for flag, value in zip(["", *arguments], arguments, strict=False)
    ]
    return [sys.executable, "-P", "-m", "snakemake", *_SNAKEFILE_OPTION, *arguments]


@contextmanager
def start_workflow() -> Iterator[Callable[[str, Path, int | None], None]]:
    """Start Snakemake's process, which takes a second, and yield the function that runs one study in it."""
    read_descriptor, write_descriptor = os.pipe()
    with (
        os.fdopen(read_descriptor, encoding="utf-8") as events,
        subprocess.Popen(
            [sys.executable, "-P", "-m", "seedbed.execution.launcher"],
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            env=os.environ | {LOCK_HOLDER_VARIABLE: str(os.getpid())},
            pass_fds=[write_descriptor],
            process_group=0,
        ) as workflow,
    ):
        os.close(write_descriptor)
        try:
            yield partial(_run_study, workflow, events, write_descriptor)
        finally:
            if workflow.stdin and not workflow.stdin.closed:  # no study was run
                workflow.kill()


def _run_study(
    workflow: subprocess.Popen[bytes],
    events: TextIO,
    event_descriptor: int,
    name: str,
    study_file: Path,
    cores: int | None,
) -> None:
    """Run one study and show its progress. The caller holds `lock_working_directory`.

    Raises `InputError` with the cause if the run fails.
    """
    # Other studies need not be planned, and an error in one of them must not stop this one.
    overrides_path, config = layout.STATE / "single_study.json", read_directory_config()
    write_json(overrides_path, {key: dict.fromkeys(config.get(key) or ()) for key in ("studies", "claims")})
    log_path = layout.LOGS / "compare" / f"{name}.txt"
    log_path.parent.mkdir(parents=True, exist_ok=True)
    arguments = [
        *(log_path, *_SNAKEFILE_OPTION, name),
        *("--cores", cores or "all"),
        *("--workflow-profile", layout.BUNDLE / "profiles/default"),
        *("--logger-seedbed-event-descriptor", event_descriptor),
        *("--configfiles", overrides_path, study_file),
    ]
    assert workflow.stdin
    with workflow.stdin as request:
        request.write(json.dumps(list(map(str, arguments))).encode())
    display, failure = ProgressDisplay(), ""
    try:
        for event in map(json.loads, events):
            match event:
                case {"progress": progress}:
                    display.show_progress(StageProgress(**progress))
                case {"message": message}:
                    display.show_message(message)
                case {"failure": cause}:
                    failure = cause
    except KeyboardInterrupt:
        os.killpg(workflow.pid, signal.SIGINT)  # a notebook signals only its own process
        events.read()
        raise InputError(INTERRUPTION_MESSAGE) from None
    finally:
        display.close()
        workflow.wait()
    if workflow.returncode:
        raise InputError(failure or f"the workflow stopped; its log is {log_path}")
