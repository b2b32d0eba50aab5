import json
from dataclasses import replace

import numpy as np
import pytest
import skops.io
from pydantic import ValidationError
from scipy.stats import norm
from sklearn.metrics import log_loss, r2_score
from sklearn.preprocessing import quantile_transform, scale

from seedbed import layout
from seedbed.config.loading import read_yaml
from seedbed.config.merging import merge_configs
from seedbed.errors import InputError
from seedbed.models.boosting import Boosting
from seedbed.models.cross_fitting import compute_row_losses, select_held_out
from seedbed.models.network import NetworkModel
from seedbed.models.network_embedding import compute_relevance, fit_embedding
from seedbed.network.model import Network
from seedbed.network.training import Examples
from seedbed.preprocessing.subsets import Subset
from seedbed.protocols.model import FitTask
from seedbed.streams import Streams

DEFAULTS = read_yaml(layout.BUNDLE / "config.yaml")["models"]["network"]


def make_network(**changes):
    return NetworkModel(**merge_configs(DEFAULTS, changes))


def make_task(compute_target, classes=0, row_counts=(600, 200), seed=0):
    """A task on 6 normal inputs, and test rows."""
    rng = np.random.default_rng(seed)
    inputs = [rng.normal(size=(count, 6)) for count in (*row_counts, 1000)]
    train, validation, test = (Subset(x, compute_target(x, rng), np.arange(len(x))) for x in inputs)
    return FitTask(train, validation, classes, Streams(seed, 0)), test


def compute_smooth_target(x, rng):
    return np.sin(2 * x[:, 0]) * x[:, 1] + 0.05 * rng.normal(size=len(x))


def compute_threshold_target(x, rng):
    return 1 * ((x[:, 0] > 0.3) & (x[:, 1] < 0.5))


def test_the_default_network_beats_boosting_on_a_smooth_function():
    task, test = make_task(compute_smooth_target)
    network, boosting = (
        1 - r2_score(test.y, m.fit(task).predict(test.x)) for m in (make_network(), Boosting())
    )
    assert network < min(0.1, boosting / 2)


def test_thresholds_lower_the_loss_on_a_step_function():
    task, test = make_task(compute_threshold_target, classes=2)
    with_thresholds, without = (
        log_loss(test.y, make_network(members=[], thresholds=count).fit(task).predict(test.x))
        for count in (8, 0)
    )
    assert with_thresholds < 0.7 * without


def test_bins_are_piecewise_linear_between_quantiles():
    x = np.linspace(0, 1, 401)[:, None] ** 2
    embedded = fit_embedding(NetworkModel(bins=16), Examples(x, x[:, 0]), 0, None)(x)
    edges = np.linspace(0, 1, 5) ** 2
    expected = np.clip((x - edges[:-1]) / np.diff(edges), 0, 1)
    np.testing.assert_allclose(embedded, np.hstack([x, expected - expected.mean(axis=0)]), atol=1e-5)


def test_whitening_decorrelates_and_keeps_the_total_variance():
    x = np.random.default_rng(0).normal(size=(2000, 2)) @ [[1, 1], [0, 0.6]]
    whitened = fit_embedding(NetworkModel(whitening=True), Examples(x, x[:, 0]), 0, None)(x)
    assert abs(np.corrcoef(whitened.T)[0, 1]) < 0.12 < 0.8 < np.corrcoef(x.T)[0, 1]
    assert whitened.var(axis=0).sum() == pytest.approx(x.var(axis=0).sum(), rel=1e-4)


def test_normal_scores_match_a_quantile_transformer_and_leave_indicators_alone():
    rng = np.random.default_rng(0)
    x = np.column_stack([rng.lognormal(sigma=2, size=2000), rng.integers(2, size=2000)])
    embedded = fit_embedding(NetworkModel(normal_scores=True), Examples(x, x[:, 0]), 0, None)(x)
    expected = scale(norm.ppf(0.01 + 0.98 * quantile_transform(x)[:, 0]))
    np.testing.assert_allclose(embedded[:, 0], expected, atol=0.05)
    np.testing.assert_array_equal(embedded[:, 1], x[:, 1])


