import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from seedbed.execution.planning import Planner, RunOptions
from seedbed.models.refitting import RefitMember, RefitPlan, refit_model, select_hyperparameters
from seedbed.preprocessing.sampling import Sampling
from seedbed.preprocessing.subsets import draw_data_split
from seedbed.preprocessing.supervised import SupervisedDataset
from seedbed.streams import Streams

MEMBERS = {"members": [{"hidden": [4]}, {"hidden": []}]}


@pytest.mark.parametrize(
    "keys",
    [MEMBERS, MEMBERS | {"tune": [{"l2": 0}, {"l2": 1}]}, {"reference_rows": 100}],
    ids=["members", "tuned", "single"],
)
def test_a_refitted_network_takes_its_stopping_points_from_the_repeats(lab, keys):
    network = {"learning_rate": 0.1, "epochs": 40, "early_stopping": True} | keys
    block = {"dataset": "boston", "validation_share": 0.3, "repeats": 3, "record": []}
    block |= {"models": {"net": network}}
    study = lab.run(block)
    (configuration,) = lab.configure(block).configurations["study"]
    name, settings = select_hyperparameters(study, configuration.spec.model, model="net")
    assert not settings.needs_validation()

    fits = study.get_rows("candidates", candidate=name) if "tune" in keys else study.get_table("runs")
    by_member = pd.concat(pd.DataFrame(json.loads(text)) for text in fits["members"]).groupby("member")
    members = settings.get_member_settings(500).values()
    assert [each.stop_fraction for each in members] == by_member["stop_fraction"].median().tolist()
    if "members" in keys:
        assert [each.member_weight for each in members] == pytest.approx(by_member["weight"].mean().tolist())


def test_a_refit_does_not_depend_on_the_thread_count(monkeypatch):
    x = np.random.default_rng(0).normal(size=(300, 4))
    dataset = SupervisedDataset(x, list("abcd"), x[:, 0] * x[:, 1], [], {})
    split = draw_data_split(dataset, Sampling(), Streams(0, 0))
    kinds = {
        "network": {"epochs": 5, "whitening": True},
        "sklearn": {"estimator": "sklearn.tree.ExtraTreeRegressor"},
        "boosting": {"trees": 10, "patience": None},
        "linear": {},
    }
    members = [
        RefitMember(name=kind, kind=kind, settings=settings, weight=index / 10)
        for index, (kind, settings) in enumerate(kinds.items(), 1)
    ]
    plan, predictions = RefitPlan(members=members, log_target=False, description=""), []
    for thread_count in ("1", "2"):
        monkeypatch.setenv("OMP_NUM_THREADS", thread_count)
        predictions.append(refit_model(plan, split, Streams(0, 0)).predict(split.test.x))
    assert predictions[0].std() > 0
    np.testing.assert_array_equal(*predictions)


def test_the_refit_requests_the_resources_of_its_models(lab):
    Path("table.csv").write_text("x,y\n" + "".join(f"{row},{row % 7}.5\n" for row in range(50)))
    resources = {"threads": 3, "mem_mb": 9000, "gpu": 1}
    block = {"kind": "compare", "dataset": "table", "target": "y"}
    block |= {"models": {"ridge": {"resources": resources}, "constant": {}}}
    config = lab.configure(block, datasets={"table": {"path": "table.csv"}})
    job = Planner(config).complete_plan(RunOptions()).jobs["export/study"]
    assert (job.threads, job.memory_mb, job.gpu) == (3, 9000, 1)


def test_many_rows_are_predicted_in_order_by_several_threads(monkeypatch):
    monkeypatch.setenv("OMP_NUM_THREADS", "3")
    x = np.random.default_rng(0).normal(size=(60_000, 2))
    dataset = SupervisedDataset(x[:50], list("ab"), x[:50] @ [1, 2], [], {})
    member = RefitMember(name="linear", kind="linear", settings={}, weight=1)
    plan = RefitPlan(members=[member], log_target=False, description="")
    model = refit_model(
        plan, draw_data_split(dataset, Sampling(scaling="none"), Streams(0, 0)), Streams(0, 0)
    )
    assert model.is_thread_safe
    np.testing.assert_allclose(model.predict(x), x @ [1, 2], atol=1e-6)
