"""`seedbed inspect`: how a file is read."""

from pathlib import Path
from typing import Any

import click
lazy import pandas as pd
lazy from rich import box
lazy from rich.console import Console
lazy from rich.table import Table as RichTable

from seedbed.cli.options import add_read_options
from seedbed.io.decisions import format_decision
from seedbed.text import escape_for_terminal, format_count
lazy from seedbed.io.columns import check_levels, profile_columns
lazy from seedbed.io.options import ReadOptions
lazy from seedbed.io.reading import read_table
lazy from seedbed.io.table import Table


@click.command()
@click.argument("path", metavar="TABLE", type=click.Path(path_type=Path))
@click.option("--target", "targets", multiple=True, metavar="COLUMN", help="A column to predict. Repeatable.")
@click.option("--group", metavar="COLUMN", help="The column that identifies groups of rows.")
@click.option("--time", metavar="COLUMN", help="The column that orders the rows in time.")
@click.option("--drop", multiple=True, metavar="COLUMN", help="A column to exclude. Repeatable.")
@add_read_options
def inspect(
    path: Path,
    targets: tuple[str, ...],
    group: str | None,
    time: str | None,
    drop: tuple[str, ...],
    options: dict[str, Any],
) -> None:
    """Show how TABLE is read: types, roles, missing values and every decision."""
    table = read_table(path, ReadOptions(**options), unused=drop)
    columns = profile_columns(table, targets=targets, group=group, time=time, drop=drop)
    _print_table(path, table, columns)
    check_levels(columns)


def _print_table(path: Path, table: Table, columns: pd.DataFrame) -> None:
    # Names and cells are the user's text: no markup, emoji codes or control characters.
    console = Console(markup=False, emoji=False, highlight=False)
    if not console.is_terminal:
        console.width = 200

    def escape(text: str, width: int | None = None) -> str:
        return escape_for_terminal(text, console.encoding, width)

    listing = RichTable(box=box.SIMPLE_HEAD, pad_edge=False)
    for heading in ("column", "type", "role", "missing", "distinct", "example"):
        listing.add_column(
            heading, justify="right" if heading in ("missing", "distinct") else "left", overflow="fold"
        )
    for row in columns.itertuples():
        listing.add_row(
            escape(row.column),
            row.type,
            row.role,
            f"{row.gaps:,}",
            f"{row.distinct:,}",
            escape(row.example, 28),
        )
    size = f"{format_count(len(table.frame), 'row')}, {format_count(len(columns), 'column')}"
    console.print(escape(f"{path}: {size}"), style="bold", soft_wrap=True)
    console.print(listing)

    decisions = [format_decision(decision._asdict()) for decision in table.decisions]
    notes = [f"{row.column}: {row.note}" for row in columns.itertuples() if row.note]
    for heading, entries in (("Decisions", decisions), ("Roles", notes)):
        if entries:
            console.print(heading, style="bold")
        for entry in entries:
            console.print(escape(f"  - {entry}"), soft_wrap=True)
