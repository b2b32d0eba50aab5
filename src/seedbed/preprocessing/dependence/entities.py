"""A repeating entity, as opposed to a category.

The target depends on both. The rows of an entity also resemble each other in the other inputs, so a model
can recognize the entity without its id and return its training targets. A category is learned from its
own column, and new rows have the same levels.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from seedbed.io.column_names import split_words
from seedbed.preprocessing.dependence.table import (
    SAMPLE_SIZE,
    DetectionTable,
    compute_group_means,
    compute_ranks,
    is_whole,
    solve_ridge,
    standardize,
)
from seedbed.preprocessing.name_hints import ENTITY_WORDS
from seedbed.text import format_count, quote_text

MIN_ENTITY_COUNT = 8
_MANY_ENTITIES = 30
_MIN_Z_SCORE = 3.5
_MIN_EFFECT = 0.1
_MAX_CANDIDATES = 12
_MAX_IDENTIFYING_INPUTS = 30
_RANK_NOISE = 0.03
"""Limits what one input can contribute to identification to about 2.3 nats."""


class Entity(NamedTuple):
    column: str
    codes: np.ndarray
    evidence: str


@dataclass(frozen=True)
class _Candidate:
    column: str
    codes: np.ndarray
    """The level of each row, in the order of the values; -1 if it is missing."""
    sizes: np.ndarray
    repeated_share: float
    is_code: bool
    """Whether its values are text, a declared id or nearly consecutive integers."""
    effect: float
    """The screening estimate of the intraclass correlation, times `repeated_share`."""


def find_entity(
    table: DetectionTable, excluded: str | None, panel_keys: list[str], is_nested: bool = False
) -> Entity | None:
    """The column that identifies the entity, if there is one.

    `panel_keys` have a series for each value, and require less evidence. `is_nested` searches among the rows
    of a finer entity, where names and roles count for nothing.
    """
    names = table.get_names("id", "text", "input", "dropped")
    candidates = [each for name in names if name != excluded and (each := _screen_column(table, name))]
    # An attribute that is constant within an entity passes the same tests as its id, so codes come first.
    candidates.sort(key=lambda each: (not each.is_code, table.roles[each.column] != "id", -each.effect))
    for candidate in candidates[:_MAX_CANDIDATES]:
        if evidence := _test_candidate(table, candidate, candidate.column in panel_keys, is_nested):
            values = f"{format_count(len(candidate.sizes), 'value')} in {len(table):,} rows"
            clause = f"{quote_text(candidate.column)} repeats ({values}) and {evidence}"
            return Entity(candidate.column, candidate.codes, clause)
    return None


def _screen_column(table: DetectionTable, name: str) -> _Candidate | None:
    values = table.get_values(name)
    sample = values[table.sample]
    if not MIN_ENTITY_COUNT <= len(np.unique(sample[~np.isnan(sample)])) < np.sum(~np.isnan(sample)):
        return None
    codes, levels = pd.factorize(values, sort=True)
    is_present = codes >= 0
    sizes = np.bincount(codes[is_present])
    repeated_share = sizes[sizes > 1].sum() / len(table)
    is_id = table.roles[name] == "id"
    if repeated_share < _MIN_EFFECT or sizes.max() > len(table) / 2:
        return None
    correlation, z_score = max(
        _compute_intraclass_correlation(codes[is_present], outcomes[is_present])
        for outcomes in (table.outcomes, table.residuals)
    )
    if not is_id and (z_score < _MIN_Z_SCORE or correlation * repeated_share < _MIN_EFFECT):
        return None
    is_dense = is_whole(levels) and np.median(np.diff(levels)) == 1 and np.ptp(levels) < 2 * len(levels)
    is_code = is_id or table.get_kind(name) == "text" or (is_dense and table.get_kind(name) == "number")
    return _Candidate(name, codes, sizes, repeated_share, is_code, correlation * repeated_share)


def _test_candidate(
    table: DetectionTable, candidate: _Candidate, is_panel_key: bool, is_nested: bool
) -> str | None:
    """The evidence that the candidate is an entity, as a clause; None if it is not one."""
    name, has_many_levels = candidate.column, len(candidate.sizes) >= _MANY_ENTITIES
    is_id = table.roles[name] == "id" and not is_nested
    if is_id and has_many_levels:
        return "is an id"
    others = [other for other in table.get_names("input") if other != name]
    rows, codes = _sample_groups(candidate)
    residuals = _cross_fit_residuals(
        table, [other for other in table.regressors if other != name], rows, codes
    )
    correlation, z_score = _compute_intraclass_correlation(codes, residuals)
    if z_score < _MIN_Z_SCORE or correlation * candidate.repeated_share < _MIN_EFFECT:
        return None
    if candidate.repeated_share < 0.5 and correlation < 0.7:
        return None  # a minority of loosely related rows, such as relatives on one ticket
    dependence = f"rows that share a value have similar targets (intraclass correlation {correlation:.2f})"
    # Without identifying inputs, only the name or the layout distinguishes an entity from a category.
    if is_id or (others and not is_nested and (_is_named_as_entity(name) or _has_panel_layout(candidate))):
        return dependence
    if not others or (correlation < 0.3 and not has_many_levels and not is_panel_key):
        return None
    ranks = compute_ranks(table.get_matrix(others, rows))
    if not candidate.is_code and _is_measurement(
        table, candidate, codes, np.hstack([ranks, table.outcomes[rows]])
    ):
        return None
    min_information = 0.25 if is_panel_key else 0.9 if has_many_levels else 1.8
    if _is_identifiable(codes, ranks, len(candidate.sizes), min_information):
        return f"{dependence} and similar inputs"
    return None


def _is_named_as_entity(name: str) -> bool:
    words = split_words(name)
    suffixes = {"id", "no", "nr", "number", "code", "name", "key", "#"}
    return bool(words) and words[0] in ENTITY_WORDS and set(words[1:]) <= suffixes


def _has_panel_layout(candidate: _Candidate) -> bool:
    """Whether the file has one block of rows for each of many codes, nearly all of the same length."""
    sizes = candidate.sizes
    is_blocked = np.count_nonzero(np.diff(candidate.codes)) < len(sizes)
    is_balanced = np.bincount(sizes).max() >= 0.8 * len(sizes)
    return bool(candidate.is_code and len(sizes) >= _MANY_ENTITIES and is_blocked and is_balanced)


def _sample_groups(candidate: _Candidate) -> tuple[np.ndarray, np.ndarray]:
    """At most about `SAMPLE_SIZE` rows of repeated levels, and their levels counted from 0."""
    rng, sizes = np.random.default_rng(0), candidate.sizes
    sampled_sizes = np.where(sizes > 1, np.minimum(sizes, 100), 0)
    is_sampled = rng.random(len(sizes)) * sampled_sizes.sum() < SAMPLE_SIZE
    probability = np.append(is_sampled * sampled_sizes / sizes, 0)
    rows = np.flatnonzero(rng.random(len(candidate.codes)) < probability[candidate.codes])
    return rows, np.unique(candidate.codes[rows], return_inverse=True)[1]


def _compute_intraclass_correlation(codes: np.ndarray, outcomes: np.ndarray) -> tuple[float, float]:
    """The largest one-way ANOVA estimate over the columns of `outcomes`, and the z-score of its F-test."""
    sizes, row_count = np.bincount(codes), len(codes)
    between_df, within_df = len(sizes) - 1, row_count - len(sizes)
    if between_df < 2 or within_df < 5:
        return 0.0, 0.0
    centered = outcomes - outcomes.mean(axis=0)
    between = sizes @ compute_group_means(codes, centered) ** 2
    within = np.sum(centered**2, axis=0) - between
    ratio = np.max(between / between_df / (np.maximum(within, 0) / within_df + 1e-9))
    mean_size = (row_count - sizes @ sizes / row_count) / between_df
    # Paulson's normal approximation of the F distribution; it saturates for few degrees of freedom.
    root, first, second = np.cbrt(ratio), 2 / (9 * between_df), 2 / (9 * within_df)
    z_score = ((1 - second) * root - (1 - first)) / np.sqrt(second * root**2 + first)
    return float((ratio - 1) / (ratio - 1 + mean_size)), float(z_score)


def _cross_fit_residuals(
    table: DetectionTable, names: list[str], rows: np.ndarray, codes: np.ndarray
) -> np.ndarray:
    """Residuals of linear fits on other groups: a fit on the same groups could absorb their effects."""
    design, outcomes = table.build_design(names, rows), table.outcomes[rows]
    residuals = np.empty_like(outcomes)
    for is_held_out in (codes % 5 == fold for fold in range(5)):
        coefficients = solve_ridge(design[~is_held_out], outcomes[~is_held_out])
        residuals[is_held_out] = outcomes[is_held_out] - design[is_held_out] @ coefficients
    return residuals


def _is_measurement(
    table: DetectionTable, candidate: _Candidate, codes: np.ndarray, ranks: np.ndarray
) -> bool:
    """Whether the magnitude of a number carries information, which that of an arbitrary code does not."""
    if candidate.repeated_share < 0.8 or candidate.sizes.max() > 0.15 * len(table):
        return True
    columns = standardize(np.column_stack([np.arange(codes.max() + 1), compute_group_means(codes, ranks)]))
    correlations = np.abs(columns[:, 0] @ columns[:, 1:]) / len(columns)
    return bool(correlations.max() > max(0.3, 3.3 / np.sqrt(len(columns))))


def _is_identifiable(codes: np.ndarray, ranks: np.ndarray, level_count: int, min_information: float) -> bool:
    """Whether the other inputs, given as `ranks`, carry enough information to recognize a level."""
    rng = np.random.default_rng(0)
    if ranks.shape[1] > _MAX_IDENTIFYING_INPUTS:
        strength = np.bincount(codes) @ compute_group_means(codes, standardize(ranks)) ** 2
        ranks = ranks[:, np.argsort(-strength, kind="stable")[:_MAX_IDENTIFYING_INPUTS]]
    distinct_counts = np.array([len(np.unique(column)) for column in ranks.T])
    # With ties broken at random, an input with k values carries at most log(k) nats.
    order = np.argsort(ranks + 1e-9 * rng.random(ranks.shape), axis=0)
    untied = np.argsort(order, axis=0) / len(ranks) + _RANK_NOISE * rng.normal(size=ranks.shape)
    if _estimate_information(codes, untied) >= max(0.8 * np.log(level_count), 2):
        return True
    # Coarser categories, such as the region of a postal code, narrow a level down but never single it out.
    is_fine = distinct_counts > (min(level_count / 2, 100) if level_count >= _MANY_ENTITIES else level_count)
    return bool(is_fine.any()) and _estimate_information(codes, untied[:, is_fine]) >= min_information


def _estimate_information(codes: np.ndarray, columns: np.ndarray) -> float:
    """The Gaussian mutual information between the level and `columns`, in nats.

    The between-level covariance comes from differences between consecutive levels, so an input that is a
    smooth function of a numeric column, as work experience is of age, contributes nothing.
    """
    sizes, means = np.bincount(codes), compute_group_means(codes, columns)
    deviations = columns - means[codes]
    within_df = len(codes) - len(sizes)
    if within_df < 2 * columns.shape[1]:
        return _estimate_information(codes, columns[:, : within_df // 2]) if within_df >= 2 else 0.0
    weights = 1 / (1 / sizes[1:] + 1 / sizes[:-1])
    steps = np.diff(means, axis=0) * np.sqrt(weights)[:, None]
    whitening = np.linalg.inv(np.linalg.cholesky(deviations.T @ deviations / within_df))
    ratios = np.linalg.svdvals(steps @ whitening.T) ** 2 / len(steps)
    # Under independence the ratios stay below about this bound.
    bound = (1 + np.sqrt(columns.shape[1] / len(steps))) ** 2 / (
        1 - np.sqrt(columns.shape[1] / within_df)
    ) ** 2
    return float(np.log1p((ratios[ratios > bound] - 1) / (2 * weights.mean())).sum() / 2)
