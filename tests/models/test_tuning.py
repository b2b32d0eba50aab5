"""Hyperparameter search, and out-of-fold validation predictions."""

import json
from dataclasses import replace

import numpy as np
import optuna
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from seedbed.config.models import build_model_reference
from seedbed.models.cross_fitting import assign_validation_folds, cross_fit_stages, select_held_out
from seedbed.models.ensemble import cross_fit_ensemble
from seedbed.models.tuning import fit_best_candidate
from seedbed.preprocessing.splitting import hold_out_rows
from seedbed.preprocessing.subsets import Subset
from seedbed.preprocessing.supervised import SupervisedDataset
from seedbed.protocols.model import FitTask
from seedbed.streams import Streams
from tests.models import user_models

SHIFTED_MEAN = {"kind": "function", "function": f"{user_models.__name__}:train_mean"}


@pytest.fixture
def task(make_task):
    x, y = np.zeros((40, 1)), np.random.default_rng(0).normal(size=40)
    return make_task(x[:20], y[:20], validation=(x[20:], y[20:] + 3))


def run_search(block, task, test=None):
    fitted, settings, rows = fit_best_candidate(build_model_reference("model", block)[0], task, test)
    return fitted, settings, pd.DataFrame(rows)


@pytest.mark.parametrize("sampler", ["random", "tpe"])
def test_a_search_keeps_its_best_trial_and_depends_only_on_its_stream(task, sampler):
    block = SHIFTED_MEAN | {
        "search": {"trials": 12, "sampler": sampler, "space": {"shift": {"low": -9.0, "high": 9}}}
    }
    fitted, settings, trials = run_search(block, task)
    best = trials.loc[trials["value"].idxmin()]
    assert list(trials["trial"]) == list(range(12)) and list(trials.index[trials["chosen"]]) == [best.name]
    assert settings.params == json.loads(best["settings"])["search"]
    assert np.sqrt(np.mean((fitted.predict(task.validation.x) - task.validation.y) ** 2)) == pytest.approx(
        best["value"]
    )

    def list_candidates(vary):
        return list(run_search(block, replace(task, streams=Streams(0, 1, vary)))[2]["candidate"])

    assert list_candidates("start") == list(trials["candidate"]) != list_candidates("search")


def test_tpe_equals_optunas_own_loop_and_test_rows_do_not_steer_it(task):
    block = SHIFTED_MEAN | {
        "search": {"trials": 15, "sampler": "tpe", "space": {"shift": {"low": -50.0, "high": 50}}}
    }
    tpe, perturbed = (run_search(block, task, task.train._replace(y=task.train.y + n))[2] for n in (0, 40))
    residuals = task.validation.y - task.train.y.mean()
    sampler = optuna.samplers.TPESampler(n_startup_trials=5, seed=task.streams.seed("search") % 2**32)
    reference = optuna.create_study(sampler=sampler)
    reference.optimize(
        lambda trial: np.sqrt(np.mean((residuals - trial.suggest_float("shift", -50, 50)) ** 2)), 15
    )
    np.testing.assert_allclose(tpe["value"], [trial.value for trial in reference.trials])
    assert tpe[["candidate", "chosen"]].equals(perturbed[["candidate", "chosen"]])
    assert not np.allclose(tpe["test_value"], perturbed["test_value"])


def test_a_search_samples_integers_lists_and_remaining_candidates(task):
    space = {
        "epochs": {"low": 1, "high": 3},
        "hidden": [[2], [2, 2]],
        "l2": {"low": 1e-6, "high": 1, "log": True},
        "weight_decay": {"low": 0, "high": 1},
    }
    tune = [{"activation": "relu", "l2": 5}, {"activation": "tanh"}]
    _, _, trials = run_search(
        {"kind": "network", "tune": tune, "search": {"trials": 20, "space": space}}, task
    )
    settings = [json.loads(text) for text in trials["settings"]]
    changes = pd.DataFrame([each["search"] for each in settings])
    assert {each["tune"] for each in settings} == {"activation=relu", "activation=tanh"}
    assert set(changes["epochs"]) == {1, 2, 3} and set(changes["hidden"].map(len)) == {1, 2}
    assert changes["l2"].median() < 0.05 and changes["weight_decay"].nunique() == 20


