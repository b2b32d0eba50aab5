"""The kernels against numpy, in every layout and for every vector width, whatever the planner prefers."""

import math
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import special

from seedbed.network import compiling, model, training
from seedbed.network.architecture import Examples
from seedbed.network.kernels.loading import Kernels, Target, get_host_target
from seedbed.network.memory_plan import MemoryPlan, round_up
from seedbed.network.model import Network
from seedbed.network.settings import NetworkSettings
from seedbed.network.workspace import Workspace

OTHER_WIDTH = 32 if get_host_target().vector_bytes == 64 else 64  # AVX2 and AVX-512 have their own tiles
BUILDS = {
    "float32": ("float32", get_host_target()),
    "float64": ("float64", get_host_target()),
    "any CPU": ("float32", Target("generic", "", 16)),
    "another width": ("float32", get_host_target()._replace(vector_bytes=OTHER_WIDTH)),
}
SIZES = st.integers(1, 20) | st.integers(21, 140) | st.sampled_from([128, 257, 300, 530])
CANARY = 0xFF  # bytes that read as NaN


@pytest.fixture(scope="module", params=BUILDS)
def kernels(request):
    dtype, target = BUILDS[request.param]
    return Kernels(compiling.get_machine_code(dtype, target), dtype, target)


class GuardedWorkspace(Workspace):
    """Puts canary bytes after every array, to detect out-of-bounds writes."""

    def __init__(self, *arguments):
        self.canaries = []
        super().__init__(*arguments)

    def allocate_zeros(self, count, dtype=None):
        extra = 512 // np.dtype(dtype or self.dtype).itemsize
        array, address = super().allocate_zeros(count + extra, dtype)
        self.canaries.append(array[count:].view(np.uint8))
        self.canaries[-1][:] = CANARY
        return array[:count], address


def round_to_sixteenths(values):
    return np.round(16 * values) / 16


@settings(max_examples=400, derandomize=True, deadline=None, database=None)
@given(st.data())
def test_passes_match_numpy(kernels, backpropagate_reference, data):
    sizes, rows = data.draw(st.lists(SIZES, min_size=2, max_size=4)), data.draw(SIZES)
    random = np.random.default_rng(data.draw(st.integers(0, 1000)))
    sparse, listed, has_offsets, pixels = random.random(4) < [0.3 * (len(sizes) > 2), 0.5, 0.5, 0.4]
    by_unit = [*(random.random(len(sizes) - 1) < 0.4), True]
    if sparse:
        by_unit[:2] = False, False
    capacity = round_up(data.draw(SIZES), kernels.lanes)
    plan = MemoryPlan(capacity, bool(sparse), tuple(by_unit), max_masked_cost=random.choice([0, 1, 100]))

    x = (
        random.integers(1, 256, (rows, sizes[0]), np.uint8)
        if pixels
        else random.normal(size=(rows, sizes[0]))
    )
    x *= random.random(x.shape) < random.choice([0.02, 0.3, 1])
    y = random.normal(size=(rows, sizes[-1]))
    activation = random.choice(["tanh", "sigmoid", "identity", "relu", "relu", "step", "squareplus"])
    network = Network.from_layers(
        NetworkSettings(activation=activation, dtype=kernels.dtype.name),
        [random.normal(0, max(shape) ** -0.5, shape) for shape in pairwise(sizes)],
        [random.normal(size=units) for units in sizes[1:]],
        input_scale=1 / 256 if pixels else 1.0,
    )
    if activation in ("relu", "step"):  # sixteenths add up exactly, so no sum lands on the wrong side of 0
        x, network = (
            x if pixels else round_to_sixteenths(x),
            network.with_parameters(round_to_sixteenths(network.parameters)),
        )
    if has_offsets and not (sparse or by_unit[0] or by_unit[1]):
        plan = plan._replace(input_offsets=x[0])
    workspace = GuardedWorkspace(network.architecture, kernels, plan)
    workspace.set_parameters(network.parameters)
    table = workspace.make_table(Examples(x, y))
    if sparse and listed:
        workspace.list_nonzeros(table, density=random.choice([0.0, 1.0]))

    activations, loss, gradient = backpropagate_reference(network, x, y)
    tolerance = 100 * float(np.finfo(kernels.dtype).eps)
    for _ in range(2):  # nothing that the first pass leaves behind may matter
        assert workspace.evaluate(table, with_gradient=True)[0] == pytest.approx(loss, tolerance, tolerance)
        actual = workspace.remove_padding(workspace.gradient)
        np.testing.assert_allclose(actual, gradient, rtol=0, atol=tolerance * max(1, np.abs(gradient).max()))
        assert np.count_nonzero(workspace.gradient) == np.count_nonzero(actual), "the padding must stay zero"
        for layer, expected in zip(workspace.compute_activations(x, 0), activations, strict=True):
            np.testing.assert_allclose(layer, expected, rtol=0, atol=tolerance)
    assert all((canary == CANARY).all() for canary in workspace.canaries)


