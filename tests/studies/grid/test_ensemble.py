"""The model `ensemble`, the selection among models, and the refit of the selected one."""

import numpy as np
import pandas as pd
import pytest
import skops.io
from hypothesis import given
from hypothesis import strategies as st

from seedbed.models.ensemble import fit_ensemble_weights
from seedbed.models.predictors import pool_predictions
from seedbed.models.refitting import plan_refit, refit_model
from seedbed.preprocessing.subsets import Subset, draw_data_split
from seedbed.preprocessing.supervised import load_supervised_dataset
from seedbed.streams import Streams
from tests.models import user_models

MODULE = user_models.__name__
BROKEN = {"kind": "function", "function": f"{MODULE}:train_faulty", "params": {"fault": "raise"}}
TREE = {"kind": "sklearn", "estimator": "sklearn.tree.DecisionTreeRegressor", "params": {"max_depth": 4}}


@given(st.integers(0, 1000), st.sampled_from([0, 2, 3]), st.sampled_from([1, 1e6]), st.booleans())
def test_the_weights_are_as_good_as_a_grid_search(seed, classes, outlier_scale, is_geometric):
    rng = np.random.default_rng(seed)
    y, row_weights = rng.integers(classes or 3, size=30), rng.uniform(0.5, 2, 30)
    predictions = rng.dirichlet(np.ones(classes or 3), (3, 30))
    if not classes:
        predictions = y + rng.normal(size=(3, 30)) * [[1], [1.5], [outlier_scale]]

    def compute_loss(weights):
        combined = np.tensordot(weights, predictions, 1)
        if classes and is_geometric:
            combined = np.prod(predictions ** weights[:, None, None], axis=0)
            combined /= combined.sum(axis=1, keepdims=True)
        return np.average(
            -np.log(combined[np.arange(30), y]) if classes else (combined - y) ** 2, weights=row_weights
        )

    validation = Subset(y, y, np.arange(30), row_weights)
    weights = fit_ensemble_weights(predictions, validation, np.ones(30, bool), is_geometric=is_geometric)
    grid = [np.array([i, j, 20 - i - j]) / 20 for i in range(21) for j in range(21 - i)]
    assert weights.min() >= 0 and weights.sum() == pytest.approx(1)
    assert compute_loss(weights) <= 1.002 * min(map(compute_loss, grid))


def test_class_probabilities_are_pooled_as_log_odds():
    predictions = np.array([[[0.5, 0.5], [0, 1]], [[0.1, 0.9], [1, 0]]])
    np.testing.assert_allclose(pool_predictions([0.5, 0.5], predictions), [[0.25, 0.75], [0.5, 0.5]])
    np.testing.assert_array_equal(pool_predictions([0, 1], predictions), predictions[1])


def test_a_prior_counts_as_so_many_rows():
    """Each member is certain of one class, so the posterior mode follows counts plus pseudo-counts."""
    y, predictions = np.repeat([0, 1, 2], [2, 3, 5]), np.eye(3)[:, None].repeat(10, axis=1)
    weights = fit_ensemble_weights(predictions, Subset(y, y, np.arange(10)), y >= 0, np.array([8, 2, 0]))
    np.testing.assert_allclose(weights, [0.5, 0.25, 0.25], atol=1e-3)


def test_the_ensemble_is_the_weighted_mean_of_its_members_at_no_further_fits(lab):
    models = {"linear": "linear", "tree": TREE, "broken": BROKEN, "ensemble": "ensemble"}
    block = {"dataset": "boston", "validation_share": 0.3, "repeats": 3, "record": ["predictions"]}
    study = lab.run(block | {"models": models})
    for repeat in range(3):
        weights = study.get_table("ensemble_weights", repeat=repeat).set_index("member")["weight"]
        rows = study.get_table("predictions", repeat=repeat).pivot(
            index="row", columns="model", values="predicted"
        )
        np.testing.assert_allclose(rows["ensemble"], rows[["linear", "tree"]] @ weights[["linear", "tree"]])
        assert weights["broken"] == 0 and weights["linear"] > 0 < weights["tree"]
    rmse = study.get_table("scores", split="test", metric="rmse").groupby("model")["value"].mean()
    assert rmse.idxmin() == "ensemble"

    edited = lab.run(block | {"models": models | {"tree": TREE | {"params": {"max_depth": 2}}}})
    refitted = [
        each["spec"] for job in lab.plan.list_jobs("fit") for each in job.params["configurations"].values()
    ]
    assert {spec["model"]["kind"] for spec in refitted} == {"sklearn"}
    assert edited.get_scores("rmse", model="ensemble").mean() != rmse["ensemble"]


