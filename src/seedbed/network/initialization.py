"""Weight initialization."""

import numpy as np

from seedbed.network.architecture import Architecture, Examples
from seedbed.network.model import Network
from seedbed.network.settings import NetworkSettings

DEFAULT_INIT = {"sgd": "glorot", "adam": "glorot", "rprop": "normal", "lbfgs": "spread"}
SAMPLED_ROWS = 256


def initialize_network(
    settings: NetworkSettings, architecture: Architecture, data: Examples, rng: np.random.Generator
) -> Network:
    """Drawn in float64, so that a seed gives the same initial weights in both precisions."""
    method = DEFAULT_INIT[settings.optimizer] if settings.init == "auto" else settings.init
    network = Network(architecture, np.zeros(architecture.parameter_count))
    for weights, biases in zip(*architecture.split(network.parameters), strict=True):
        inputs, units = weights.shape
        if method == "he":
            weights[:] = rng.normal(0, (2 / inputs) ** 0.5, weights.shape)
        elif method == "normal":
            weights[:], biases[:] = rng.normal(size=weights.shape), rng.normal(size=units)
        elif method != "zeros":
            bound = (6 / (inputs + units)) ** 0.5
            weights[:] = rng.uniform(-bound, bound, weights.shape)
            biases[:] = rng.uniform(-bound, bound, units)
    network = network.astype(settings.dtype)
    if method == "spread":
        _initialize_from_data(network, data, rng)
    return network


def _initialize_from_data(network: Network, data: Examples, rng: np.random.Generator) -> None:
    """Put each hidden unit's kink on a random training row, and scale its sums to unit variance.

    A ReLU whose kink lies outside the data is dead or linear, and gradient descent does not recover it.
    """
    rows = data.x[rng.integers(len(data.x), size=SAMPLED_ROWS)]
    layer_inputs = rows * network.architecture.input_scale
    for index, (weights, biases) in enumerate(zip(network.weights[:-1], network.biases[:-1], strict=True)):
        with np.errstate(all="ignore"):  # inputs that are not finite are reported after the first step
            standard_deviation = (layer_inputs @ weights).std(axis=0)
            weights /= np.where(standard_deviation > 1e-6 * np.abs(layer_inputs).max(), standard_deviation, 1)
            kink_rows = layer_inputs[rng.integers(len(layer_inputs), size=len(biases))]
            biases[:] = -(kink_rows * weights.T).sum(axis=1)
        if index < len(network.sizes) - 3:  # another hidden layer follows
            layer_inputs = network.activations(rows)[index]
