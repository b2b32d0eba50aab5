"""The entry point, and the one place where bad input becomes a one-line error."""

from typing import Any

import click
lazy from pydantic import ValidationError

from seedbed.cli.analyze import analyze
from seedbed.cli.compare import compare
from seedbed.cli.export import export
from seedbed.cli.inspect import inspect
from seedbed.cli.predict import predict
from seedbed.cli.workflow import clean, init, run
from seedbed.deferred_imports import defer_library_imports
from seedbed.errors import InputError
from seedbed.garbage_collection import postpone_garbage_collection
lazy from seedbed.config.validation import describe_validation_error


class _CommandGroup(click.Group):
    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except BrokenPipeError:
            raise
        except (InputError, OSError) as error:
            raise click.ClickException(str(error)) from None
        except ValueError as error:  # checked here, so that other exceptions do not import pydantic
            if isinstance(error, ValidationError):
                raise click.ClickException(describe_validation_error(error)) from None
            raise


@click.group(cls=_CommandGroup, commands=[run, compare, predict, analyze, export, inspect, init, clean])
@click.version_option(package_name="seedbed")
def main() -> None:
    """Does a neural-network result survive other seeds, and would a simple model have done as well?"""
    postpone_garbage_collection()
    defer_library_imports()
