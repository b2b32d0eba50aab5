"""The solver against numpy's `pinv`, scikit-learn's ridge and the chapter's own numbers."""

import json
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from scipy.spatial.distance import cdist
from sklearn.datasets import load_digits
from sklearn.linear_model import Ridge

from seedbed.studies.double_descent.solver import minimum_norm as solver
from seedbed.studies.double_descent.solver.design import Design
from seedbed.studies.double_descent.solver.features import (
    BLOCK_SIZE,
    Fourier,
    Relu,
    append_ones,
    apply_cosine,
)
from seedbed.studies.double_descent.solver.minimum_norm import solve_minimum_norm
from seedbed.studies.double_descent.solver.spectrum import decompose

CHAPTER = json.loads((Path(__file__).parents[2] / "reference" / "chapter.json").read_text())
PIXELS, LABELS = load_digits(return_X_y=True)
PIXELS = PIXELS / 16


@dataclass
class FixedFeatures:
    """Features from given weights, a row each with the offset last."""

    table: np.ndarray
    floor: float = -np.inf

    def draw_weights(self, block, inputs):
        own = self.table[block * BLOCK_SIZE :][:BLOCK_SIZE]
        return np.pad(own, ((0, BLOCK_SIZE - len(own)), (0, 0)))

    def activate(self, sums):
        return np.maximum(sums, self.floor)


def build_design(matrix, **options):
    """A design whose feature matrix is the given one, with its rows held out once more."""
    rows = np.eye(len(matrix))
    return Design(FixedFeatures(np.pad(matrix.T, ((0, 0), (0, 1)))), rows, rows, **options)


