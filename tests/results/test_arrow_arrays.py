"""`pyarrow.array` is the reference."""

import datetime
import subprocess
import sys

import numpy as np
import pyarrow as pa
import pytest

from seedbed.results.arrow_arrays import convert_array, convert_items

ITEMS = {
    "none": [],
    "int": [0, -3, 2**40],
    "float": [0.5, -2.0, float("inf")],
    "int and float": [1, 2.5],
    "float32": [np.float32(0.1), np.float32(3)],
    "int32": [np.int32(7), np.int32(-1)],
    "bool": [True, False, np.True_],
    "str": ["", "a", "größe", "日本語", np.str_("b")],
    "date": [datetime.date(2020, 1, 2)],
    "bytes": [b"a", b""],
}


@pytest.mark.parametrize("kind", ITEMS)
def test_items_match_pyarrow(kind):
    rng, choices = np.random.default_rng(0), [None, *ITEMS[kind]]
    for _ in range(50):
        items = [choices[index] for index in rng.integers(len(choices), size=rng.integers(20))]
        counts = rng.integers(4, size=len(items)).tolist()
        actual = convert_items(items, counts)
        actual.validate(full=True)
        assert actual.equals(pa.array(items).take(np.arange(len(items)).repeat(counts)))
        assert convert_items(items).equals(pa.array(items))


@pytest.mark.parametrize("dtype", ["?", "i1", "u2", "i8", "f4", "f8", "U5", "O", "datetime64[s]"])
def test_arrays_match_pyarrow(dtype):
    values = np.random.default_rng(0).integers(3, size=37).astype(dtype)[::-2]
    assert convert_array(values).equals(pa.array(values))


def test_nan_is_not_null():
    assert convert_items([float("nan"), None]).is_null().to_pylist() == [False, True]


def test_rows_are_converted_without_pandas():
    code = (
        "import sys, numpy as np; from seedbed.results.rows import convert_to_arrow;"
        "convert_to_arrow([{'a': np.ones(2), 'b': 'x', 'c': ['u', 'v']}, {'a': 1, 'd': True}]);"
        "print('pandas' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "False"
