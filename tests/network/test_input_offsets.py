import numpy as np
import pytest

from seedbed.network import training
from seedbed.network.input_offsets import find_input_offsets
from seedbed.network.settings import NetworkSettings
from seedbed.network.training import Examples, Seeds, train

LAYER = {"vectors": 8, "batch": 48, "input_dropout": 0.0}


def make_indicators(rows=400, columns=40):
    """Standardized, so that none is zero."""
    x = np.random.default_rng(0).random((rows, columns)) < np.resize([0.1, 0.9], columns)
    return (x - x.mean(axis=0)) / x.std(axis=0)


def test_offsets_are_the_modes_of_indicators_and_zero_for_continuous_columns():
    x = make_indicators()
    x[:, :3] = np.random.default_rng(1).normal(size=(len(x), 3))
    expected = [0, 0, 0, *np.median(x[:, 3:], axis=0)]
    np.testing.assert_array_equal(find_input_offsets(x, **LAYER), expected)


@pytest.mark.parametrize("changes", [{"vectors": 2}, {"batch": 4}, {"input_dropout": 0.5}], ids=str)
def test_a_layer_that_would_not_gain_has_no_offsets(changes):
    assert find_input_offsets(make_indicators(), **LAYER | changes) is None


@pytest.mark.parametrize("density", [0.1, 1.0])
def test_continuous_inputs_have_no_offsets(density):
    random = np.random.default_rng(0)
    x = random.normal(size=(400, 40)) * (random.random((400, 40)) < density)
    assert find_input_offsets(x, **LAYER) is None


@pytest.mark.parametrize(
    "changes", [{}, {"batch_size": "full"}, {"optimizer": "sgd"}, {"input_dropout": 0.1}], ids=str
)
def test_offsets_change_only_the_rounding_of_a_fit(monkeypatch, changes):
    x, found_offsets = make_indicators(), []
    data, validation = Examples(x, x[:, 0] * x[:, 1]), Examples(x[:70] + 1, x[:70, 0])
    defaults = {"hidden": (64,), "activation": "tanh", "batch_size": 48, "epochs": 20, "dtype": "float64"}

    def record_offsets(*arguments, **options):
        found_offsets.append(find_input_offsets(*arguments, **options))
        return found_offsets[-1]

    def fit_with(find):
        monkeypatch.setattr(training, "find_input_offsets", find)
        settings, watch = NetworkSettings(**defaults | changes), {"validation": validation}
        return train(settings, data, classes=0, seeds=Seeds(0, 1, 2), watch=watch, input_scale=0.3)

    actual, expected = fit_with(record_offsets), fit_with(lambda *_, **__: None)
    assert found_offsets[0].any()
    np.testing.assert_allclose(actual.network.parameters, expected.network.parameters, rtol=0, atol=1e-12)
    np.testing.assert_allclose(
        actual.curves["validation"]["loss"], expected.curves["validation"]["loss"], 1e-12
    )
