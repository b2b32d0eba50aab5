"""The stored model, `seedbed predict`, and the attempts that lead to them."""

import io
import json
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from scipy import special, stats

COMPARE = "compare t.csv --target y --repeats 6 --set models=[linear,ridge,constant]"
MODEL_DIRECTORY = Path("results/models/t")
FEATURES = "def add_product(frame):\n    return frame.assign(product=frame['a'] * frame['b'])\n"


def write_tables(compute_target, row_count=300):
    """Writes t.csv and test.csv, and returns both with their targets."""
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(size=(row_count + 50, 2)).round(4), columns=["a", "b"])
    frame["y"] = compute_target(frame, rng)
    train, test = frame.iloc[:row_count], frame.iloc[row_count:]
    train.to_csv("t.csv", index=False)
    test.drop(columns="y").to_csv("test.csv", index=False)
    return train, test


def compute_interaction(frame, rng):
    return (frame["a"] + 2 * frame["a"] * frame["b"] + rng.normal(0, 0.5, len(frame))).round(4)


def read_results():
    return {path: path.read_bytes() for path in Path("results").rglob("*.*")}


def read_attempts():
    return pd.read_parquet("results/submissions/t/attempts.parquet").set_index("attempt")


def test_predict_equals_ols_on_all_rows_without_the_training_file(run_command):
    train, test = write_tables(compute_interaction)
    run_command(f"{COMPARE} --submit linear --test test.csv")
    expected_results = read_results()
    Path("t.csv").unlink()
    Path("comparisons/t.yaml").unlink()

    assert "Refitting" not in run_command("predict t test.csv --output out.csv")

    ols = sm.OLS(train["y"], sm.add_constant(train[["a", "b"]])).fit()
    np.testing.assert_allclose(pd.read_csv("out.csv")["y"], ols.predict(sm.add_constant(test[["a", "b"]])))
    assert Path("out.csv").read_text() == Path("results/submissions/t.csv").read_text()
    assert read_results() == expected_results
    assert {path.suffix for path in MODEL_DIRECTORY.iterdir()} == {".json", ".parquet", ".skops"}

    test[["a"]].to_csv("narrow.csv", index=False)
    (test[["a", "b"]] * [1000, 1]).to_csv("rescaled.csv", index=False)
    for arguments, expected_message in {
        "t narrow.csv": '"b"',
        "t rescaled.csv": '"a"',
        "other test.csv": "no stored model",
        "t test.csv --output test.csv": "is an input",
        "t test.csv --output results/submissions/t.csv": "--output",
    }.items():
        assert expected_message in run_command(f"predict {arguments}", exit_code=1)


def test_a_model_that_no_longer_loads_is_refitted_with_a_message(run_command):
    write_tables(compute_interaction)
    run_command("compare t.csv --target y --repeats 2 --set models=[gam,boosting,ensemble] --submit ensemble")
    assert "Refitting" not in run_command("predict t test.csv --output before.csv")

    # As after an upgrade that moved a class.
    predictor_path, manifest_path = MODEL_DIRECTORY / "predictor-1.skops", MODEL_DIRECTORY / "model.json"
    with (
        zipfile.ZipFile(io.BytesIO(predictor_path.read_bytes())) as old,
        zipfile.ZipFile(predictor_path, "w") as new,
    ):
        for name in old.namelist():
            content = old.read(name)
            new.writestr(
                name, content.replace(b'"seedbed.', b'"seedbed.moved.') if name == "schema.json" else content
            )
    manifest = json.loads(manifest_path.read_text())
    manifest["versions"]["scikit-learn"] = "0.1"
    manifest_path.write_text(json.dumps(manifest))

    output = run_command("predict t test.csv --output after.csv")
    assert "Refitting ensemble" in output and "scikit-learn 0.1" in output
    pd.testing.assert_frame_equal(pd.read_csv("after.csv"), pd.read_csv("before.csv"))

    manifest_path.write_text(json.dumps(manifest | {"format_version": 99}))
    assert "upgrade seedbed" in run_command("predict t test.csv", exit_code=1)


def test_each_attempt_says_what_changed_and_whether_it_helped(run_command):
    _, test = write_tables(compute_interaction)
    Path("features.py").write_text(FEATURES)
    command = f"{COMPARE} --test test.csv --submit linear"

    def read_validation_scores():
        selection = pd.read_parquet("results/tables/t/selection.parquet")
        return selection.query("model == 'linear' and metric == 'rmse'")["value"].to_numpy()

    run_command(command)
    first_scores = read_validation_scores()
    output = run_command(f"{command} --transform features.py:add_product --set leaderboard.1=0.5")
    assert "Since attempt 1: transform is features.py:add_product." in output and "It helped" in output
    assert np.sqrt(np.mean((pd.read_csv("results/submissions/t.csv")["y"] - test["y"].to_numpy()) ** 2)) < 0.7
    differences = read_validation_scores() - first_scores
    half_width = stats.t.ppf(0.975, 5) * np.sqrt((1 / 6 + 48 / 192) * differences.var(ddof=1))
    assert read_attempts().loc[2, "high"] == pytest.approx(differences.mean() + half_width)

    Path("features.py").write_text(FEATURES.replace("*", "* 3 *"))
    assert "Refitting linear" in run_command("predict t test.csv --output out.csv")

    output = run_command(f"{command} --transform features.py:add_product --set models.ridge.penalty=1e6")
    assert "ridge.penalty is 1000000.0; the code of features.py:add_product changed" in output
    assert "ridge itself is worse than before" in output
    assert "No paired test" in run_command(f"{command} --set seed=1")
    assert list(read_attempts()["current"]) == [False, False, False, True]
    assert "1: 0.5" in Path("comparisons/t.yaml").read_text()


