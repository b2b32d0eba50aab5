"""Gradient descent on the mean squared error of a straight line, with every step kept."""

from itertools import product
from typing import Literal

from pydantic import Field, PositiveFloat, PositiveInt
lazy import numpy as np

from seedbed.errors import InputError
from seedbed.protocols.roles import DataReference
from seedbed.protocols.study_type import Catalog, FitConfiguration, StudyType, register_study_type
from seedbed.settings import OneOrMore, Settings
lazy from seedbed.preprocessing.encoding import Scaler
lazy from seedbed.preprocessing.supervised import load_supervised_dataset
lazy from seedbed.results.rows import Rows, Tables
lazy from seedbed.streams import Streams

START_SPREAD = 0.25


class Line(Settings):
    """Keys that all of a descent study's configurations share."""

    epochs: int = Field(30, ge=1, le=10_000)
    """Passes over the rows."""
    start: tuple[float, float] = (0.6, -0.3)
    """Intercept and slope at the start of repeat 0; the other repeats start near it."""
    offset: float = 1.5
    """Added to the standardized input, which makes the loss ill-conditioned."""


class DescentSpec(Line):
    seed: int
    data: DataReference
    learning_rate: float
    batch_size: int | Literal["full"]


def fit_descent(spec: DescentSpec, repeat: int) -> Tables:
    dataset, streams = load_supervised_dataset(spec.data), Streams(spec.seed, repeat)
    if dataset.classes or not dataset.is_plain_numbers:
        raise InputError(f"a descent study needs numbers only, which '{spec.data.dataset}' does not have")
    x, y = (Scaler.fit(values, "standard").transform(values) for values in (dataset.inputs[:, 0], dataset.y))
    x = x + spec.offset
    start = spec.start + (streams.rng("start").normal(0, START_SPREAD, 2) if repeat else np.zeros(2))
    batches = _draw_batches(len(y), spec, streams.rng("order"))
    path = run_gradient_descent(x, y, start, spec.learning_rate, batches)
    losses = _compute_loss(x, y, path[:, 0], path[:, 1])
    slope, intercept = np.polyfit(x, y, 1)
    run = {
        "best_intercept": intercept,
        "best_slope": slope,
        "best_loss": float(_compute_loss(x, y, intercept, slope)),
        # Beyond 2 / (the Hessian's largest eigenvalue), each step overshoots by more than the last.
        "critical_rate": 1 / np.linalg.eigvalsh([[1, x.mean()], [x.mean(), np.mean(x**2)]])[-1],
    }
    if not losses[-1] <= losses[0]:
        run |= {"status": "diverged", "reason": "the final loss exceeds the initial loss"}
    steps = np.arange(len(path))
    epochs = steps * spec.epochs / len(batches)
    return {
        "runs": [run],
        "paths": [
            {"step": steps, "epoch": epochs, "intercept": path[:, 0], "slope": path[:, 1], "loss": losses}
        ],
        "surface": [_compute_surface(x, y, np.array([intercept, slope]), start)] if repeat == 0 else [],
    }


def run_gradient_descent(
    x: np.ndarray, y: np.ndarray, start: np.ndarray, rate: float, batches: list[np.ndarray]
) -> np.ndarray:
    """Intercept and slope at the start and after each batch."""
    path = [start]
    for rows in batches:
        intercept, slope = path[-1]
        with np.errstate(over="ignore", invalid="ignore"):  # too large a `rate` diverges
            residuals = intercept + slope * x[rows] - y[rows]
            gradient = 2 / len(rows) * np.array([residuals.sum(), residuals @ x[rows]])
            path.append(path[-1] - rate * gradient)
    return np.array(path)


def _draw_batches(rows: int, spec: DescentSpec, rng: np.random.Generator) -> list[np.ndarray]:
    size = rows if spec.batch_size == "full" else spec.batch_size
    return [
        batch
        for _ in range(spec.epochs)
        for batch in np.split(rng.permutation(rows), range(size, rows, size))
    ]


def _compute_loss(x: np.ndarray, y: np.ndarray, intercept: np.ndarray, slope: np.ndarray) -> np.ndarray:
    """The mean squared error from the data's moments, for any number of lines at once."""
    centered_loss = y.var() - 2 * slope * np.cov(x, y, bias=True)[0, 1] + slope**2 * x.var()
    return centered_loss + (y.mean() - intercept - slope * x.mean()) ** 2


def _compute_surface(x: np.ndarray, y: np.ndarray, best: np.ndarray, start: np.ndarray) -> Rows:
    half_width = 1.6 * np.abs(start - best).max()
    intercept, slope = (
        grid.ravel() for grid in np.meshgrid(*np.linspace(best - half_width, best + half_width, 81).T)
    )
    return {"intercept": intercept, "slope": slope, "loss": _compute_loss(x, y, intercept, slope)}


@register_study_type("descent")
class Descent(Line, StudyType):
    """Follows intercept and slope step by step as the trainer's gradient fits a line to one input."""

    dataset: str
    """A regression data set; its first input is used."""
    learning_rates: OneOrMore[PositiveFloat]
    """One path for each."""
    batch_sizes: OneOrMore[PositiveInt | Literal["full"]] = ("full",)
    """One path for each."""

    def count_fits(self, where: str, catalog: Catalog) -> tuple[int, int]:
        count = len(self.learning_rates) * len(self.batch_sizes)
        return count, count

    def build_configurations(self, where: str, catalog: Catalog) -> list[FitConfiguration]:
        data, line = (
            catalog.get_data_reference(where, self.dataset),
            self.model_dump(include=set(Line.model_fields)),
        )
        for key in ("weight", "transform"):
            if value := getattr(data, key):
                raise InputError(f"{where}.dataset: a descent study cannot use {key}='{value}'")
        configurations = []
        for rate, size in product(self.learning_rates, self.batch_sizes):
            swept = {"learning_rate": rate, "batch_size": size}
            labels = {"dataset": data.dataset, "target": data.target, "model": "line"} | swept
            spec = DescentSpec(seed=catalog.seed, data=data, **line, **swept)
            configurations.append(FitConfiguration(labels, fit_descent, spec, dataset=data.dataset))
        return configurations

    def get_table_names(self) -> list[str]:
        return ["runs", "paths", "surface"]

    def get_summary_names(self) -> list[str]:
        return []

    def get_default_figures(self) -> list[str]:
        return ["descent_paths"]
