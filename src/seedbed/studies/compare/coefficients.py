"""The coefficients of a linear model on all rows, in the columns' own units, with their inference.

They describe the table. No score or choice depends on them.
"""

from typing import Any

lazy import numpy as np
lazy from scipy import special

from seedbed.text import format_count
lazy from seedbed.preprocessing.encoding import Encoder, Scaler
lazy from seedbed.preprocessing.supervised import load_supervised_dataset
lazy from seedbed.preprocessing.user_transform import transform_dataset
lazy from seedbed.results.rows import Rows, Tables
lazy from seedbed.stats.intervals import compute_t_quantile
lazy from seedbed.studies.compare.linear_inference import LinearFit, fit_linear_model, select_covariance
lazy from seedbed.studies.compare.specs import TableSpec

_MAX_COEFFICIENTS = 400
_COLLINEARITY_TOLERANCE = 1e-9
"""A standardized column with a smaller residual norm on the earlier columns is linearly dependent on them."""


def fit_coefficients(spec: TableSpec, repeat: int) -> Tables:
    dataset = load_supervised_dataset(spec.data)
    dataset, _ = transform_dataset(dataset, np.arange(len(dataset.y)))
    encoder = Encoder(dataset, dataset.inputs, "none", spec.sampling.most_levels)
    used = [index for index, feature in enumerate(encoder.features) if not feature.is_reference]
    references = [feature.name for feature in encoder.features if feature.is_reference]
    names = np.array(["(intercept)", *(encoder.features[index].name for index in used)], dtype=object)
    least_squares = "OLS" if dataset.weights is None else "WLS"
    summary: dict[str, Any] = {
        "method": {0: least_squares, 2: "logit"}.get(len(dataset.classes), "multinomial logit"),
        "errors": select_covariance(dataset),
        "rows": len(dataset.y),
        "terms": len(names),
        "reference": dataset.classes[0] if dataset.classes else "",
        **dict.fromkeys(["rank", "r2"], np.nan),
        "rank_statement": "",
    }
    coefficient_count = len(names) * max(len(dataset.classes) - 1, 1)
    if coefficient_count > (limit := min(_MAX_COEFFICIENTS, len(dataset.y) - 1)):
        cause = f"The model has {coefficient_count:,} coefficients, and the limit for this table is {limit}."
        return {"runs": [], "coefficient_fit": [summary | {"problem": cause}]}

    design, to_original_units = _standardize_design(encoder.transform(dataset.inputs)[:, used])
    kept = find_independent_columns(design)
    fit, summary["problem"] = fit_linear_model(dataset, design[:, kept])
    summary["rank"] = float(len(kept))
    summary["rank_statement"] = _describe_rank(len(kept), len(names), len(references))
    if fit is None:
        return {"runs": [], "coefficient_fit": [summary]}
    outcomes = dataset.classes[1:] or [""]
    rows = [_build_coefficient_rows(fit, to_original_units[np.ix_(kept, kept)], names[kept], outcomes)]
    rows += [{"term": name, "remark": "follows from the terms before it"} for name in np.delete(names, kept)]
    rows += [{"term": name, "remark": "reference level"} for name in references]
    return {"runs": [], "coefficient_fit": [summary | {"r2": fit.r2}], "coefficients": rows}


def _describe_rank(rank: int, column_count: int, reference_count: int) -> str:
    omitted = f" and without {format_count(reference_count, 'reference level')}" if reference_count else ""
    columns = f"The design matrix has {format_count(column_count, 'column')}, with the intercept{omitted}"
    if rank == column_count:
        return f"{columns}, and full rank."
    return f"{columns}, and rank {rank}: the linearly dependent terms have no coefficient."


def _standardize_design(x: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """A well-conditioned design with an intercept, and the matrix that converts its coefficients back."""
    scaler = Scaler.fit(x, "standard")
    conversion = np.diag(np.append(1, 1 / scaler.scale))
    conversion[0, 1:] = -scaler.center / scaler.scale
    return np.column_stack([np.ones(len(x)), scaler.transform(x)]), conversion


def find_independent_columns(design: np.ndarray) -> list[int]:
    """From the left, the columns that the earlier ones do not span."""
    triangle = np.linalg.qr(design, mode="r") / np.sqrt(len(design))
    kept: list[int] = []
    basis = np.empty((len(triangle), 0))
    for index, column in enumerate(triangle.T):
        for _ in range(2):  # reorthogonalization removes the rounding error of the first pass
            column = column - basis @ (basis.T @ column)
        if (norm := np.linalg.norm(column)) > _COLLINEARITY_TOLERANCE:
            kept.append(index)
            basis = np.column_stack([basis, column / norm])
    return kept


def _build_coefficient_rows(
    fit: LinearFit, conversion: np.ndarray, names: np.ndarray, outcomes: list[str]
) -> Rows:
    conversion = np.kron(np.eye(len(outcomes)), conversion)
    estimate = conversion @ fit.coefficients
    with np.errstate(all="ignore"):  # an exact fit has errors of 0, and a separated one has undefined errors
        error = np.sqrt(np.diag(conversion @ fit.covariance @ conversion.T))
        statistic = estimate / error
    half_width = compute_t_quantile(fit.degrees_of_freedom) * error
    return {
        "outcome": np.repeat(np.array(outcomes, dtype=object), len(names)),
        "term": np.tile(names, len(outcomes)),
        "coefficient": estimate,
        "standard_error": error,
        "p_value": 2 * special.stdtr(fit.degrees_of_freedom, -np.abs(statistic)),
        "low": estimate - half_width,
        "high": estimate + half_width,
        "remark": "",
    }
