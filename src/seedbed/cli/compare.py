"""`seedbed compare`: one model against baselines on one table."""

from pathlib import Path
from typing import Any

import click

from seedbed.cli.options import add_read_options, add_study_options, collect_given_flags
lazy from seedbed.api.comparison import ComparisonRequest, prepare_comparison
lazy from seedbed.api.running import write_and_run_study
lazy from seedbed.api.study_file import StudyFile
lazy from seedbed.api.study_names import select_study_name
lazy from seedbed.cli.assignments import parse_edits, parse_models
lazy from seedbed.studies.compare.terminal import print_comparison

_FILE = click.Path(path_type=Path)


@click.command()
@click.argument("path", metavar="TABLE", type=_FILE)
@click.option(
    "--target", multiple=True, required=True, metavar="COLUMN", help="A column to predict. Repeatable."
)
@click.option(
    "--model",
    "models",
    multiple=True,
    metavar="NAME=IMPORT_PATH",
    help="Add a scikit-learn estimator: package.Class or file.py:name. The first is judged. Repeatable.",
)
@click.option(
    "--set",
    "edits",
    multiple=True,
    metavar="KEY=VALUE",
    help="Edit any key of the study, such as models.network.hidden=[128,128]. KEY= removes it. Repeatable.",
)
@click.option(
    "--metric",
    metavar="NAME",
    help="The metric of the verdict, built in or from a --plugin. Default: chosen by the task.",
)
@click.option("--margin", metavar="X", help="The equivalence margin: in the metric's units, or such as 5%.")
@click.option(
    "--split",
    type=click.Choice(["auto", "random"]),
    help="auto (default) detects groups, duplicate rows and time order.",
)
@click.option("--group", metavar="COLUMN", help="Keep rows that share this value on one side of every split.")
@click.option("--time", metavar="COLUMN", help="Test on the latest rows by this column.")
@click.option(
    "--split-column", metavar="COLUMN", help="A predefined split: train, validation (optional) and test."
)
@click.option("--folds", type=click.IntRange(2), metavar="K", help="Use repeated K-fold cross-validation.")
@click.option(
    "--repeats", type=click.IntRange(1), metavar="N", help="Splits. Default: 20, or fewer for large tables."
)
@click.option("--weight", metavar="COLUMN", help="Sample weights, for fits and metrics.")
@click.option("--drop", multiple=True, metavar="COLUMN", help="A column to exclude. Repeatable.")
@click.option("--transform", metavar="IMPORT_PATH", help="A feature function or transformer: file.py:name.")
@click.option(
    "--task", type=click.Choice(["regression", "binary", "multiclass"]), help="Override the inferred task."
)
@click.option("--positive", metavar="CLASS", help="The positive class of a binary target.")
@click.option("--test", type=_FILE, metavar="FILE", help="Rows to predict, for a submission.")
@click.option("--sample-submission", type=_FILE, metavar="FILE", help="The format of the submission.")
@click.option(
    "--predict",
    type=click.Choice(["labels", "probabilities"]),
    help="What the submission contains, if the sample does not show it.",
)
@click.option(
    "--submit", metavar="MODEL", help="The model to store and submit. Default: the best on validation rows."
)
@click.option("--plugin", "plugins", multiple=True, metavar="FILE", help="A plugin to load. Repeatable.")
@add_study_options
@add_read_options
def compare(
    path: Path,
    models: tuple[str, ...],
    edits: tuple[str, ...],
    name: str | None,
    replace: bool,
    cores: int | None,
    options: dict[str, Any],
    **flags: Any,
) -> None:
    """Test whether a network, or your --model, predicts a column of TABLE better than simple models do."""
    settings = collect_given_flags(flags) | options
    request = ComparisonRequest(path, settings, parse_models(models), parse_edits(edits))

    def prepare() -> StudyFile:
        study_name, messages = select_study_name(path, name, replace)
        study_file = prepare_comparison(study_name, request)
        study_file.messages.extend(messages)
        return study_file

    study_file = write_and_run_study(prepare, cores)
    print_comparison(study_file.name, study_file.path)
