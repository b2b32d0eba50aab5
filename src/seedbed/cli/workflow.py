"""The commands that run the workflow and maintain its working directory."""

import os
import sys
from pathlib import Path

import click

from seedbed import layout
from seedbed.errors import InputError
lazy from seedbed.execution.cleanup import list_superseded_shards, remove_files
lazy from seedbed.execution.locking import lock_working_directory
lazy from seedbed.execution.running import build_snakemake_command


@click.command(context_settings={"ignore_unknown_options": True})
@click.argument("arguments", nargs=-1, type=click.UNPROCESSED)
def run(arguments: tuple[str, ...]) -> None:
    """Run the workflow in this directory. ARGUMENTS go to Snakemake: seedbed run --cores 8 digits"""
    os.execv(sys.executable, build_snakemake_command(arguments))


@click.command()
def init() -> None:
    """Write a commented config.yaml to edit."""
    try:
        with Path("config.yaml").open("xb") as file:
            file.write(layout.BUILTIN_CONFIG.read_bytes())
    except FileExistsError:
        raise InputError("config.yaml exists already; it was not overwritten") from None
    click.echo("Wrote config.yaml. Edit it, then: seedbed run --cores all")


@click.command()
@click.option("--dry-run", is_flag=True, help="Only list what would be removed.")
def clean(dry_run: bool) -> None:
    """Remove shards that neither the present tables nor the latest run use."""
    click.get_current_context().with_resource(lock_working_directory())
    paths = list_superseded_shards()
    summary = f"{len(paths)} superseded shards ({sum(path.stat().st_size for path in paths) / 1e6:.1f} MB)"
    if dry_run:
        click.echo("\n".join([*map(str, paths), f"Would remove {summary}."]))
    else:
        remove_files(paths)
        click.echo(f"Removed {summary}.")
