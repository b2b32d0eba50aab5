"""Made-up tables with traps, through `seedbed compare` with its default settings."""

import shutil
from contextlib import nullcontext
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from seedbed.api import running
from seedbed.cli import compare

TABLE_DIRECTORIES = (Path(__file__).with_name("samples"), Path(__file__).parents[1] / "io" / "samples")


@pytest.fixture
def run_compare(run_command):
    """Runs `compare` on a sample table, whose target is `y` unless the arguments name one."""
    for directory in TABLE_DIRECTORIES:
        shutil.copytree(directory, Path(), dirs_exist_ok=True)

    def run(arguments, exit_code=0):
        target = "" if "--target" in arguments else "--target y"
        return run_command(f"compare {arguments} {target} --name study", exit_code)

    return run


@pytest.fixture
def run_preflight(run_compare, monkeypatch):
    monkeypatch.setattr(running, "start_workflow", lambda: nullcontext(lambda *arguments: None))
    monkeypatch.setattr(compare, "print_comparison", lambda *arguments: None)
    return run_compare


def read_conclusion():
    contrasts = pd.read_parquet("results/tables/study/contrasts.parquet")
    return contrasts.query("metric == 'rmse'")["conclusion"].item()


@pytest.mark.parametrize(
    ("table", "expected_split"),
    [
        ("panel", 'by group ("firm")'),
        ("duplicates", "all copies of a row"),
        ("random_walk", 'by time ("date")'),
    ],
)
def test_a_model_that_memorizes_wins_only_under_a_random_split(run_compare, table, expected_split):
    model = "--model nearest=sklearn.neighbors.KNeighborsRegressor --set models.nearest.params.n_neighbors=2"
    arguments = f"{table}.csv {model} --set models=[constant] --set record=[] --repeats 8"
    assert expected_split in run_compare(arguments).partition("Verdict")[2]
    assert read_conclusion() != "better"
    if table != "duplicates":  # where a copy is only one of the two neighbors
        run_compare(f"{arguments} --split random")
        assert read_conclusion() == "better"


@pytest.mark.parametrize(
    ("arguments", "expected_messages"),
    [
        ("subtotals.csv", ["125 rows", "North Total"]),
        ("summary_rows.csv", ["30 rows", "Average"]),
        ("na_target.csv", ["binary", "11 rows without a value"]),
        ("case_target.csv", ["4 levels"]),
        ("thousands_and_case.csv --decimal ,", ["from 3 inputs"]),
        ("two_digit_years.csv --time date", ["1925 to 1984"]),
        ("two_codes.csv --missing y=998 --missing y=999", ["20 rows without a value"]),
        ("two_codes.csv --keep-codes y", ["200 rows"]),
        ("censored.csv", ['"<5"', '">100"']),
        ("times.csv --time x", ['by time ("x")']),
        ("months.csv --time month", ['by time ("month")']),
        ("quarters.csv --time quarter", ['by time ("quarter")']),
        ("units.csv", ['unit "kg"', "from 1 input"]),
        ("flags.tsv --target 2005", ['"134 b"', "regression"]),
        ("cp1251.csv", ["cp1252", "--encoding"]),
        ("numbered_header.csv", ["30 rows"]),
        ("station.txt --target TX", ["20 rows"]),
        ("trees.data --header-line 0 --target column_1", ["20 rows, 5 columns"]),
        ("trees.arff --target class", ["3 columns"]),
        ("notes_sheet.xlsx", ["50 rows"]),
        ("cjk.csv --target =1+1", ["binary"]),
    ],
)
def test_the_terminal_states_how_a_table_was_read(run_preflight, arguments, expected_messages):
    output = run_preflight(arguments)
    assert not [message for message in expected_messages if message not in output], output


@pytest.mark.parametrize(
    ("arguments", "expected_message"),
    [
        ("short_train.csv --test short_test.csv --sample-submission short_sample.csv", '"203"'),
        ("thousands_and_case.csv", "--decimal"),
        ("two_codes.csv", "--missing"),
        ("stray_cell_1.xlsx", "CV1000000"),
        ("stray_cell_2.xlsx", "Z1048576"),
        ("stray_cell_3.xlsx", "XFD1048576"),
    ],
)
def test_an_ambiguous_table_is_refused_with_its_cause(run_preflight, arguments, expected_message):
    assert expected_message in run_preflight(arguments, exit_code=1)


def submit(run_compare, train, test):
    output = run_compare(
        f"{train}.csv --test {test}.csv --repeats 10 --set record=[] --set models=[linear,constant]"
    )
    return output, pd.read_csv("results/submissions/study.csv")["y"]


def test_other_spellings_in_a_test_file_are_reconciled_and_reported(run_compare):
    output, predictions = submit(run_compare, "mismatch_train", "mismatch_test")
    np.testing.assert_allclose(predictions, [117, 76, 121, 128, 54, 190, 24, 42, 142, 105], atol=3)
    test_file_messages = output.partition("Read mismatch_test.csv")[2]
    assert "smoker:" in test_file_messages and "rate:" in test_file_messages


def test_an_empty_test_row_gets_a_prediction(run_compare):
    assert submit(run_compare, "empty_row_train", "empty_row_test")[1].count() == 7


def test_counts_are_predicted_better_than_by_their_mean(run_compare):
    output, predictions = submit(run_compare, "count", "count_test")
    expected, mean = pd.read_csv("count_truth.csv").iloc[:, -1], pd.read_csv("count.csv")["y"].mean()
    assert "regression" in output and np.mean((predictions - expected) ** 2) < np.mean((mean - expected) ** 2)
