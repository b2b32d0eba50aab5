"""Paths, relative to the working directory."""

from pathlib import Path

_PACKAGE = Path(__file__).parent
# A wheel carries the Snakefile, config, profiles and data in `bundle`; a checkout has them at its root.
BUNDLE = _PACKAGE / "bundle" if (_PACKAGE / "bundle").is_dir() else _PACKAGE.parents[1]
BUILTIN_CONFIG = BUNDLE / "config.yaml"

RESULTS = Path("results")
SHARDS = RESULTS / "shards"
TABLES = RESULTS / "tables"
LOGS = RESULTS / "logs"
PROVENANCE = RESULTS / "provenance"
CLAIMS = TABLES / "claims.parquet"
REPORT = RESULTS / "report.html"
STATE = Path(".seedbed")
"""The lock, the latest plan and caches. Deleting it between runs loses nothing."""
RULE_NAMES = ("all", "fetch", "prepare", "compile", "fit", "report_study", "evaluate_claims", "report")
"""A study's name is a rule's name, so it cannot be one of these."""
STANDARD_LABELS = ("study", "dataset", "target", "model")
"""The first columns of every table; a study's swept settings follow."""
FAILED_STATUSES = ("diverged", "failed")
"""The values of `runs.status` for fits that have no predictions."""


def get_data_path(dataset: str) -> Path:
    return RESULTS / "data" / f"{dataset}.parquet"


def get_table_path(study: str, name: str) -> Path:
    return TABLES / study / f"{name}.parquet"


def get_figure_path(study: str, name: str, suffix: str = "png") -> Path:
    return RESULTS / "figures" / study / f"{name}.{suffix}"


def get_study_report_path(study: str) -> Path:
    return RESULTS / "reports" / f"{study}.html"


def get_submission_path(study: str) -> Path:
    return RESULTS / "submissions" / f"{study}.csv"


def get_model_directory(study: str) -> Path:
    return RESULTS / "models" / study


def get_attempts_path(study: str) -> Path:
    """The record of a study's submissions; a copy of each is in the same directory."""
    return RESULTS / "submissions" / study / "attempts.parquet"