@pytest.mark.parametrize("metric", ["rmse", "rmsle"])
def test_an_outlying_input_does_not_move_the_ensemble_far(lab, metric):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(
        {"a": rng.uniform(size=200), "subset": ["train", "train", "validation", "test"] * 50}
    )
    frame["y"] = 10 + frame["a"] + rng.normal(size=200) / 10
    frame.loc[3, "a"] = 1000
    frame.to_csv("table.csv", index=False)
    datasets = {"table": {"path": "table.csv", "target": "y", "split_column": "subset"}}
    models = {"linear": "linear", "constant": "constant", "ensemble": "ensemble"}
    block = {"kind": "compare", "dataset": "table", "repeats": 1, "record": [], "metric": metric}
    study = lab.run(block | {"models": models}, datasets=datasets)
    assert study.get_scores("rmse", model="linear")[0] > 100
    assert study.get_scores("rmse", model="ensemble")[0] < 0.3


def test_an_ensemble_follows_the_sweep_of_a_member(lab):
    block = {
        "dataset": "breast_cancer",
        "validation_share": 0.3,
        "repeats": 1,
        "sweep": {"penalty": [1, 1e9]},
    }
    study = lab.run(block | {"models": {"ridge": {}, "constant": {}, "ensemble": {}}})
    losses = study.get_table("scores", split="test", metric="log_loss", model="ensemble").set_index(
        "penalty"
    )["value"]
    assert losses[1] < 0.2 and losses[1e9] > 0.6


def test_an_ensemble_of_failed_members_is_a_failed_fit(lab):
    models = {"first": BROKEN, "second": BROKEN, "ensemble": {}}
    study = lab.run({"dataset": "boston", "validation_share": 0.3, "repeats": 1, "models": models})
    assert list(study.get_table("runs", model="ensemble")["reason"]) == ["all of its members failed"]


def test_a_model_that_memorizes_validation_rows_is_not_selected_or_weighted(lab):
    memorizer = {"kind": "function", "function": f"{MODULE}:train_on_validation_rows"}
    models = {"memorizer": memorizer, "linear": "linear", "constant": "constant", "ensemble": "ensemble"}
    block = {"kind": "compare", "dataset": "diabetes", "repeats": 3, "record": [], "models": models}
    study = lab.run(block, datasets={"diabetes": {"kind": "packaged", "name": "diabetes"}})
    standings = study.get_table("standings").set_index("model")
    assert standings["validation"]["memorizer"] == 0
    assert standings["selection"]["memorizer"] > standings["selection"]["linear"]
    assert not standings["chosen"]["memorizer"] and standings["best_baseline"].idxmax() == "linear"
    assert study.get_table("ensemble_weights", member="memorizer")["weight"].mean() < 0.3


def test_a_refit_follows_the_search_the_weights_and_the_log_scale(lab):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(size=(300, 2)), columns=["a", "b"])
    frame.assign(y=np.exp(5 + frame["a"] + (frame["b"] > 0) + rng.normal(size=300) / 10)).to_csv(
        "table.csv", index=False
    )
    searched = TREE | {
        "search": {"trials": 6, "space": {"max_depth": [1, 5], "min_samples_leaf": {"low": 1, "high": 4}}}
    }
    models = {"tree": searched, "ridge": "ridge", "ensemble": "ensemble"}
    block = {
        "kind": "compare",
        "dataset": "table",
        "repeats": 3,
        "record": [],
        "metric": "rmsle",
        "models": models,
    }
    datasets = {"table": {"path": "table.csv", "target": "y"}}
    study = lab.run(block, datasets=datasets)
    configurations = lab.configure(block, datasets=datasets).configurations["study"]
    specs = {each.labels["model"]: each.spec for each in configurations}
    plan = plan_refit(study, {name: spec.model_dump(mode="json") for name, spec in specs.items()}, "ensemble")
    members = {member.name: member for member in plan.members}
    assert members["tree"].settings["params"]["max_depth"] == 5 and plan.log_target and plan.is_storable
    assert members["ridge"].weight == pytest.approx(
        study.get_table("ensemble_weights", member="ridge")["weight"].mean()
    )

    split = draw_data_split(
        load_supervised_dataset(specs["tree"].data), specs["tree"].protocol, Streams(0, 0)
    )
    stored = skops.io.dumps(refit_model(plan, split, Streams(0, 0)))
    predictions = skops.io.loads(stored, trusted=skops.io.get_untrusted_types(data=stored)).predict(
        split.test.x
    )
    error = np.sqrt(np.mean(np.log(predictions / split.test.y) ** 2))
    assert error == pytest.approx(study.get_scores("rmsle", model="ensemble")[0], rel=0.2) and error < 0.3
