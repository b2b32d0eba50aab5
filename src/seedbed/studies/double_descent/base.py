"""What the studies of least squares on random features have in common."""

import math
from itertools import product
from typing import Any, ClassVar, Literal, NamedTuple

from pydantic import Field, NonNegativeFloat, PositiveFloat, PositiveInt

from seedbed.errors import InputError
from seedbed.fingerprint import hash_values
from seedbed.preprocessing.sampling import Sampling
from seedbed.protocols.roles import DataReference
from seedbed.protocols.study_type import Catalog, FitConfiguration, StudyType, extract_settings
from seedbed.settings import OneOrMore, Settings
from seedbed.studies.double_descent.sizes import expand_sweep, get_swept_axes, list_sweep_values

# Features per training row at which a grid is refined. Some ReLU features are zero on every
# training row, so it takes more of them to interpolate.
NEAR_THRESHOLD = {
    "fourier": (0.8, 0.9, 0.95, 1, 1.05, 1.1, 1.25),
    "relu": (0.9, 1, 1.05, 1.1, 1.2, 1.3, 1.45),
}
FLOPS = 3e10
CACHE_BYTES = 500_000_000
"""The approximate size of a job's feature cache. No result depends on it."""

Variant = tuple[dict[str, Any], Settings]
"""A configuration's own labels, and its spec."""


class Setup(Sampling):
    """Keys that decide a repeat's rows and random features. Each can be swept."""

    n_train: int = Field(100, ge=2)
    """The number of training rows."""
    feature_map: Literal["relu", "fourier"] = "relu"
    """Each feature is max(0, w.x + b) or cos(w.x + b), with random w and b."""
    offset_scale: NonNegativeFloat = 0.5
    """The standard deviation of a ReLU feature's b; that of each w is one over the root of the inputs."""
    kernel: Literal["gaussian", "laplace"] = "gaussian"
    """The kernel that Fourier features tend to."""
    bandwidth: PositiveFloat | None = None
    """The width of that kernel; if null, the training rows' typical distance from their center."""


class Point(Setup):
    """A setup at one model size."""

    features: PositiveInt = 100
    """The number of random features."""


class DrawSpec(Settings):
    """All that decides a repeat's rows and features."""

    seed: int
    data: DataReference
    setup: Setup

    def without_n_train(self) -> DrawSpec:
        """The same whatever `n_train`, for work on all rows that could train."""
        return self.model_copy(update={"setup": self.setup.model_copy(update={"n_train": None})})


class SizeSpec(Settings):
    """One model size on a draw."""

    draw: DrawSpec
    features: int


