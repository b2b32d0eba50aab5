"""The solvers of `linear`, `ridge` and `gam`, against scikit-learn."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn import linear_model

from seedbed.models import logistic, row_blocks
from seedbed.models.fitting import fit_model
from seedbed.models.gam import Gam
from seedbed.models.linear import Linear
from seedbed.models.penalized import build_solver
from seedbed.models.ridge import Ridge
from seedbed.preprocessing.subsets import Subset
from seedbed.protocols.model import FitTask
from seedbed.streams import Streams


def draw_subset(seed, row_count, column_count, classes):
    """Weighted rows with a duplicated column, and an indicator that is 1 in only three rows."""
    rng = np.random.default_rng(seed)
    x = rng.normal(size=(row_count, column_count))
    signal = x[:, 0] + rng.logistic(size=row_count)
    x = np.column_stack([x, x[:, 0], np.isin(np.arange(row_count), [1, 2, 7])])
    y = signal.argsort().argsort() * classes // row_count if classes else signal
    return Subset(x, y, np.arange(row_count), rng.uniform(0.2, 2, row_count))


def assert_matches_scikit_learn(train, classes, penalties):
    solver = build_solver(train, classes)
    for penalty in penalties:
        if classes:
            reference = linear_model.LogisticRegression(alpha=penalty, solver="newton-cg", tol=1e-7)
            expected = reference.fit(train.x, train.y, train.weights).predict_proba(train.x)
        else:
            expected = linear_model.Ridge(penalty).fit(train.x, train.y, train.weights).predict(train.x)
        fitted = solver.fit(penalty)
        assert fitted.status == "ok"
        np.testing.assert_allclose(fitted.predict(train.x), expected, atol=5e-3 if classes else 1e-9)


@settings(max_examples=25)
@given(st.integers(0, 1000), st.sampled_from([20, 150]), st.sampled_from([1, 50]), st.sampled_from([0, 2, 4]))
def test_successive_penalties_equal_separate_fits(seed, row_count, column_count, classes):
    assert_matches_scikit_learn(draw_subset(seed, row_count, column_count, classes), classes, [0.1, 40, 2])


@pytest.mark.parametrize("classes", [0, 2, 3])
def test_a_long_table_is_fitted_on_all_its_rows(monkeypatch, classes):
    monkeypatch.setattr(row_blocks, "_BLOCK_VALUES", 5000)
    assert_matches_scikit_learn(draw_subset(0, 13_000, 3, classes), classes, [0.1, 100])


@pytest.mark.parametrize("classes", [2, 3])
@pytest.mark.parametrize("limit", ["_MAX_CLASS_HESSIAN_COLUMNS", "_MAX_HESSIAN_COLUMNS"])
def test_an_approximate_hessian_gives_the_same_fit(monkeypatch, classes, limit):
    monkeypatch.setattr(logistic, limit, 10)
    assert_matches_scikit_learn(draw_subset(0, 100, 60, classes), classes, [0.3])


def test_the_step_limit_gives_a_status(monkeypatch):
    monkeypatch.setattr(logistic, "_MAX_STEPS", 1)
    assert build_solver(draw_subset(0, 100, 3, 2), 2).fit(1).status == "not_converged"


@pytest.mark.parametrize("classes", [0, 2, 3])
def test_linear_is_invariant_to_units_and_redundant_columns(make_task, monkeypatch, classes):
    monkeypatch.setattr(row_blocks, "_BLOCK_VALUES", 1)
    x, y, _, _ = draw_subset(0, 2000, 3, classes)
    x = x[:, :3]
    changed = np.column_stack([x * [1e-9, 1e160, 1] + [0, 0, 1e6], x[:, 0], np.full(len(x), 0.1)])
    expected, actual = (fit_model(Linear(), make_task(each, y, classes)) for each in (x, changed))
    np.testing.assert_allclose(actual.predict(changed), expected.predict(x), atol=1e-6)
    assert actual.details["rank"] == expected.details["rank"] == 4


@pytest.mark.parametrize("model", [Linear(), Ridge(), Gam()], ids=["linear", "ridge", "gam"])
@pytest.mark.parametrize("classes", [0, 2, 3])
def test_constant_inputs_give_the_targets_mean(make_task, model, classes):
    x, y = np.full((30, 2), 0.1), np.arange(30) // 4 % (classes or 5)
    expected = np.bincount(y) / 30 if classes else y.mean()
    np.testing.assert_allclose(fit_model(model, make_task(x, y, classes)).predict(x)[0], expected, atol=1e-6)


def test_a_level_with_one_class_gets_finite_log_odds(make_task):
    x, y, _, _ = draw_subset(0, 300, 1, 2)
    y[x[:, -1] == 1] = 1
    fitted = fit_model(Linear(), make_task(x, y, 2))
    probabilities = fitted.predict(x)
    assert fitted.status == "ok" and 1e-6 < probabilities[1, 0] < 1e-2
    is_common = x[:, -1] == 0
    expected = fit_model(Linear(), make_task(x[is_common], y[is_common], 2)).predict(x[is_common])
    np.testing.assert_allclose(probabilities[is_common], expected, atol=1e-3)


@pytest.mark.parametrize("seed", [0, 7, 8, 14])
def test_a_logit_with_one_separated_class_among_several_is_fitted(seed):
    rng = np.random.default_rng(seed)
    x = rng.normal(size=(60, 4))
    y = (3 * x @ rng.normal(size=(4, 4)) + rng.gumbel(size=(60, 4))).argmax(axis=1)
    x[0], y[0] = 4 * x[0], 4
    fitted = fit_model(Linear(), FitTask(Subset(x, y, np.arange(60)), None, 5, Streams(0, 0)))
    assert not fitted.has_failed and np.mean(fitted.predict(x).argmax(axis=1) == y) > 0.8
