"""The built-in model kinds, against statsmodels, scikit-learn and closed forms."""

import warnings
from dataclasses import replace

import numpy as np
import pytest
import skops.io
import statsmodels.formula.api as smf
from sklearn import metrics
from sklearn.exceptions import ConvergenceWarning
from sklearn.preprocessing import SplineTransformer

from seedbed.errors import InputError
from seedbed.models import gam, splines
from seedbed.models.boosting import Boosting
from seedbed.models.classifiers import record_convergence
from seedbed.models.constant import Constant
from seedbed.models.fitting import fit_model
from seedbed.models.gam import Gam
from seedbed.models.linear import Linear
from seedbed.models.network import NetworkModel
from seedbed.models.ridge import Ridge
from seedbed.preprocessing.sampling import Sampling
from seedbed.preprocessing.subsets import draw_data_split
from seedbed.streams import Streams
from tests.studies.compare.test_coefficients import FORMULA, rescale_inputs, simulate_collinear_frame

MODELS = [Constant(), Linear(), Ridge(), Gam(), Boosting(), NetworkModel(learning_rate=0.02)]


def get_model_id(model):
    return type(model).__name__


def draw_rows(classes, row_count=200, seed=0):
    rng = np.random.default_rng(seed)
    x = rng.normal(size=(row_count, 3))
    signal = x[:, 0] + rng.normal(size=row_count)
    return x, np.digitize(signal, [0, 1][: classes - 1]) if classes else signal


@pytest.mark.parametrize("scaling", ["none", "standard"])
@pytest.mark.parametrize("method", ["ols", "logit", "mnlogit"])
def test_linear_equals_statsmodels_and_reports_its_rank(build_dataset, make_task, method, scaling):
    frame = simulate_collinear_frame(method)
    dataset = build_dataset(frame)
    split = draw_data_split(dataset, Sampling(scaling=scaling), Streams(0, 0))
    fitted = fit_model(Linear(), make_task(split.train.x, split.train.y, len(dataset.classes)))
    rescaled = rescale_inputs(frame)
    reference = getattr(smf, method)(FORMULA, rescaled.iloc[split.train.rows]).fit(disp=False)
    actual, expected = fitted.predict(split.test.x), reference.predict(rescaled.iloc[split.test.rows])
    np.testing.assert_allclose(actual[:, 1] if method == "logit" else actual, expected, atol=1e-6)
    assert (fitted.details["rank"], fitted.status) == (7, "ok")


def test_separable_classes_give_a_status_and_predictions(make_task):
    x = np.random.default_rng(0).normal(size=(60, 2))
    fitted = fit_model(Linear(), make_task(x, (x[:, 0] > 0) * 1, 2))
    assert fitted.status == "not_converged" and "separate" in fitted.reason
    assert fitted.predict(np.array([[3.0, 0]]))[0, 1] > 0.99


def test_only_convergence_warnings_are_consumed():
    with pytest.warns(UserWarning, match="unrelated") as shown, record_convergence() as convergence:
        warnings.warn("stopped", ConvergenceWarning, stacklevel=1)
        warnings.warn("unrelated", UserWarning, stacklevel=1)
    assert convergence.status == "not_converged" and len(shown) == 1
    with pytest.raises(FutureWarning), record_convergence():
        warnings.warn("deprecated", FutureWarning, stacklevel=1)


@pytest.mark.parametrize("model", MODELS, ids=get_model_id)
@pytest.mark.parametrize("seen", [(0, 2), (2, 2)])
def test_a_class_that_training_lacks_keeps_its_column(make_task, model, seen):
    x = np.random.default_rng(0).normal(size=(200, 2))
    task = make_task(x, np.where(x[:, 0] > 0, seen[1], seen[0]), 3, validation=(x[:9], np.arange(9) % 3))
    probabilities = fit_model(model, task).predict(x)
    np.testing.assert_allclose(probabilities.sum(axis=1), 1, atol=1e-5)
    assert probabilities.shape == (200, 3) and probabilities[:, 1].mean() < 0.05


@pytest.mark.parametrize("model", [Constant(), Linear(), Ridge(penalty=3), Gam(knots=2)], ids=get_model_id)
@pytest.mark.parametrize("classes", [0, 3])
def test_integer_weights_equal_repeated_rows(make_task, model, classes):
    x, y = draw_rows(classes)
    counts = np.where(x[:, 1] > 0, 1 + 3 * (y > 0), 1)
    task = make_task(x, y, classes)
    weighted = fit_model(model, replace(task, train=task.train._replace(weights=counts * 1.0))).predict(x)
    repeated = fit_model(model, make_task(x.repeat(counts, axis=0), y.repeat(counts), classes)).predict(x)
    np.testing.assert_allclose(weighted, repeated, atol=1e-3)
    assert not np.allclose(weighted, fit_model(model, make_task(x, y, classes)).predict(x), atol=0.02)


@pytest.mark.parametrize("model", MODELS, ids=get_model_id)
@pytest.mark.parametrize(("classes", "log_target"), [(0, True), (3, False)])
def test_skops_stores_each_predictor(make_task, model, classes, log_target):
    x, y = draw_rows(classes)
    y = np.exp(y) if log_target else y
    task = replace(make_task(x[50:], y[50:], classes, validation=(x[:50], y[:50])), log_target=log_target)
    predictor = fit_model(model, task).predict
    stored = skops.io.dumps(predictor)
    loaded = skops.io.loads(stored, trusted=skops.io.get_untrusted_types(data=stored))
    np.testing.assert_array_equal(loaded(x), predictor(x))


