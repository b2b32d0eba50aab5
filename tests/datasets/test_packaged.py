"""The packaged tables against the loaders of the libraries that ship their files."""

import pandas as pd
import pytest
from sklearn import datasets
from statsmodels.datasets import engel

from seedbed.datasets.packaged import Packaged

LOADERS = {
    "digits": lambda: (
        datasets.load_digits(as_frame=True).frame.astype("uint8").rename(columns={"target": "digit"})
    ),
    "diabetes": lambda: datasets.load_diabetes(as_frame=True, scaled=False).frame,
    "breast_cancer": lambda: datasets.load_breast_cancer(as_frame=True).frame,
    "engel": lambda: engel.load_pandas().data,
}


@pytest.mark.parametrize("name", LOADERS)
def test_a_table_equals_that_of_its_library(name):
    pd.testing.assert_frame_equal(Packaged(name=name).build()[0], LOADERS[name](), check_exact=True)
