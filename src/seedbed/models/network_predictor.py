"""A fitted network model. It holds only arrays and plain values, so that it can be stored."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from seedbed.network.model import Network
from seedbed.preprocessing.encoding import Scaler, convert_to_float
lazy from seedbed.models.residual_correction import ResidualPredictor, add_residuals

BLOCK_ROWS = 4096  # the embedded inputs of a block stay in cache

type Transform = Callable[[np.ndarray], np.ndarray] | None


def apply_transform(transform: Transform, x: np.ndarray) -> np.ndarray:
    return x if transform is None else transform(x)


def convert_outputs(outputs: np.ndarray, classes: int, target_scaler: Scaler) -> np.ndarray:
    """A network's outputs as class probabilities, or as a vector in the target's units."""
    return outputs if classes else target_scaler.inverse_transform(outputs[:, 0])


@dataclass(frozen=True)
class MemberPredictor:
    """The mean output of networks that differ only in their seeds, from scaled inputs."""

    embedding: Transform
    networks: list[Network]

    def __call__(self, x: np.ndarray) -> np.ndarray:
        if self.embedding is None or len(x) <= BLOCK_ROWS:
            return self._predict_block(x)
        blocks = np.split(x, range(BLOCK_ROWS, len(x), BLOCK_ROWS))
        return np.concatenate([self._predict_block(block) for block in blocks])

    def _predict_block(self, x: np.ndarray) -> np.ndarray:
        return self.predict_embedded(apply_transform(self.embedding, x))

    def predict_embedded(self, x: np.ndarray) -> np.ndarray:
        first, *others = (network.predict(x) for network in self.networks)
        return sum(others, first) / len(self.networks)


@dataclass(frozen=True)
class NetworkPredictor:
    """The members' weighted mean and its correction, as class probabilities or in the target's units."""

    scaler: Transform
    members: list[MemberPredictor]
    weights: list[float]
    classes: int
    target_scaler: Scaler
    target_bounds: tuple[float, float] = (-np.inf, np.inf)
    residuals: ResidualPredictor | None = None
    correction_weight: float = 0.0

    def __call__(self, x: np.ndarray) -> np.ndarray:
        x = apply_transform(self.scaler, x)
        outputs = self.compute_mean_outputs(x)
        if self.residuals is not None:
            corrected = add_residuals(outputs, self.residuals(convert_to_float(x)), self.classes)
            outputs = (1 - self.correction_weight) * outputs + self.correction_weight * corrected
        predictions = convert_outputs(outputs, self.classes, self.target_scaler)
        return predictions if self.classes else predictions.clip(*self.target_bounds)

    def compute_mean_outputs(self, scaled_x: np.ndarray) -> np.ndarray:
        first, *others = (
            weight * member(scaled_x) for member, weight in zip(self.members, self.weights, strict=True)
        )
        return sum(others, first)
