"""`seedbed analyze`: statistics for scores that another program produced."""

from pathlib import Path
from typing import Any

import click

from seedbed import layout
from seedbed.cli.options import add_read_options, add_study_options, collect_given_flags
lazy from seedbed.api.analysis import prepare_analysis
lazy from seedbed.api.running import write_and_run_study
lazy from seedbed.api.study_file import StudyFile
lazy from seedbed.api.study_names import select_study_name
lazy from seedbed.console import print_text
lazy from seedbed.results.study import StudyResults
lazy from seedbed.studies.scores.verdict import describe_scores


@click.command()
@click.argument("path", metavar="SCORES", type=click.Path(path_type=Path))
@click.option(
    "--test-fraction",
    type=click.FloatRange(0, 1, min_open=True, max_open=True),
    metavar="F",
    help="Each repeat tested on a new fraction F of the rows; 1/K for K-fold cross-validation.",
)
@click.option("--fixed-split", is_flag=True, help="All repeats used one split, and differ only in seeds.")
@click.option("--higher-is-better", is_flag=True, help="As for accuracy.")
@click.option("--lower-is-better", is_flag=True, help="As for a loss.")
@click.option("--unpaired", is_flag=True, help="Treat the models' repeats as independent samples.")
@click.option("--model-column", metavar="COLUMN", help="Default: model. Without one, each column is a model.")
@click.option("--value-column", metavar="COLUMN", help="Default: value, or the only other numeric column.")
@click.option(
    "--repeat-column", multiple=True, metavar="COLUMN", help="Default: repeat, seed, fold. Repeatable."
)
@click.option("--dataset-column", metavar="COLUMN", help="Default: dataset, if there is one.")
@click.option("--first-model", metavar="NAME", help="The model to judge. Default: the first in the file.")
@click.option("--metric", metavar="NAME", help="The score's name. Default: its column's.")
@click.option("--margin", metavar="M", help="The equivalence margin, such as 0.01 or 3%.")
@add_study_options
@add_read_options
def analyze(
    path: Path,
    name: str | None,
    replace: bool,
    cores: int | None,
    options: dict[str, Any],
    higher_is_better: bool,
    lower_is_better: bool,
    **flags: Any,
) -> None:
    """Test which model is better, from a table of SCORES by model, repeat and perhaps data set."""
    if flags["fixed_split"] == (flags["test_fraction"] is not None):
        raise click.UsageError(
            "Say how the splits were drawn, with either --test-fraction F or --fixed-split: the right test "
            "depends on it."
        )
    if higher_is_better == lower_is_better:
        raise click.UsageError("Give either --higher-is-better or --lower-is-better.")
    settings = collect_given_flags({key: value or None for key, value in flags.items()}) | options

    def prepare() -> StudyFile:
        study_name, messages = select_study_name(path, name, replace, kind="scores")
        study_file = prepare_analysis(study_name, path, settings | {"higher_is_better": higher_is_better})
        study_file.messages.extend(messages)
        return study_file

    study_name = write_and_run_study(prepare, cores).name
    for paragraph in describe_scores(StudyResults(study_name)):
        print_text("")
        print_text(paragraph)
    click.echo(f"\nReport: {layout.get_study_report_path(study_name)}\nTables: {layout.TABLES / study_name}")
