"""Values that are cached by the package's source equal those computed afresh, also after an edit."""

import os
import shutil
import subprocess
import sys

import pytest

from seedbed.sources import PACKAGE_DIRECTORY

CODE = """
from seedbed.config.loading import read_builtin_config
from seedbed.fingerprint import hash_code
from seedbed.sources import load_source_cache, save_source_cache
is_cached = bool(load_source_cache())
print(is_cached, hash_code("seedbed.stats.intervals:estimate_mean"), repr(read_builtin_config()["seed"]))
save_source_cache()
"""


@pytest.fixture
def checkout(tmp_path):
    shutil.copytree(PACKAGE_DIRECTORY, tmp_path / "src" / "seedbed")
    (tmp_path / "config.yaml").write_text("seed: 1")
    return tmp_path


def read_values(checkout):
    environment = os.environ | {"PYTHONPATH": str(checkout / "src"), "SEEDBED_CACHE": str(checkout / "cache")}
    output = subprocess.check_output([sys.executable, "-c", CODE], env=environment, text=True)
    return output.strip().split(maxsplit=2)


def test_an_edit_invalidates_the_cache(checkout):
    _, code_hash, _ = read_values(checkout)
    assert read_values(checkout) == ["True", code_hash, "1"]

    path = checkout / "src" / "seedbed" / "stats" / "intervals.py"
    path.write_text(path.read_text().replace("ALPHA = 0.05", "ALPHA = 0.01"))
    is_cached, edited_hash, _ = read_values(checkout)
    assert (is_cached, edited_hash != code_hash) == ("False", True)

    (checkout / "config.yaml").write_text("seed: {2: 2020-01-02}")
    for _ in range(2):
        assert read_values(checkout) == ["True", edited_hash, "{2: datetime.date(2020, 1, 2)}"]


def test_a_library_that_becomes_local_source_is_hashed_as_source(checkout):
    _, code_hash, _ = read_values(checkout)
    (checkout / "src" / "scipy.py").write_text("special = None")
    assert read_values(checkout)[1].partition("-")[0] != code_hash.partition("-")[0]
