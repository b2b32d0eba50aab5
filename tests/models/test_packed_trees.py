"""Predictions for many rows, against LightGBM's own."""

import lightgbm
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from seedbed.models import packed_trees
from seedbed.models.boosting import Boosting
from seedbed.models.packed_trees import pack_trees
from tests.models.test_models import draw_rows


def train_booster(x, y, **parameters):
    parameters |= {"verbosity": -1, "num_threads": 1, "min_data_in_leaf": 1, "min_data_in_bin": 1}
    return lightgbm.train(parameters, lightgbm.Dataset(x, y), num_boost_round=4)


@settings(max_examples=25)
@given(st.integers(0, 1000), st.sampled_from([2, 13, 256]), st.sampled_from([1, 3]), st.booleans())
def test_the_scores_equal_lightgbms(seed, leaf_count, output_count, is_linear):
    rng = np.random.default_rng(seed)
    x, y = rng.normal(size=(701, 4)), rng.integers(3, size=601)
    x[:, 1:3] = x[:, 1:3].round()  # with ties and zeros
    objective = {"objective": "multiclass", "num_class": 3} if output_count > 1 else {}
    booster = train_booster(x[:601], y, num_leaves=leaf_count, linear_tree=is_linear, **objective)
    threshold = booster.dump_model()["tree_info"][0]["tree_structure"]["threshold"]
    x[-1] = threshold if abs(threshold) > 1e-30 else 0  # LightGBM reads a value of ±1e-35 as 0
    expected = booster.predict(x, raw_score=True).reshape(len(x), -1).T
    np.testing.assert_allclose(pack_trees(booster.model_to_string()).compute_scores(x), expected, atol=1e-9)


def test_trees_with_too_many_leaves_are_not_packed():
    x = np.random.default_rng(0).normal(size=(600, 3))
    assert pack_trees(train_booster(x, x.sum(axis=1), num_leaves=257).model_to_string()) is None


@pytest.mark.parametrize("is_constant", [False, True])
@pytest.mark.parametrize("is_linear", [False, True])
@pytest.mark.parametrize("classes", [0, 2, 3])
def test_a_prediction_does_not_depend_on_the_row_count(
    make_task, monkeypatch, classes, is_linear, is_constant
):
    monkeypatch.setattr(packed_trees, "_BLOCK_ROWS", 1500)
    x, y = draw_rows(classes, 400)
    model = Boosting(trees=40, patience=None, linear_leaves=is_linear)
    predict = model.fit(make_task(0 * x if is_constant else x, y, classes)).predict
    np.testing.assert_allclose(predict(np.tile(x, (10, 1)))[-400:], predict(x), atol=1e-9)
