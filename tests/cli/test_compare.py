"""`seedbed compare` as a user runs it."""

import io
import shlex
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import psutil
import pytest
from sklearn import metrics

from seedbed.api import preflight
from seedbed.config.limits import MAX_REPEATS
from seedbed.config.loading import load_config, read_yaml
from seedbed.datasets.table import TableFile
from seedbed.execution.locking import lock_working_directory
from seedbed.execution.preparation import plan_preparation, prepare_dataset
from seedbed.studies.compare.study import DEFAULT_MODELS

DATA_DIRECTORY = 'my {data} it\'s "here"'
SIMPLE_MODELS = "--set models=[linear,constant]"


def read_table(name):
    return pd.read_parquet(f"results/tables/t/{name}.parquet")


@pytest.fixture(scope="module")
def competition(make_project):
    project, rng = make_project(), np.random.default_rng(0)
    frame = pd.DataFrame({"id": [f"{n:04}" for n in range(260)], "<b>x</b>": rng.normal(size=260)})
    frame = frame.assign(**{"$a_b$": rng.choice(["<i>", "no", "$\\x$"], 260), "=1+1": rng.normal(size=260)})
    frame["on"] = np.where(frame["<b>x</b>"] + 0.5 * rng.normal(size=260) > 0, "yes", "no")
    train, test = frame.iloc[:200], frame.iloc[200:].copy()
    test.loc[200, "=1+1"], test.loc[201, "$a_b$"] = np.nan, "never seen"
    directory = project.path / DATA_DIRECTORY
    directory.mkdir()
    train.to_csv(directory / "train.csv", index=False)
    test.drop(columns="on").iloc[:, ::-1].to_csv(directory / "test.csv", index=False)
    test[["id"]].assign(on="no").iloc[::-1].to_csv(directory / "sample.csv", index=False)
    files = ["--test", f"{DATA_DIRECTORY}/test.csv", "--sample-submission", f"{DATA_DIRECTORY}/sample.csv"]
    project.result = project.seedbed(
        "compare", f"{DATA_DIRECTORY}/train.csv", "--target", "ON", *files, "--repeats", 2, "--cores", 1
    )
    project.first_submission = (project.path / "results/submissions/train.csv").read_text()
    project.expected_labels = test[["id", "on"]].iloc[::-1]
    return project


def test_the_terminal_shows_decisions_progress_and_the_verdict_but_no_log(competition):
    output = competition.result.output
    for expected in ("The task is binary", 'ids: "id"', "split at random", "Fitting:", "the linear model"):
        assert expected in output
    assert "jobid" not in output and "Traceback" not in output
    assert not (competition.path / "results/report.html").exists()
    assert set(competition.get_table("train", "runs")["model"]) == set(DEFAULT_MODELS)


def test_the_submission_follows_the_sample_and_is_accurate(competition):
    submission, expected = (
        pd.read_csv(io.StringIO(competition.first_submission), dtype=str),
        competition.expected_labels,
    )
    assert list(submission) == ["id", "on"] and list(submission["id"]) == list(expected["id"])
    assert np.mean(submission["on"].to_numpy() == expected["on"].to_numpy()) > 0.75


def test_column_names_are_escaped_on_the_page(competition):
    page = (competition.path / "results/reports/train.html").read_text()
    assert "&lt;b&gt;x&lt;/b&gt;" in page and "$a_b$" in page and "=1+1" in page
    assert "<b>x" not in page and "<i>" not in page
    assert page.index("the linear model") < page.index("<figure")
    assert page.count("<figure") == 6


def test_the_printed_command_applies_an_edit_and_keeps_both_attempts(competition):
    study_path, shards = competition.path / "comparisons/train.yaml", competition.shards()
    edit = "repeats: 2\n    predict: probabilities\n    leaderboard: {1: 0.71234}\n    figures: []"
    study_path.write_text(study_path.read_text().replace("repeats: 2", edit))
    rerun = competition.seedbed(
        *shlex.split(competition.result.stdout.splitlines()[-1].partition("seedbed ")[2])
    )
    assert competition.shards() == shards
    assert "Since attempt 1: predict is probabilities." in rerun.output
    directory = competition.path / "results/submissions"
    assert (directory / "train/attempt-1.csv").read_text() == competition.first_submission
    assert pd.read_csv(directory / "train.csv")["on"].between(0, 1).all()
    attempts = pd.read_parquet(directory / "train/attempts.parquet")
    assert list(attempts["content"]) == ["the most probable class", "P(on = yes)"]
    assert "0.71234" in (competition.path / "results/reports/train.html").read_text()