class ProblemSize(NamedTuple):
    """The approximate dimensions of a fit, for resource estimates."""

    rows: int
    held_out: int
    inputs: int
    features: int

    @property
    def order(self) -> int:
        return min(self.rows, self.features)

    def estimate_product_seconds(self, columns: int) -> float:
        """The time to multiply all rows' features by a matrix with `columns` columns."""
        return 2 * (self.rows + self.held_out) * self.features * columns / FLOPS

    def estimate_seconds(self) -> float:
        """The time of a minimum-norm fit, given that smaller sizes have done part of the work."""
        # Features that do not fit in the cache are recomputed for each pass over them.
        passes = 0.2 if self._count_block_bytes() < CACHE_BYTES else 1.5
        gram = self.order**2 * (self.rows if self.features <= self.rows else self.features / 4)
        needs_qr = 0.99 < self.features / self.rows < 1.01
        solving = self.order**3 * (2 if needs_qr else 0.6)
        return (
            5e-4
            + self.estimate_product_seconds(round(20 + passes * (self.inputs + 200)))
            + (gram + solving) / FLOPS
        )

    def estimate_memory_mb(self, draws: int = 1) -> float:
        """Cached blocks, each draw's inputs and Gram matrix, and the feature matrix with LAPACK's copy."""
        inputs = 28 * (self.rows + self.held_out) * self.inputs
        matrix = self.rows * min(self.features, max(1.25 * self.rows, 20_000_000 // self.rows))
        held = min(draws * self._count_block_bytes(), CACHE_BYTES)
        return (held + draws * (inputs + 8 * self.order**2) + 16 * matrix) / 1e6

    def estimate_decomposition_cost(self) -> tuple[float, float]:
        """Seconds and megabytes if singular vectors are needed too."""
        seconds = self.estimate_seconds() + 1e-3 + 5 * self.order**3 / FLOPS
        return seconds, self.estimate_memory_mb() + 40e-6 * self.order**2

    def _count_block_bytes(self) -> int:
        return 8 * (self.rows + self.held_out + self.inputs) * (self.features + 256)


class Sweep(StudyType):
    """Keys of every study along sizes."""

    sweep: dict[str, Any] = Field(default_factory=dict)
    """Key -> values, for `features`, `n_train` or another key of the setup; sizes may be a range."""
    refine: bool = True
    """Add sizes around the interpolation threshold: of `features` if swept, or else of `n_train`."""

    def count_fits(self, where: str, catalog: Catalog) -> tuple[int, int]:
        axes = get_swept_axes(self.sweep).items()
        count = math.prod(len(list_sweep_values(f"{where}.sweep.{key}", values)) for key, values in axes)
        return count, count

    def get_swept_labels(self, point: Settings) -> dict[str, Any]:
        return {
            key: getattr(point, key) for key in (*get_swept_axes(self.sweep), "n_train") if key != "features"
        }

    def get_summary_names(self) -> list[str]:
        return ["summary", "peaks"]


class FeatureStudy(Point, Sweep):
    """Keys of every study on random features."""

    fit_function: ClassVar[staticmethod[[Any, int], Any]]
    model: ClassVar[str] = "minimum_norm"
    dataset: OneOrMore[str]
    """A data set, or a list of them."""
    target: str | None = None
    """The column to predict, if not the data set's own."""

    def count_variants(self) -> int:
        return 1

    def count_fits(self, where: str, catalog: Catalog) -> tuple[int, int]:
        count = super().count_fits(where, catalog)[0] * len(self.dataset) * self.count_variants()
        return count, count

    def build_variants(self, draw: DrawSpec, features: int) -> list[Variant]:
        """The configurations at one model size."""
        return [({"features": features}, SizeSpec(draw=draw, features=features))]

    def estimate_cost(self, shape: ProblemSize) -> tuple[float, float]:
        """Seconds and megabytes for one repeat of one configuration."""
        return shape.estimate_seconds(), shape.estimate_memory_mb()

    def get_cache_key(self, draw: DrawSpec) -> DrawSpec:
        """Configurations with equal keys share cached work."""
        return draw

    def validate_setup(self, where: str, setup: Setup) -> None:
        """Refuse a setup that this kind of study cannot use."""

    def build_configurations(self, where: str, catalog: Catalog) -> list[FitConfiguration]:
        configurations = []
        curves = expand_sweep(
            f"{where}.sweep", extract_settings(self, Point), self.sweep, self._get_threshold_ratios
        )
        for name, (point, sizes) in product(self.dataset, curves):
            setup = extract_settings(point, Setup)
            self.validate_setup(where, setup)
            draw = DrawSpec(
                seed=catalog.seed, data=catalog.get_data_reference(where, name, self.target), setup=setup
            )
            _refuse_unsupported_keys(where, draw)
            rows, inputs = catalog.datasets[name].estimate_shape()
            held_out = setup.n_test or int(rows * setup.test_share)
            held_out += setup.n_validation or int(rows * setup.validation_share)
            labels = {"dataset": name, "target": draw.data.target, "model": self.model}
            labels |= self.get_swept_labels(point)
            family = hash_values(self.get_cache_key(draw).model_dump(mode="json"))
            for size in sizes:
                seconds, memory = self.estimate_cost(
                    ProblemSize(setup.count_training_rows(rows), held_out, inputs, size)
                )
                memory += rows * inputs * 8 / 1e6
                configurations += [
                    FitConfiguration(
                        labels | variant_labels, self.fit_function, spec, seconds, memory, name, family=family
                    )
                    for variant_labels, spec in self.build_variants(draw, size)
                ]
        return configurations

    def _get_threshold_ratios(self, point: Point) -> list[float]:
        copies = point.count_training_rows(0) / point.n_train
        return [copies * ratio for ratio in NEAR_THRESHOLD[point.feature_map] if self.refine]


def _refuse_unsupported_keys(where: str, draw: DrawSpec) -> None:
    if draw.setup.folds:
        raise InputError(f"{where}.folds: a study on random features draws its own splits")
    if draw.data.weight:
        raise InputError(
            f"{where}.dataset: a study on random features cannot use weight='{draw.data.weight}'"
        )


class PoolStudy(FeatureStudy):
    """A study that also uses the rows that are neither held out nor among the first `n_train`."""

    def validate_setup(self, where: str, setup: Setup) -> None:
        if setup.shifts:
            raise InputError(f"{where}.shifts: this kind of study picks single rows, so it cannot add copies")
