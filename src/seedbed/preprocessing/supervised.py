"""A prepared table as a supervised learning task: inputs, target, weights and the structure of its rows."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from typing import TYPE_CHECKING, Any

import numpy as np
lazy import pandas as pd

from seedbed import layout
from seedbed.errors import InputError
from seedbed.preprocessing.dataset_cache import get_cache_path, read_cached_fields, write_cached_fields
from seedbed.preprocessing.input_schema import InputSchema
from seedbed.preprocessing.split_decision import SplitDecision
from seedbed.protocols.roles import DataReference
from seedbed.text import format_count, quote_text
lazy from seedbed.preprocessing.dependence.detection import assign_groups, assign_times, decide_split
lazy from seedbed.preprocessing.role_columns import read_subset_labels, read_weights, resolve_roles
lazy from seedbed.preprocessing.targets import compute_strata, read_target
lazy from seedbed.results.store import read_metadata

if TYPE_CHECKING:  # a dataclass evaluates its annotations, which would resolve a lazy import
    from pandas import DataFrame, Series

MIN_ROW_COUNT = 10
_NON_INPUT_ROLES = ("id", "text", "constant", "dropped", "target", "group", "time", "split", "weight")


@dataclass(frozen=True)
class SupervisedDataset:
    inputs: np.ndarray
    """Rows x inputs, unscaled, with NaN for missing values. Bytes are pixels, to be divided by 255."""
    names: list[str]
    y: np.ndarray
    """Numbers, or indices into `classes`."""
    classes: list[str]
    """Empty for regression. Of two, the second is the positive one."""
    metadata: dict[str, Any]
    """The metadata of the prepared table."""
    fixed_test: np.ndarray | None = None
    """A mask of the rows of a predefined test set."""
    fixed_validation: np.ndarray | None = None
    """A mask of the rows of a predefined validation set."""
    truth: np.ndarray | None = None
    """The oracle prediction for each row, which only a simulation has."""
    levels: dict[int, list[str]] = field(default_factory=dict)
    """Index of a categorical input -> the levels that its values index."""
    dates: tuple[int, ...] = ()
    """Indices of the inputs that hold days since 1970."""
    cyclic_dates: tuple[int, ...] = ()
    """Those of `dates` that order the split: only their calendar cycles are encoded, not their trend."""
    texts: Mapping[str, Series] = field(default_factory=dict)
    """The free-text columns by name, aligned with `inputs`."""
    groups: np.ndarray | None = None
    """A group index for each row, counted from 0."""
    times: np.ndarray | None = None
    weights: np.ndarray | None = None
    """Positive sample weights."""
    strata: np.ndarray | None = None
    """The labels to stratify by, if not `y`: with several targets, their combinations."""
    roles: dict[str, str] = field(default_factory=dict)
    """Column -> target, other target, group, time, split, weight or dropped."""
    split_decision: SplitDecision = field(default_factory=SplitDecision)
    task_reason: str = ""
    excluded_rows: dict[str, int] = field(default_factory=dict)
    """Column -> the number of rows excluded for a missing value, or a weight of 0, in it."""
    transform: str | None = None
    """The import path of a transform that is still to be applied to `transform_source`."""
    transform_source: DataFrame | None = None
    """The columns that `transform` may read: no target, weight, split column or dropped column."""

    @property
    def image_shape(self) -> tuple[int, int] | None:
        """Height and width, if the inputs are pixels."""
        return tuple(self.metadata["image_shape"]) if "image_shape" in self.metadata else None

    @property
    def schema(self) -> InputSchema:
        return InputSchema(self.names, self.levels, self.dates, self.metadata.get("pixel_max"))

    @property
    def has_fixed_test_set(self) -> bool:
        """Whether every repeat has the same test rows, whatever its seed."""
        return self.fixed_test is not None or self.times is not None

    @cached_property
    def effective_group_count(self) -> float | None:
        """Kish's count: the number of groups of equal size that would carry the same information."""
        if self.groups is None:
            return None
        return len(self.groups) ** 2 / float(np.sum(np.bincount(self.groups) ** 2))

    @cached_property
    def is_plain_numbers(self) -> bool:
        has_missing = self.inputs.dtype.kind == "f" and np.isnan(self.inputs).any()
        return not (self.levels or self.dates or has_missing)

    @property
    def needs_encoding(self) -> bool:
        """A user's table always does: a file to predict may have missing values where this one has none."""
        return self.image_shape is None and ("columns" in self.metadata or not self.is_plain_numbers)

    def get_column_name(self, role: str) -> str:
        return next(name for name in self.roles if self.roles[name] == role)

    def extract_inputs(self, frame: pd.DataFrame) -> np.ndarray:
        return self.schema.extract_inputs(frame)

    def get_frame(self, rows: np.ndarray, with_texts: bool = False) -> pd.DataFrame:
        """The inputs of `rows` as floats, categoricals and dates, with an index from 0."""
        frame = self.schema.build_frame(self.inputs[rows])
        texts = self.get_texts(rows) if with_texts else None
        return frame if texts is None else frame.join(texts)

    def get_texts(self, rows: np.ndarray) -> pd.DataFrame | None:
        return pd.DataFrame(self.texts).iloc[rows].reset_index(drop=True) if self.texts else None

    def describe_excluded_rows(self) -> dict[str, str]:
        """Column -> a sentence on the rows that were excluded because of it."""
        return {
            name: f"Left out {format_count(count, 'row')} "
            f"{'with a weight of 0 in' if self.roles[name] == 'weight' else 'without a value for'} "
            f"{quote_text(name)}."
            for name, count in self.excluded_rows.items()
        }