@pytest.fixture
def table(run_command):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(
        {"x": rng.normal(size=120).round(3), "same": 1, "w": rng.uniform(1, 9, 120).round(2)}
    )
    frame["y"] = (frame["x"] + rng.normal(size=120) > 0).astype(int)
    frame["part"] = rng.permutation(["train"] * 80 + ["validation"] * 15 + ["test"] * 25)
    frame.to_csv("t.csv", index=False)
    return frame


@pytest.mark.parametrize(
    ("arguments", "expected_message"),
    [
        ("absent.csv --target y", "no such file"),
        ("t.csv --target yy", '"yy"'),
        ("t.csv --target same", "in every row"),
        ("t.csv --target y --drop y", "both target and drop"),
        ("t.csv --target y --group same", "at least 3"),
        ("t.csv --target y --metric rmse", "does not suit"),
        ("t.csv --target y --metric f2", "unknown metric"),
        ("t.csv --target x --metric rmsle", "undefined for the values"),
        ("t.csv --target y --sample-submission t.csv", "requires the test file"),
        ("t.csv --target y --test absent.csv", "no such file"),
        ("t.csv --target y --name ../up", "--name"),
        ("t.csv --target y --name digits", "already uses"),
        ("t.csv --target y --last-line 6", "only 5 rows"),
        (f"absent.csv --target y --repeats {MAX_REPEATS + 1}", f"{MAX_REPEATS:,}"),
        ("t.csv --target y --model sklearn.svm.SVC", "NAME=IMPORT_PATH"),
        ("t.csv --target y --model m=absent.py:build", "absent.py"),
        ("t.csv --target y --model m=sklearn.svm.Absent", "Absent"),
        ("t.csv --target y --set repeats", "KEY=VALUE"),
        ("t.csv --target y --set repeets=3", "'repeats'"),
        ("t.csv --target y --set models.netwrk.hidden=[8]", "'network'"),
        ("t.csv --target y --set models.network.hiden=[8]", "'hidden'"),
        ("t.csv --target y --set models.network.hidden=[8", "not a YAML"),
        ("t.csv --target y --set network.hidden=[8]", "write models.network.hidden"),
        ("t.csv --target y --set models.network.hidden=8", "should be a list"),
        ("t.csv --target y --set repeats.x=1", "repeats"),
        ("t.csv --target y --submit forest", "submit"),
        ("t.csv --target y --weight x", "negative"),
        ("t.csv --target y --split-column w", "split_column"),
        ("t.csv --target y --split-column part --folds 3", "--folds"),
        ("t.csv --target y --margin wide", "margin"),
        ("t.csv --target y --transform absent.py:f", "absent.py"),
    ],
)
def test_invalid_input_gives_one_error_and_writes_nothing(run_command, table, arguments, expected_message):
    output = run_command(f"compare {arguments}", exit_code=1)
    assert output.startswith("Error: ") and expected_message in output
    assert len(output.splitlines()) == 1
    assert [path.name for path in Path().iterdir()] == ["t.csv"]


def test_a_concurrent_command_changes_neither_the_study_file_nor_the_log(run_command, table):
    run_command(f"compare t.csv --target y --repeats 2 {SIMPLE_MODELS}")

    def read_files():
        return {
            path: path.read_bytes() for name in ("comparisons", "results") for path in Path(name).rglob("*.*")
        }

    expected = read_files()
    with lock_working_directory():
        assert "another run" in run_command("compare t.csv --target y --repeats 3", exit_code=1)
    assert read_files() == expected


