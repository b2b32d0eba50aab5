import re

import numpy as np
import pytest

from seedbed.errors import InputError
from seedbed.io.reading import read_table

NAN = np.nan


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["1.234,5", "1.200", "7"], [1234.5, 1200, 7]),
        (["1,234.5", "1,200", "7"], [1234.5, 1200, 7]),
        (["0.200", "1.200"], [0.2, 1.2]),
        (["1.200.000", "1.200"], [1200000, 1200]),
        (["1\xa0234,5", "1'000", "1,23,456"], [1234.5, 1000, 123456]),
        (["1.5", "2,5"], [1.5, 2.5]),
        (["$1,200.50", "-$3", "($4.25)", "5"], [1200.5, -3, -4.25, 5]),
        (["12,5 %", "7%", "0"], [12.5, 7, 0]),
        (["−1", "2-", "(3)", "+4", "５"], [-1, -2, -3, 4, 5]),
        (["1E3", ".5", "2."], [1000, 0.5, 2]),
        (["3 kg", "4.5 kg"], [3, 4.5]),
        (["1", "NA", "None", "", "#DIV/0!", "?", "2"], [1, NAN, NAN, NAN, NAN, NAN, 2]),
        (["1", "inf", "-Infinity", "1e999"], [1, NAN, NAN, NAN]),
        (["1", "2", "3", "5 million"], [1, 2, 3, 5e6]),
        (["950", "1.5k", "2M"], [950, 1500, 2e6]),
        (["$1.5B", "$20M"], [1.5e9, 2e7]),
        (["1", "2", "3", "5 apples"], [1, 2, 3, NAN]),
        (["70 kg", "82", "1.5 KG"], [70, 82, 1.5]),
        ([*range(20), *["refused"] * 9], [*range(20), *[NAN] * 9]),
    ],
)
def test_numbers(read_cells, cells, expected):
    np.testing.assert_array_equal(read_cells(cells).frame["x"].to_numpy(), expected)


@pytest.mark.parametrize(
    ("cells", "decision"),
    [
        (["1", "inf", "-inf"], '2 infinite values as missing, first "inf" in line 3'),
        (["1", "2", "3", "4x4"], '1 cell without a number as missing, first "4x4" in line 5'),
        (["1", "NA"], '"NA" as missing (1 cell)'),
        (["1", "(2)"], '"(2)" in line 3 as -2'),
        (["30", "41", "-1", "-1"], "--missing x=-1"),
        (["red", "Red", "red"], '"Red" as "red"'),
    ],
)
def test_changed_and_suspect_values_are_reported(read_cells, join_decisions, cells, decision):
    assert decision in join_decisions(read_cells(cells))


def test_an_ordinary_extreme_is_not_reported_as_a_code(read_cells, join_decisions):
    assert "--missing" not in join_decisions(read_cells([-1, -0.5, 3, 60, 85, 99]))


def test_an_ambiguous_number_is_resolved_by_option_or_by_the_file(read_content, read_cells):
    cells = ["950", "1.200"]
    with pytest.raises(InputError, match=r'"x": "1.200" in line 3 could be 1.2 or 1200.*config key decimal'):
        read_cells(cells)
    assert read_cells(cells, decimal=",").frame["x"].tolist() == [950, 1200]
    assert read_cells(cells, decimal=".").frame["x"].tolist() == [950, 1.2]
    assert read_content("x;y\n1.200;0,5\n").frame["x"].tolist() == [1200]
    assert read_content("x,y\n1.200,5\n").frame["x"].tolist() == [1.2]


def test_the_decimal_option_exempts_a_column_that_contradicts_it(read_content):
    frame = read_content("x;y\n1.200;0.5\n3.400;1.25\n5;1.125\n", decimal=",").frame
    assert frame.to_dict("list") == {"x": [1200, 3400, 5], "y": [0.5, 1.25, 1.125]}


@pytest.mark.parametrize("cells", [["$1", "€2"], ["12%", "0.12"], ["70kg", "150 lb"], ["5 mW", "7 MW"]])
def test_mixed_units_are_refused(read_cells, cells):
    with pytest.raises(InputError, match=r"mixes units.*line 2.*line 3"):
        read_cells(cells)