def test_a_log_target_is_fitted_on_the_log_scale(make_task):
    x, _ = draw_rows(0)
    y = np.expm1(5 + x @ [1, 0.5, 0])
    np.testing.assert_allclose(fit_model(Linear(), replace(make_task(x, y), log_target=True)).predict(x), y)
    with pytest.raises(InputError, match="at least 0"):
        fit_model(Linear(), replace(make_task(x, y - y.mean()), log_target=True))


def test_ridge_equals_its_closed_form(make_task):
    x, y = np.random.default_rng(0).normal(size=(50, 4)), np.arange(50.0)
    centered = x - x.mean(axis=0)
    slopes = np.linalg.solve(centered.T @ centered + 7 * np.eye(4), centered.T @ y)
    actual = fit_model(Ridge(penalty=7), make_task(x, y)).predict(x)
    np.testing.assert_allclose(actual, y.mean() + centered @ slopes)


@pytest.mark.parametrize("knot_count", [2, 3, 7])
def test_the_spline_basis_equals_scikit_learns(make_task, knot_count):
    x = np.random.default_rng(0).lognormal(size=(100, 1))
    basis, new_x = (
        splines.fit_spline_basis(make_task(x, x[:, 0]), knot_count),
        np.linspace(-1, 15, 50)[:, None],
    )
    expected = SplineTransformer(knots=basis.knots[0][:, None]).fit(x).transform(new_x)
    np.testing.assert_allclose(basis.expand(new_x)[:, 1:], 1 - expected.cumsum(axis=1)[:, :-1], atol=1e-12)


def test_gam_fits_curves_and_only_boosting_fits_an_interaction(make_task):
    x, x_validation, x_test = np.random.default_rng(0).uniform(-2, 2, size=(3, 800, 2))

    def compute_r2(settings, function):
        task = make_task(x, function(x), validation=(x_validation, function(x_validation)))
        return metrics.r2_score(function(x_test), fit_model(settings, task).predict(x_test))

    assert compute_r2(Gam(penalty=0.1), lambda x: np.cos(2 * x[:, 0]) + x[:, 1] ** 2) > 0.99
    assert compute_r2(Gam(), lambda x: x.prod(axis=1)) < 0.05
    assert compute_r2(Boosting(), lambda x: 1e-9 * x.prod(axis=1)) > 0.95


def test_gam_subsamples_a_long_table_evenly(make_task, monkeypatch):
    monkeypatch.setattr(gam, "_MAX_DESIGN_VALUES", 0)
    monkeypatch.setattr(gam, "_MIN_SAMPLE_ROWS", 300)
    x = np.linspace(-2, 2, 1000)[:, None]
    fitted = fit_model(Gam(penalty=1e-8), make_task(x, x[:, 0] ** 2))
    assert fitted.details["rows_fitted"] == 300
    np.testing.assert_allclose(fitted.predict(x), x[:, 0] ** 2, atol=1e-4)


@pytest.mark.parametrize("inputs", ["robust", "ranks"])
def test_the_network_tolerates_an_outlier(make_task, inputs):
    x = np.random.default_rng(0).normal(size=(400, 2))
    y = x[:, 0] + x[:, 1]
    x[0, 0] = 1e9
    settings = NetworkModel(inputs=inputs, ensemble=2, learning_rate=0.01, batch_size=32, epochs=60)
    fitted = fit_model(settings, make_task(x, y))
    assert metrics.r2_score(y[1:], fitted.predict(x[1:])) > 0.9
    assert abs(fitted.predict(np.array([[0, 1e30]]))[0]) < 20


def test_averaged_networks_beat_one_and_only_one_is_exposed(make_task):
    x, y = np.random.default_rng(0).normal(size=(100, 5)), np.zeros(100)
    single, averaged = (fit_model(NetworkModel(epochs=1, ensemble=n), make_task(x, y)) for n in (1, 16))
    assert np.mean(averaged.predict(x) ** 2) < np.mean(single.predict(x) ** 2) / 3
    assert single.network is not None and averaged.network is None


@pytest.mark.parametrize("classes", [0, 2, 3])
def test_boosting_predicts_from_its_best_round(make_task, classes):
    (x, y), (x_validation, y_validation) = draw_rows(classes, 300), draw_rows(classes, 300, seed=1)
    stopped = fit_model(Boosting(), make_task(x, y, classes, validation=(x_validation, y_validation)))

    def predict_after(trees):
        return fit_model(Boosting(trees=trees, patience=None), make_task(x, y, classes)).predict(x_validation)

    best, last = stopped.details["best_epoch"], stopped.details["epochs_run"]
    np.testing.assert_allclose(stopped.predict(x_validation), predict_after(best))
    loss = metrics.log_loss if classes else metrics.mean_squared_error
    best_loss, *other_losses = (loss(y_validation, predict_after(n)) for n in (best, best - 1, last))
    assert best < last and best_loss < min(other_losses)
