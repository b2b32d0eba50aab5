"""`seedbed predict`: a study's stored model, applied to a new file."""

from functools import partial
from pathlib import Path
from typing import Any

import click

from seedbed import layout
from seedbed.cli.options import add_read_options
from seedbed.deferred_imports import skip_estimator_discovery
from seedbed.errors import InputError
from seedbed.text import format_count
lazy from seedbed.api.prediction import open_stored_model, read_new_rows
lazy from seedbed.console import print_text
lazy from seedbed.files import write_text


@click.command()
@click.argument("study", metavar="STUDY")
@click.argument("path", metavar="TABLE", type=click.Path(path_type=Path))
@click.option(
    "--output",
    type=click.Path(dir_okay=False, allow_dash=True, path_type=Path),
    default="-",
    metavar="FILE",
    help="The CSV file to write. Default: standard output.",
)
@click.option("--sample-submission", metavar="FILE", help="The format of the output.")
@click.option(
    "--predict",
    "mode",
    type=click.Choice(["labels", "probabilities"]),
    help="What to write for classes. Default: both, or what the sample shows.",
)
@add_read_options
def predict(
    study: str,
    path: Path,
    output: Path,
    sample_submission: str | None,
    mode: str | None,
    options: dict[str, Any],
) -> None:
    """Predict the rows of TABLE with the model that `compare` stored for STUDY."""
    is_standard_output = output == Path("-")
    if not is_standard_output:
        _check_output(output, [path, *([Path(sample_submission)] if sample_submission else [])])
    announce = partial(print_text, err=is_standard_output)
    skip_estimator_discovery()
    model = open_stored_model(layout.RESULTS, study, announce)
    template = read_new_rows(model, path, sample_submission, options, announce)
    text, contents = template.fill(model.predict(template.test.frame), mode or "auto")
    if is_standard_output:
        click.echo(text.encode(), nl=False)
    else:
        write_text(output, text)
        announce(f"Wrote {output}: {format_count(len(template.test.frame), 'row')}.")
    for target, content in zip(model.manifest.targets, contents, strict=True):
        announce(f"{target.target}, by {target.model}: {content}", indent=2)


def _check_output(output: Path, input_paths: list[Path]) -> None:
    resolved = output.resolve()
    if any(resolved == path.expanduser().resolve() for path in input_paths):
        raise InputError(f"--output: {output} is an input of this command; choose another file")
    for directory in (layout.get_submission_path("").parent, layout.get_model_directory(""), layout.TABLES):
        if resolved.is_relative_to(directory.resolve()):
            raise InputError(f"--output: the workflow owns {directory}; choose a file outside it")