def test_missing_codes_match_by_value_and_by_spelling(read_content):
    frame = read_content("x;t\n-999,0;a\n1,5;Refused\n-999;-999\n", missing=("-999", "refused")).frame
    assert frame.isna().to_dict("list") == {"x": [True, False, True], "t": [False, True, True]}


@pytest.mark.parametrize(
    "cells",
    [
        ["None", "Gas", "unknown"],
        ["EU", "AS", "NA"],
        ["Na", "K", "Ca"],
        ["+", "-", "++"],
        ["<=50K", ">50K"] * 5,
        ["500 g", "1 kg"] * 5,
        ["1st", "2nd", "3rd"],
        ["12A", "12B", "14C"],
        ["SET-10", "SET-11"],
        ["T1-05", "T2-07"],
        ["0", "1", "2", "3+"] * 30,
        ["TRUE", "FALSE"],
        ["1.2.10", "1.3.11"],
        ["10-20", "20-30"],
        ["12345678901234567890123", "12345678901234567890124"],
    ],
)
def test_text_stays_as_spelled(read_cells, cells):
    values = read_cells(cells).frame["x"]
    assert values.dtype == "str"
    assert values.tolist() == cells


def test_spellings_of_a_level_are_merged_unless_case_matters(read_cells):
    cells = ["New York", "new  york", "New York", "Ko\u0308ln", "Köln", "Köln."]
    assert read_cells(cells).frame["x"].tolist() == ["New York"] * 3 + ["Köln"] * 3
    assert read_cells(["Aa", "AA", "aa"], keep_case="X").frame["x"].nunique() == 3


def test_raw_text_remains_available(read_content):
    table = read_content("id,big,y\n007,9007199254740993,1.0\n010,9007199254740995,\n")
    assert table.frame["big"].tolist() == [9007199254740993, 9007199254740995]
    assert table.get_raw_text("id").tolist() == ["007", "010"]
    assert table.get_raw_text("y").fillna("empty").tolist() == ["1.0", "empty"]


@pytest.mark.parametrize(
    "levels",
    [
        ["AA", "Aa", "aa"],
        ["mW", "MW"],
        ["AaBb", "aabb", "AABB"],
        ["Mb", "MB"],
        ["AAA", "Aaa"],
        ["a", "A"],
        ["kWh", "KWH"],
    ],
)
def test_symbols_that_differ_in_case_stay_distinct(read_cells, levels):
    assert read_cells(levels * 3).frame["x"].tolist() == levels * 3


@pytest.mark.parametrize(
    "cells",
    [
        ["Male", "male", "Female", "FEMALE"],
        ["yes", "Y", "no", "NO"],
        ["True", "1", "False", "0"],
        ["M", "m", "F", "f"],
        ["Омск", "ОМСК", "Тула", "тула"],
    ],
)
def test_spellings_of_words_and_booleans_are_merged(read_cells, cells):
    assert read_cells(cells * 2).frame["x"].tolist() == [cells[0], cells[0], cells[2], cells[2]] * 2


@pytest.mark.parametrize("marker", ["NA", "n/a", "?", "NULL", "-", "#N/A", "nan", "missing", "k.A.", "."])
def test_markers_in_text_are_missing_unless_kept(read_cells, marker):
    assert read_cells(["cat", "dog", marker]).frame["x"].isna().tolist() == [False, False, True]
    assert read_cells(["cat", "dog", marker], keep_codes="x").frame["x"][2] == marker


def test_unknown_is_missing_among_booleans(read_cells):
    assert read_cells(["yes", "no", "unknown", "None"]).frame["x"].count() == 2


@pytest.mark.parametrize(
    ("template", "unit"),
    [
        ("{}kg", "kg"),
        ("{} km/h", "km/h"),
        ("{}°C", "°c"),
        ("{} m²", "m2"),
        ("{} sq. ft.", "sq ft"),
        ("{} Jahre", "jahre"),
        ("EUR {}", "€"),
        ("{}€", "€"),
        ("{}mW", "mw"),
        ("{} mg/dL", "mg/dl"),
        ("{}m", "m"),
        ("{} days", "day"),
    ],
)
def test_a_shared_unit_is_removed(read_cells, template, unit):
    table = read_cells([template.format(value) for value in (12.5, 30, 47.25)])
    assert (table.frame["x"].tolist(), table.source["x"].unit) == ([12.5, 30, 47.25], unit)


