"""Functions shared by the diagnostics of a network's internals."""

import numpy as np

from seedbed.models.fitting import convert_to_fit_scale
from seedbed.models.network import NetworkModel
from seedbed.network.initialization import initialize_network
from seedbed.network.model import Network
from seedbed.network.training import Examples
from seedbed.protocols.diagnostic import Trial


def get_trained_network(trial: Trial) -> Network:
    assert trial.fitted.network is not None, "the diagnostic must require 'plain_network'"
    return trial.fitted.network


def get_network_stages(trial: Trial) -> dict[str, Network]:
    """The network before its first update ("start") and after its last ("end")."""
    assert isinstance(trial.settings, NetworkModel)
    trained, examples = get_trained_network(trial), Examples(*get_training_rows(trial))
    initial = initialize_network(
        trial.settings, trained.architecture, examples, trial.task.streams.rng("start")
    )
    return {"start": initial, "end": trained}


def get_training_rows(trial: Trial, max_rows: int | None = None) -> tuple[np.ndarray, np.ndarray]:
    """Inputs and targets as the trainer received them."""
    assert isinstance(trial.settings, NetworkModel)
    task = convert_to_fit_scale(trial.task)
    return task.train.x[:max_rows], trial.settings.fit_target_scaler(task).transform(task.train.y[:max_rows])


def get_class_names(trial: Trial, is_output_layer: bool) -> list[str] | None:
    """The `class_name` column of one layer's units."""
    return list(trial.dataset.classes) if is_output_layer else None


def compute_directional_derivative(
    network: Network, x: np.ndarray, y: np.ndarray, direction: np.ndarray, step: float
) -> float:
    """Of the loss, by central differences and so independently of backpropagation."""
    forward, backward = (
        network.with_parameters(network.parameters + offset * direction).loss(x, y)
        for offset in (step, -step)
    )
    return (forward - backward) / (2 * step)


def get_weight_indices(network: Network) -> list[np.ndarray]:
    """For each layer, the indices of its weights in the flat parameter vector."""
    indexed = network.astype("float64").with_parameters(np.arange(network.parameters.size, dtype=np.float64))
    return [layer.ravel().astype(np.intp) for layer in indexed.weights]
