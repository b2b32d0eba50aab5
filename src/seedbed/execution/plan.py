"""The inputs, outputs, parameters and resources of each job, as the rules read them."""

import math
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypedDict

from seedbed import layout
from seedbed.files import read_json_cache, write_json

PLAN_PATH = layout.STATE / "latest_plan.json"
RUN_ID_PATH = layout.STATE / "run.json"
BASE_MEMORY_MB = 1200
"""The libraries, and Snakemake's two processes on a compute node."""


class SerializedConfiguration(TypedDict):
    spec: dict[str, Any]
    code_paths: list[str]
    """Import paths: the fit function, the spec's class, then other dependencies."""
    code_hash: str
    """The start of their `hash_code`, which the job verifies."""
    upstream: list[str]
    """The hashes of the configurations whose predictions it combines."""


type Part = tuple[str | None, int, int]
"""A shard's path, and the start and stop of its repeats. Without a path they are derived while collecting."""


class Source(TypedDict):
    """Where one configuration's rows are."""

    configuration: str
    labels: dict[str, Any]
    parts: list[Part]
    fit: SerializedConfiguration | None
    """Only for a configuration that has upstream ones."""


@dataclass
class Job:
    key: str
    """`rule/name`, which also names its log, benchmark and provenance files."""
    inputs: dict[str, list[str]] = field(default_factory=dict)
    outputs: dict[str, list[str]] = field(default_factory=dict)
    params: dict[str, Any] = field(default_factory=dict)
    fingerprint: str = ""
    """A hash of everything that decides the outputs. A shard has it in its path instead."""
    description: str = ""
    seconds: float = 1
    memory_mb: float = BASE_MEMORY_MB
    threads: int = 1
    gpu: int = 0
    fit_count: int = 0
    priority: int = 0

    @property
    def provenance_path(self) -> Path:
        return layout.PROVENANCE / f"{self.key}.json"

    @property
    def log_path(self) -> Path:
        return layout.LOGS / f"{self.key}.log"

    def list_outputs(self) -> list[str]:
        provenance = [str(self.provenance_path)] if self.fingerprint else []
        return [*(path for paths in self.outputs.values() for path in paths), *provenance]

    def is_up_to_date(self) -> bool:
        """Whether all outputs exist, and come from the present settings, data and code."""
        stored = read_json_cache(self.provenance_path).get("fingerprint", "")
        return stored == self.fingerprint and all(Path(path).exists() for path in self.list_outputs())

    def get_memory_mb(self, attempt: int) -> int:
        return math.ceil(self.memory_mb * attempt)

    def get_runtime_minutes(self, attempt: int) -> int:
        """Estimates are rough and nodes differ, so the limit is several times the estimate."""
        return math.ceil(5 + 4 * self.seconds / 60) * attempt


@dataclass
class Plan:
    studies: list[str]
    plugins: list[str]
    generation: int
    """The prefix of the shards that this run writes."""
    downloaded_datasets: list[str] = field(default_factory=list)
    jobs: dict[str, Job] = field(default_factory=dict)

    def add_job(self, job: Job) -> Job:
        self.jobs[job.key] = job
        return job

    def list_jobs(self, *rules: str) -> list[Job]:
        return [job for job in self.jobs.values() if job.key.partition("/")[0] in rules]

    def list_study_files(self, study: str) -> list[str]:
        """Everything that a finished study has."""
        analysis = self.jobs[f"analyze/{study}"]
        jobs = filter(
            None, (self.jobs.get(f"{rule}/{study}") for rule in ("analyze", "export", "report_study"))
        )
        inputs = [*analysis.inputs["data"], *analysis.inputs["shards"]]
        return [*inputs, *(path for job in jobs for path in job.list_outputs())]

    def save(self) -> None:
        """For cluster jobs, which parse the Snakefile again while the shard store is changing."""
        write_json(PLAN_PATH, vars(self) | {"jobs": [vars(job) for job in self.jobs.values()]})

    @classmethod
    def load(cls) -> Plan | None:
        """The plan of the latest run, if it was saved."""
        if not (content := read_json_cache(PLAN_PATH)):
            return None
        content["jobs"] = {job["key"]: Job(**job) for job in content["jobs"]}
        return cls(**content)


def read_run_id() -> str:
    """The id of the latest run that was started in the working directory."""
    return read_json_cache(RUN_ID_PATH).get("id", "")
