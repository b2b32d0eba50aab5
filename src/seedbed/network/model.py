"""A network as a value: its weights, and what can be computed from them."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Self

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from seedbed.errors import InputError
from seedbed.network.architecture import Architecture, Examples
from seedbed.network.compiling import PRECISIONS, load_kernels
from seedbed.network.memory_plan import estimate_density, make_memory_plan
from seedbed.network.settings import NetworkSettings
from seedbed.network.workspace import Workspace

PREDICTION_BATCH_SIZE = 256  # fixed, so that a row's rounding does not depend on the other rows
MAX_SKIPPED_DENSITY = 0.4  # likewise, zeros are skipped only in long tables that are sparser than this


@dataclass(frozen=True, eq=False)
class Network:
    architecture: Architecture
    parameters: np.ndarray  # layer by layer: the weights, input by input, and then the biases

    def __post_init__(self) -> None:
        count = self.architecture.parameter_count
        if self.parameters.shape != (count,) or self.parameters.dtype.char not in "fd":
            actual = f"{self.parameters.dtype} of shape {self.parameters.shape}"
            raise InputError(f"parameters must be float32 or float64 of shape ({count},), got {actual}")

    @classmethod
    def from_layers(
        cls,
        settings: NetworkSettings,
        weights: Sequence[ArrayLike],
        biases: Sequence[ArrayLike],
        *,
        classes: int = 0,
        input_scale: float = 1.0,
    ) -> Self:
        """The sizes come from the weights (inputs x units); the functions and precision from the settings."""
        shapes = [np.shape(layer) for layer in weights]
        if not shapes or any(len(shape) != 2 for shape in shapes):
            raise InputError(f"weights must be a list of matrices (inputs x units), got shapes {shapes}")
        sizes = (shapes[0][0], *(units for _, units in shapes))
        if shapes != list(pairwise(sizes)) or [np.shape(b) for b in biases] != [(n,) for n in sizes[1:]]:
            raise InputError(f"weights of shapes {shapes} and biases do not match the layer sizes {sizes}")
        parts = [np.ravel(part) for layer in zip(weights, biases, strict=True) for part in layer]
        architecture = Architecture.from_settings(settings, sizes, classes, input_scale)
        return cls(architecture, np.concatenate(parts).astype(settings.dtype))

    @property
    def sizes(self) -> tuple[int, ...]:
        return self.architecture.sizes

    @property
    def weights(self) -> list[np.ndarray]:
        """Inputs x units for each layer; views of `parameters`."""
        return self.architecture.split(self.parameters)[0]

    @property
    def biases(self) -> list[np.ndarray]:
        return self.architecture.split(self.parameters)[1]

    def with_parameters(self, flat: ArrayLike) -> Self:
        return type(self)(self.architecture, np.array(flat, self.parameters.dtype))

    def astype(self, dtype: DTypeLike) -> Self:
        return type(self)(self.architecture, self.parameters.astype(dtype))

    def predict(self, x: np.ndarray) -> np.ndarray:
        """Rows x outputs; for classes, one column per class."""
        x = self.architecture.validate_inputs(x)
        return self._compute_outputs(self._make_workspace(x), x)

    def predict_checkpoints(self, checkpoints: Iterable[Network], x: np.ndarray) -> Iterator[np.ndarray]:
        """`predict` for networks of this architecture. One workspace costs more than a small prediction."""
        x = self.architecture.validate_inputs(x)
        workspace = self._make_workspace(x)
        for checkpoint in checkpoints:
            workspace.set_parameters(checkpoint.parameters)
            yield self._compute_outputs(workspace, x)

    def activations(self, x: np.ndarray) -> list[np.ndarray]:
        """Rows x units for each layer, the output last."""
        x = self.architecture.validate_inputs(x)
        return self._make_workspace(x).compute_activations(x, first_layer=0)

    def loss(self, x: np.ndarray, y: np.ndarray, weights: np.ndarray | None = None) -> float:
        """The mean over the rows, without any penalty."""
        examples = self.architecture.validate_examples(Examples(x, y, weights))
        workspace = self._make_workspace(examples.x)
        return workspace.evaluate(workspace.make_table(examples))[0]

    def gradient(self, x: np.ndarray, y: np.ndarray, weights: np.ndarray | None = None) -> tuple[float, Self]:
        """The loss, and its derivative by each parameter in the shape of this network."""
        examples = self.architecture.validate_examples(Examples(x, y, weights))
        workspace = self._make_workspace(examples.x)
        loss, _ = workspace.evaluate(workspace.make_table(examples), with_gradient=True)
        return loss, type(self)(self.architecture, workspace.remove_padding(workspace.gradient))

    def _compute_outputs(self, workspace: Workspace, x: np.ndarray) -> np.ndarray:
        (outputs,) = workspace.compute_activations(x, first_layer=len(self.sizes) - 2)
        return np.hstack([1 - outputs, outputs]) if self.architecture.classes > self.sizes[-1] else outputs

    def _make_workspace(self, x: np.ndarray) -> Workspace:
        kernels = load_kernels(PRECISIONS[self.parameters.itemsize == 8])
        density = estimate_density(x) if len(x) >= 4 * PREDICTION_BATCH_SIZE else 1.0
        plan = make_memory_plan(
            self.sizes, kernels.lanes, batch=PREDICTION_BATCH_SIZE, rows=len(x), density=density
        )
        if density > MAX_SKIPPED_DENSITY:
            plan = plan._replace(max_masked_cost=0.0)
        workspace = Workspace(self.architecture, kernels, plan)
        workspace.set_parameters(self.parameters)
        return workspace