@pytest.mark.parametrize("flag", [" b", " x", " ep", "p", "*", " (p)", "[1]", " E", "¹"])
def test_flags_are_removed(read_cells, join_decisions, flag):
    table = read_cells([f"{value}{flag * (value % 3 == 0)}" for value in range(100, 130)])
    assert table.frame["x"].tolist() == list(range(100, 130))
    assert "Removed flags" in join_decisions(table)


@pytest.mark.parametrize(
    ("below", "above", "expected"),
    [
        ("<5", ">100", [4.5, 100.5]),
        ("< 0,5", "> 99,5", [0.45, 99.55]),
        ("≤5", "100+", [5, 100]),
        ("under 5", "over 100", [4.5, 100.5]),
        ("<LOD", ">ULOQ", [9.5, 29.5]),
    ],
)
def test_censored_values_stay_distinct_and_ordered(read_cells, join_decisions, below, above, expected):
    table = read_cells([below, above, below, "", *range(10, 30)])
    np.testing.assert_allclose(table.frame["x"][:4], [*expected, expected[0], NAN])
    assert "censored values (3 cells)" in join_decisions(table)


@pytest.mark.parametrize(
    "codes",
    [
        [999],
        [998, 999],
        [-999],
        [-99, 9999],
        [777, 888, 999],
        [-9, -9, -8],
        [999.9],
        [990, 995],
        [-999.25],
        [-32768],
        [1e30],
        [97, 98, 99, 99, 99],
    ],
)
def test_distant_codes_are_refused_until_an_option_classifies_them(read_cells, codes):
    cells = [*range(20, 50), *codes]
    with pytest.raises(InputError, match=rf"--missing x={re.escape(str(codes[-1]))}\b.*--keep-codes x"):
        read_cells(cells)
    assert read_cells(cells, missing=[f"x={code}" for code in codes]).frame["x"].count() == 30
    assert read_cells(cells, keep_codes="x").frame["x"].tolist() == cells


@pytest.mark.parametrize(
    "cells",
    [
        [199, 299, 499, 1999, 9999],
        [*range(0, 1000, 37), 998, 999],
        [*range(-9, 30)] * 2,
        [0, 999] * 5,
        [*range(40), 88],
        [*range(187, 470, 9), 666, 666, 666],
        [*range(40), -1, -1],
    ],
)
def test_regular_values_that_resemble_codes_are_kept(read_cells, cells):
    assert read_cells(cells).frame["x"].tolist() == cells


def test_nines_beside_a_short_scale_are_refused(read_cells):
    with pytest.raises(InputError, match="--missing x=8 --missing x=9"):
        read_cells([1, 2, 3, 4, 5, 8, 9] * 3)
    assert read_cells([1, 2, 3, 4, 5, 7, 9] * 3).frame["x"].count() == 21


def test_a_code_can_be_limited_to_one_column(read_content):
    frame = read_content("a,b\n999,999\n1,1000\n", missing="A=999").frame
    assert frame.isna().sum().tolist() == [1, 0]


@pytest.mark.parametrize(
    "content", ["x,y\n866,1.5\n2.859,2.25\n", "x;y\n866;1,5\n2,859;2,25\n", "x,y\n12,1\n45.120,2\n"]
)
def test_thousands_beside_plain_integers_are_not_read_as_fractions(read_content, content):
    with pytest.raises(InputError, match="--decimal"):
        read_content(content)


def test_an_ambiguous_column_that_is_dropped_is_no_error(write_file):
    path = write_file("x;y\n950;1\n1.200;2\n")
    assert read_table(path, unused=["X"]).frame["x"].tolist() == ["950", "1.200"]


def test_a_missing_code_for_an_unknown_column_is_refused_unless_it_is_a_cell(read_content):
    content = "income,answer\n0,9=refused\n5,red\n7,blue\n"
    with pytest.raises(InputError, match=r'no column "incom".*Did you mean "income"'):
        read_content(content, missing="incom=0")
    assert read_content(content, missing=["9=refused", "<=5"]).frame["answer"].count() == 2
