"""Generated inputs of benchmarks/interfaces.py: tables in each format, scores, images and plugins."""

from collections.abc import Callable
from compression import zstd
from pathlib import Path

lazy import arff
lazy import numpy as np
lazy import pandas as pd
lazy import pyreadstat
lazy from PIL import Image

_PLUGIN_MODEL = """\
lazy import numpy as np

from seedbed.protocols.model import FittedModel, Model, register_model


@register_model("{name}")
class Shifted(Model):
    def fit(self, task):
        value = shift_0(task.train.y.mean())
        return FittedModel(lambda x: np.full(len(x), value))
"""
_PLUGIN_FUNCTION_COUNT = 50


def simulate_table(row_count: int, seed: int = 0) -> pd.DataFrame:
    """Twelve columns: an id, six floats with missing values, a count, two categories, a date and a target."""
    rng = np.random.default_rng(seed)
    x = rng.normal(size=(row_count, 6)).round(4)
    target = x[:, 0] + x[:, 1] * x[:, 2] + rng.normal(size=row_count)
    frame = pd.DataFrame(x).add_prefix("x").mask(rng.random(x.shape) < 0.02)
    frame.insert(0, "id", np.arange(row_count))
    return frame.assign(
        visits=rng.poisson(3, row_count),
        region=rng.choice(["north", "east", "south", "west"], row_count),
        product=rng.choice([f"item_{index}" for index in range(30)], row_count),
        born=pd.Timestamp("1960-01-01") + pd.to_timedelta(rng.integers(0, 15_000, row_count), "D"),
        y=target.round(4),
    )


def simulate_scores(dataset_count: int = 10, model_count: int = 5, repeat_count: int = 20) -> pd.DataFrame:
    shape = (dataset_count, model_count, repeat_count)
    keys = pd.MultiIndex.from_product(map(range, shape), names=["dataset", "model", "repeat"]).to_frame(False)
    rng = np.random.default_rng(0)
    effects = rng.uniform(0.6, 0.9, (dataset_count, 1, 1)) + rng.normal(0, 0.01, (*shape[:2], 1))
    values = effects - np.linspace(0, 0.03, model_count)[:, None] + rng.normal(0, 0.01, shape)
    return keys.assign(model="m" + keys["model"].astype(str), value=values.ravel())


def write_images(directory: Path, image_count: int, side: int, suffix: str) -> None:
    """Smooth color images in ten classes."""
    rng = np.random.default_rng(0)
    for index in range(image_count):
        path = directory / f"class_{index % 10}" / f"{index}{suffix}"
        path.parent.mkdir(parents=True, exist_ok=True)
        Image.fromarray(rng.integers(0, 256, (8, 8, 3), np.uint8)).resize((side, side)).save(path)


def write_plugin(name: str) -> None:
    """NAME.py registers the model kind NAME, whose fit reaches a chain of functions."""
    functions = [
        f"def shift_{index}(value):\n    return shift_{index + 1}(value + {index})\n"
        for index in range(_PLUGIN_FUNCTION_COUNT)
    ]
    blocks = [_PLUGIN_MODEL.format(name=name), *functions, f"shift_{_PLUGIN_FUNCTION_COUNT} = float\n"]
    Path(f"{name}.py").write_text("\n\n".join(blocks))


def write_delimited(frame: pd.DataFrame, path: str, separator: str = ",") -> None:
    """pandas selects the compression or archive by the suffix of `path`."""
    frame.to_csv(path, sep=separator, index=False, na_rep="NA")


def write_zstd(frame: pd.DataFrame, path: str) -> None:
    with zstd.open(path, "wt") as file:
        frame.to_csv(file, index=False)


def write_arff(frame: pd.DataFrame, path: str) -> None:
    frame = frame.astype({"born": "str"})
    types = {name: sorted(frame[name].unique()) for name in ("region", "product")} | {"born": "STRING"}
    attributes = [(name, types.get(name, "NUMERIC")) for name in frame]
    content = {"relation": "table", "attributes": attributes, "data": frame.to_numpy().tolist()}
    Path(path).write_text(arff.dumps(content))


# Format -> its file name and writer. No installed library writes xls or sas7bdat.
TABLE_WRITERS: dict[str, tuple[str, Callable[[pd.DataFrame, str], object]]] = {
    "CSV": ("table.csv", write_delimited),
    "TSV": ("table.tsv", lambda frame, path: write_delimited(frame, path, "\t")),
    "whitespace": ("table.txt", lambda frame, path: write_delimited(frame, path, " ")),
    "gzip": ("table.csv.gz", write_delimited),
    "bzip2": ("table.csv.bz2", write_delimited),
    "xz": ("table.csv.xz", write_delimited),
    "zstd": ("table.csv.zst", write_zstd),
    "zip": ("table.csv.zip", write_delimited),
    "tar.gz": ("table.csv.tar.gz", write_delimited),
    "xlsx": ("table.xlsx", lambda frame, path: frame.to_excel(path, index=False)),
    "Parquet": ("table.parquet", lambda frame, path: frame.to_parquet(path)),
    "Stata": ("table.dta", lambda frame, path: frame.to_stata(path, write_index=False)),
    "SPSS": ("table.sav", lambda frame, path: pyreadstat.write_sav(frame, path)),
    "SAS transport": ("table.xpt", lambda frame, path: pyreadstat.write_xport(frame, path)),
    "ARFF": ("table.arff", write_arff),
}
