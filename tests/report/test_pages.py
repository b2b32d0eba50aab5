"""Pages about users' own studies."""

import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from seedbed import layout
from seedbed.claims.evaluation import write_claims
from seedbed.plotting.rendering import open_figure
from seedbed.plotting.saving import save_figure
from seedbed.plotting.style import Style
from seedbed.report import figure_cards
from seedbed.report.overview import write_overview
from seedbed.report.result_tables import build_task_tables
from seedbed.results.store import read_metadata
from seedbed.results.study import StudyResults
from tests.figure_checks import STYLES, check_figure
from tests.page_checks import check_page

MODELS = {"mine": {"kind": "ridge"}, "linear": "linear", "constant": "constant", "ensemble": "ensemble"}
COMPARISON = {"kind": "compare", "dataset": "table", "models": MODELS, "repeats": 3}
GRID = {"dataset": "table", "models": {"mine": "linear", "constant": "constant"}}
GRID_DATASETS = {"table": {"path": "table.csv", "target": "y", "descriptions": {"y": "Weekly sales."}}}


def write_pages(lab, study, figures=None):
    for name in study.metadata["figures"] if figures is None else figures:
        save_figure(study, name, Style().resolve())
    lab.write_artifacts("report_study")
    return layout.get_study_report_path("study")


def write_report(study):
    fingerprints = {study.name: study.metadata["fingerprint"]}
    write_claims(fingerprints, layout.CLAIMS)
    write_overview(
        {"studies": fingerprints, "preset": "default", "style": Style().model_dump()}, layout.REPORT
    )
    return layout.REPORT


def test_users_text_stays_text_in_figures_and_on_the_page(lab, open_page):
    shutil.copy(Path(__file__).with_name("cjk.csv"), "table.csv")
    study = lab.run(COMPARISON, datasets={"table": {"path": "table.csv", "target": "=1+1"}}, report=False)
    for name in ("table_errors", "table_exploration", "table_importance"):
        check_figure(study, name, other_styles=STYLES[1:3])
    page = open_page(write_pages(lab, study, ["table_exploration", "table_errors"]))
    check_page(page)
    assert all(
        text in page.inner_text("main") for text in ("<b>x</b>", "<script>no</script>", "地区", "$a_b$")
    )
    assert page.locator("main script, main b").count() == 0
    assert page.get_by_text("Back to the report").count() == 0  # there is none


def test_a_comparisons_page_shows_the_split_decisions_equivalence_and_attempts(lab, open_page):
    random = np.random.default_rng(0)
    x = random.normal(size=200)
    table = pd.DataFrame({"x": x, "price": [f"${n}" for n in random.integers(1, 99, 200)]})
    table.assign(y=np.where(x + random.normal(size=200) > 1, "yes", "no")).to_csv("table.csv", index=False)
    table.assign(x=table["x"].astype(object).mask(table.index < 3, "n.a.")).to_csv("test.csv", index=False)
    descriptions = {"y": "Whether the customer returned.", "x": "A standardized visit count."}
    datasets = {"table": {"path": "table.csv", "target": "y", "descriptions": descriptions}}
    for penalty in (1, 500):
        models = MODELS | {"mine": {"kind": "ridge", "penalty": penalty}}
        block = COMPARISON | {"test": "test.csv", "models": models, "metric": "f1", "submit": "mine"}
        study = lab.run(block | {"leaderboard": {1: 0.777}}, datasets=datasets)
        lab.write_artifacts()
    page = open_page(write_pages(lab, study, ["table_errors", "table_margins"]))
    check_page(page)

    verdict, scores, data, attempts = (
        page.inner_text(f"#{id}") for id in ("verdict", "scores", "data", "attempts")
    )
    assert study.get_table("outline")["split_reason"].iloc[0] in verdict and descriptions["y"] in verdict
    assert "equivalence margin" in scores and "mine in ensemble" in scores
    decisions = study.get_table("notes", kind="decision")["text"]
    assert len(decisions) and all(text in data for text in [*decisions, descriptions["x"]])
    assert "n.a." in data.partition("How the test file was read")[2]
    latest = pd.read_parquet(layout.get_attempts_path("study")).iloc[-1]
    assert "penalty" in latest["changes"] and latest["changes"] in attempts and latest["effect"] in attempts
    threshold = f"{latest['threshold']:.3g}"
    assert threshold in attempts and f"mine (threshold {threshold})" in page.inner_text("#diagnostics")
    assert "0.777" in attempts