def build_full_matrix(features, x, size):
    weights = np.vstack([features.draw_weights(block, x.shape[1]) for block in range(size // BLOCK_SIZE + 1)])
    return features.activate(append_ones(x) @ weights[:size].T)


def assert_like_pinv(matrix, targets, **options):
    expected = np.linalg.pinv(matrix, rtol=None) @ targets
    rank, size = np.linalg.matrix_rank(matrix), matrix.shape[1]
    spectrum = decompose(build_design(matrix, **options), size, targets)
    for solution in (
        solve_minimum_norm(build_design(matrix, **options), size, targets),
        spectrum.build_solution(spectrum.compute_ridge_gains(np.zeros(1))),
    ):
        description = np.zeros_like(expected)
        description[matrix.any(axis=0)] = solution.predictor.compute_coefficients()
        assert np.linalg.norm(description - expected) <= 1e-5 * np.linalg.norm(expected)
        assert solution.norm == pytest.approx(np.linalg.norm(expected), rel=1e-5)
        assert solution.rank == rank
        if rank:
            smallest = np.linalg.svd(matrix, compute_uv=False)[rank - 1]
            assert solution.smallest_singular_value == pytest.approx(smallest, rel=1e-4)
        np.testing.assert_allclose(
            solution.predictor.compute_outputs(), np.tile(matrix @ expected, (2, 1)), atol=1e-3
        )
    assert solve_minimum_norm(build_design(matrix), size, targets, singular_value=False).rank == rank


@given(
    rows=st.integers(2, 30),
    size=st.one_of(st.integers(1, 40), st.integers(BLOCK_SIZE - 2, 2 * BLOCK_SIZE + 2)),
    fault=st.sampled_from(["none", "low rank", "dead columns", "equal rows", "equal columns", "all dead"]),
    outputs=st.integers(1, 3),
    seed=st.integers(0, 1000),
)
def test_any_matrix_is_solved_as_by_pinv(rows, size, fault, outputs, seed):
    rng = np.random.default_rng(seed)
    matrix = rng.normal(size=(rows, size))
    if fault == "low rank":  # whole numbers keep the dependence exact
        inner = max(1, min(rows, size) // 2)
        matrix = 1.0 * rng.integers(-5, 6, (rows, inner)) @ rng.integers(-5, 6, (inner, size))
    elif fault == "equal rows":
        matrix[-1] = matrix[0]
    elif fault == "equal columns":
        matrix[:, -1] = matrix[:, 0]
    elif fault != "none":
        matrix[:, rng.random(size) < (0.4 if fault == "dead columns" else 1)] = 0
    assert_like_pinv(matrix, rng.normal(size=(rows, outputs)))


@pytest.mark.parametrize("condition", [1e3, 1e5, 1e7, 1e9])
@pytest.mark.parametrize("size", [20, 30, 300])
def test_ill_conditioned_matrices_keep_their_digits(condition, size):
    rng, order = np.random.default_rng(0), min(30, size)
    left, right = (np.linalg.qr(rng.normal(size=(count, order)))[0] for count in (30, size))
    assert_like_pinv(left * np.geomspace(1, 1 / condition, order) @ right.T, rng.normal(size=(30, 2)))


@pytest.mark.parametrize("size", [420, 700])
def test_large_matrices_get_their_singular_value_by_lanczos(size):
    rng = np.random.default_rng(0)
    assert_like_pinv(rng.normal(size=(450, size)), rng.normal(size=(450, 2)))


@pytest.mark.parametrize(("size", "rank"), [(420, 420), (450, 450), (480, 450), (450, 449), (480, 440)])
def test_large_ill_conditioned_matrices_are_solved_as_by_pinv(size, rank):
    rng = np.random.default_rng(0)
    left, right = (np.linalg.qr(rng.normal(size=(count, rank)))[0] for count in (450, size))
    assert_like_pinv(left * np.geomspace(1, 1e-7, rank) @ right.T, rng.normal(size=(450, 2)))


@pytest.mark.parametrize("size", [420, 450, 480])
def test_a_few_dependent_rows_or_columns_need_no_svd(size, monkeypatch):
    monkeypatch.setattr(solver, "_solve_by_svd", None)
    rng = np.random.default_rng(0)
    matrix = rng.normal(size=(450, size))
    tall = matrix.T if size > 450 else matrix
    tall[:, 7], tall[:, 200], tall[:, -1] = 2 * tall[:, 3], tall[:, 3] - tall[:, 50], tall[:, 300]
    assert_like_pinv(matrix, rng.normal(size=(450, 2)))


@pytest.mark.parametrize("scale", [1e-9, 1, 30, 1e6])
@pytest.mark.parametrize("order", ["C", "F"])
def test_the_cosine_is_within_the_rounding_error_of_its_angle(scale, order):
    angles = np.asarray(np.random.default_rng(0).normal(0, scale, (70, 500)), order=order)
    errors = np.abs(apply_cosine(angles.copy(order="K")) - np.cos(angles))
    assert (errors <= np.finfo(float).eps * (4 + np.abs(angles))).all()


def test_a_rank_deficient_matrix_too_large_to_materialize_is_solved_in_blocks(monkeypatch):
    monkeypatch.setattr(solver, "_MAX_MATERIALIZED_ELEMENTS", 0)
    monkeypatch.setattr(Design, "build_matrix", None)
    rng = np.random.default_rng(0)
    matrix = rng.normal(size=(40, 700))
    matrix[:3] = matrix[3:6]
    assert_like_pinv(matrix, rng.normal(size=(40, 2)), cache_bytes=0)


def test_the_chapters_draws_give_the_chapters_errors():
    for size, expected in CHAPTER["double_descent_median_error"].items():
        size, errors = int(size), []
        for repeat in range(20):
            rng = np.random.default_rng(repeat)
            train, test = np.split(rng.permutation(len(LABELS))[:600], [100])
            table = np.vstack([rng.normal(0, 1, (64, size)) / 8, rng.normal(0, 0.5, size)]).T
            design = Design(FixedFeatures(table, floor=0), PIXELS[train], PIXELS[test])
            outputs = solve_minimum_norm(design, size, np.eye(10)[LABELS[train]]).predictor.compute_outputs()
            errors.append(np.mean(outputs[100:].argmax(axis=1) != LABELS[test]))
        assert np.median(errors) == pytest.approx(expected, abs=0.01), size


@pytest.mark.parametrize("features", [Relu(1), Fourier(1, 2.0), Fourier(1, 2.0, "laplace")])
def test_no_result_depends_on_earlier_sizes_or_on_the_cache(features):
    targets, sizes = np.eye(10)[LABELS[:60]], [30, 75, 256, 300, 1100]

    def compute_results(order, **options):
        design = Design(features, PIXELS[:60], PIXELS[60:110], **options)
        solutions = {size: solve_minimum_norm(design, size, targets) for size in order}
        return {
            size: (own.predictor.compute_outputs().tobytes(), own.describe())
            for size, own in solutions.items()
        }

    alone = {size: compute_results([size])[size] for size in sizes}
    assert (
        compute_results(sizes)
        == compute_results(sizes[::-1])
        == compute_results(sizes, cache_bytes=0)
        == alone
    )
    for size, (outputs, _) in alone.items():
        matrix = build_full_matrix(features, PIXELS[:110], size)
        expected = matrix @ np.linalg.pinv(matrix[:60]) @ targets
        np.testing.assert_allclose(np.frombuffer(outputs).reshape(110, 10), expected, atol=5e-4)


def test_single_precision_is_not_used_where_coefficients_cancel():
    rng = np.random.default_rng(0)
    x, targets = rng.normal(size=(40, 2)), rng.normal(size=(20, 2))
    features = Fourier(0, 3.0)
    matrix = build_full_matrix(features, x, 600)
    outputs = solve_minimum_norm(Design(features, x[:20], x[20:]), 600, targets).predictor.compute_outputs()
    coefficients = np.linalg.pinv(matrix[:20]) @ targets
    assert np.abs(matrix.astype(np.float32) @ coefficients - matrix @ coefficients).max() > 1e-4
    np.testing.assert_allclose(outputs, matrix @ coefficients, rtol=1e-4, atol=1e-4)


@pytest.mark.parametrize("size", [15, 30, 400])
def test_a_ridge_path_equals_separate_ridge_fits(size):
    rng, penalties = np.random.default_rng(size), np.geomspace(1e-4, 100, 7)
    matrix, targets = rng.normal(size=(30, size)), rng.normal(size=(30, 3))
    spectrum = decompose(build_design(matrix), size, targets)
    gains = spectrum.compute_ridge_gains(penalties)
    expected = [Ridge(30 * ridge, fit_intercept=False).fit(matrix, targets).coef_.T for ridge in penalties]
    np.testing.assert_allclose(
        spectrum.build_predictor(gains).compute_coefficients(), np.hstack(expected), atol=1e-9
    )
    np.testing.assert_allclose(spectrum.compute_norms(gains), [np.linalg.norm(each) for each in expected])


def test_relu_weights_have_the_chapters_distribution():
    weights = np.vstack([Relu(0).draw_weights(block, 64) for block in range(12)])
    assert stats.kstest(8 * weights[:, :-1].ravel(), "norm").pvalue > 0.01
    assert stats.kstest(2 * weights[:, -1], "norm").pvalue > 0.01
    # Box and Muller's pairs land in the two halves of a block.
    halves = weights[:BLOCK_SIZE, :-1].reshape(2, -1)
    assert abs(np.corrcoef(halves)[0, 1]) < 0.04 and abs(np.corrcoef(halves**2)[0, 1]) < 0.04
    assert len(np.unique(weights, axis=0)) == len(weights)


@pytest.mark.parametrize("kernel", ["gaussian", "laplace"])
def test_fourier_features_tend_to_their_kernel(kernel):
    x = np.random.default_rng(0).normal(size=(8, 3))
    matrix, distances = build_full_matrix(Fourier(0, 2.0, kernel), x, 40_000), cdist(x, x) / 2
    expected = np.exp(-(distances**2) / 2 if kernel == "gaussian" else -distances)
    np.testing.assert_allclose(matrix @ matrix.T / 40_000, expected, atol=0.02)
