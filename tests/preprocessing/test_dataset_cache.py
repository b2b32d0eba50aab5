"""A cached data set equals the one that is built from the prepared table."""

import subprocess
import sys
from dataclasses import fields

import numpy as np
import pandas as pd
import pytest

from seedbed import layout
from seedbed.errors import InputError
from seedbed.preprocessing import supervised
from seedbed.protocols.roles import DataReference
from seedbed.results.store import write_table

load_dataset = supervised.load_supervised_dataset.__wrapped__
REFERENCE = DataReference(dataset="table", fingerprint="a", target="y", split="random")


def write_dataset(offset=0, fingerprint="a", **metadata):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(
        {
            "x": np.where(np.arange(60) % 7, rng.normal(size=60) + offset, np.nan),
            "color": rng.choice(["red", "grün"], 60),
            "day": pd.date_range("2020-01-01", periods=60),
            "patient": np.arange(60) // 3,
            "share": np.arange(60.0),
            "y": rng.choice(["no", "yes"], 60),
        }
    )
    write_table(layout.get_data_path("table"), frame, {"fingerprint": fingerprint, "facts": metadata})


def list_cache_files():
    return sorted(layout.STATE.glob("datasets/table/*"))


@pytest.fixture(autouse=True)
def working_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_dataset()


@pytest.mark.parametrize(
    "roles", [{}, {"group": "patient", "weight": "share"}, {"time": "day", "target": "x"}]
)
def test_every_field_is_restored(roles, monkeypatch):
    reference = REFERENCE.model_copy(update=roles)
    expected = load_dataset(reference)
    monkeypatch.setattr(supervised, "build_supervised_dataset", None)
    actual = load_dataset(reference)
    for field in fields(expected):
        values = getattr(actual, field.name), getattr(expected, field.name)
        if isinstance(values[1], np.ndarray):
            np.testing.assert_array_equal(*values, strict=True)
        else:
            assert values[0] == values[1], field.name


def test_a_rewritten_table_replaces_the_cache():
    original = load_dataset(REFERENCE)
    write_dataset(offset=1)
    np.testing.assert_allclose(load_dataset(REFERENCE).inputs[:, 0], original.inputs[:, 0] + 1)
    assert len(list_cache_files()) == 1
    write_dataset(fingerprint="b")
    with pytest.raises(InputError, match="has changed"):
        load_dataset(REFERENCE)


@pytest.mark.parametrize("damage", [lambda b: b"", lambda b: b[:-40], lambda b: b[:900] + bytes(9) + b[909:]])
def test_a_damaged_file_is_ignored(damage):
    expected = load_dataset(REFERENCE)
    (path,) = list_cache_files()
    path.write_bytes(damage(path.read_bytes()))
    np.testing.assert_array_equal(load_dataset(REFERENCE).inputs, expected.inputs)


def test_free_text_is_not_cached():
    write_dataset(columns=[{"column": "color", "role": "text"}])
    assert [list(load_dataset(REFERENCE).texts) for _ in range(2)] == [["color"], ["color"]]
    assert not list_cache_files()


def test_a_cached_data_set_is_loaded_without_pandas():
    load_dataset(REFERENCE)
    script = (
        "import sys\n"
        "from seedbed.preprocessing.subsets import draw_data_split\n"
        "from seedbed.preprocessing.supervised import DataReference, load_supervised_dataset\n"
        f"load_supervised_dataset({REFERENCE!r})\n"
        "assert 'pandas' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", script], check=True)
