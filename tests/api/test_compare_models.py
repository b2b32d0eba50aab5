"""`compare_models`, `load_study` and the example notebook."""

import subprocess
import sys
from pathlib import Path

import nbformat
import numpy as np
import pandas as pd
import pytest
from nbclient import NotebookClient
from sklearn.compose import make_column_transformer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder

import seedbed
from seedbed import layout
from seedbed.api.arguments import ArgumentStore
from seedbed.protocols.metric import Metric

BASELINES = {"linear": "linear", "constant": "constant"}


@pytest.fixture
def frame(run_command):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"<i>x": rng.normal(size=150), "colour": rng.choice(["red", "blue"], 150)})
    frame["<b>y"] = frame["<i>x"] + 2 * (frame["colour"] == "red") + 0.3 * rng.normal(size=150) > 1
    return frame.set_axis(rng.permutation(1000)[:150])


def test_a_pipeline_is_judged_and_predicts_labels_of_the_original_type(frame, tmp_path):
    encoder = make_column_transformer((OneHotEncoder(), ["colour"]), remainder="passthrough")
    models = {"mine": make_pipeline(encoder, LogisticRegression()), **BASELINES}
    result = seedbed.compare_models(
        frame, "<b>y", models=models, repeats=3, submit="mine", output_directory="out"
    )
    assert Path.cwd() == tmp_path and [path.name for path in tmp_path.iterdir()] == ["out"]
    assert set(result.runs["status"]) <= {"ok", "not_converged"} and set(result.contrasts["model"]) == {
        "mine"
    }
    importance = result.importance.query("model == 'mine'").groupby("column")["increase"].mean()
    assert importance[["<i>x", "colour"]].min() > 0.1
    predictions = result.predict(frame.drop(columns="<b>y"))
    assert predictions.index.equals(frame.index) and predictions["<b>y"].dtype == bool
    assert predictions["<b>y"].eq(frame["<b>y"]).mean() > 0.85
    assert "&lt;b&gt;y" in result._repr_html_() and "<b>" not in result._repr_html_()
    assert "\\toprule" in result.to_latex() and "| mine" in result.to_markdown()
    pd.testing.assert_frame_equal(seedbed.load_study("out/results", result.name).scores, result.scores)


def test_a_later_call_reuses_fits_and_leaves_an_earlier_result_intact(frame):
    def train_model(x_train, y_train, *, x_validation, y_validation, seed):
        return lambda x: np.tile([0.2, 0.8], (len(x), 1))

    def read_shard_times():
        return {path: path.stat().st_mtime_ns for path in layout.SHARDS.rglob("*.zip")}

    first = seedbed.compare_models(frame, "<b>y", models=BASELINES, repeats=2)
    shard_times = read_shard_times()
    models = {"fixed": train_model, **BASELINES}
    second = seedbed.compare_models(frame, "<b>y", models=models, repeats=2, submit="fixed")
    new_shards = read_shard_times().items() - shard_times.items()
    assert len(new_shards) == 1 and shard_times.items() < read_shard_times().items()
    assert set(first.scores["model"]) == set(BASELINES)
    assert first.predict(frame).iloc[:, 1].nunique() > 100
    assert set(second.predict(frame).iloc[:, 1]) == {0.8}
    assert len(list(Path("comparisons/comparison").iterdir())) == 1


def test_an_unnamed_index_is_stored_only_if_it_holds_dates(frame):
    store, dates = ArgumentStore("own", Path.cwd()), pd.date_range("2020-01-01", periods=len(frame))
    assert store.add_table("frame", frame) == store.add_table("frame", frame.reset_index(drop=True))
    assert pd.read_parquet(store.add_table("frame", frame.set_axis(dates)))["date"].tolist() == list(dates)


def test_a_metric_of_the_calling_process_decides(frame):
    metric = Metric("mean_positive", lambda y, outputs: outputs[:, 1].mean(), "mean", ("binary",), True)
    result = seedbed.compare_models(frame, "<b>y", models=BASELINES, repeats=2, metric=metric)
    standings = result.standings.set_index("model")
    assert set(standings["metric"]) == {"mean_positive"}
    assert standings.loc["constant", "test"] == pytest.approx(frame["<b>y"].mean(), abs=0.02)


@pytest.mark.parametrize(
    "arguments",
    [
        {"frame": np.ones((20, 2))},
        {"target": "absent"},
        {"target": pd.Series([0, 1])},
        {"models": [LogisticRegression()]},
        {"models": {"a b": "linear", **BASELINES}},
        {"models": {"number": 3, **BASELINES}},
        {"models": {"forest": "forrest", **BASELINES}},
        {"models": {"linear": "linear"}},
        {"repeats": 0},
        {"repeats": 10**9},
        {"metric": "rmse"},
        {"metric": len},
        {"weight": "absent"},
        {"fold": 5},
        {"cores": 0},
        {"name": "../up"},
        {"test": 3},
        {"output_directory": None},
    ],
    ids=lambda arguments: next(iter(arguments)),
)
def test_an_invalid_argument_is_named(frame, arguments, tmp_path):
    with pytest.raises(seedbed.InputError, match=next(iter(arguments))):
        seedbed.compare_models(**{"frame": frame, "target": "<b>y"} | arguments)
    assert Path.cwd() == tmp_path and not [path for path in tmp_path.rglob("*") if path.is_file()]


def test_load_study_names_an_invalid_argument(tmp_path):
    with pytest.raises(seedbed.InputError, match="results_directory"):
        seedbed.load_study(tmp_path, "boston")


def test_importing_the_package_imports_no_library():
    code = "import sys, seedbed; print(*sorted(name for name in sys.modules if name.startswith('seedbed')))"
    output = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout
    assert output.split() == ["seedbed"]


def test_the_example_notebook_runs_with_its_own_class(tmp_path):
    notebook = nbformat.read(layout.BUNDLE / "examples/compare_models.ipynb", as_version=4)
    NotebookClient(notebook, timeout=500, resources={"metadata": {"path": tmp_path}}).execute()
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
    assert any("smoother" in output.get("data", {}).get("text/html", "") for output in outputs)
    runs = seedbed.load_study(tmp_path / "out/results", "comparison").runs
    assert list(runs.query("model == 'smoother'")["status"]) == ["ok"] * 10
    pickle_start = b"\x80"
    files = [path for path in (tmp_path / "out/results").rglob("*") if path.is_file()]
    assert not [path for path in files if path.read_bytes().startswith(pickle_start)]