def test_failed_trials_are_rows_and_are_never_chosen(task):
    space = {"optimizer": ["adam", "sgd"], "momentum": [0.5]}  # momentum requires sgd
    block = {"kind": "network", "epochs": 1, "search": {"trials": 8, "sampler": "tpe", "space": space}}
    fitted, settings, trials = run_search(block, task)
    failed = trials[trials["status"] == "failed"]
    assert len(failed) and failed["value"].isna().all() and failed["reason"].str.contains("momentum").all()
    assert (fitted.status, settings.optimizer) == ("ok", "sgd")


@given(st.integers(0, 1000), st.integers(2, 30), st.sampled_from([0, 3]))
def test_out_of_fold_stages_equal_a_direct_computation(seed, row_count, classes):
    rng = np.random.default_rng(seed)
    y = rng.integers(classes, size=row_count) if classes else rng.normal(size=row_count)
    stages = rng.dirichlet(np.ones(classes), (5, row_count)) if classes else rng.normal(size=(5, row_count))
    validation = Subset(np.zeros((row_count, 1)), y, np.arange(row_count), rng.uniform(0.1, 2, row_count))
    folds = assign_validation_folds(validation, None, None)
    task = FitTask(validation, validation, classes, Streams(0, 0), validation_folds=folds)
    losses = validation.weights * (
        -np.log(stages[:, np.arange(row_count), y]) if classes else (stages - y) ** 2
    )
    expected = [stages[losses[:, folds != fold].sum(axis=1).argmin(), row] for row, fold in enumerate(folds)]
    np.testing.assert_array_equal(select_held_out(cross_fit_stages(task, iter(stages)), folds), expected)


def test_no_target_influences_its_own_prediction_through_nested_selections(make_task):
    rng, folds = np.random.default_rng(0), np.arange(24) % 4
    epochs, y = rng.normal(size=(3, 2, 10, 24)), rng.normal(size=24)  # members x candidates x epochs x rows

    def predict_held_out(y):
        task = replace(make_task(y, y, validation=(y, y)), validation_folds=folds)
        members = [
            cross_fit_stages(task, [cross_fit_stages(task, each) for each in member]) for member in epochs
        ]
        return select_held_out(cross_fit_ensemble(np.array(members), task.validation, folds)[1], folds)

    original, perturbed = predict_held_out(y), predict_held_out(np.where(folds == 0, -3 * y, y))
    np.testing.assert_array_equal(original == perturbed, folds == 0)


@pytest.mark.parametrize("seed", range(3))
def test_the_holdout_of_a_refit_keeps_groups_whole_and_takes_the_latest_rows(seed):
    rng, rows = np.random.default_rng(seed), np.arange(200)
    units = rng.integers(40, size=200)
    dataset = SupervisedDataset(np.zeros((200, 1)), ["x"], rng.normal(size=200), [], {})
    for role in ("groups", "times"):
        held_out = hold_out_rows(replace(dataset, **{role: units}), rows, 0.1, rng)
        others = np.delete(units, held_out)
        assert 12 < len(held_out) < 28 and set(units[held_out]).isdisjoint(others)
        assert role == "groups" or units[held_out].min() > others.max()


def test_dependent_rows_share_a_fold():
    validation = Subset(np.zeros((40, 1)), np.zeros(40), np.arange(40)[::-1])
    by_group = assign_validation_folds(validation, np.arange(40) // 5, None)
    assert not np.ptp(by_group.reshape(8, 5), axis=1).any() and len(set(by_group)) == 4
    assert list(assign_validation_folds(validation, None, np.arange(40.0))) == [*np.repeat([3, 2, 1, 0], 10)]


def test_out_of_fold_loss_is_free_of_the_optimism_of_a_search(make_task):
    """The expected squared error of a constant c on standard normal targets is 1 + c^2."""
    block = SHIFTED_MEAN | {"tune": [{"shift": shift} for shift in np.linspace(-1, 1, 9).tolist()]}
    reference, errors = build_model_reference("model", block)[0], []
    for y in np.random.default_rng(0).normal(size=(150, 8)):
        task = make_task(np.zeros((2, 1)), np.zeros(2), validation=(np.zeros((8, 1)), y))
        fitted = fit_best_candidate(reference, replace(task, validation_folds=np.arange(8) % 4))[0]
        in_sample = fitted.predict(task.validation.x)
        errors.append(
            [
                np.mean((each - y) ** 2) - 1 - np.mean(each**2) - (np.mean(y**2) - 1)
                for each in (in_sample, select_held_out(fitted.out_of_fold, np.arange(8) % 4))
            ]
        )
    in_sample_bias, out_of_fold_bias = np.mean(errors, axis=0)
    assert in_sample_bias < -0.18 and abs(out_of_fold_bias) < 0.05
