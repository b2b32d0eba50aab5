import io
import re

import numpy as np
import pandas as pd
import pytest

from seedbed.results.export import export_csv, export_latex, export_markdown
from seedbed.results.method import describe_method

NAMES = ["=1+1", r"[a]_50% & $b$ \input{x}", "c|*d* <i>"]


@pytest.fixture
def study(lab):
    values = np.random.default_rng(0).normal([3, 4, 3], 0.1, (8, 3))
    pd.DataFrame(values, columns=NAMES).to_csv("scores.csv", index=False)
    return lab.run({"kind": "scores", "path": "scores.csv", "higher_is_better": False, "test_fraction": 0.25})


def test_latex_escapes_names_and_states_the_method(study):
    text = export_latex(study)
    assert r"{[}a{]}\_50\% \& \$b\$ \textbackslash{}input\{x\} & " in text and text.isascii()
    body = text[text.index(r"\toprule") : text.index(r"\bottomrule")]
    assert [len(re.findall(r"(?<!\\)&", line)) for line in body.splitlines() if line.endswith(r"\\")] == [
        5
    ] * 4
    assert r"8 repeats of each, each testing on 25\% of the rows" in text and "Nadeau and Bengio" in text


def test_markdown_keeps_names_as_text(study):
    rows = [line for line in export_markdown(study).splitlines() if line.startswith("|")]
    assert [len(re.findall(r"(?<!\\)\|", row)) for row in rows] == [7] * 5
    assert rows[-1].startswith(r"| c\|\*d\* \<i\> |")


def test_csv_has_the_tables_numbers_and_no_formula(study):
    table = pd.read_csv(io.StringIO(export_csv(study)))
    assert table["model"].tolist() == ["'=1+1", *NAMES[1:]]
    assert table["mean"].tolist() == pytest.approx(pd.read_csv("scores.csv").mean().tolist())
    assert table["difference"][1:].tolist() == pytest.approx((table["mean"][0] - table["mean"][1:]).tolist())


@pytest.mark.parametrize(("model_count", "dataset_count"), [(2, 6), (3, 5)])
def test_the_method_names_only_the_tests_that_ran(lab, model_count, dataset_count):
    values = np.random.default_rng(0).uniform(1, 2, (dataset_count, model_count))
    scores = pd.DataFrame(values).add_prefix("m").assign(dataset=list("abcdef")[:dataset_count])
    scores.to_csv("scores.csv", index=False)
    settings = {"kind": "scores", "path": "scores.csv", "higher_is_better": False, "fixed_split": True}
    text = describe_method(lab.run(settings))
    assert ("Friedman" in text) == (model_count > 2)
    assert ("bootstrap" in text) == (dataset_count > 5) != ("Student's t" in text)


def test_the_method_states_the_search_budget(lab):
    models = {"ridge": {"search": {"space": {"penalty": [1, 10]}}}, "linear": "linear"}
    study = lab.run(
        {"dataset": "engel", "repeats": 2, "validation_share": 0.2, "models": models, "record": []}
    )
    text = describe_method(study)
    assert "ridge was tuned by random search with 20 trials" in text and "linear was tuned" not in text


def test_a_baseline_has_a_row_for_each_swept_value(lab):
    models = {"network": {"hidden": [4], "epochs": 2}, "constant": "constant"}
    study = lab.run(
        {"dataset": "boston", "repeats": 3, "models": models, "sweep": {"width": [2, 3]}, "record": []}
    )
    table = pd.read_csv(io.StringIO(export_csv(study)))
    assert list(zip(table["model"], table["width"], strict=True)) == [
        ("network", 2),
        ("network", 3),
        ("constant", 2),
        ("constant", 3),
    ]
    assert table["difference"][2:].tolist() == pytest.approx(table["mean"][:2].to_numpy() - table["mean"][2])
    assert "380 training and 126 test rows" in export_markdown(study)
