"""The flags that several commands share."""

import functools
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

# One for each field of ReadOptions, which is not imported because pydantic would slow `--help` down.
_FLAGS: dict[str, dict[str, Any]] = {
    "separator": {"metavar": "CHARACTER", "help": "Between cells: a character, or tab or space."},
    "encoding": {"metavar": "NAME", "help": "Text encoding, such as utf-8 or cp1252."},
    "decimal": {"type": click.Choice([".", ","]), "help": "The decimal mark."},
    "date_order": {
        "type": click.Choice(["dmy", "mdy", "ymd"], case_sensitive=False),
        "help": "How to read dates such as 03/04/2020.",
    },
    "first_year": {"type": int, "metavar": "YEAR", "help": "Earliest year that two digits can mean."},
    "header_line": {
        "type": click.IntRange(0),
        "metavar": "N",
        "help": "Line of the column names; 0 for none.",
    },
    "first_line": {"type": click.IntRange(1), "metavar": "N", "help": "First line of data."},
    "last_line": {"type": click.IntRange(1), "metavar": "N", "help": "Last line of data."},
    "ragged": {"type": click.Choice(["pad", "skip"]), "help": "For lines with too few or too many cells."},
    "keep_summary_rows": {"is_flag": True, "default": None, "help": "Read totals and averages as data."},
    "sheet": {"metavar": "NAME", "help": "Sheet of a workbook, by name or number."},
    "missing": {
        "multiple": True,
        "metavar": "[COLUMN=]VALUE",
        "help": "A code for a missing value, such as -999. Repeatable.",
    },
    "keep_codes": {
        "multiple": True,
        "metavar": "COLUMN",
        "help": "Keep values such as 999 or NA in this column. Repeatable.",
    },
    "categorical": {"multiple": True, "metavar": "COLUMN", "help": "Read this column as levels. Repeatable."},
    "keep_case": {"multiple": True, "metavar": "COLUMN", "help": "Keep levels a and A apart. Repeatable."},
    "allow_shift": {
        "multiple": True,
        "metavar": "COLUMN",
        "help": "Accept new levels or another scale in the test file. Repeatable.",
    },
}


def collect_given_flags(flags: dict[str, Any]) -> dict[str, Any]:
    """The flags that were set, as config values."""
    return {
        key: str(value) if isinstance(value, Path) else list(value) if isinstance(value, tuple) else value
        for key, value in flags.items()
        if value not in (None, ())
    }


def add_study_options[Command: Callable[..., Any]](command: Command) -> Command:
    """Add `--name`, `--replace` and `--cores`, for a command that runs a study of one file."""
    for add_option in (
        click.option("--cores", type=click.IntRange(1), metavar="N", help="Default: all."),
        click.option("--replace", is_flag=True, help="Reuse a name that belongs to another file."),
        click.option("--name", metavar="NAME", help="The study's name. Default: the file's."),
    ):
        add_option(command)
    return command


def add_read_options(command: Callable[..., Any]) -> Callable[..., Any]:
    """Add the reading flags, and pass those that were given as one dict, `options`."""

    @functools.wraps(command)
    def invoke_with_options(*args: Any, **arguments: Any) -> Any:
        options = collect_given_flags({key: arguments.pop(key) for key in _FLAGS})
        return command(*args, options=options, **arguments)

    for key, settings in reversed(_FLAGS.items()):
        click.option("--" + key.replace("_", "-"), key, **settings)(invoke_with_options)
    return invoke_with_options