def test_an_unchanged_command_repeats_its_messages_and_a_changed_table_is_read_again(
    run_command, table, monkeypatch
):
    command = f"compare t.csv --target Y --repeats 2 {SIMPLE_MODELS}"
    expected_output = run_command(command)
    with monkeypatch.context() as patch:
        patch.setattr(preflight, "read_table_file", None)
        assert run_command(command) == expected_output
    table[:100].to_csv("t.csv", index=False)
    assert "100 rows" in run_command(command)


def test_the_table_is_parsed_once_and_stored_as_the_prepare_job_would(run_command, table, monkeypatch):
    Path("features.py").write_text("def erase(frame):\n    frame.iloc[:10, 0] = 0\n    return frame\n")
    with monkeypatch.context() as patch:
        patch.setattr(TableFile, "build", lambda _: pytest.fail("the table is parsed again"))
        run_command(f"compare t.csv --target y --repeats 2 --transform features.py:erase {SIMPLE_MODELS}")
    job = plan_preparation(load_config(read_yaml(Path("comparisons/t.yaml"))).catalog, "t")
    assert job.is_up_to_date()
    prepare_dataset(Path("expected.parquet"), **job.params, fingerprint=job.fingerprint)
    assert Path("results/data/t.parquet").read_bytes() == Path("expected.parquet").read_bytes()


def test_an_added_model_is_judged_under_cross_validation(run_command, table):
    model = "--model tree=sklearn.tree.DecisionTreeClassifier --set models.tree.params.max_depth=2"
    output = run_command(f"compare t.csv --target y --folds 3 --margin 0.2 {model} {SIMPLE_MODELS}")
    assert 'model "tree"' in output and "network" not in output
    runs = read_table("runs").query("model == 'tree'")
    assert list(runs["fold"]) == [0, 1, 2] * 7 and set(runs["status"]) == {"ok"}
    contrasts = read_table("contrasts").query("metric == 'roc_auc'")
    assert set(contrasts["model"]) == {"tree"} and set(contrasts["margin"]) == {0.2}


def test_a_users_metric_is_weighted_on_the_predefined_test_rows(run_command, table):
    Path("plugin.py").write_text(
        "import numpy as np\nfrom seedbed.protocols.metric import register_metric\n\n\n"
        '@register_metric("mean_gap", tasks=("binary",), higher_is_better=False, optional_for=("binary",))\n'
        "def compute_error(y, predictions, weights=None):\n"
        "    return np.average(np.abs(y - predictions[:, 1]), weights=weights)\n"
    )
    flags = "--split-column part --weight w --plugin plugin.py --metric mean_gap --repeats 1"
    run_command(f"compare t.csv --target y {flags} {SIMPLE_MODELS}")
    train, test = (table[table["part"] == part] for part in ("train", "test"))
    prevalence = np.average(train["y"], weights=train["w"])
    expected = metrics.mean_absolute_error(test["y"], [prevalence] * len(test), sample_weight=test["w"])
    standing = read_table("standings").set_index("model").loc["constant"]
    assert (standing["metric"], standing["test"]) == ("mean_gap", pytest.approx(expected))


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux terminates a process with its parent")
def test_killing_the_command_terminates_its_workflow(project, table):
    table.to_csv(project.path / "t.csv", index=False)
    command = project.command("compare", "t.csv", "--target", "y", "--repeats", 500, "--cores", 1)
    with psutil.Popen(command, cwd=project.path, stderr=subprocess.PIPE, text=True) as process:
        next(line for line in process.stderr if line.startswith("Preparing"))
        descendants = process.children(recursive=True)
        process.kill()
    _, alive = psutil.wait_procs(descendants, timeout=10)
    survivors = [each for each in alive if each.status() != psutil.STATUS_ZOMBIE]
    for survivor in survivors:
        survivor.kill()
    assert descendants and not survivors


@pytest.mark.parametrize("column", ["zip", "product_id"])
def test_many_repeating_codes_get_the_advice_to_read_them_as_levels(run_command, column):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(size=(200, 2)), columns=["x", "y"])
    frame.assign(**{column: rng.integers(100, 140, 200)}).to_csv("t.csv", index=False)
    assert "--categorical" in run_command(f"compare t.csv --target y --repeats 1 {SIMPLE_MODELS}")
