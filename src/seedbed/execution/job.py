"""What every job's script does around its work: logging, plugins, errors and the provenance record."""

import faulthandler
import os
import resource
import signal
import sys
import threading
import time
import traceback
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from seedbed.deferred_imports import defer_library_imports
from seedbed.errors import InputError
from seedbed.files import write_json
from seedbed.fingerprint import get_library_versions
from seedbed.garbage_collection import postpone_garbage_collection
from seedbed.plugins import describe_exception, import_plugins
from seedbed.results.format_version import FORMAT_VERSION
from seedbed.sources import save_source_cache

ERROR_PREFIX = "error: "
"""Starts the last line of a failed job's log."""
DRIVER_VARIABLE = "SEEDBED_DRIVER"
"""The id of the Snakemake process that starts a job's script."""


@contextmanager
def run_job(snakemake: Any) -> Iterator[dict[str, Any]]:
    """Yields a mapping for further entries of the provenance record. Exits with status 1 on an error."""
    postpone_garbage_collection()
    defer_library_imports()
    os.environ["ARROW_DEFAULT_MEMORY_POOL"] = "system"
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # compiled code would delay a KeyboardInterrupt
    exit_with_parent(int(os.environ.get(DRIVER_VARIABLE, os.getppid())))
    terminal = os.dup(2)
    with Path(snakemake.log[0]).open("w") as log:
        for descriptor in (1, 2):
            os.dup2(log.fileno(), descriptor)
    faulthandler.enable()

    provenance = snakemake.output.get("provenance")
    record: dict[str, Any] = {}
    try:
        import_plugins(snakemake.params.get("plugins", ()))
        yield record
        if provenance:
            write_provenance(Path(provenance), snakemake.params.fingerprint, record)
    except (Exception, SystemExit) as error:
        _report_error(error, terminal)
        sys.exit(1)
    save_source_cache()
    _log_resource_usage()


def write_provenance(path: Path, fingerprint: str, record: dict[str, Any]) -> None:
    header = {"format_version": FORMAT_VERSION, "fingerprint": fingerprint}
    write_json(path, header | record | {"versions": get_library_versions()})


def _log_resource_usage() -> None:
    """Snakemake's benchmark files sample memory only every 30 s, so they can miss the peak."""
    usages = [resource.getrusage(scope) for scope in (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN)]
    seconds = sum(usage.ru_utime + usage.ru_stime for usage in usages)
    peak_bytes = max(usage.ru_maxrss for usage in usages) * (1 if sys.platform == "darwin" else 1024)
    print(f"CPU time: {seconds:.1f} s; peak memory: {peak_bytes / 1e6:.0f} MB in the largest process")


def exit_with_parent(ancestor_id: int) -> None:
    """End this process when its parent has ended, so that a killed run leaves no process behind.

    `ancestor_id` is watched too, because the parent may have ended before this call.
    """
    parent_id = os.getppid()

    def watch_parent() -> None:
        with suppress(ProcessLookupError):
            while os.getppid() == parent_id:
                with suppress(PermissionError):
                    os.kill(ancestor_id, 0)
                time.sleep(0.2)
        os._exit(1)

    threading.Thread(target=watch_parent, daemon=True).start()


def _report_error(error: BaseException, terminal: int) -> None:
    is_expected = isinstance(error, InputError | OSError)
    cause = " ".join(str(error).splitlines()) if is_expected else describe_exception(error)
    try:
        sys.stdout.flush()
        if not is_expected or error.__cause__:
            traceback.print_exception(error)
        print(f"{ERROR_PREFIX}{cause}", file=sys.stderr, flush=True)
    except OSError:  # a full disk also fails the log
        os.write(terminal, f"{ERROR_PREFIX}{cause}\n".encode())
