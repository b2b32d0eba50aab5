import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pydantic import TypeAdapter, ValidationError
from sklearn import metrics as reference

from seedbed.errors import InputError
from seedbed.metrics.margins import MarginSetting, resolve_margin
from seedbed.metrics.scoring import compute_block_scores, compute_score, compute_scores
from seedbed.protocols.metric import METRICS, Metric, register_metric

seeds = st.integers(0, 2**32)
quick = settings(max_examples=25, derandomize=True, deadline=None)


def draw_weights(rng, row_count):
    """Some are zero, but not the first four, which cover every class."""
    return rng.exponential(size=row_count) * ((rng.random(row_count) > 0.2) | (np.arange(row_count) < 4))


@quick
@given(seeds, st.sampled_from([2, 4]), st.booleans())
def test_classification_metrics_equal_scikit_learn_with_ties(seed, classes, is_weighted):
    rng = np.random.default_rng(seed)
    y = np.append(np.arange(classes), rng.integers(classes, size=40))
    outputs = rng.dirichlet(np.ones(classes), 6)[rng.integers(6, size=len(y))]
    weights = draw_weights(rng, len(y)) if is_weighted else None
    labels, probabilities = outputs.argmax(axis=1), outputs[:, 1] if classes == 2 else outputs
    options = {"sample_weight": weights}
    expected = {
        "accuracy": reference.accuracy_score(y, labels, **options),
        "error": reference.zero_one_loss(y, labels, **options),
        "balanced_accuracy": reference.balanced_accuracy_score(y, labels, **options),
        "f1": reference.f1_score(y, labels, average="binary" if classes == 2 else "macro", **options),
        "mcc": reference.matthews_corrcoef(y, labels, **options),
        "log_loss": reference.log_loss(y, outputs, **options),
        "roc_auc": reference.roc_auc_score(y, probabilities, multi_class="ovr", **options),
        "brier": reference.brier_score_loss(y, probabilities, **options),
    }
    if classes == 2:
        expected["average_precision"] = reference.average_precision_score(y, probabilities, **options)
    assert compute_scores(y, outputs, classes, weights, expected) == pytest.approx(expected, abs=1e-7)


@quick
@given(seeds, st.booleans())
def test_regression_metrics_equal_scikit_learn(seed, is_weighted):
    rng = np.random.default_rng(seed)
    y, predictions = rng.lognormal(size=(2, 30))
    weights = draw_weights(rng, len(y)) if is_weighted else None
    functions = {
        "rmse": reference.root_mean_squared_error,
        "mae": reference.mean_absolute_error,
        "r2": reference.r2_score,
        "rmsle": reference.root_mean_squared_log_error,
        "mape": reference.mean_absolute_percentage_error,
    }
    expected = {name: function(y, predictions, sample_weight=weights) for name, function in functions.items()}
    assert compute_scores(y, predictions, 0, weights, functions) == pytest.approx(expected)


def test_optional_metrics_are_computed_on_request_where_they_apply():
    y, outputs = np.arange(3), np.eye(3)
    assert list(compute_scores(y, outputs, 3)) == ["accuracy", "error", "log_loss"]
    assert list(compute_scores(y, outputs, 3, metrics=["roc_auc", "mape"]))[3:] == ["roc_auc"]


@pytest.mark.parametrize(
    ("metric", "y", "predictions", "weights"),
    [
        ("roc_auc", [1, 1], [[0.2, 0.8], [0.6, 0.4]], None),
        ("roc_auc", [0, 1], [[0.2, 0.8], [0.6, 0.4]], np.array([0.0, 1])),
        ("f1", [0, 0], [[0.9, 0.1], [0.6, 0.4]], None),
        ("mape", [0, 1], [1, 1], None),
        ("rmsle", [-2, 1], [1, 1], None),
        ("r2", [0.1, 0.1, 0.1], [1, 2, 3], None),
        ("rmse", [0, 1], [1, 1], np.zeros(2)),
        ("rmse", [0, 1], [1, np.inf], None),
    ],
)
def test_undefined_scores_are_nan(metric, y, predictions, weights):
    assert np.isnan(compute_score(metric, np.array(y), np.array(predictions), weights))