def test_large_layers_match_numpy(kernels, backpropagate_reference, monkeypatch):
    monkeypatch.setattr(model, "load_kernels", lambda dtype: kernels)
    monkeypatch.setattr(model, "Workspace", GuardedWorkspace)
    random, sizes = np.random.default_rng(0), (611, 520, 333, 2)
    network = Network.from_layers(
        NetworkSettings(activation="tanh", dtype=kernels.dtype.name),
        [random.normal(0, 0.04, shape) for shape in pairwise(sizes)],
        [random.normal(size=units) for units in sizes[1:]],
    )
    x, y = random.normal(size=(300, 611)), random.normal(size=(300, 2))
    expected = backpropagate_reference(network, x, y)[2]
    tolerance = 30 * np.finfo(kernels.dtype).eps
    np.testing.assert_allclose(network.gradient(x, y)[1].parameters, expected, rtol=0, atol=tolerance)


@pytest.mark.parametrize("activation", ["relu", "sigmoid", "tanh", "squareplus"])
@pytest.mark.parametrize("density", [0.1, 1.0])
def test_dropout_does_not_depend_on_the_memory_plan(kernels, monkeypatch, activation, density):
    monkeypatch.setattr(training, "load_kernels", lambda dtype: kernels)
    random, workspaces = np.random.default_rng(0), []
    x = random.normal(size=(90, 75)) * (random.random((90, 75)) < density)
    data = Examples(x, random.normal(size=90))
    network_settings = NetworkSettings(
        hidden=(67, 300),
        activation=activation,
        optimizer="sgd",
        learning_rate=0.01,
        batch_size=50,
        epochs=2,
        dropout=0.3,
        input_dropout=0.2,
        dtype=kernels.dtype.name,
    )

    def make_workspace(*arguments):
        workspaces.append(GuardedWorkspace(*arguments))
        return workspaces[-1]

    def fit(plan):
        monkeypatch.setattr(training, "make_memory_plan", lambda *_, **__: plan)
        return training.train(
            network_settings, data, classes=0, seeds=training.Seeds(0, 1, 2)
        ).network.parameters

    monkeypatch.setattr(training, "Workspace", make_workspace)
    expected = fit(MemoryPlan(64, False, (False, False, False, True), max_masked_cost=0))
    for plan in [
        MemoryPlan(32, False, (False, True, True, True)),
        MemoryPlan(32, True, (False, False, True, True)),
        MemoryPlan(64, True, (False, False, False, True), max_masked_cost=100),
        MemoryPlan(32, False, (False, False, False, True), max_masked_cost=100, input_offsets=x[0]),
    ]:
        np.testing.assert_allclose(fit(plan), expected, rtol=0, atol=10 * np.finfo(kernels.dtype).eps)
    assert all((canary == CANARY).all() for workspace in workspaces for canary in workspace.canaries)


@pytest.fixture
def one_unit(kernels, monkeypatch):
    """Builds a network whose only hidden unit passes its input to the activation unchanged."""
    monkeypatch.setattr(model, "load_kernels", lambda dtype: kernels)

    def build(activation):
        network_settings = NetworkSettings(activation=activation, dtype=kernels.dtype.name)
        return Network.from_layers(network_settings, [[[1.0]], [[1.0]]], [[0.0], [0.0]])

    return build


def get_max_relative_error(actual, exact):
    """Relative, in units of the machine epsilon."""
    return np.abs(actual.ravel() / exact.ravel() - 1).max() / np.finfo(actual.dtype).eps


def test_exp_is_within_two_epsilons_over_its_whole_range(kernels, one_unit):
    # Far to the left the sigmoid is exp itself; nearer zero it adds one sum and one division.
    lowest = math.ceil(math.log(np.finfo(kernels.dtype).tiny))
    z = np.linspace(lowest, 40, 1_000_003, dtype=kernels.dtype)[:, None]
    exact = 1 / (1 + np.exp(-z.astype(np.longdouble)))
    assert get_max_relative_error(one_unit("sigmoid").activations(z)[0], exact) < 2


def test_tanh_is_within_three_epsilons_even_near_zero(kernels, one_unit):
    z = np.geomspace(1e-30, 1e30, 500_000, dtype=kernels.dtype)
    z = np.concatenate([z, -z])[:, None]
    assert get_max_relative_error(one_unit("tanh").activations(z)[0], np.tanh(z.astype(np.longdouble))) < 3


@pytest.mark.parametrize("activation", ["relu", "sigmoid", "tanh"])
def test_activations_survive_extremes_and_keep_nan(one_unit, activation):
    z = np.array([-1e38, -1000, 0, 1000, 1e38, np.nan])
    exact = {"relu": np.maximum(z, 0), "sigmoid": special.expit(z), "tanh": np.tanh(z)}[activation]
    np.testing.assert_allclose(one_unit(activation).activations(z[:, None])[0][:, 0], exact, 1e-6, 1e-37)


def test_log_is_within_two_epsilons(kernels, one_unit):
    network_settings = NetworkSettings(dtype=kernels.dtype.name)
    for classes in range(3, 200):  # equal outputs make the loss log(classes)
        network = Network.from_layers(
            network_settings, [np.zeros((1, classes))], [np.zeros(classes)], classes=classes
        )
        loss = network.loss(np.zeros((1, 1)), np.array([0]))
        assert loss == pytest.approx(math.log(classes), rel=2 * float(np.finfo(kernels.dtype).eps), abs=0)


def test_the_treatment_of_denormals_is_restored(one_unit):
    one_unit("relu").predict(np.ones((1, 1)))
    assert (np.array([1e-308]) / 1000)[0] > 0
