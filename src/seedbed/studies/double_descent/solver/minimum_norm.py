"""The least squares fit with the smallest coefficients: what `pinv(A) @ y` gives, at less cost."""

from functools import partial
from typing import NamedTuple

import numpy as np
from scipy import linalg
from scipy.linalg import blas, lapack

from seedbed.studies.double_descent.solver.design import Design, Predictor

# A Gram matrix squares the condition number. With its smallest eigenvalue above this fraction of its
# trace, about five digits of the solution are still right in the worst case.
MIN_EIGENVALUE_RATIO = 1e-11
_MIN_LANCZOS_ORDER = 400
_MAX_MATERIALIZED_ELEMENTS = 20_000_000


class Solution(NamedTuple):
    predictor: Predictor
    norm: float
    """The Frobenius norm of the coefficients."""
    rank: int
    smallest_singular_value: float
    """The smallest nonzero singular value."""

    def describe(self) -> dict[str, float]:
        """Columns for the `runs` table."""
        return {
            "live_features": self.predictor.design.count_live_features(self.predictor.size),
            "rank": self.rank,
            "smallest_singular_value": self.smallest_singular_value,
            "coefficient_norm": self.norm,
        }


class NormalEquations(NamedTuple):
    """The smaller of the two Gram systems of a fit."""

    gram: np.ndarray
    """Its upper triangle."""
    right_side: np.ndarray
    is_dual: bool
    """Whether it has an unknown for each training row, and not for each live feature."""


def build_normal_equations(design: Design, size: int, targets: np.ndarray) -> NormalEquations:
    if design.count_live_features(size) > design.rows:
        return NormalEquations(design.compute_row_gram(size), targets, is_dual=True)
    matrix = design.build_matrix(size)
    return NormalEquations(blas.dsyrk(1.0, matrix, trans=1), matrix.T @ targets, is_dual=False)


def solve_minimum_norm(
    design: Design, size: int, targets: np.ndarray, singular_value: bool = True
) -> Solution:
    """Fit the first `size` features to `targets`, which are training rows x outputs.

    The smallest singular value costs more than a small fit itself; without `singular_value` it is NaN.
    """
    if not design.count_live_features(size):
        return Solution(Predictor(design, size, targets[:0]), 0.0, 0, np.nan)
    solution = (
        _solve_by_cholesky(design, size, targets, singular_value)
        or _solve_by_qr(design, size, targets)
        or _solve_by_svd(design, size, targets)
    )
    return solution if singular_value else solution._replace(smallest_singular_value=np.nan)


def can_materialize_matrix(design: Design, size: int) -> bool:
    """Whether the whole feature matrix is small, or not much larger than the Gram matrix."""
    return size <= 1.25 * design.rows or size * design.rows <= _MAX_MATERIALIZED_ELEMENTS


def compute_rank_tolerance(design: Design, size: int) -> float:
    """The fraction of the largest singular value below which one counts as zero, as in `matrix_rank`."""
    return max(design.rows, size) * float(np.finfo(np.float64).eps)


def _solve_by_cholesky(
    design: Design, size: int, targets: np.ndarray, needs_singular_value: bool
) -> Solution | None:
    """None if the matrix lacks full rank, or comes too close to that."""
    system = build_normal_equations(design, size, targets)
    order, trace = len(system.gram), system.gram.trace()
    by_bisection = needs_singular_value and order < _MIN_LANCZOS_ORDER
    factor, failed = lapack.dpotrf(system.gram, overwrite_a=not by_bisection, clean=False)
    if failed:
        return None
    if by_bisection:
        smallest = _find_min_eigenvalue_by_bisection(system.gram)
    elif needs_singular_value:
        smallest = _find_min_eigenvalue_by_lanczos(factor)
    elif (
        system.is_dual and (floor := design.get_eigenvalue_bound(size)) > order * MIN_EIGENVALUE_RATIO * trace
    ):
        smallest = floor  # by so wide a margin that an estimate of its own would be trusted too
    else:  # dpocon estimates one over the inverse's 1-norm, which is at most the smallest eigenvalue
        smallest = lapack.dpocon(factor, 1.0)[0]
        if system.is_dual:
            design.eigenvalue_bounds[size] = smallest
    if smallest < MIN_EIGENVALUE_RATIO * trace:
        return None
    solved, _ = lapack.dpotrs(factor, system.right_side)
    squared_norm = np.vdot(solved, targets if system.is_dual else solved)
    return Solution(Predictor(design, size, solved, system.is_dual), squared_norm**0.5, order, smallest**0.5)


def _find_min_eigenvalue_by_bisection(gram: np.ndarray) -> float:
    return lapack.dsyevx(gram, compute_v=False, range="I", il=1, iu=1, overwrite_a=True)[0][0]


