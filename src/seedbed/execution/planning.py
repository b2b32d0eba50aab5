"""From a config to jobs. Planning reads the working directory and changes nothing in it."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from seedbed import layout
from seedbed.config.root import Config
from seedbed.execution.fit_planning import ConfigurationHasher, GroupKey, StudyFits
from seedbed.execution.packing import CLUSTER_JOB_SECONDS, Batch, pack_by_duration, pack_for_cores
from seedbed.execution.plan import Job, Plan
from seedbed.execution.preparation import plan_preparation
from seedbed.execution.shards import get_generation, index_shards, list_shards
from seedbed.execution.study_planning import describe_metrics, hash_templates, plan_study_jobs
from seedbed.fingerprint import hash_values
from seedbed.plugins import list_plugins
from seedbed.protocols.claim import CLAIMS

ISOLATED_CLUSTER_SECONDS = 900
"""The time limit of a job with users' code assumes at least this, since its estimate is a guess."""


@dataclass(frozen=True)
class RunOptions:
    """What Snakemake knows only after it has parsed the Snakefile."""

    core_count: int = 1
    on_cluster: bool = False
    refit: bool = False
    selected_studies: Sequence[str] = ()
    """The studies of a partial run."""
    run_id: str = ""


class Planner:
    """The constructor plans the jobs whose outputs the rules declare; `complete_plan` adds the rest."""

    def __init__(self, config: Config, environment_hash: str = "") -> None:
        self._config = config
        self._hasher = ConfigurationHasher(environment_hash)
        self._stored = {name: list_shards(layout.SHARDS / name) for name in config.studies}
        latest = max((get_generation(path) for paths in self._stored.values() for path in paths), default=0)
        self.plan = Plan(list(config.studies), list_plugins(config.root.plugins), latest + 1)
        self.damaged_shards: list[Path] = []
        self._fits: dict[str, StudyFits] = {}

        code = self._hasher.hash_code("seedbed.network.compiling:compile_kernels")
        self.plan.add_job(Job("compile/kernels", fingerprint=code, seconds=60))
        for name, study in config.studies.items():
            self._fits[name] = StudyFits(name, config.configurations[name], study.repeats, self._hasher)
            for job in plan_study_jobs(config, self._fits[name], self._hasher):
                self.plan.add_job(job)
        for name, dataset in config.catalog.datasets.items():
            self.plan.add_job(plan_preparation(config.catalog, name))
            if hasattr(dataset, "mirrors"):
                self.plan.downloaded_datasets.append(name)

    def complete_plan(self, options: RunOptions) -> Plan:
        for name, fits in self._fits.items():
            index = index_shards(self._stored[name])
            self.damaged_shards += index.damaged
            fits.find_missing(index, options.refit)
        selected = options.selected_studies or self.plan.studies
        groups = (batches for name in selected for batches in self._fits[name].missing.values())
        run_seconds = sum(batch.seconds for batches in groups for batch in batches)
        for fits in self._fits.values():
            self._plan_fits(fits, options, run_seconds)
        self._plan_report(selected)
        return self.plan

    def _list_dataset_files(self, name: str) -> list[str]:
        return self.plan.jobs[f"prepare/{name}"].list_outputs()

    def _plan_fits(self, fits: StudyFits, options: RunOptions, run_seconds: float) -> None:
        execution = self._config.root.execution
        for group_index, (group, missing) in enumerate(fits.missing.items()):
            for batches in self._pack(group, missing, options, run_seconds):
                job = fits.plan_job(group, batches, self.plan.generation, self._list_dataset_files)
                job.params |= {"checkpoint_repeats": execution.shard_repeats, "run_id": options.run_id}
                if options.on_cluster and group[0]:
                    job.seconds = max(job.seconds, ISOLATED_CLUSTER_SECONDS)
                # Long jobs start first, so that short ones fill the end of the run. Users' models have equal
                # estimates, so each one's jobs start together, and then end together whatever they take.
                job.priority = 10 * min(round(job.seconds), 900) + max(9 - group_index, 1)
                self.plan.add_job(job)

        analysis = self.plan.jobs[f"analyze/{fits.study}"]
        datasets = dict.fromkeys(each.dataset for each in fits.configurations.values() if each.dataset)
        data = [path for name in datasets for path in self._list_dataset_files(name)]
        sources = analysis.params["sources"] = fits.list_sources()
        shards = sorted({path for source in sources for path, _, _ in source["parts"] if path})
        analysis.inputs = {"shards": shards, "data": data}
        if export := self.plan.jobs.get(f"export/{fits.study}"):
            export.inputs = {"shards": shards, "data": sorted({*data, *export.inputs["data"]})}
            export.params["sources"] = sources

    def _pack(
        self, group: GroupKey, batches: list[Batch], options: RunOptions, run_seconds: float
    ) -> list[list[Batch]]:
        isolated_model, resources = group
        job_seconds = self._config.root.execution.job_seconds
        if job_seconds or options.on_cluster:
            return pack_by_duration(batches, job_seconds or CLUSTER_JOB_SECONDS)
        core_count = max(options.core_count // resources.threads, 1)
        return pack_for_cores(batches, core_count, run_seconds, has_estimates=isolated_model is None)

    def _plan_report(self, selected: Sequence[str]) -> None:
        """Both jobs wait for the `selected` studies, and also cover the others that are up to date."""
        root = self._config.root
        analyses = {name: self.plan.jobs[f"analyze/{name}"] for name in self.plan.studies}
        fingerprints = {name: job.fingerprint for name, job in analyses.items()}
        covered = [name for name, job in analyses.items() if name in selected or job.is_up_to_date()]
        results = [path for name in selected for path in self.plan.list_study_files(name)]

        configured = {name: claim.model_dump(mode="json") for name, claim in root.claims.items() if claim}
        functions = [claim.evaluate for claim in CLAIMS.values()]
        code = self._hasher.hash_code("seedbed.claims.evaluation:write_claims", *functions)
        claims = Job(
            "evaluate_claims",
            inputs={"results": results},
            outputs={"table": [str(layout.CLAIMS)]},
            params={"studies": fingerprints, "claims": configured},
            fingerprint=hash_values(
                list(fingerprints.items()), covered, configured, code, describe_metrics()
            ),
        )
        context = {
            "studies": fingerprints,
            "preset": root.preset,
            "style": root.style.model_dump(mode="json"),
        }
        code = self._hasher.hash_code("seedbed.report.overview:write_overview")
        report = Job(
            "report",
            inputs={"results": [*results, *claims.list_outputs()]},
            outputs={"page": [str(layout.REPORT)]},
            params={"context": context},
            fingerprint=hash_values(claims.fingerprint, context, code, hash_templates()),
        )
        self.plan.add_job(claims)
        self.plan.add_job(report)
