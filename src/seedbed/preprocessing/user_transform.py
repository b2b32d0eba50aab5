"""A user's feature function or transformer, fitted on training rows and applied to all others."""

import inspect
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
lazy import pandas as pd
lazy from scipy import sparse
lazy from sklearn.base import clone

from seedbed.errors import InputError
from seedbed.plugins import describe_exception, import_object
from seedbed.preprocessing.input_schema import InputSchema
from seedbed.preprocessing.supervised import SupervisedDataset
from seedbed.text import quote_text

_MAX_OUTPUT_CELLS = 200_000_000
_PROBE_ROW_COUNT = 200


@dataclass(frozen=True)
class FittedTransform:
    import_path: str
    source_columns: list[str]
    output_kinds: dict[str, str]
    """Output column that is used -> its type on the training rows: number, date or text."""
    transformer: Any = None
    """The fitted transformer; None for a function, which is imported when it is applied."""
    context: dict[str, np.ndarray] | None = None
    """The training rows, if the function's result for a row depends on the other rows that it receives."""

    def apply(self, frame: pd.DataFrame) -> pd.DataFrame:
        frame = frame[[name for name in self.source_columns if name in frame]].reset_index(drop=True)
        row_count = len(frame)
        if self.context is not None:
            # Medians, counts and codes that the function computes then agree with those of training.
            frame = pd.concat([pd.DataFrame(self.context).astype(self._get_text_types()), frame])
        call = import_object(self.import_path) if self.transformer is None else self.transformer.transform
        output = _call_transform(self.import_path, call, frame, self.transformer)
        output = output.iloc[len(output) - row_count :].reset_index(drop=True)
        for name, kind in self.output_kinds.items():
            if name not in output:
                raise InputError(
                    f"transform {self.import_path} returned the column {quote_text(name)} for the training "
                    "rows and not for other rows"
                )
            if (actual := _get_kind(output[name])) != kind:
                if output[name].notna().any():
                    raise InputError(
                        f"transform {self.import_path} returned {quote_text(name)} as {kind} for the "
                        f"training rows and as {actual} for other rows"
                    )
                dtype = {"number": "float64", "date": "datetime64[us]", "text": "str"}[kind]
                output[name] = pd.Series(index=output.index, dtype=dtype)
        return output[list(self.output_kinds)]

    def _get_text_types(self) -> dict[str, str]:
        return {name: "str" for name, values in (self.context or {}).items() if values.dtype.kind == "O"}


def transform_dataset(
    dataset: SupervisedDataset, train: np.ndarray, validation: np.ndarray | None = None
) -> tuple[SupervisedDataset, FittedTransform | None]:
    """The data set with transformed inputs. The transform is fitted on the rows `train` alone.

    Training, validation and remaining rows are passed in separate calls, so test rows affect no other row.
    """
    if dataset.transform is None or dataset.transform_source is None:
        return dataset, None
    fitted, training_output = _fit_transform(dataset, dataset.transform, dataset.transform_source, train)
    validation = train[:0] if validation is None else validation
    remaining = np.setdiff1d(np.arange(len(dataset.y)), np.concatenate([train, validation]))
    outputs = [training_output.set_axis(train)]
    for rows in filter(len, (validation, remaining)):
        outputs.append(fitted.apply(dataset.transform_source.iloc[rows]).set_axis(rows))
    frame = pd.concat(outputs).sort_index()

    text_columns = [name for name in frame if _is_free_text(training_output[name], dataset)]
    names = [name for name in frame if name not in text_columns]
    if not names:
        raise InputError(f"transform {dataset.transform} returned no column that can be an input")
    schema = InputSchema.infer(frame, names)
    cyclic_names = [dataset.names[column] for column in dataset.cyclic_dates]
    transformed = replace(
        dataset,
        inputs=schema.extract_inputs(frame),
        names=names,
        levels=schema.levels,
        dates=schema.dates,
        cyclic_dates=tuple(column for column in schema.dates if names[column] in cyclic_names),
        texts={name: frame[name] for name in text_columns},
        transform=None,
        transform_source=None,
    )
    return transformed, fitted


def _fit_transform(
    dataset: SupervisedDataset, import_path: str, source: pd.DataFrame, train: np.ndarray
) -> tuple[FittedTransform, pd.DataFrame]:
    """The fitted transform, and its output for the training rows."""
    user_object = import_object(import_path)
    transformer = _create_transformer(import_path, user_object)
    if type(transformer).__module__.partition(".")[0] in ("sklearn", "skrub"):
        # A generic transformer, such as PCA, would mix ids into every output column.
        source = source[[name for name in source if name in dataset.names or name in dataset.texts]]
    frame = source.iloc[train].reset_index(drop=True)

    def fit_and_transform(rows: pd.DataFrame) -> Any:
        if hasattr(transformer, "fit_transform"):  # cross-fitted in a target encoder
            return transformer.fit_transform(rows, dataset.y[train])
        transformer.fit(rows.copy(), dataset.y[train])
        return transformer.transform(rows)

    call = user_object if transformer is None else fit_and_transform
    output = _call_transform(import_path, call, frame, transformer)
    context = None
    if transformer is None and not _is_row_wise(import_path, user_object, frame, output):
        context = {name: values.to_numpy() for name, values in frame.items()}
    # An id, group or time column that passes through unchanged is still not an input.
    non_inputs = [name for name in frame if name not in dataset.names and name not in dataset.texts]
    unchanged = [name for name in non_inputs if name in output and output[name].equals(frame[name])]
    output = output.drop(columns=unchanged)
    kinds = {name: _get_kind(values) for name, values in output.items()}
    return FittedTransform(import_path, list(frame.columns), kinds, transformer, context), output


