"""Small public tables that need no download."""

from collections.abc import Sequence
from importlib.util import find_spec
from pathlib import Path
from typing import Any, Literal

lazy import numpy as np
lazy import pandas as pd

from seedbed import layout
from seedbed.protocols.dataset import Dataset, register_dataset

# Name -> target, row count, input count, credit
_PACKAGED = {
    "digits": ("digit", 1797, 64, "UCI optical digits (Alpaydin and Kaynak), as shipped with scikit-learn"),
    "engel": ("foodexp", 235, 1, "Engel (1857), as shipped with statsmodels"),
    "boston": ("medv", 506, 13, "Harrison and Rubinfeld (1978), as in R's MASS"),
    "diabetes": ("target", 442, 10, "Efron, Hastie, Johnstone and Tibshirani, as shipped with scikit-learn"),
    "breast_cancer": ("target", 569, 30, "Wolberg, Street and Mangasarian, as shipped with scikit-learn"),
}
_DIABETES_INPUTS = ("age", "sex", "bmi", "bp", "s1", "s2", "s3", "s4", "s5", "s6")
_CELL_MEASURES = (
    *("radius", "texture", "perimeter", "area", "smoothness", "compactness", "concavity"),
    *("concave points", "symmetry", "fractal dimension"),
)


@register_dataset("packaged")
class Packaged(Dataset):
    """A small public table that comes with seedbed or one of its libraries."""

    name: Literal["digits", "engel", "boston", "diabetes", "breast_cancer"]
    """The table's name."""

    def get_files(self) -> list[Path]:
        return [layout.BUNDLE / "data" / "boston.csv"] if self.name == "boston" else []

    def estimate_shape(self) -> tuple[int, int]:
        return _PACKAGED[self.name][1:3]

    def get_default_target(self) -> str:
        return _PACKAGED[self.name][0]

    def get_known_targets(self) -> dict[str, bool]:
        return {self.get_default_target(): self.name in ("digits", "breast_cancer")}

    def has_images(self) -> bool:
        return self.name == "digits"

    def get_credit(self) -> str:
        return _PACKAGED[self.name][3]

    def build(self) -> tuple[pd.DataFrame, dict[str, Any]]:
        if self.name == "boston":
            return pd.read_csv(self.get_files()[0]), {}
        if self.name == "engel":
            return pd.read_csv(_locate_file("statsmodels", "engel/engel.csv")), {}
        if self.name == "digits":
            names = [f"pixel_{row}_{column}" for row in range(8) for column in range(8)]
            frame = _read_sklearn_table("digits.csv.gz", [*names, "digit"]).astype("uint8")
            return frame, {"pixel_max": 16, "image_shape": [8, 8], "classes_in": ["digit"]}
        if self.name == "diabetes":
            frame = _read_sklearn_table("diabetes_data_raw.csv.gz", _DIABETES_INPUTS, delimiter=" ")
            return frame.join(_read_sklearn_table("diabetes_target.csv.gz", ["target"])), {}
        names = [form.format(name) for form in ("mean {}", "{} error", "worst {}") for name in _CELL_MEASURES]
        frame = _read_sklearn_table("breast_cancer.csv", [*names, "target"], skiprows=1)
        return frame.astype({"target": "int64"}), {"classes_in": ["target"]}


def _locate_file(package: str, path: str) -> Path:
    """A library's loader would read the same file, after an import that takes most of a second."""
    spec = find_spec(package)
    assert spec and spec.origin
    return Path(spec.origin).parent / "datasets" / path


def _read_sklearn_table(
    file_name: str, columns: Sequence[str], delimiter: str = ",", skiprows: int = 0
) -> pd.DataFrame:
    values = np.loadtxt(_locate_file("sklearn", f"data/{file_name}"), delimiter=delimiter, skiprows=skiprows)
    return pd.DataFrame(values, columns=list(columns))
