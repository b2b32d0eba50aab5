"""Commands and API calls whose study runs in this process, without Snakemake, figures or pages."""

import contextlib
import shlex

import pytest
from click.testing import CliRunner

from seedbed.api import running
from seedbed.cli.main import main
from seedbed.config.loading import load_config, read_directory_config, read_yaml
from seedbed.execution.artifacts import export_artifacts
from seedbed.protocols.metric import METRICS
from tests.in_process import write_study_tables


def run_config_in_process(config):
    for job in write_study_tables(config).list_jobs("export"):
        export_artifacts(**job.params, outputs=job.outputs["artifacts"])


def run_study_in_process(name, study_file, cores):
    run_config_in_process(load_config(read_yaml(study_file), read_directory_config() | {"studies": {}}))


@pytest.fixture
def run_command(tmp_path, monkeypatch):
    """Runs a `seedbed` command line in `tmp_path`, checks its exit code, and returns its output."""
    monkeypatch.setattr(running, "start_workflow", lambda: contextlib.nullcontext(run_study_in_process))
    monkeypatch.setattr(METRICS, "_components", dict(METRICS))  # a test's plugin must not outlive it

    def run(command_line, exit_code=0):
        result = CliRunner().invoke(main, shlex.split(command_line), catch_exceptions=False)
        assert result.exit_code == exit_code, result.output
        return result.output

    with contextlib.chdir(tmp_path):
        yield run
