from pathlib import Path

import numpy as np
import pytest

from seedbed.preprocessing.sampling import Sampling
from seedbed.preprocessing.subsets import draw_data_split
from seedbed.preprocessing.supervised import SupervisedDataset
from seedbed.streams import Streams
from seedbed.studies.grid import trial

MEMORIZER = {"kind": "sklearn", "estimator": "sklearn.tree.DecisionTreeRegressor"}


def test_a_comparison_scores_a_sample_of_its_training_rows(lab, monkeypatch):
    block = {"kind": "compare", "dataset": "boston", "repeats": 1, "record": []}
    block |= {"models": {"linear": "linear", "tree": MEMORIZER}}
    complete = lab.run(block).get_table("scores", metric="rmse", model="linear").set_index("split")["value"]
    monkeypatch.setattr(trial, "MAX_TRAINING_SAMPLE", 200)
    for shard in lab.plan.list_jobs("fit"):
        Path(shard.outputs["shard"][0]).unlink()
    study = lab.run(block)
    sampled = study.get_table("scores", metric="rmse", model="linear").set_index("split")["value"]
    assert sampled["test"] == complete["test"] and sampled["train"] != complete["train"]
    assert sampled["train"] == pytest.approx(complete["train"], rel=0.2)
    assert study.get_scores("rmse", "train", model="tree")[0] == pytest.approx(0, abs=1e-9)


@pytest.mark.parametrize("keys", [{}, {"label_noise": 0.3}, {"folds": 3}])
def test_a_split_without_inputs_has_the_same_rows_targets_and_weights(keys):
    rng = np.random.default_rng(0)
    x, y, weights = rng.normal(size=(60, 2)), rng.normal(size=60), rng.uniform(1, 2, 60)
    dataset = SupervisedDataset(x, ["a", "b"], y, [], {}, weights=weights)
    encoded, bare = (
        draw_data_split(dataset, Sampling(validation_share=0.2, **keys), Streams(0, 1), with_inputs)
        for with_inputs in (True, False)
    )
    assert bare.sizes() == encoded.sizes() | {"n_inputs": 0}
    for name, subset in bare.get_subsets().items():
        np.testing.assert_array_equal(subset[1:], encoded.get_subsets()[name][1:])