def _create_transformer(import_path: str, user_object: Any) -> Any:
    """A new, unfitted transformer from an instance, a class or a factory; None for a feature function."""
    with _report_user_errors(import_path):
        if not inspect.isclass(user_object) and hasattr(user_object, "transform"):
            transformer = clone(user_object, safe=False)
        elif not callable(user_object):
            transformer = user_object
        elif inspect.isclass(user_object) or not inspect.signature(user_object).parameters:
            transformer = user_object()
        else:
            return None
    if not (hasattr(transformer, "fit") and hasattr(transformer, "transform")):
        raise InputError(
            f"transform {import_path} must be a function of a DataFrame, or a transformer with fit and "
            f"transform; it gives a {type(transformer).__name__}"
        )
    if hasattr(transformer, "get_params"):  # an unseeded transformer would differ between models
        parameters = transformer.get_params()
        unseeded = [key for key in parameters if key.endswith("random_state") and parameters[key] is None]
        transformer.set_params(**dict.fromkeys(unseeded, 0))
    return transformer


def _is_row_wise(import_path: str, function: Any, frame: pd.DataFrame, output: pd.DataFrame) -> bool:
    """Whether `function` returns the same values for samples of the rows as within all of them."""
    # The second sample has rows with missing values, whose imputation is the usual dependence on other rows.
    by_missing_count = np.argsort(-frame.isna().sum(axis=1).to_numpy(), kind="stable")
    size = min(_PROBE_ROW_COUNT, len(frame) // 3 + 1)
    for rows in (np.arange(len(frame))[::-2][:size], by_missing_count[:size], by_missing_count[:1]):
        try:
            sample_output = _call_transform(import_path, function, frame.iloc[rows], None)
        except InputError:  # for example, quantile bins of too few rows
            return False
        if not sample_output.equals(output.iloc[rows].reset_index(drop=True)):
            return False
    return True


def _call_transform(import_path: str, call: Any, frame: pd.DataFrame, transformer: Any) -> pd.DataFrame:
    """The result of `call` as a frame of numbers, dates and text, in the row order of `frame`."""
    frame = frame.reset_index(drop=True)
    with _report_user_errors(import_path, list(frame.columns)):
        output = call(frame.copy())
    shape: tuple[int, ...] = getattr(output, "shape", ())
    if len(shape) != 2 or shape[0] != len(frame):
        actual = f"an array of shape {shape}" if shape else type(output).__name__
        raise InputError(
            f"transform {import_path} must return a DataFrame with one row for each of the "
            f"{len(frame):,} rows that it receives; it returned {actual}"
        )
    if shape[0] * shape[1] > _MAX_OUTPUT_CELLS:
        raise InputError(
            f"transform {import_path} returned {shape[0]:,} x {shape[1]:,} values; the limit is "
            f"{_MAX_OUTPUT_CELLS:,}"
        )
    if not isinstance(output, pd.DataFrame):
        values = output.toarray() if sparse.issparse(output) else np.asarray(output)
        output = pd.DataFrame(values, columns=_get_output_names(transformer, shape[1]))
    output = output.rename(columns=str)
    if output.columns.has_duplicates:
        name = output.columns[output.columns.duplicated()][0]
        raise InputError(f"transform {import_path} returned two columns named {quote_text(name)}")
    if output.index.sort_values().equals(frame.index):
        output = output.sort_index()
    output = pd.DataFrame({name: _normalize_type(values) for name, values in output.items()})
    output = output.reset_index(drop=True)
    _check_row_order(import_path, frame, output)
    return output


def _check_row_order(import_path: str, frame: pd.DataFrame, output: pd.DataFrame) -> None:
    """Refuse rows that were sorted or merged and reindexed: they would no longer match their targets."""
    shared = [name for name in frame if name in output and frame[name].dtype == output[name].dtype]
    changed = [name for name in shared if not output[name].equals(frame[name])]
    for name in changed:
        before, after = (each[name].sort_values(ignore_index=True) for each in (frame, output))
        if len(changed) > len(shared) / 2 and before.nunique() > 2 and before.equals(after):
            raise InputError(
                f"transform {import_path} changed the order of the rows; keep their order or their index"
            )


def _get_output_names(transformer: Any, column_count: int) -> list[str]:
    try:
        return list(transformer.get_feature_names_out())
    except AttributeError:  # also raised by a pipeline with a step that lacks the method
        return [f"feature_{index}" for index in range(column_count)]


def _normalize_type(values: pd.Series) -> pd.Series:
    values = values.infer_objects()
    if values.dtype.kind == "m":
        return values / pd.Timedelta(days=1)
    if values.dtype.kind == "M":
        return values.dt.tz_localize(None)
    if values.dtype.kind == "O":
        return values.astype("str")
    return values if isinstance(values.dtype, np.dtype) else values.astype("float64")


def _get_kind(values: pd.Series) -> str:
    return {"O": "text", "M": "date"}.get(values.dtype.kind, "number")


def _is_free_text(values: pd.Series, dataset: SupervisedDataset) -> bool:
    """A text column that the transform reduced to a few levels becomes a categorical input."""
    is_candidate = values.dtype.kind == "O" and values.name not in dataset.names
    return is_candidate and values.nunique() > max(20, values.count() / 2)


@contextmanager
def _report_user_errors(import_path: str, columns: list[str] | None = None) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        message = f"transform {import_path} failed: {describe_exception(error)}"
        if columns is not None and isinstance(error, KeyError | AttributeError):
            message += (
                f". It receives the columns {', '.join(map(quote_text, columns[:20]))}; the target, the "
                "weight, the split column and dropped columns are withheld"
            )
        raise InputError(message) from error
