"""One invocation of the workflow: the link between Snakemake's settings and the plan."""

import atexit
import os
import signal
import threading
import uuid
from collections.abc import Mapping
from contextlib import ExitStack
from functools import cached_property
from logging import Logger
from pathlib import Path
from typing import Any

from seedbed import layout
from seedbed.code_graph import save_index_cache
from seedbed.errors import InputError
from seedbed.execution.job import DRIVER_VARIABLE
from seedbed.execution.plan import PLAN_PATH, RUN_ID_PATH, Plan
from seedbed.files import write_json, write_text
from seedbed.fingerprint import hash_file
from seedbed.garbage_collection import postpone_garbage_collection
from seedbed.sources import save_source_cache
lazy from seedbed.claims.evaluation import write_claims
lazy from seedbed.config.loading import load_config
lazy from seedbed.execution.locking import lock_working_directory
lazy from seedbed.execution.planning import Planner, RunOptions
lazy from seedbed.report.overview import write_overview

ENVIRONMENT_PATH = layout.BUNDLE / "workflow" / "envs" / "seedbed.yaml"
PER_STUDY_RULES = ("analyze", "export")
"""Each study has its own `<rule>_<study>`, because outputs cannot depend on wildcards."""


class Invocation:
    """The main process validates the config and plans; a cluster job's process reads the saved plan."""

    def __init__(self, overrides: Mapping[str, Any], workflow: Any, logger: Logger) -> None:
        postpone_garbage_collection()
        self._workflow, self._logger = workflow, logger
        self.is_interrupted = False
        os.environ[DRIVER_VARIABLE] = str(os.getpid())
        try:
            if workflow.is_main_process:
                self._start_run(overrides)
            elif plan := Plan.load():
                self.plan = plan
            else:
                raise InputError(f"{PLAN_PATH} was deleted during the run; run the same command again")
        except (InputError, OSError) as error:
            logger.error(f"seedbed: {error}", extra={"seedbed_error": str(error)})
            raise SystemExit(1) from None

    def _start_run(self, overrides: Mapping[str, Any]) -> None:
        is_main_thread = threading.current_thread() is threading.main_thread()
        if is_main_thread and signal.getsignal(signal.SIGINT) is signal.default_int_handler:
            signal.signal(signal.SIGINT, self._record_interrupt)
        self.config = load_config(overrides)
        _check_study_names(list(self.config.studies))
        stack = ExitStack()
        atexit.register(stack.close)
        stack.enter_context(lock_working_directory())
        self._run_id = uuid.uuid4().hex
        write_json(RUN_ID_PATH, {"id": self._run_id})
        methods = {method.name for method in self._workflow.deployment_settings.deployment_method}
        self._planner = Planner(self.config, hash_file(ENVIRONMENT_PATH) if "CONDA" in methods else "")
        self.plan = self._planner.plan

    def _record_interrupt(self, *_: Any) -> None:
        """Ctrl-C also ends the jobs, which Snakemake logs as their failure."""
        self.is_interrupted = True
        raise KeyboardInterrupt

    @cached_property
    def selected_studies(self) -> list[str]:
        """The targets, if all of them are studies."""
        targets = set(self._workflow.dag_settings.targets)
        return (
            [name for name in self.plan.studies if name in targets] if targets <= {*self.plan.studies} else []
        )

    @cached_property
    def completed_plan(self) -> Plan:
        """Available to input functions: Snakemake sets its executor and targets after parsing."""
        workflow = self._workflow
        if not workflow.is_main_process:
            return self.plan
        # A dry run replaces the executor, but keeps `use_threads` as a cluster's executor sets it.
        on_cluster = workflow.non_local_exec or (workflow.dryrun and workflow.execution_settings.use_threads)
        cpu_count = os.process_cpu_count() or 1
        core_count = min(workflow.resource_settings.cores or 1, cpu_count)
        options = RunOptions(
            core_count, on_cluster, self._is_fit_forced(), self.selected_studies, self._run_id
        )
        self._planner.complete_plan(options)
        for path in self._planner.damaged_shards:
            self._logger.warning(f"The shard {path} is damaged; its repeats will be fitted again.")

        # Snakemake's own triggers miss edits to imported code and older files, and require `.snakemake/`.
        for job in self.plan.jobs.values():
            if job.fingerprint and not job.is_up_to_date():
                workflow.dag.forcefiles.update(filter(os.path.exists, job.list_outputs()))
        if workflow.executor_plugin is None:
            self._write_report_captions()
        elif not workflow.dryrun:
            self.plan.save()
            if not on_cluster:
                # The limit protects a cluster's scheduler. Its timers keep a core busy and delay the exit.
                workflow.scheduling_settings.max_jobs_per_timespan = None
        save_index_cache()
        save_source_cache()
        self._logger.info("seedbed has planned the run.", extra={"seedbed_invocation": self})
        return self.plan

    def _write_report_captions(self) -> None:
        """For Snakemake's own --report, whose caption templates cannot tell a job's outputs apart."""
        for job in self.plan.list_jobs("analyze"):
            for path in map(Path, job.outputs["figures"]):
                if path.suffix == ".txt":
                    write_text(self.get_caption_path(path), f".. include:: {path}\n   :literal:\n")

    def get_caption_path(self, figure_path: Path) -> Path:
        return layout.STATE.absolute() / "captions" / figure_path.parent.name / f"{figure_path.stem}.rst"

    def _is_fit_forced(self) -> bool:
        settings = self._workflow.dag_settings
        rules = [rule for rule in self._workflow.rules if rule.name in settings.forcerun]
        return settings.forceall or any("shard" in rule.output.keys() for rule in rules)  # noqa: SIM118

    def list_study_targets(self, study: str) -> list[str]:
        """The study's files; in a partial run also the report, unless the config turns that off."""
        plan = self.completed_plan
        has_report = study in self.selected_studies and self.config.root.report
        return [*plan.list_study_files(study), *(plan.jobs["report"].list_outputs() if has_report else ())]

    def list_planned_jobs(self) -> list[str]:
        """The log path of each job in the DAG that has to run."""
        return [
            str(path) for job in self._workflow.dag.needrun_jobs(exclude_finished=False) for path in job.log
        ]

    def write_partial_report(self) -> None:
        """After a failed job, which blocks the report's job: report on the studies that are up to date."""
        claims, report = self.plan.jobs["evaluate_claims"], self.plan.jobs["report"]
        failed = {str(path) for job in self._workflow.scheduler.failed for path in job.log}
        is_blocked = str(report.log_path) in self.list_planned_jobs() and not self.is_interrupted
        if not is_blocked or not failed.isdisjoint({str(claims.log_path), str(report.log_path)}):
            return
        try:
            for job in (claims, report):
                job.provenance_path.unlink(missing_ok=True)
            write_claims(claims.params["studies"], layout.CLAIMS, claims.params["claims"])
            write_overview(report.params["context"], layout.REPORT)
        except (InputError, OSError) as error:
            self._logger.warning(f"{layout.REPORT} was not updated: {error}")

    def get_study_file(self, study: str) -> Path | None:
        """The `--configfile` that is named after the study, as `seedbed compare` writes it."""
        paths = map(Path, self._workflow.overwrite_configfiles or ())
        return next((Path(os.path.relpath(path)) for path in paths if path.stem == study), None)


def _check_study_names(studies: list[str]) -> None:
    reserved = {f"{rule}_{study}" for rule in PER_STUDY_RULES for study in studies}
    for study in reserved.intersection(studies):
        raise InputError(f"studies.{study}: '{study}' is the name of a rule; give the study another name")
