"""Numeric features of short text, and the validation test that decides whether a column gets them."""

import re
from dataclasses import dataclass
from functools import lru_cache
from itertools import chain

import numpy as np
import pandas as pd
lazy from scipy import sparse
lazy from sklearn.utils import murmurhash3_32

type Folds = list[tuple[np.ndarray, np.ndarray]]

MAX_CHARACTERS = 300
# A token is one kana or CJK character, a run of other letters, or a run of digits.
TOKEN_PATTERN = re.compile(r"[\u3040-\u9fff]|[^\W\d_\u3040-\u9fff]+|\d+")
HASH_BUCKETS = 2**16
MAX_INDICATORS, MIN_INDICATOR_ROWS, MIN_INDICATOR_Z = 16, 5, 3.5
TOKEN_PENALTY = 1.0
SOLVER_TOLERANCE, MAX_SOLVER_STEPS = 1e-3, 200


def tokenize(texts: pd.Series) -> sparse.csr_matrix:
    """A binary matrix of rows x hashed tokens. A missing value is a token of its own.

    It equals that of scikit-learn's `HashingVectorizer`, which would tokenize a text again in every split.
    """
    rows = [
        _hash_tokens(text[:MAX_CHARACTERS]) for text in texts.astype("str").fillna("missingvalue").tolist()
    ]
    offsets = np.cumsum([0, *map(len, rows)])
    indices = np.fromiter(chain.from_iterable(rows), np.int32, offsets[-1])
    return sparse.csr_matrix((np.ones(len(indices)), indices, offsets), (len(rows), HASH_BUCKETS))


@lru_cache(maxsize=2**15)
def _hash_tokens(text: str) -> list[int]:
    return sorted(set(map(_hash_token, TOKEN_PATTERN.findall(text.lower()))))


@lru_cache(maxsize=2**16)
def _hash_token(token: str) -> int:
    return abs(murmurhash3_32(token)) % HASH_BUCKETS


@dataclass(frozen=True)
class TextEncoder:
    """A ridge regression's prediction of the target from all tokens, and indicators of single tokens."""

    coefficients: np.ndarray  # tokens x outputs
    intercepts: np.ndarray
    indicator_tokens: np.ndarray

    def __call__(self, tokens: sparse.csr_matrix) -> np.ndarray:
        scores = _normalize_rows(tokens) @ self.coefficients + self.intercepts
        return np.hstack([scores, tokens[:, self.indicator_tokens].toarray()])


def fit_text_encoder(
    tokens: sparse.csr_matrix, targets: np.ndarray, residuals: np.ndarray, folds: Folds
) -> tuple[TextEncoder, np.ndarray]:
    """The encoder, and the training rows' features, in which no row's score depends on its own target.

    `residuals` are the part of `targets` that the other inputs do not explain; they select the indicators.
    """
    used_tokens = np.unique(tokens.indices) if tokens.nnz else np.zeros(1, dtype=int)
    design = _normalize_rows(tokens)[:, used_tokens]
    coefficients = np.zeros((HASH_BUCKETS, targets.shape[1]), np.float32)
    is_fitted = np.ones((len(targets), 1 + len(folds)), dtype=bool)  # the first fit uses all rows
    for index, (_, held_out_rows) in enumerate(folds, 1):
        is_fitted[held_out_rows, index] = False
    intercepts, held_out_scores = np.empty(targets.shape[1]), np.empty(targets.shape)
    for output, target in enumerate(targets.T):
        slopes, offsets = fit_masked_ridges(design, target, is_fitted)
        coefficients[used_tokens, output], intercepts[output] = slopes[:, 0], offsets[0]
        held_out_scores[:, output] = np.sum(design @ slopes + offsets, axis=1, where=~is_fitted)
    encoder = TextEncoder(coefficients, intercepts, _select_indicator_tokens(tokens, residuals))
    return encoder, np.hstack([held_out_scores, tokens[:, encoder.indicator_tokens].toarray()])


def fit_masked_ridges(
    design: sparse.csr_matrix, target: np.ndarray, is_fitted: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Coefficients and intercepts of one ridge regression for each column of the row mask `is_fitted`.

    Conjugate gradients advance all of them with one pair of sparse products per step. scikit-learn's `Ridge`
    takes several times as long on these sizes, and the tests compare the two.
    """
    transposed, mask = design.T.tocsr(), is_fitted.astype(float)
    row_shares = mask / mask.sum(axis=0)

    def project(values: np.ndarray) -> np.ndarray:
        return transposed @ ((values - _dot_columns(values, row_shares)) * mask)

    targets = np.broadcast_to(target[:, None], mask.shape)
    residual = project(targets)
    slopes, direction, squared_norm = np.zeros_like(residual), residual, _dot_columns(residual, residual)
    threshold = SOLVER_TOLERANCE**2 * squared_norm
    for _ in range(MAX_SOLVER_STEPS):
        # A fit stops by its own residual alone, so that it does not depend on its held-out targets.
        if not (is_active := squared_norm > threshold).any():
            break
        product = project(design @ direction) + TOKEN_PENALTY * direction
        step = is_active * squared_norm / np.where(is_active, _dot_columns(direction, product), 1)
        slopes, residual = slopes + step * direction, residual - step * product
        previous, squared_norm = squared_norm, _dot_columns(residual, residual)
        direction = residual + is_active * squared_norm / np.where(is_active, previous, 1) * direction
    return slopes, _dot_columns(targets - design @ slopes, row_shares)


def _dot_columns(left: np.ndarray, right: np.ndarray) -> np.ndarray:
    return np.einsum("ij,ij->j", left, right)


def _normalize_rows(tokens: sparse.csr_matrix) -> sparse.csr_matrix:
    """Rows of a binary matrix, scaled to unit length."""
    counts = np.diff(tokens.indptr)
    return sparse.csr_matrix((np.repeat(counts, counts) ** -0.5, tokens.indices, tokens.indptr), tokens.shape)


def _select_indicator_tokens(tokens: sparse.csr_matrix, residuals: np.ndarray) -> np.ndarray:
    """The tokens whose rows have a mean residual that differs most significantly from the others'."""
    row_count = tokens.shape[0]
    counts = np.bincount(tokens.indices, minlength=HASH_BUCKETS)
    candidates = np.flatnonzero(np.minimum(counts, row_count - counts) >= MIN_INDICATOR_ROWS)
    standardized = (residuals - residuals.mean(axis=0)) / (residuals.std(axis=0) + 1e-12)
    sums = np.abs(tokens[:, candidates].T @ standardized).max(axis=1)
    z_scores = sums / np.sqrt(counts[candidates] * (1 - counts[candidates] / row_count))
    best = np.argsort(-z_scores, kind="stable")[:MAX_INDICATORS]
    return candidates[best[z_scores[best] >= MIN_INDICATOR_Z]]