@pytest.mark.parametrize("classes", [0, 3])
def test_the_correction_fits_local_structure_and_keeps_its_weight_in_a_refit(classes):
    prototypes = np.random.default_rng(1).normal(size=(200, 6))
    task, test = make_task(lambda x, rng: rng.integers(200, size=len(x)), classes)
    train, validation, test = (
        subset._replace(x=prototypes[subset.y], y=subset.y % 3)
        for subset in (task.train, task.validation, test)
    )
    task, settings = (
        replace(task, train=train, validation=validation),
        make_network(members=[{}, {}], epochs=4),
    )
    corrected, plain = (
        settings.model_copy(update={"residual_correction": each}).fit(task) for each in ("auto", 0.0)
    )
    refit = settings.fix_members([json.loads(corrected.details["members"])]).fit(
        replace(task, validation=None)
    )
    losses = [compute_row_losses(test, each.predict(test.x)).mean() for each in (corrected, refit, plain)]
    assert max(losses[:2]) < losses[2] / 3
    assert refit.predict.correction_weight == corrected.predict.correction_weight > 0.5


def test_validation_rows_reject_a_correction_that_fits_noise():
    task, _ = make_task(lambda x, rng: x[:, 0] + rng.normal(size=len(x)), row_counts=(300, 3000))
    assert make_network(members=[{}, {}]).fit(task).predict.correction_weight < 0.15


def test_relevance_matches_finite_differences():
    rng = np.random.default_rng(0)
    weights = [rng.normal(size=shape) for shape in ((3, 5), (5, 4), (4, 2))]
    settings = NetworkModel(activation="tanh", dtype="float64")
    network = Network.from_layers(settings, weights, [np.zeros(count) for count in (5, 4, 2)])
    x = rng.normal(size=(50, 3))
    slopes = (
        np.array([network.predict(x + step) - network.predict(x - step) for step in 1e-6 * np.eye(3)]) / 2e-6
    )
    np.testing.assert_allclose(compute_relevance(network, x), np.sqrt((slopes**2).sum(2).mean(1)), rtol=1e-6)


def test_validation_rows_weight_the_members_and_a_diverged_one_is_left_out():
    task, test = make_task(compute_smooth_target)
    diverging = {"optimizer": "sgd", "learning_rate": 1e6, "weight_decay": 0}
    fitted = make_network(members=[diverging, {"hidden": []}, {}]).fit(task)
    diverged, linear, network = (record["weight"] for record in json.loads(fitted.details["members"]))
    assert fitted.status == "ok" and diverged == 0 and network > 0.9 and linear + network == pytest.approx(1)
    fitted = make_network(members=[diverging, diverging]).fit(task)
    assert fitted.status == "diverged" and np.isnan(fitted.predict(test.x)).all()


def test_without_validation_rows_every_row_is_trained_on():
    x, y = np.eye(40), np.random.default_rng(0).normal(size=40)
    task = FitTask(Subset(x, y, np.arange(40)), None, 0, Streams(0, 0))
    settings = make_network(members=[{}, {}], early_stopping=False, epochs=200)
    assert r2_score(y, settings.fit(task).predict(x)) > 0.99


def test_the_refit_stops_at_the_epoch_that_the_holdout_selects():
    task, test = make_task(lambda x, rng: rng.normal(size=len(x)), row_counts=(200, 1))
    stopped, complete = (
        make_network(members=[], early_stopping=flag).fit(replace(task, validation=None))
        for flag in (True, False)
    )
    assert stopped.details["epochs_run"] < complete.details["epochs_run"] / 4
    assert r2_score(test.y, stopped.predict(test.x)) > r2_score(test.y, complete.predict(test.x)) + 0.2


@pytest.mark.parametrize(
    "settings", [make_network(epochs=12), Boosting(learning_rate=0.5)], ids=["network", "boosting"]
)
def test_out_of_fold_predictions_remove_the_optimism_of_early_stopping(settings):
    gaps = []
    for seed in range(8):
        task, _ = make_task(
            lambda x, rng: x[:, 0] + 2 * rng.normal(size=len(x)), row_counts=(100, 24), seed=seed
        )
        fitted = settings.fit(replace(task, validation_folds=np.arange(24) % 4))
        x, y = task.validation.x, task.validation.y
        np.testing.assert_array_equal(fitted.predict(x), settings.fit(task).predict(x))
        gaps.append(
            r2_score(y, fitted.predict(x))
            - r2_score(y, select_held_out(fitted.out_of_fold, np.arange(24) % 4))
        )
    assert 0.01 < np.mean(gaps) < 0.3


