"""Gradient descent on random features, and how far it ends from the minimum-norm fit.

Every gradient is a sum of training rows, so descent never changes the part of its start that lies
outside their span. From zero there is no such part, and the only reachable interpolant has the minimum norm.
"""

from collections.abc import Iterator
from itertools import product
from typing import Any, Literal

from pydantic import Field, PositiveInt
lazy import numpy as np

from seedbed.config.validation import Fraction
from seedbed.errors import InputError
from seedbed.protocols.study_type import register_study_type
from seedbed.settings import OneOrMore
from seedbed.studies.double_descent.base import DrawSpec, FeatureStudy, ProblemSize, SizeSpec, Variant
lazy from seedbed.results.rows import Rows, Tables, build_score_rows
lazy from seedbed.streams import Streams
lazy from seedbed.studies.double_descent.solver.draws import get_cached_draw
lazy from seedbed.studies.double_descent.solver.minimum_norm import solve_minimum_norm

CURVE_POINTS = 40

CONVERGENCE_TOLERANCE = 1e-3
"""Descent has converged within this distance of its limit, as a fraction of the minimum norm."""


Start = Literal["zero", "random"]


class DescentSpec(SizeSpec):
    start: Start
    momentum: float
    steps: int


def fit_gradient_descent(spec: DescentSpec, repeat: int) -> Tables:
    draw, size = get_cached_draw(spec.draw, repeat), spec.features
    design, scorer, matrix = draw.design, draw.scorer, draw.design.build_matrix(size)
    solution = solve_minimum_norm(design, size, draw.targets)
    smallest, least_norm = solution.predictor.compute_coefficients(), solution.norm
    if not least_norm:
        raise InputError(f"repeat {repeat} has nothing to fit: its features or its targets do not vary")
    start = np.zeros_like(smallest)
    if spec.start == "random":
        start = Streams(spec.draw.seed, repeat).rng("coefficients").normal(0, size**-0.5, start.shape)
    null_space_component = (
        start - solve_minimum_norm(design, size, matrix @ start).predictor.compute_coefficients()
    )

    curves: list[Rows] = []
    for step, coefficients in run_gradient_descent(matrix, draw.targets, start, spec.momentum, spec.steps):
        measures: dict[str, Any] = {
            "distance": np.linalg.norm(coefficients - smallest) / least_norm,
            "norm_ratio": np.linalg.norm(coefficients) / least_norm,
        }
        scores = [
            scorer.build_rows(scorer.score(design.predict(size, coefficients))),
            build_score_rows("train", measures),
        ]
        curves += [{"epoch": step, **piece} for piece in scores]

    run = dict(draw.describe(solution._replace(norm=float(np.linalg.norm(coefficients)))))
    run |= {
        "minimum_norm": least_norm,
        "predicted_distance": np.linalg.norm(null_space_component) / least_norm,
    }
    if np.linalg.norm(coefficients - smallest - null_space_component) > CONVERGENCE_TOLERANCE * least_norm:
        run |= {
            "status": "not_converged",
            "reason": f"not within tolerance of its limit after {spec.steps} steps",
        }
    exact = scorer.build_rows(scorer.score(design.predict(size, smallest)))
    return {"runs": [run], "scores": scores, "curves": curves, "exact": [exact]}


def run_gradient_descent(
    matrix: np.ndarray, targets: np.ndarray, start: np.ndarray, momentum: float, steps: int
) -> Iterator[tuple[int, np.ndarray]]:
    """The coefficients after Nesterov steps whose counts are spaced on a log scale, `steps` included.

    The loss is quadratic, so along each singular vector a step is an affine map of the displacement and the
    velocity. A power of that map gives the iterate of any step, without the steps before it.
    """
    left, values, right = np.linalg.svd(matrix, full_matrices=False)
    rate = values[0] ** -2
    first_step = rate * values[:, None] * (left.T @ (targets - matrix @ start))
    curvatures = rate * values**2
    # The state is (displacement, velocity, 1), in units of `first_step`.
    transitions = np.tile(np.eye(3), (len(values), 1, 1))
    transitions[:, 1] = np.column_stack([-curvatures, momentum * (1 - curvatures), np.ones(len(values))])
    transitions[:, 0] += transitions[:, 1]
    for step in np.unique(np.geomspace(1, steps, CURVE_POINTS).round().astype(int)).tolist():
        gains = np.linalg.matrix_power(transitions, step)[:, 0, 2:]
        yield step, start + right.T @ (gains * first_step)


@register_study_type("gradient_descent")
class GradientDescent(FeatureStudy):
    """Full-batch gradient descent on the squared loss, measured against the minimum-norm fit."""

    fit_function = staticmethod(fit_gradient_descent)
    model = "gradient_descent"
    features: PositiveInt = 1000
    """The number of random features."""
    refine: bool = False
    """Add sizes around the interpolation threshold, where descent is very slow."""
    start: OneOrMore[Start] = ("zero", "random")
    """The first coefficients: zero, or normal with variance 1 / features."""
    momentum: OneOrMore[Fraction] = (0.994,)
    """The fraction of the last step that each step repeats, as Nesterov does; 0 is plain gradient descent."""
    steps: int = Field(4000, ge=1, le=10**9)
    """The number of steps, each at a rate of one over the loss's largest curvature."""

    def count_variants(self) -> int:
        return len(self.momentum) * len(self.start)

    def build_variants(self, draw: DrawSpec, features: int) -> list[Variant]:
        return [
            (
                {"features": features, "start": start, "momentum": momentum},
                DescentSpec(draw=draw, features=features, start=start, momentum=momentum, steps=self.steps),
            )
            for momentum, start in product(self.momentum, self.start)
        ]

    def estimate_cost(self, shape: ProblemSize) -> tuple[float, float]:
        seconds, memory = shape.estimate_decomposition_cost()
        curve_seconds = CURVE_POINTS * (5e-4 + shape.estimate_product_seconds(20))
        svd_seconds = 10 * shape._replace(held_out=0).estimate_product_seconds(shape.order)
        return seconds + curve_seconds + svd_seconds, memory + 32e-6 * shape.rows * shape.features

    def get_table_names(self) -> list[str]:
        return ["runs", "scores", "curves", "exact"]

    def get_summary_names(self) -> list[str]:
        return ["summary"]

    def get_default_figures(self) -> list[str]:
        return ["minimum_norm_descent"]
