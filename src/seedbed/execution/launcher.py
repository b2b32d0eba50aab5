"""Snakemake's command line, which imports its modules while the parent process still checks the input.

Standard input has a JSON list: the path of the log, then the arguments. Without it, the process just ends.
"""

import json
import os
import sys
from importlib import import_module
from pathlib import Path

from seedbed.execution.job import exit_with_parent
from seedbed.execution.locking import LOCK_HOLDER_VARIABLE
from seedbed.garbage_collection import postpone_garbage_collection
lazy from seedbed.protocols.claim import CLAIMS
lazy from seedbed.protocols.metric import METRICS
lazy from seedbed.protocols.model import MODEL_KINDS

_PRELOADED_MODULES = (
    *("snakemake.report", "snakemake.utils", "nbformat", "smart_open"),
    *("seedbed.execution.invocation", "seedbed.execution.planning", "seedbed.studies.compare.study"),
)


def preload_workflow() -> None:
    """Do the part of starting the workflow that depends on no argument."""
    import_module("snakemake.cli").get_argument_parser()  # imports Snakemake's plugins
    for name in _PRELOADED_MODULES:
        import_module(name)
    for registry in (CLAIMS, METRICS, MODEL_KINDS):
        list(registry)


def main() -> None:
    postpone_garbage_collection()
    exit_with_parent(int(os.environ[LOCK_HOLDER_VARIABLE]))
    preload_workflow()
    if request := sys.stdin.read():
        log_path, *sys.argv[1:] = json.loads(request)
        with Path(log_path).open("wb") as log:
            for descriptor in (1, 2):
                os.dup2(log.fileno(), descriptor)
        import_module("snakemake.cli").main()


if __name__ == "__main__":
    main()