@pytest.mark.parametrize("classes", [0, 2])
@pytest.mark.parametrize("settings", [make_network(epochs=30), Boosting()], ids=["network", "boosting"])
def test_sample_weights_enter_the_fit(settings, classes):
    task, test = make_task(lambda x, rng: np.arange(len(x)) % 2, classes)
    train, validation = (
        subset._replace(weights=0.4 + 1.2 * subset.y) for subset in (task.train, task.validation)
    )
    predictions = settings.fit(replace(task, train=train, validation=validation)).predict(test.x)
    assert (predictions[:, 1] if classes else predictions).mean() == pytest.approx(0.8, abs=0.05)


@pytest.mark.parametrize("classes", [0, 2])
@pytest.mark.parametrize(
    "settings",
    [make_network(epochs=4), NetworkModel(inputs="ranks", epochs=2), Boosting(trees=5)],
    ids=range(3),
)
def test_a_stored_predictor_predicts_the_same(settings, classes):
    task, test = make_task(compute_threshold_target, classes)
    predictor = settings.fit(task).predict
    stored = skops.io.dumps(predictor)
    loaded = skops.io.loads(stored, trusted=skops.io.get_untrusted_types(data=stored))
    np.testing.assert_array_equal(loaded(test.x), predictor(test.x))


def test_predictions_respect_a_floor_of_the_target_but_not_its_sample_maximum():
    task, _ = make_task(lambda x, rng: np.maximum(x[:, 0] + x[:, 1] + x[:, 2], 0))
    predictions = make_network().fit(task).predict(np.linspace(-6, 6, 200)[:, None] * [1, 1, 1, 0, 0, 0])
    assert predictions.min() >= 0 and predictions.max() > task.train.y.max()


@pytest.mark.parametrize("x", [np.zeros((4, 2)), np.eye(4)[:, :1], np.eye(4, dtype=np.uint8)], ids=range(3))
def test_degenerate_inputs_give_finite_predictions(x):
    subset = Subset(x, np.array([0, 1, 0, 1]), np.arange(4))
    for classes in (0, 2):
        fitted = make_network(epochs=4).fit(FitTask(subset, None, classes, Streams(0, 0)))
        assert fitted.status == "ok" and np.isfinite(fitted.predict(x)).all()


def test_a_key_that_is_set_applies_to_every_member():
    for row_count in (100, 100_000):
        members = make_network(hidden=[7]).get_member_settings(row_count).values()
        assert {member.hidden for member in members} == {(7,)}


def test_the_row_count_selects_the_members():
    settings = NetworkModel(members=[{"max_rows": 10}, {"min_rows": 10, "max_rows": 20}, {"min_rows": 30}])
    assert [list(settings.get_member_settings(count)) for count in (9, 10, 11, 30)] == [[0], [0, 1], [1], [2]]
    with pytest.raises(InputError, match="none applies to 25 training rows"):
        settings.get_member_settings(25)


def test_fixed_members_have_the_mean_weight_and_median_stopping_point_of_the_fits():
    settings = make_network(members=[{}, {"max_rows": 10}, {"hidden": [4]}], epochs=20, reference_rows=None)
    fits = [
        [
            {"member": 0, "weight": weight, "stop_fraction": fraction},
            {"member": 1, "weight": 1 - weight, "stop_fraction": 0.1},
        ]
        for weight, fraction in ((0.1, 0.2), (0.2, 0.25), (0.9, 1.0))
    ]
    task, _ = make_task(compute_smooth_target)
    fixed = settings.fix_members(fits)
    fitted = fixed.fit(replace(task, validation=None))
    assert not fixed.needs_validation() and fitted.details["epochs_run"] == 5
    assert fitted.predict.weights == pytest.approx([0.4, 0.6])


@pytest.mark.parametrize(
    ("member", "message_pattern"),
    [
        ({"bins": -1}, r"members\[1\].bins"),
        ({"inputs": "ranks"}, "same for all"),
        ({"member_weight": 1}, "all members or for none"),
    ],
)
def test_an_invalid_member_is_named(member, message_pattern):
    with pytest.raises(ValidationError, match=message_pattern):
        NetworkModel(members=[{}, member])
