"""Reading a file to predict against the schema of its training file."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from seedbed.datasets.table import TableFile
from seedbed.errors import InputError
from seedbed.io.reading import read_with_schema
from seedbed.io.schema import override_options

SAMPLES = Path(__file__).parent / "samples"
RNG = np.random.default_rng(0)


def read_sample_pair(read_test_file, name):
    return read_test_file(*((SAMPLES / f"{name}_{split}.csv").read_text() for split in ("train", "test")))


@pytest.fixture
def read_test_column(read_test_file):
    def read(train, test, name="x", **options):
        train_frame, test_frame = (pd.DataFrame({name: cells, "z": 1.5}) for cells in (train, test))
        return read_test_file(train_frame.assign(y=0.5), test_frame, **options)

    return read


def test_names_types_and_conventions_are_those_of_the_training_file(read_test_file):
    train = "Sum;Day;Code;Sex;Fare;Y\n1.234,5;25/04/2020;A1;Male;1,5;1\n2;26/04/2020;7;Female;2;0\n"
    frame = read_test_file(
        train, "sum;DAY;code;sex;fare\n1.200;03/04/2020;7;MALE;\n3;04/04/2020;8;other;\n"
    ).frame
    assert frame.dtypes.map(lambda dtype: dtype.kind).tolist() == list("fMOOf")
    assert frame.iloc[0, :4].tolist() == [1200, pd.Timestamp("2020-04-03"), "7", "Male"]
    assert frame["Sex"][1] == "other"


def test_the_training_files_layout_options_remove_no_test_rows(read_test_file):
    options = {"header_line": 2, "first_line": 4, "last_line": 4, "separator": ";", "ragged": "skip"}
    for units in ("", "no,kg\n"):
        table = read_test_file(
            "Title\nid;x\nno;kg\n1;5\nend\n", f"id,x\n{units}2,0\n3\n4,0\n5,1\n", **options
        )
        assert table.frame["id"].tolist() == [2, 3, 4, 5]


def test_missing_codes_of_a_test_file_extend_those_of_the_training_file(write_file):
    train = write_file("x,job\n1,clerk\n0,cook\n3,refused\n", "train.csv")
    schema = TableFile(path=str(train), missing=["x=0", "refused"]).build()[1]["schema"]
    test = write_file("x,job\n0,refused\n2,other\n3,cook\n")
    frame = read_with_schema(test, override_options(schema, {"missing": "other"})).frame
    assert frame.isna().to_numpy().tolist() == [[True, True], [False, True], [False, False]]


def test_last_line_applies_to_a_test_file_if_it_is_given_for_that_file(write_file):
    train = write_file("a,b\n1,5\n2,7\nend\n", "train.csv")
    schema = TableFile(path=str(train), last_line=3).build()[1]["schema"]
    test = write_file("a,b\n1,5\n2,6\n1,7\n\nkey,value\n1,2\n")
    with pytest.raises(InputError, match="--last-line 4 to `seedbed predict`"):
        read_with_schema(test, override_options(schema, {}))
    assert read_with_schema(test, override_options(schema, {"last_line": 4})).frame["b"].tolist() == [5, 6, 7]


def test_each_column_keeps_its_own_convention_unless_the_file_was_saved_differently(read_test_file):
    train = "a;b;c;d\n25/04/2020;04/25/2020;1,5;1.5\n26/04/2020;04/26/2020;2,25;2.25\n"
    test = "a;b;c;d\n25/04/2020;03/04/2020;1,5;1.200\n26/04/2020;03/05/2020;2,5;3.400\n"
    assert read_test_file(train, test).frame.loc[0, ["b", "d"]].tolist() == [pd.Timestamp("2020-03-04"), 1.2]
    train = "a;b;c;d\n04/25/2020;04/25/2020;1.5;1.5\n04/26/2020;04/26/2020;2.25;2.25\n"
    frame = read_test_file(train, test.replace(".", ",")).frame
    assert frame.loc[0, ["b", "d"]].tolist() == [pd.Timestamp("2020-04-03"), 1.2]


def test_booleans_and_percentages_are_reconciled_and_reported(read_test_file, join_decisions):
    table = read_sample_pair(read_test_file, "mismatch")
    assert table.frame.loc[:1, ["smoker", "rate"]].to_numpy().tolist() == [["True", 6], ["False", 37]]
    assert '"1" as "True"' in join_decisions(table) and "Multiplied by 100" in join_decisions(table)


@pytest.mark.parametrize(
    ("train", "test", "expected"),
    [
        ([0, 1], ["True", "false"], [1, 0]),
        (["yes", "no"], [1.0, 0.0], ["yes", "no"]),
        (["TRUE", "FALSE"], ["WAHR", "N"], ["TRUE", "FALSE"]),
        (["01", "02", "A4"], [1, 2], ["01", "02"]),
        (["New York", "Köln", "NY"], ["new_york", "KOLN", "ny"], ["New York", "Köln", "NY"]),
        (["AA", "Aa", "aa"], ["aa", "AA"], ["aa", "AA"]),
        ([0.25, 0.5], ["30%", "45%"], [0.3, 0.45]),
        (["25%", "50%"], [30, 45], [30, 45]),
        (["60kg", "80kg"], ["70 KG", "75"], [70, 75]),
        (["1.5k", "2M"], ["3K", "900K"], [3000, 900_000]),
        (["58:33", "1:02:10"], ["59:00"], [3540]),
        (
            ["15/06/25", "15/06/37", "15/06/50", "15/06/66", "15/06/84"],
            ["15/06/26", "15/06/90"],
            pd.to_datetime(["1926-06-15", "1990-06-15"]),
        ),
        (["Nov-15", "Dec-15"], ["Jan-16"], [pd.Timestamp("2016-01-01")]),
    ],
)
def test_spellings_follow_the_training_column(read_test_column, train, test, expected):
    assert read_test_column(train * 20, test).frame["x"].tolist() == list(expected)


@pytest.mark.parametrize(
    ("test", "expected"),
    [
        ("c,x\n,\nred,1\n,\n,\nblue,\n", [None, "red", None, None, "blue"]),
        ("c,x\nred,1\n\nblue,2\n,\n\n", ["red", "blue", None]),
        ("c,x\n-,-\nred,1\n# blue,\n", [None, "red", "# blue"]),
        ("c,x\nred,1\nblue,2\n,\nSource: a survey,\n", ["red", "blue"]),
        ("c,x\nred,1\nblue,2\nTotal,3\n", ["red", "blue"]),
    ],
)
def test_without_an_id_every_row_keeps_its_position(read_test_file, test, expected):
    frame = read_test_file("c,x,y\n" + "red,1,5\nblue,2,6\n# blue,3,7\n" * 4, test).frame
    assert frame["c"].fillna("").tolist() == [level or "" for level in expected]


def test_empty_rows(read_test_file):
    frame = read_sample_pair(read_test_file, "empty_row").frame
    assert frame["colour"].fillna("").tolist() == ["red", "", "#2 green", "blue", "red", "blue", "red"]
    assert read_test_file("x,y\n1,5\n2,6\n", "x\n1\n\n2\n\n").frame["x"].fillna(0).tolist() == [1, 0, 2]
    assert read_test_file("id,x,y\n1,1,5\n2,2,6\n", "id,x\n3,1\n,\n4,2\n").frame["id"].tolist() == [3, 4]


WEIGHTS = RNG.normal(75, 12, 240).round(1)
INCOMES = RNG.lognormal(10, 0.8, 240).round()
SCORES = RNG.normal(size=240).round(3)
CELSIUS = RNG.normal(15, 8, 240).round(1)
RECODED = {
    "other levels": (["male", "female"] * 50, ["M", "F", "M"]),
    "codes for levels": (["north", "south", "east"] * 50, [1, 2, 3]),
    "one level renamed": (["a", "b", "c"] * 50, ["a", "b", "z"] * 10),
    "respelled months": (["Jan", "Feb", "Mar"] * 50, ["January", "February"] * 5),
    "words for numbers": (WEIGHTS, ["low", "high"]),
    "shifted codes": ([0, 1] * 50, [1, 2] * 10),
    "explicit unit": ([f"{value}kg" for value in WEIGHTS], ["75 lb"]),
    "other currency": ([f"${value}" for value in WEIGHTS], ["€75"]),
    "pounds": (WEIGHTS[:200], WEIGHTS[200:] * 2.2046),
    "pounds in three rows": (WEIGHTS[:200], WEIGHTS[200:203] * 2.2046),
    "grams in one row": (WEIGHTS[:200], WEIGHTS[200:201] * 1000),
    "thousands": (INCOMES[:200], INCOMES[200:] / 1000),
    "monthly": (INCOMES[:200], INCOMES[200:] / 12),
    "centred": (SCORES[:200], SCORES[200:] / 100),
    "sorted": (np.sort(WEIGHTS[:200]), WEIGHTS[200:] * 1000),
    "fahrenheit": (CELSIUS[:200], CELSIUS[200:] * 1.8 + 32),
    "kelvin": (CELSIUS[:200], CELSIUS[200:] + 273.15),
    "new missing code": (WEIGHTS[:200], [70, 80, -999]),
}


@pytest.mark.parametrize("case", RECODED)
def test_a_recoded_or_rescaled_column_is_refused(read_test_column, case):
    with pytest.raises(InputError, match=r'test\.csv: column "x"'):
        read_test_column(*RECODED[case])


def test_an_allowed_shift_is_still_reported(read_test_column, join_decisions):
    assert "change of unit" in join_decisions(read_test_column(*RECODED["pounds"], allow_shift="x"))


WALK = 50 + np.cumsum(RNG.normal(0.3, 1, 400))
DRIFTED = {
    "counter": (np.arange(1, 101) // 2, np.arange(50, 500)),
    "shuffled counter": (RNG.permutation(100) // 2, np.arange(50, 500)),
    "later years": (RNG.integers(2015, 2020, 100), [2023] * 20),
    "later months": (RNG.integers(1, 10, 100), [10, 11, 12] * 10),
    "later month names": (["Jan", "Feb", "Mar"] * 30, ["Apr", "May"] * 10),
    "later waves": (["wave_1", "wave_2"] * 30, ["wave_3"] * 20),
    "random walk": (WALK[:200], WALK[200:]),
    "exponential growth": (1.01 ** np.arange(300), 1.01 ** np.arange(300, 400)),
    "inflation": (INCOMES[:200], INCOMES[200:] * 1.3),
    "other season": (CELSIUS[:200] / 2 - 7, CELSIUS[200:] / 2 + 15),
    "shifted mean": (SCORES[:200], SCORES[200:] + 2),
    "narrow subset": (INCOMES, np.sort(INCOMES)[-30:]),
    "one new level": (["a", "b", "c"] * 50, ["a", "b", "c", "d"] * 10),
    "names": ([f"person {index} junior" for index in range(100)], ["Ada King", "Jo March"] * 5),
}


@pytest.mark.parametrize("case", DRIFTED)
def test_ordinary_drift_is_no_error(read_test_column, case):
    train, test = DRIFTED[case]
    assert len(read_test_column(train, test).frame) == len(test)


@pytest.mark.parametrize("test_size", [1, 3, 10, 100])
def test_samples_of_the_training_distribution_are_accepted(read_test_file, test_size):
    rng = np.random.default_rng(test_size)
    frame = pd.DataFrame(
        {f"normal_{index}": rng.normal(index % 3, 1, 150 + test_size).round(2) for index in range(12)}
    )
    for index in range(6):
        frame[f"skewed_{index}"] = rng.lognormal(0, 1, len(frame)).round(2) * (rng.random(len(frame)) < 0.5)
        frame[f"level_{index}"] = [f"{value}x{value}" for value in rng.zipf(1.5, len(frame))]
    assert len(read_test_file(frame[:150], frame[150:]).frame) == test_size


def test_new_values_of_free_text_are_no_shift(read_test_file, join_decisions):
    names = [f"Person {index}x" for index in range(100)]
    train = pd.DataFrame({"name": names[:60] + names[:40], "y": RNG.normal(size=100)})
    assert not join_decisions(read_test_file(train, pd.DataFrame({"name": names[60:]})))