def test_rmsle_clips_negative_predictions():
    assert compute_score("rmsle", np.array([np.e - 1]), np.array([-5.0])) == pytest.approx(1)


def test_a_user_metric_receives_the_weights_or_rejects_them():
    y, predictions, weights = np.array([0.0, 0, 0]), np.array([1.0, 2, 9]), np.array([1.0, 1, 5])
    median = Metric("median", reference.median_absolute_error, "median", ("regression",), False)
    assert (median.score(y, predictions), median.score(y, predictions, weights)) == (2, 9)
    maximum = Metric("maximum", reference.max_error, "maximum", ("regression",), False)
    assert maximum.score(y, predictions) == 9
    with pytest.raises(InputError, match="'maximum' has no parameter `weights`"):
        maximum.score(y, predictions, weights)
    with pytest.raises(InputError, match="tasks='regression'"):
        register_metric("mine", tasks="regression", higher_is_better=True)


@pytest.mark.parametrize(
    ("setting", "metric", "baseline_score", "expected"),
    [
        (None, "rmse", 5, 0.15),
        (None, "roc_auc", 0.8, 0.01),
        (None, "accuracy", 0.8, 0.01),
        (None, "error", 0.2, 0.01),
        (None, "log_loss", 0.5, 0.015),
        (0.4, "rmse", 5, 0.4),
        ("10%", "rmse", 5, 0.5),
        ("2%", "accuracy", 0.5, 0.02),
    ],
)
def test_margins(setting, metric, baseline_score, expected):
    setting = TypeAdapter(MarginSetting).validate_python(setting)
    assert resolve_margin(setting, METRICS[metric], baseline_score) == pytest.approx(expected)


@pytest.mark.parametrize("setting", [0, -1, "wide", "nan", True, [1], {"rsme": 1}, {"rmse": "0%"}])
def test_invalid_margins_are_rejected(setting):
    with pytest.raises(ValidationError, match=r"positive number|unknown metric"):
        TypeAdapter(MarginSetting).validate_python(setting)


def test_a_threshold_changes_only_the_metrics_of_labels():
    y, positive = np.array([0, 0, 1, 1]), np.array([0.1, 0.3, 0.2, 0.4])
    scores = compute_scores(y, np.column_stack([1 - positive, positive]), 2, metrics=["f1"], threshold=0.2)
    assert scores["f1"] == pytest.approx(reference.f1_score(y, positive >= 0.2))
    assert scores["log_loss"] == pytest.approx(reference.log_loss(y, positive))


@quick
@given(seeds, st.sampled_from([0, 2, 4]), st.booleans(), st.sampled_from([0.5, 0.3]), st.booleans())
def test_block_scores_equal_scores_of_each_block_and_its_complement(
    seed, classes, is_weighted, threshold, has_nan
):
    rng = np.random.default_rng(seed)
    y = rng.integers(classes or 30, size=60)
    predictions = rng.dirichlet(np.ones(classes), 60) if classes else y + rng.normal(size=60)
    predictions[0] *= np.nan if has_nan else 1
    weights, blocks = rng.exponential(size=60) if is_weighted else None, rng.permutation(60) % 7
    actual = compute_block_scores(y, predictions, classes, weights, blocks, METRICS, threshold)
    assert len(actual) == 7
    for index, pair in enumerate(actual):
        for scores, mask in zip(pair, (blocks == index, blocks != index), strict=True):
            subset_weights = weights[mask] if is_weighted else None
            expected = compute_scores(y[mask], predictions[mask], classes, subset_weights, METRICS, threshold)
            assert list(scores) == list(expected)
            assert scores == pytest.approx(expected, nan_ok=True, rel=1e-12, abs=1e-14)