def _find_min_eigenvalue_by_lanczos(factor: np.ndarray, is_lower: bool = False) -> float:
    """One over the inverse's largest eigenvalue, which takes only triangular solves."""
    from scipy.sparse.linalg import LinearOperator, eigsh

    def solve(vector: np.ndarray) -> np.ndarray:
        return blas.dtrsv(factor, blas.dtrsv(factor, vector, lower=is_lower, trans=1), lower=is_lower)

    start = np.random.default_rng(0).standard_normal(len(factor))
    inverse = LinearOperator(factor.shape, solve, dtype=np.float64)
    return 1 / eigsh(inverse, k=1, v0=start, tol=1e-6, return_eigenvectors=False)[0]


def _solve_by_qr(design: Design, size: int, targets: np.ndarray) -> Solution | None:
    """For a large, ill-conditioned matrix, at a fraction of an SVD's cost. None if its rank is unclear."""
    live_count = design.count_live_features(size)
    if min(design.rows, live_count) < _MIN_LANCZOS_ORDER or not can_materialize_matrix(design, size):
        return None
    matrix, is_wide = design.build_matrix(size), live_count > design.rows
    matrix = np.asfortranarray(matrix.T if is_wide else matrix)
    # An SVD's tolerance lies between these two, since the norms bound the largest singular value.
    squared_norms, ratio = np.vecdot(matrix.T, matrix.T), compute_rank_tolerance(design, size)
    frobenius_norm = squared_norms.sum() ** 0.5
    low_tolerance, high_tolerance = ratio * squared_norms.max() ** 0.5, ratio * frobenius_norm
    (reflectors, scales), factor = linalg.qr(matrix, overwrite_a=True, mode="raw", check_finite=False)
    null_basis = _find_null_basis(factor, high_tolerance)
    if null_basis.size:
        if not np.linalg.norm(factor @ null_basis) <= low_tolerance:
            return None
        # These further rows give full rank, and change neither the solution nor the smallest singular value.
        matrix = design.build_matrix(size)
        matrix = np.vstack([matrix.T if is_wide else matrix, frobenius_norm * null_basis.T])
        (reflectors, scales), factor = linalg.qr(matrix, overwrite_a=True, mode="raw", check_finite=False)
    if np.abs(factor.diagonal()).min() <= high_tolerance:
        return None
    lower = factor.T  # in Fortran order, so that LAPACK does not copy it
    if not (smallest := _find_min_eigenvalue_by_lanczos(lower, is_lower=True) ** 0.5) > high_tolerance:
        return None
    rotate = partial(lapack.dormqr, side="L", a=reflectors, tau=scales, lwork=64 * targets.shape[1])
    padded = np.zeros((len(reflectors), targets.shape[1]))
    if is_wide:
        padded[: design.rows] = lapack.dtrtrs(lower, targets, lower=True)[0]
        coefficients = rotate(trans="N", c=padded)[0][:live_count]
    else:
        padded[: design.rows] = targets
        rotated = rotate(trans="T", c=padded)[0][:live_count]
        coefficients = lapack.dtrtrs(lower, rotated, lower=True, trans=1)[0]
    norm = float(np.linalg.norm(coefficients))
    return Solution(Predictor(design, size, coefficients), norm, len(factor) - null_basis.shape[1], smallest)


def _find_null_basis(factor: np.ndarray, tolerance: float) -> np.ndarray:
    """Orthonormal columns, one for each diagonal entry of the triangular `factor` within `tolerance` of 0."""
    indices = np.flatnonzero(np.abs(factor.diagonal()) <= tolerance)
    right_side = np.zeros((len(factor), len(indices)))
    if not len(indices):
        return right_side
    regular = factor.copy()
    regular[indices] = 0
    regular[indices, indices] = right_side[indices, np.arange(len(indices))] = 1
    return np.linalg.qr(linalg.solve_triangular(regular, right_side, check_finite=False))[0]


def _solve_by_svd(design: Design, size: int, targets: np.ndarray) -> Solution:
    # LAPACK's gelsd never forms the singular vectors, so it needs little more than the matrix.
    solve = partial(linalg.lstsq, cond=compute_rank_tolerance(design, size), check_finite=False)
    if can_materialize_matrix(design, size):
        coefficients, _, rank, values = solve(design.build_matrix(size), targets)
    else:
        factor = design.compute_row_factor(size)
        solved, _, rank, values = solve(factor, solve(factor.T, targets)[0])
        coefficients = design.combine_rows(size, solved)
    return Solution(
        Predictor(design, size, coefficients),
        float(np.linalg.norm(coefficients)),
        int(rank),
        values[rank - 1],
    )
