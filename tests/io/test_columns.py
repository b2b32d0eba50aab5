import subprocess
import sys

import click
import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from pydantic import ValidationError

from seedbed.cli.inspect import inspect
from seedbed.cli.options import add_read_options
from seedbed.errors import InputError
from seedbed.io.column_names import find_column
from seedbed.io.columns import describe_columns
from seedbed.io.limits import MAX_LEVELS
from seedbed.io.options import ReadOptions

ROWS = np.arange(50)
RANDOM_INTEGERS = np.random.default_rng(0).choice(900_000, 50, replace=False) + 100_000


@pytest.fixture
def describe_column(read_content):
    def describe_first_column(name, values, options=None, **roles):
        text = pd.DataFrame({name: values, "y": 0.5}).to_csv(index=False)
        return describe_columns(read_content(text, **options or {}), **roles).iloc[0]

    return describe_first_column


@pytest.mark.parametrize(
    ("name", "values", "kind", "role", "note"),
    [
        ("No", ROWS + 1, "number", "id", "counts the rows"),
        ("anything", ROWS, "number", "id", "counts the rows"),
        ("PassengerId", RANDOM_INTEGERS, "number", "id", "an id"),
        ("account_no", RANDOM_INTEGERS, "number", "id", "code"),
        ("ref", [f"A{n}" for n in RANDOM_INTEGERS], "text", "id", "code"),
        ("price", RANDOM_INTEGERS, "number", "input", ""),
        ("paid", RANDOM_INTEGERS, "number", "input", ""),
        ("price index", RANDOM_INTEGERS, "number", "input", ""),
        ("weight", RANDOM_INTEGERS / 7, "number", "input", ""),
        ("year", ROWS + 1950, "number", "input", ""),
        ("age", ROWS, "number", "input", ""),
        ("person_id", ROWS // 5, "number", "id", '--group "person_id"'),
        ("person_id", [f"p{n // 5}" for n in ROWS], "category", "id", '--group "person_id"'),
        ("subject", ROWS // 5, "number", "id", "--group"),
        ("remark", [f"said {n} things" for n in ROWS], "text", "text", "Free text"),
        ("industry", ROWS % 7 * 10, "number", "input", '--categorical "industry"'),
        ("colour", ["red", "blue"] * 25, "category", "input", ""),
        ("day", pd.date_range("2020-01-01", periods=50), "date", "input", ""),
        ("same", ["a"] * 50, "category", "constant", "same in every row"),
        ("blank", [None] * 50, "number", "constant", "no values"),
    ],
)
def test_roles(describe_column, name, values, kind, role, note):
    row = describe_column(name, values)
    assert (row["type"], row["role"]) == (kind, role)
    assert note in row["note"] if note else row["note"] == ""


def test_assigned_roles_override_inference(describe_column):
    assert describe_column("person_id", ROWS // 5, group="PERSON_ID")["role"] == "group"
    assert describe_column("No", ROWS, targets=["no"])["role"] == "target"
    assert describe_column("No", ROWS, time="No")["role"] == "time"
    assert describe_column("a", ROWS, drop=["a"])["role"] == "dropped"
    row = describe_column("store_id", ROWS // 5, {"categorical": ["store_id"]})
    assert (row["type"], row["role"]) == ("category", "input")


def test_counts_and_example(describe_column):
    row = describe_column("x", [None, "007", "8", "8"])
    assert (row["gaps"], row["distinct"], row["example"]) == (1, 2, "007")


def test_conflicting_roles_are_refused(describe_column):
    with pytest.raises(InputError, match="both target and drop"):
        describe_column("a", ROWS, targets=["a"], drop=["A"])
    with pytest.raises(InputError, match="no dates or numbers"):
        describe_column("a", ["early", "late"], time="a")


def test_too_many_levels(describe_column):
    towns = [f"town {n} east" for n in range(MAX_LEVELS + 1)] * 3
    with pytest.raises(InputError, match=r'"town" has 1,001.*--drop'):
        describe_column("town", towns)
    assert describe_column("town", towns, group="town")["distinct"] == MAX_LEVELS + 1


def test_finding_a_column():
    names = ["Sale Price", "ab", "AB"]
    assert find_column(names, " sale  price", "target") == "Sale Price"
    assert find_column(names, "AB", "target") == "AB"
    with pytest.raises(InputError, match='could mean "ab" or "AB"'):
        find_column(names, "Ab", "target")
    with pytest.raises(InputError, match=r'\(target\). Did you mean "Sale Price"'):
        find_column(names, "sale prize", "target")


@pytest.mark.parametrize("options", [{"separator": "ab"}, {"encoding": "base64"}, {"header_line": -1}])
def test_invalid_options_are_refused(options):
    with pytest.raises(ValidationError):
        ReadOptions(**options)


def test_every_option_has_a_flag_and_only_given_ones_are_passed():
    command = click.command()(add_read_options(lambda options: options))
    assert [parameter.name for parameter in command.params] == list(ReadOptions.model_fields)
    given = command(["--missing", "-999", "--missing", "x", "--header-line", "0"], standalone_mode=False)
    assert given == {"header_line": 0, "missing": ["-999", "x"]}


def test_inspect_shows_everything_and_keeps_text_as_text(tmp_path):
    path = tmp_path / "a [b].csv"
    path.write_text("[red]x[/red];:smile:;y\n1,5;\x1b[2J;1\n;b;0\n2;b;1\n", encoding="utf-8")
    output = CliRunner().invoke(inspect, [str(path), "--target", "Y"], catch_exceptions=False).output
    rows = [line.split() for line in output.splitlines()]
    assert "a [b].csv: 3 rows, 3 columns" in output
    assert ["[red]x[/red]", "number", "input", "1", "2", "1,5"] in rows
    assert [":smile:", "category", "input", "0", "2", r"\x1b[2J"] in rows
    assert ["y", "number", "target", "0", "2", "1"] in rows
    assert "[red]x[/red]: Decimal comma." in output


def test_the_command_loads_no_heavy_library_until_it_runs():
    code = "import sys, seedbed.cli.inspect; print({'pandas', 'pydantic', 'rich'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
