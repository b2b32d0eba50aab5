"""The `prepare` job: one data set as a typed table."""

from pathlib import Path
from typing import Any

lazy import pandas as pd

from seedbed import layout
from seedbed.execution.job import write_provenance
from seedbed.execution.plan import BASE_MEMORY_MB, Job
from seedbed.plugins import get_import_path, import_object
lazy from seedbed.protocols.study_type import Catalog
lazy from seedbed.results.store import write_table


def plan_preparation(catalog: Catalog, name: str) -> Job:
    dataset = catalog.datasets[name]
    row_count, column_count = dataset.estimate_shape()
    value_count = row_count * column_count / (10 if dataset.has_images() else 1)
    return Job(
        f"prepare/{name}",
        outputs={"table": [str(layout.get_data_path(name))]},
        params={
            "dataset_type": get_import_path(type(dataset)),
            "settings": dataset.model_dump(mode="json", exclude=dataset.unhashed_keys - {"mirrors"}),
        },
        fingerprint=catalog.get_fingerprint(name),
        seconds=value_count / 1e6,
        memory_mb=BASE_MEMORY_MB + value_count * 80 / 1e6,
    )


def prepare_dataset(output: Path, dataset_type: str, settings: dict[str, Any], fingerprint: str) -> None:
    """`dataset_type` is the import path of the class that `settings` belong to."""
    frame, metadata = import_object(dataset_type)(**settings).prepare()
    _write_dataset(output, frame, metadata, settings, fingerprint)


def complete_preparation(job: Job, frame: pd.DataFrame, metadata: dict[str, Any]) -> None:
    """Write the outputs of `job` from a table that has been read already, unless they are up to date."""
    if not job.is_up_to_date():
        job.provenance_path.unlink(missing_ok=True)
        _write_dataset(
            Path(job.outputs["table"][0]), frame, metadata, job.params["settings"], job.fingerprint
        )
        write_provenance(job.provenance_path, job.fingerprint, {})


def _write_dataset(
    output: Path, frame: pd.DataFrame, metadata: dict[str, Any], settings: dict[str, Any], fingerprint: str
) -> None:
    write_table(output, frame, {"settings": settings, "fingerprint": fingerprint, "facts": metadata})