def test_attempts_on_a_split_by_time_are_tested_on_blocks_of_validation_rows(run_command):
    train, _ = write_tables(compute_interaction, row_count=1000)
    train.assign(day=pd.date_range("2020-01-01", periods=1000)).to_csv("t.csv", index=False)
    Path("features.py").write_text(FEATURES)
    command = f"{COMPARE} --test test.csv --submit linear --time day --repeats 2"
    run_command(command)
    assert "It helped" in run_command(f"{command} --transform features.py:add_product")
    attempt = read_attempts().loc[2]
    assert attempt["high"] - attempt["low"] > 0.1  # the repeats of OLS are identical, so this is from blocks


def test_labels_use_the_threshold_of_the_metric_which_the_scores_share(run_command):
    write_tables(lambda frame, rng: (rng.random(len(frame)) < special.expit(frame["a"] - 2.8)) * 1, 2000)
    run_command(f"{COMPARE} --test test.csv --metric f1 --submit linear")
    outcomes = pd.read_parquet("results/tables/t/outcomes.parquet").query("model == 'linear'")
    threshold, submission = outcomes["threshold"].median(), pd.read_csv("results/submissions/t.csv")
    assert 0.05 < threshold < 0.35 and read_attempts().loc[1, "threshold"] == threshold
    assert submission["y"].any() and submission["y"].eq(submission["P(y = 1)"] >= threshold).all()

    (_, false_positives), (false_negatives, true_positives) = (
        outcomes.query("repeat == 0")["count"].to_numpy().reshape(2, 2)
    )
    scores = pd.read_parquet("results/tables/t/scores.parquet")
    f1 = scores.query("model == 'linear' and repeat == 0 and split == 'test' and metric == 'f1'")[
        "value"
    ].item()
    assert f1 == pytest.approx(2 * true_positives / (2 * true_positives + false_positives + false_negatives))


def test_rmsle_fits_on_the_log_scale(run_command):
    train, test = write_tables(
        lambda frame, rng: np.exp(5 + frame["a"] + rng.normal(0, 0.1, len(frame))).round(3)
    )
    run_command(f"{COMPARE} --test test.csv --metric rmsle --submit linear")
    ols = sm.OLS(np.log1p(train["y"]), sm.add_constant(train[["a", "b"]])).fit()
    expected = np.expm1(ols.predict(sm.add_constant(test[["a", "b"]])))
    np.testing.assert_allclose(pd.read_csv("results/submissions/t.csv")["y"], expected)


def test_rmsle_learns_a_column_of_many_levels_on_the_log_scale(run_command):
    rng = np.random.default_rng(0)
    codes = rng.integers(300, size=2200)
    frame = pd.DataFrame({"area": [f"area {code}x" for code in codes]})
    log_target = 10 + 1.5 * rng.normal(size=300)[codes] + rng.normal(0, 0.1, len(codes))
    frame.assign(y=np.expm1(log_target))[:2000].to_csv("t.csv", index=False)
    frame[2000:].to_csv("test.csv", index=False)
    run_command(f"{COMPARE} --repeats 2 --test test.csv --metric rmsle --submit linear")
    scores = pd.read_parquet("results/tables/t/scores.parquet")
    assert scores.query("model == 'linear' and split == 'test' and metric == 'rmsle'")["value"].max() < 0.4
    errors = np.log1p(pd.read_csv("results/submissions/t.csv")["y"]) - log_target[2000:]
    assert np.sqrt(np.mean(errors**2)) < 0.4


@pytest.mark.parametrize(("metric", "has_probabilities"), [("roc_auc", True), ("accuracy", False)])
def test_the_metric_decides_what_a_sample_of_zeros_gets(run_command, metric, has_probabilities):
    write_tables(lambda frame, rng: (rng.random(len(frame)) < special.expit(frame["a"])) * 1)
    pd.DataFrame({"id": range(50), "y": 0}).to_csv("sample.csv", index=False)
    run_command(f"{COMPARE} --repeats 2 --test test.csv --sample-submission sample.csv --metric {metric}")
    assert (pd.read_csv("results/submissions/t.csv")["y"].nunique() > 2) == has_probabilities
