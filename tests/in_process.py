import contextlib
from pathlib import Path

import pytest

from seedbed import layout
from seedbed.config.loading import load_config, read_yaml
from seedbed.execution.analysis import write_tables
from seedbed.execution.artifacts import export_artifacts, write_artifacts
from seedbed.execution.fitting import fit_shard
from seedbed.execution.planning import Planner, RunOptions
from seedbed.execution.preparation import prepare_dataset
from seedbed.plotting.rendering import open_figure
from seedbed.plotting.style import Style
from seedbed.results.store import read_metadata
from seedbed.results.study import StudyResults

BUILT_IN = read_yaml(layout.BUNDLE / "config.yaml")
DATASETS = {
    name: BUILT_IN["datasets"][name] for name in ("digits", "boston", "curve", "engel", "breast_cancer")
}


def prepare_datasets(config, plan=None):
    """Write the prepared table of each data set that the config's studies use, unless it is up to date."""
    jobs = (plan or Planner(config).plan).jobs
    for name in {each.dataset for group in config.configurations.values() for each in group} - {None}:
        job, path = jobs[f"prepare/{name}"], layout.get_data_path(name)
        if not path.exists() or read_metadata(path)["fingerprint"] != job.fingerprint:
            prepare_dataset(path, **job.params, fingerprint=job.fingerprint)


def write_study_tables(config):
    """Run the `prepare` and `fit` jobs, and write every study's tables. Returns the plan."""
    plan = Planner(config).complete_plan(RunOptions())
    prepare_datasets(config, plan)
    for job in plan.list_jobs("fit"):
        fit_shard(Path(job.outputs["shard"][0]), **job.params)
    for job in plan.list_jobs("analyze"):
        study, params, outputs = StudyResults(job.params["study"]), job.params, job.outputs
        write_tables(study, params["sources"], params["metadata"], outputs["tables"], outputs["summaries"])
    return plan


class Lab:
    """Plans a study and runs its jobs' functions in this process, without Snakemake's start-up."""

    def configure(self, block, preset="default", datasets=None, **root_keys):
        config = {"preset": preset, "datasets": DATASETS | (datasets or {}), "studies": {"study": block}}
        return load_config({}, config | root_keys)

    def run(self, block, **options):
        """Writes the tables, and no figure or artifact."""
        self.plan = write_study_tables(self.configure(block, **options))
        return StudyResults("study")

    def write_artifacts(self, rule="export"):
        """The `export` or `report_study` job of the latest `run`."""
        job = self.plan.jobs[f"{rule}/study"]
        if rule == "export":
            export_artifacts(**job.params, outputs=job.outputs["artifacts"])
        else:
            write_artifacts(StudyResults("study"), job.params["artifacts"], job.outputs["artifacts"])

    def built_in(self, name, **changes):
        return self.run(BUILT_IN["studies"][name] | changes)

    def caption(self, study, figure):
        """Draw the figure as far as its layout."""
        with open_figure(study, figure, Style().resolve()) as styled:
            assert "nan" not in styled.caption.split() and "n/a" not in styled.caption
            return styled.caption


@pytest.fixture
def lab(tmp_path):
    with contextlib.chdir(tmp_path):
        yield Lab()