def test_several_data_sets_and_targets_get_rankings_and_their_own_metric(lab, open_page):
    random = np.random.default_rng(0)
    x = random.normal(size=(120, 2))
    table = pd.DataFrame(
        {"x": x[:, 0], "amount": x.sum(axis=1), "size": pd.qcut(x[:, 0] - x[:, 1], 3, list("SML"))}
    )
    table.to_csv("table.csv", index=False)
    table[::-1].to_csv("other.csv", index=False)
    datasets = {name: {"path": f"{name}.csv"} for name in ("table", "other")}
    study = lab.run(COMPARISON | {"dataset": list(datasets), "target": ["amount", "size"]}, datasets=datasets)
    for name in ("table_difficulty", "table_errors", "table_curves"):
        check_figure(study, name, other_styles=STYLES[1:2])
    tasks = {task.name: task.tables[1].caption for task in build_task_tables(study)}
    assert "RMSE" in tasks["table: amount"] and "in percentage points" in tasks["table: size"]
    page = open_page(write_pages(lab, study, ["critical_difference"]))
    check_page(page)
    assert 'data sets, the model "mine"' in page.inner_text("#verdict")
    assert page.locator("#rankings figure").count() == 1


def test_imported_scores_get_a_page_that_links_to_and_from_the_report(lab, open_page):
    scores = pd.DataFrame(np.random.default_rng(0).normal([9, 5], 1, (8, 2)), columns=["ours", "theirs"])
    scores.to_csv("scores.csv", index=False)
    block = {
        "kind": "scores",
        "path": "scores.csv",
        "higher_is_better": True,
        "fixed_split": True,
        "metric": "BLEU",
    }
    study = lab.run(block)
    write_pages(lab, study)
    page = open_page(write_report(study))
    page.get_by_text("Open the full page").click()
    assert "Test BLEU of ours minus that of each baseline" in page.inner_text("#scores")
    check_page(page)
    assert page.locator("figure").count() == 2
    page.get_by_text("Back to the report").click()
    assert page.url.endswith("report.html#study-study")


@pytest.fixture
def grid_study(lab):
    x = np.arange(60)
    pd.DataFrame({"x": [f"${n}" for n in x * 7 % 60], "y": x * 7 % 60 + np.sin(x)}).to_csv(
        "table.csv", index=False
    )
    study = lab.run(GRID | {"repeats": 5}, datasets=GRID_DATASETS)
    save_figure(study, "spread", Style().resolve())
    return study


def test_a_report_on_only_the_users_studies_is_about_those(grid_study, open_page):
    page = open_page(write_report(grid_study))
    text = page.inner_text("main")
    assert "claim" not in text.lower() and "textbook" not in text
    decisions = read_metadata(layout.get_data_path("table"))["facts"]["decisions"]
    assert (
        decisions and all(decision["text"] in text for decision in decisions) and "y: Weekly sales." in text
    )
    assert 'The model "mine" is better than "constant"' in text
    assert {"RMSE", "linear (model)", "constant (model)"} <= set(
        page.locator(".terms dt").all_text_contents()
    )
    check_page(page)


def test_beyond_the_size_limit_downloads_link_to_their_files(grid_study, monkeypatch):
    (card,) = figure_cards.build_figure_cards([grid_study], layout.REPORT).values()
    limit = len(card.image_url) + len(card.narrow_image_url) + len(card.downloads["csv"])
    monkeypatch.setattr(figure_cards, "MAX_EMBEDDED_BYTES", limit)
    (card,) = figure_cards.build_figure_cards([grid_study], layout.REPORT).values()
    assert list(card.downloads) == ["csv"] and (layout.RESULTS / f"{card.path_url}.pdf").is_file()


def test_a_figure_of_other_tables_is_not_shown(grid_study, lab):
    lab.run(GRID | {"repeats": 3}, datasets=GRID_DATASETS)
    assert figure_cards.build_figure_cards([StudyResults("study")], layout.REPORT) == {}


@pytest.mark.parametrize("target", ["amount", "label"])
def test_a_first_model_that_always_fails_gets_figures_and_its_reason(lab, target):
    Path("broken.py").write_text("def train(x, y, **keys):\n    raise RuntimeError('out of <memory>')\n")
    x = np.random.default_rng(0).normal(size=(80, 2))
    y = x.sum(axis=1)
    pd.DataFrame({"x": x[:, 0], target: y if target == "amount" else y > 0}).to_csv("table.csv", index=False)
    models = {"broken": {"kind": "function", "function": "broken.py:train"}, "linear": "linear"}
    datasets = {"table": {"path": "table.csv", "target": target}}
    study = lab.run(COMPARISON | {"models": models, "repeats": 1}, datasets=datasets)
    for name in (*study.metadata["figures"], "spread", "margin"):
        with open_figure(study, name, Style().resolve()) as styled:
            assert "nan" not in styled.caption.split()
    assert "out of &lt;memory&gt;" in write_pages(lab, study, []).read_text()
