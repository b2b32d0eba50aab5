"""Deferred modules stay unloaded until they are used, and the libraries then work as before."""

import subprocess
import sys

import pytest

CASES = {
    "fontTools.subset": (
        "import io, matplotlib as mpl; from matplotlib.figure import Figure\n"
        "figure = Figure(); figure.text(0, 0, 'a'); figure.savefig(io.BytesIO(), format='pdf')",
        "mpl.rcParams['pdf.fonttype'] = 42; figure.savefig(pdf := io.BytesIO(), format='pdf')\n"
        "assert b'/FontFile2' in pdf.getvalue()",
    ),
    "numpy.f2py": (
        "from scipy import linalg, special",
        "assert special.softmax([0.0, 0.0]).tolist() == [0.5, 0.5]",
    ),
    "scipy.stats": (
        "from sklearn.preprocessing import QuantileTransformer; import sklearn.tree",
        "scaler = QuantileTransformer(n_quantiles=3, output_distribution='normal').fit([[0], [1], [2]])\n"
        "assert scaler.transform([[1]]).item() == 0",
    ),
}


@pytest.mark.parametrize("module", CASES)
def test_a_module_is_imported_on_first_use(module):
    before_use, use = CASES[module]
    lines = [
        "import sys; from seedbed.deferred_imports import defer_library_imports; defer_library_imports()",
        *(before_use, f"print({module!r} in sys.modules)", use, f"print({module!r} in sys.modules)"),
    ]
    output = subprocess.check_output([sys.executable, "-c", "\n".join(lines)], text=True)
    assert output.split() == ["False", "True"]


FIT_ALL_ESTIMATORS = """
import warnings, numpy as np
from sklearn.utils import all_estimators
warnings.simplefilter("ignore")
x = np.random.default_rng(0).random((40, 3))
for name, kind in all_estimators(["classifier", "regressor", "transformer"]):
    try:
        np.random.seed(0)
        estimator = kind().fit(x, (x[:, 0] > 0.5).astype(int))
        print(name, np.shape((getattr(estimator, "predict", None) or estimator.transform)(x)))
    except Exception as error:
        print(name, type(error).__name__)
"""


def test_every_scikit_learn_estimator_behaves_as_without_deferral():
    prefixes = ["", "from seedbed.deferred_imports import *; defer_library_imports()"]
    expected, actual = (
        subprocess.check_output([sys.executable, "-c", prefix + FIT_ALL_ESTIMATORS], text=True)
        for prefix in prefixes
    )
    assert "Ridge (40,)" in expected
    assert actual == expected
