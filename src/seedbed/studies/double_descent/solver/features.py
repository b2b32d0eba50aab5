"""Random features, drawn in fixed blocks so that the first p are the same however many follow."""

import math
from dataclasses import dataclass
from typing import Protocol

import numpy as np

BLOCK_SIZE = 256
_CHUNK_VALUES = 16_384  # the temporary arrays of a chunk stay in cache
# Taylor's series of sin(2 pi t) / t in t², from the highest power. It is exact to rounding for |t| <= 1/4.
_SINE_COEFFICIENTS = [
    (-1) ** k * math.tau ** (2 * k + 1) / math.factorial(2 * k + 1) for k in range(10, -1, -1)
]


class FeatureMap(Protocol):
    def draw_weights(self, block: int, inputs: int) -> np.ndarray:
        """A row for each of the block's features: a weight for each input, then an offset."""

    def activate(self, sums: np.ndarray) -> np.ndarray:
        """Turn weighted sums into features, in place."""


def append_ones(x: np.ndarray) -> np.ndarray:
    """Rows x inputs, and a last column of ones that multiplies each feature's offset."""
    return np.hstack([x, np.ones((len(x), 1))])


@dataclass(frozen=True)
class Relu:
    """max(0, w.x + b): a hidden layer that is never trained."""

    seed: int
    offset_scale: float = 0.5

    def draw_weights(self, block: int, inputs: int) -> np.ndarray:
        weights = _draw_normal(_create_generator(self.seed, block), inputs + 1, inputs**-0.5)
        weights[:, -1] *= self.offset_scale * inputs**0.5
        return weights

    def activate(self, sums: np.ndarray) -> np.ndarray:
        # numpy vectorizes the maximum with a row of zeros, but not with a single zero.
        return np.maximum(sums, np.zeros_like(sums[:1]), out=sums)


@dataclass(frozen=True)
class Fourier:
    """sqrt(2) cos(w.x + b). The mean product of two rows' features tends to a kernel of their distance d:

    exp(-d² / 2 bandwidth²) if it is `gaussian`, and exp(-d / bandwidth) if it is `laplace`.
    """

    seed: int
    bandwidth: float
    kernel: str = "gaussian"

    def draw_weights(self, block: int, inputs: int) -> np.ndarray:
        rng = _create_generator(self.seed, block)
        weights = _draw_normal(rng, inputs + 1, 1 / self.bandwidth)
        if self.kernel == "laplace":  # its spectrum is the multivariate Cauchy distribution
            weights /= np.abs(rng.standard_normal((BLOCK_SIZE, 1)))
        weights[:, -1] = rng.uniform(0, 2 * np.pi, BLOCK_SIZE)
        return weights

    def activate(self, sums: np.ndarray) -> np.ndarray:
        return np.multiply(apply_cosine(sums), 2**0.5, out=sums)


def apply_cosine(angles: np.ndarray) -> np.ndarray:
    """In place, on a matrix. The error is about the rounding error of the angle.

    numpy vectorizes the cosine only in single precision; in double precision a polynomial is faster.
    """
    if angles.dtype == np.float32:
        return np.cos(angles, out=angles)
    row_count = _CHUNK_VALUES // max(angles.shape[1], 1) + 1
    for start in range(0, len(angles), row_count):
        turns = angles[start : start + row_count]
        turns *= 1 / math.tau
        turns -= np.rint(turns)
        np.subtract(0.25, np.abs(turns, out=turns), out=turns)  # cos(2 pi t) = sin(2 pi (1/4 - |t|))
        squares = turns * turns
        series = _SINE_COEFFICIENTS[0] * squares
        for coefficient in _SINE_COEFFICIENTS[1:-1]:
            series += coefficient
            series *= squares
        series += _SINE_COEFFICIENTS[-1]
        turns *= series
    return angles


def compute_rms_distance(x: np.ndarray) -> float:
    """The rows' root mean square distance from their center: a bandwidth that needs no tuning."""
    return float(np.sqrt(x.var(axis=0).sum())) or 1.0


def _create_generator(seed: int, block: int) -> np.random.Generator:
    return np.random.Generator(np.random.SFC64([seed, block]))  # the fastest of numpy's sources


def _draw_normal(rng: np.random.Generator, columns: int, spread: float) -> np.ndarray:
    """A block of normal values by Box and Muller's method, which unlike numpy's vectorizes."""
    radius, angle = rng.random((2, BLOCK_SIZE // 2, columns), dtype=np.float32)
    radius = np.sqrt(-2 * spread**2 * np.log(1 - radius))
    angle *= 2 * np.pi
    return np.concatenate([radius * np.cos(angle), radius * np.sin(angle)], dtype=np.float64)