@lru_cache(maxsize=1)
def load_supervised_dataset(data: DataReference) -> SupervisedDataset:
    path, cache_path = layout.get_data_path(data.dataset), get_cache_path(data)
    if fields := read_cached_fields(cache_path):
        return SupervisedDataset(**fields)
    metadata = read_metadata(path)
    if metadata["fingerprint"] != data.fingerprint:
        raise InputError(f"{path} has changed since this run was planned; run the same command again")
    dataset = build_supervised_dataset(pd.read_parquet(path), metadata["facts"], data)
    write_cached_fields(cache_path, vars(dataset))
    return dataset


def build_supervised_dataset(
    frame: pd.DataFrame, metadata: dict[str, Any], data: DataReference
) -> SupervisedDataset:
    roles = resolve_roles(list(frame.columns), data)
    column_by_role = {role: name for name, role in roles.items()}
    target, oracles = column_by_role["target"], metadata.get("truth", {})
    frame, excluded_rows = _exclude_rows(frame.reset_index(drop=True), column_by_role)

    inferred_roles = {column["column"]: column["role"] for column in metadata.get("columns", [])}
    reserved = {metadata.get("test_column"), *oracles, *oracles.values()}
    all_roles = {
        name: roles.get(name) or (role if (role := inferred_roles.get(name)) in _NON_INPUT_ROLES else "input")
        for name in frame.columns
        if name not in reserved
    }
    names = [name for name, role in all_roles.items() if role == "input"]
    if not names and "time" in column_by_role:  # a univariate series
        names = [column_by_role["time"]]
    is_declared = data.task == "auto" and target in metadata.get("classes_in", [])
    y, classes, task_reason = read_target(
        frame[target],
        "multiclass" if is_declared else data.task,
        data.positive,
        metadata.get("spellings", {}).get(target, {}),
        frame[names],
    )
    if not names and data.transform is None:
        raise InputError(
            f"no column is left to predict {quote_text(target)} from; ids, free text and constants are "
            "not inputs"
        )

    pixel_max = metadata.get("pixel_max")
    if pixel_max is not None and data.transform is not None:
        raise InputError(f"datasets.{data.dataset}.transform applies to tables, and this data set has images")
    decision = decide_split(frame, all_roles, data, "test_column" in metadata, pixel_max is not None)
    detected = dict.fromkeys(decision.group_columns, "group")
    if decision.time_column is not None:
        detected[decision.time_column] = "time"
    # A detected date keeps its calendar cycles, and a table's only input stays one.
    names = [name for name in names if name not in detected or frame[name].dtype.kind == "M"] or names
    schema = InputSchema.infer(frame, names, pixel_max)
    fixed_test, fixed_validation = _read_predefined_split(frame, decision, metadata)
    readable = [name for name, role in all_roles.items() if role in ("input", "id", "text", "group", "time")]
    return SupervisedDataset(
        inputs=schema.extract_inputs(frame),
        names=names,
        y=y,
        classes=classes,
        metadata=metadata,
        fixed_test=fixed_test,
        fixed_validation=fixed_validation,
        truth=frame[oracles[target]].to_numpy() if target in oracles else None,
        levels=schema.levels,
        dates=schema.dates,
        cyclic_dates=tuple(i for i in schema.dates if names[i] in detected and len(names) > 1),
        texts={n: frame[n] for n, role in all_roles.items() if role == "text" and n not in detected},
        groups=assign_groups(frame, decision),
        times=assign_times(frame, decision),
        weights=read_weights(frame[column_by_role["weight"]]) if "weight" in column_by_role else None,
        strata=compute_strata(frame[sorted(n for n in roles if roles[n].endswith("target"))], data.task),
        roles=detected | roles,
        split_decision=decision,
        task_reason="the data set declares it" if is_declared else task_reason,
        excluded_rows=excluded_rows,
        transform=data.transform,
        transform_source=frame[readable] if data.transform else None,
    )


def _exclude_rows(frame: pd.DataFrame, column_by_role: dict[str, str]) -> tuple[pd.DataFrame, dict[str, int]]:
    """The rows with a target, a time and a positive weight, and the number excluded for each column."""
    counts = {}
    for role in (role for role in ("target", "time", "weight") if role in column_by_role):
        name = column_by_role[role]
        if role == "weight":
            is_excluded = read_weights(frame[name]) == 0
        else:
            is_excluded = (frame[name].isna() | frame[name].isin([np.inf, -np.inf])).to_numpy()
        if is_excluded.all():
            raise InputError(f"column {quote_text(name)} has no values")
        if is_excluded.any():
            frame, counts[name] = frame[~is_excluded], int(is_excluded.sum())
    if len(frame) < MIN_ROW_COUNT:
        required = " and ".join(map(quote_text, counts or [column_by_role["target"]]))
        raise InputError(
            f"only {len(frame)} rows have a usable value for {required}; training, validation and testing "
            f"require at least {MIN_ROW_COUNT}"
        )
    return frame.reset_index(drop=True), counts


def _read_predefined_split(
    frame: pd.DataFrame, decision: SplitDecision, metadata: dict[str, Any]
) -> tuple[np.ndarray | None, np.ndarray | None]:
    """Masks of the test rows and the validation rows."""
    if decision.split_column is None:
        return frame[metadata["test_column"]].to_numpy() if "test_column" in metadata else None, None
    labels = read_subset_labels(frame[decision.split_column])
    is_validation = labels == "validation"
    return labels == "test", is_validation if is_validation.any() else None
