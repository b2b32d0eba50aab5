"""The members of `boosting`, against LightGBM's and scikit-learn's own estimators."""

import json
from dataclasses import replace

import lightgbm
import numpy as np
import pytest
import skops.io
from sklearn.ensemble import ExtraTreesClassifier, ExtraTreesRegressor

from seedbed import layout
from seedbed.config.loading import read_yaml
from seedbed.models.boosting import Boosting
from seedbed.models.cross_fitting import compute_row_losses, select_held_out
from tests.models.test_models import draw_rows

DEFAULT = Boosting(**read_yaml(layout.BUNDLE / "config.yaml")["models"]["boosting"])


@pytest.mark.parametrize("classes", [0, 2, 3])
def test_a_booster_equals_lightgbms_estimator(make_task, classes):
    x, y = draw_rows(classes, 400)
    options = {"num_leaves": 5, "reg_lambda": 1, "max_bin": 64, "min_data_in_bin": 1, "n_jobs": 1}
    estimator_class = lightgbm.LGBMClassifier if classes else lightgbm.LGBMRegressor
    reference = estimator_class(n_estimators=15, verbose=-1, **options).fit(x, y).booster_.predict(x)
    actual = Boosting(trees=15, leaves=5, patience=None).fit(make_task(x, y, classes)).predict(x)
    np.testing.assert_allclose(actual[:, 1] if classes == 2 else actual, reference, atol=1e-5)


@pytest.mark.parametrize("classes", [0, 2, 3])
def test_a_forest_approximates_scikit_learns(make_task, classes):
    (x, y), (new_x, _) = draw_rows(classes), draw_rows(classes, seed=1)
    estimator_class = ExtraTreesClassifier if classes else ExtraTreesRegressor
    reference = estimator_class(150, min_samples_leaf=5, max_features=1.0, random_state=0).fit(x, y)
    expected = reference.predict_proba(new_x) if classes else reference.predict(new_x)
    actual = Boosting(forest_trees=150, leaf_rows=5).fit(make_task(x, y, classes)).predict(new_x)
    assert np.std(actual - expected) < 0.15 * np.std(expected - expected.mean(axis=0))


def test_the_weights_favor_the_member_that_fits(make_task):
    x, x_validation = np.random.default_rng(0).uniform(-1, 1, size=(2, 500, 2))
    task = make_task(x, x.prod(axis=1), validation=(x_validation, x_validation.prod(axis=1)))
    additive, interacting = {"leaves": 2}, {"leaves": 16}
    both, single = (Boosting(members=each).fit(task) for each in ([additive, interacting], [interacting]))
    np.testing.assert_allclose(both.predict(x), single.predict(x), atol=0.03)


def test_out_of_fold_predictions_of_members_are_not_optimistic(make_task):
    """On pure noise, predictions that do not depend on a row's target are uncorrelated with it."""
    settings, folds = Boosting(members=[{"leaves": 2}, {"leaves": 8}], learning_rate=0.5), np.arange(16) % 4
    covariances = []
    for seed in range(60):
        rng = np.random.default_rng(seed)
        x, y = rng.normal(size=(76, 3)), rng.normal(size=76)
        task = make_task(x[16:], y[16:], validation=(x[:16], y[:16]))
        fitted = settings.fit(replace(task, validation_folds=folds))
        cases = fitted.predict(x[:16]), select_held_out(fitted.out_of_fold, folds)
        covariances.append([np.mean(each * y[:16]) for each in cases])
    in_sample, out_of_fold = np.mean(covariances, axis=0)
    assert abs(out_of_fold) < in_sample / 2


@pytest.mark.parametrize("classes", [0, 2, 3])
def test_the_default_is_reproduced_without_validation_rows_and_stored(make_task, classes):
    (x, y), (new_x, new_y) = draw_rows(classes, 400), draw_rows(classes, 400, seed=1)
    task = make_task(x, y, classes)
    stopped = DEFAULT.fit(make_task(x, y, classes, validation=draw_rows(classes, 100, seed=2)))
    fixed = DEFAULT.fix_members([json.loads(stopped.details["members"])])
    assert DEFAULT.needs_validation() and not fixed.needs_validation()
    predictor = fixed.fit(task).predict
    np.testing.assert_allclose(predictor(new_x), stopped.predict(new_x))
    stored = skops.io.dumps(predictor)
    loaded = skops.io.loads(stored, trusted=skops.io.get_untrusted_types(data=stored))
    np.testing.assert_array_equal(loaded(new_x), predictor(new_x))
    test = task.train._replace(y=new_y)
    constant = np.tile(np.bincount(y) / 400, (400, 1)) if classes else np.full(400, y.mean())
    assert compute_row_losses(test, loaded(new_x)).sum() < 0.9 * compute_row_losses(test, constant).sum()


@pytest.mark.parametrize("classes", [0, 3])
@pytest.mark.parametrize("row_count", [2, 3, 30])
def test_the_default_fits_tiny_tables_and_constant_inputs(make_task, classes, row_count):
    y = np.arange(row_count) % 3
    for x in (np.ones((row_count, 2)), 1e200 * np.eye(row_count, 2)):
        for validation in (None, (x, y)):
            predictions = DEFAULT.fit(make_task(x, y, classes, validation=validation)).predict(x)
            assert np.isfinite(predictions).all() and len(predictions) == row_count


def test_the_row_count_selects_and_scales_the_members():
    assert list(DEFAULT.get_member_settings(10_000)) == [0, 1, 2]
    shallow, _ = (member.scale_to_rows(90_000) for member in DEFAULT.get_member_settings(90_000).values())
    assert (shallow.leaves, shallow.learning_rate, shallow.leaf_rows, shallow.patience) == (4, 0.4, 60, 10)


def test_an_invalid_member_is_named():
    with pytest.raises(ValueError, match=r"members\[1\]\.leaves"):
        Boosting(members=[{}, {"leaves": 1}])


def test_linear_leaves_fit_a_slope_and_do_not_extrapolate(make_task):
    x = np.random.default_rng(0).uniform(0, 1e-6, size=(1000, 1))
    task = make_task(x, 1e6 * x[:, 0])
    keys = {"trees": 5, "leaves": 2, "learning_rate": 1}
    constant, linear = (Boosting(**keys, linear_leaves=each).fit(task).predict for each in (False, True))
    assert np.std(linear(x) - task.train.y) < np.std(constant(x) - task.train.y) / 3
    np.testing.assert_allclose(linear(np.array([[-1.0], [1.0]])), [0, 1], atol=0.05)
