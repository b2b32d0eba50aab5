"""The jobs that turn one study's shards into tables, figures and artifacts."""

from dataclasses import fields, replace
from pathlib import Path
from typing import Any

from seedbed import layout
from seedbed.config.root import Config
from seedbed.execution.fit_planning import ConfigurationHasher, StudyFits, list_code_paths
from seedbed.execution.plan import BASE_MEMORY_MB, Job
from seedbed.fingerprint import hash_file, hash_values
from seedbed.protocols.figure import FIGURE_SUFFIXES, FIGURES
from seedbed.protocols.metric import METRICS
from seedbed.protocols.study_type import Artifact
from seedbed.protocols.summary import SUMMARIES

_DISPLAY_SETTINGS = ("title", "topic", "note", "figures", "leaderboard")
_DISPLAY_METRIC_FIELDS = ("label", "description")
_TEMPLATE_DIRECTORY = Path(__file__).parents[1] / "report" / "templates"


def plan_study_jobs(config: Config, fits: StudyFits, hasher: ConfigurationHasher) -> list[Job]:
    """The `analyze` job, whose shards are added later, then any `export` and `report_study` job."""
    name, study = fits.study, config.studies[fits.study]
    metadata = _build_metadata(config, fits, hasher)
    summaries = [SUMMARIES[table].summarize for table in study.get_summary_names()]
    # Everything that decides a number in the tables. Artifacts that refit depend on nothing else.
    tables_hash = hash_values(
        {key: value for key, value in metadata["settings"].items() if key not in _DISPLAY_SETTINGS},
        [metadata[key] for key in ("seed", "labels", "tables", "cells")],
        [configuration.labels for configuration in config.configurations[name]],
        list(fits.repeat_counts.values()),
        hasher.hash_code("seedbed.execution.analysis:write_tables", *summaries),
        describe_metrics(exclude=_DISPLAY_METRIC_FIELDS),
    )
    figures = [FIGURES[figure] for figure in study.get_figure_names()]
    style = config.root.style.resolve()._asdict()
    code = [hasher.hash_code(figure.draw, "seedbed.execution.analysis:write_figures") for figure in figures]
    titles = [figure.title for figure in figures]
    metadata["fingerprint"] = hash_values(
        tables_hash, metadata, [code, titles, style] if figures else None, describe_metrics()
    )
    analysis = Job(
        f"analyze/{name}",
        outputs={
            "tables": [str(layout.get_table_path(name, table)) for table in study.get_table_names()],
            "summaries": [str(layout.get_table_path(name, table)) for table in study.get_summary_names()],
            "figures": [
                str(layout.get_figure_path(name, figure.name, suffix))
                for figure in figures
                for suffix in FIGURE_SUFFIXES
            ],
        },
        params={"study": name, "metadata": metadata, "style": style},
        fingerprint=metadata["fingerprint"],
        seconds=5 + len(figures),
    )

    jobs = [analysis]
    artifacts = study.get_artifacts(f"studies.{name}", config.catalog)
    if exports := [artifact for artifact in artifacts if artifact.rule == "export"]:
        outputs = [artifact.output or layout.get_submission_path(name) for artifact in exports]
        jobs.append(_plan_artifacts(f"export/{name}", exports, outputs, tables_hash, hasher))
        jobs[-1].params |= {"metadata": metadata, "summary_names": study.get_summary_names()}
    if pages := [artifact for artifact in artifacts if artifact.rule == "report_study"]:
        context = {"has_report": config.root.report}
        pages = [replace(page, parameters=page.parameters | context) for page in pages]
        inputs_hash = hash_values([job.fingerprint for job in jobs], hash_templates())
        page = _plan_artifacts(
            f"report_study/{name}", pages, [layout.get_study_report_path(name)], inputs_hash, hasher
        )
        page.inputs["results"] = [path for job in jobs for path in job.list_outputs()]
        jobs.append(page)
    return jobs


def describe_metrics(exclude: tuple[str, ...] = ()) -> list[list[Any]]:
    """The registered properties of every metric, which summaries and figures look up by name."""
    return [
        [getattr(metric, each.name) for each in fields(metric) if each.name not in ("compute", *exclude)]
        for metric in METRICS.values()
    ]


def hash_templates() -> str:
    return hash_values([hash_file(path) for path in sorted(_TEMPLATE_DIRECTORY.rglob("*.*"))])


def _build_metadata(config: Config, fits: StudyFits, hasher: ConfigurationHasher) -> dict[str, Any]:
    """The metadata of the study's tables, but for the fingerprint."""
    study, catalog = config.studies[fits.study], config.catalog
    configurations = config.configurations[fits.study]
    labels = [*layout.STANDARD_LABELS, *(key for each in configurations for key in each.labels)]
    code_paths = sorted({path for each in configurations for path in list_code_paths(each)})
    return {
        "settings": study.resolve_settings(catalog),
        "changed_settings": list(study.model_dump(exclude_defaults=True)),
        "seed": catalog.seed,
        "labels": list(dict.fromkeys([*labels, *study.get_inner_labels()])),
        "tables": [*study.get_table_names(), *study.get_summary_names()],
        "figures": study.get_figure_names(),
        "credits": {
            each.dataset: catalog.datasets[each.dataset].get_credit()
            for each in configurations
            if each.dataset
        },
        "plugins": list(config.root.plugins),
        "source_hash": hasher.hash_code(*code_paths),
        "cells": fits.list_hashes(),
    }


def _plan_artifacts(
    key: str, artifacts: list[Artifact], outputs: list[Path], inputs_hash: str, hasher: ConfigurationHasher
) -> Job:
    calls = [(artifact.write, artifact.parameters) for artifact in artifacts]
    code = [hasher.hash_code(each.write, *each.dependencies) for each in artifacts]
    datasets = dict.fromkeys(name for artifact in artifacts for name in artifact.datasets)
    return Job(
        key,
        inputs={"data": [str(layout.get_data_path(name)) for name in datasets]},
        outputs={"artifacts": [str(path) for path in outputs]},
        params={"study": key.partition("/")[2], "artifacts": calls},
        fingerprint=hash_values(inputs_hash, calls, code),
        seconds=sum(artifact.seconds for artifact in artifacts),
        memory_mb=max(each.resources.mem_mb or BASE_MEMORY_MB + each.memory_mb for each in artifacts),
        threads=max(artifact.resources.threads for artifact in artifacts),
        gpu=max(artifact.resources.gpu for artifact in artifacts),
    )
