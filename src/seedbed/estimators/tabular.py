"""The network of `seedbed compare`, with its column typing and encoding, as scikit-learn estimators."""

import numbers
import warnings
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from pydantic import ValidationError
from ruamel.yaml import YAML
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils import Tags, check_array, check_consistent_length, check_random_state
from sklearn.utils.validation import check_is_fitted, column_or_1d, validate_data

from seedbed import layout
from seedbed.config.merging import merge_configs
from seedbed.config.validation import describe_validation_error
from seedbed.estimators.base import NetworkClassifierMixin, raise_as_value_error
from seedbed.io.columns import describe_columns
from seedbed.io.options import ReadOptions
from seedbed.io.reading import read_table, read_with_schema
from seedbed.io.schema import build_schema
from seedbed.models.network import NetworkModel
from seedbed.network.architecture import validate_weights
from seedbed.preprocessing.input_schema import InputSchema
from seedbed.preprocessing.sampling import Sampling
from seedbed.preprocessing.splitting import SplitIndices
from seedbed.preprocessing.subsets import build_data_split
from seedbed.preprocessing.supervised import SupervisedDataset
from seedbed.protocols.model import FitTask
from seedbed.streams import Streams

READ_OPTIONS = ReadOptions(keep_summary_rows=True, keep_codes="*")  # every row of X must stay aligned with y


@dataclass(repr=False, eq=False)
class _TabularNetworkEstimator(BaseEstimator):
    settings: Mapping[str, Any] | None = None  # changed keys of `models.network`
    random_state: int | np.random.RandomState | None = None

    def fit(
        self,
        X: ArrayLike,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        *,
        X_val: ArrayLike | None = None,
        y_val: ArrayLike | None = None,
    ) -> Self:
        """Without `X_val` and `y_val`, a holdout sets epochs and weights, and all rows are then refitted."""
        if (X_val is None) != (y_val is None):
            raise ValueError("X_val and y_val must be given together")
        settings, frame = self._get_settings(), self._convert_to_frame(X, reset=True)
        targets = _validate_targets(frame, y)
        row_count = len(frame)
        with raise_as_value_error():
            weights = (
                None if sample_weight is None else validate_weights(np.asarray(sample_weight), row_count)
            )
            train_rows = np.arange(row_count) if weights is None else np.flatnonzero(weights)
            if len(train_rows) < 2:
                raise ValueError(f"at least 2 training rows are required, got n_samples={len(train_rows)}")
            if X_val is not None and y_val is not None:
                validation_frame = self._convert_to_frame(X_val, reset=False)
                targets = np.concatenate([targets, _validate_targets(validation_frame, y_val)])
                frame = pd.concat([frame, validation_frame], ignore_index=True)
                weights = None if weights is None else np.append(weights, np.ones(len(validation_frame)))
            dataset = self._build_dataset(frame, targets, weights)
            streams = Streams(self._get_seed(), 0)
            # `build_data_split` requires test rows, which are not used here.
            indices = SplitIndices(train_rows, np.arange(row_count, len(frame)), train_rows[:1])
            split = build_data_split(dataset, Sampling(), indices, streams)
            fitted = settings.fit(FitTask(split.train, split.validation, len(dataset.classes), streams))
        self.preprocessor_, self.predictor_ = split.preprocessor, fitted.predict
        self.status_, self.reason_ = fitted.status, fitted.reason
        if fitted.status != "ok":
            warnings.warn(f"{fitted.status}: {fitted.reason}", ConvergenceWarning, stacklevel=2)
        return self

    def _get_settings(self) -> NetworkModel:
        try:
            settings = NetworkModel(**merge_configs(_read_default_settings(), self.settings or {}))
        except ValidationError as error:
            raise ValueError(describe_validation_error(error, where="settings")) from None
        if settings.tune or settings.search:
            raise ValueError("settings: tune and search belong to a study; use scikit-learn's GridSearchCV")
        return settings

    def _get_seed(self) -> int:
        if isinstance(self.random_state, numbers.Integral):
            return int(self.random_state)
        return int(check_random_state(self.random_state).randint(2**31))

    def _convert_to_frame(self, X: Any, reset: bool) -> pd.DataFrame:
        if not isinstance(X, pd.DataFrame):
            X = check_array(X, dtype=None, ensure_all_finite=False)
        validate_data(self, X, reset=reset, skip_check_array=True)
        names = getattr(self, "feature_names_in_", [f"x{index}" for index in range(self.n_features_in_)])
        return pd.DataFrame(X).set_axis(names, axis=1).reset_index(drop=True).infer_objects()

    def _build_dataset(
        self, frame: pd.DataFrame, targets: np.ndarray, weights: np.ndarray | None
    ) -> SupervisedDataset:
        y, classes = self._encode_targets(targets)
        table = read_table(frame, READ_OPTIONS)
        self.columns_, self.schema_ = describe_columns(table), build_schema(table, READ_OPTIONS)
        names, text_names = (
            self.columns_["column"][self.columns_["role"] == role] for role in ("input", "text")
        )
        if names.empty:
            raise ValueError("X has no input column: all are ids, free text or constant")
        schema = InputSchema.infer(table.frame, names.tolist())
        return SupervisedDataset(
            schema.extract_inputs(table.frame),
            schema.names,
            y,
            classes,
            metadata={"columns": self.columns_.to_dict("records")},
            levels=schema.levels,
            dates=schema.dates,
            texts={name: table.frame[name] for name in text_names},
            weights=weights,
        )

    def _encode_targets(self, targets: np.ndarray) -> tuple[np.ndarray, list[str]]:
        return check_array(targets, dtype=np.float64, ensure_2d=False, input_name="y"), []

    def _predict_outputs(self, X: ArrayLike) -> np.ndarray:
        check_is_fitted(self, "predictor_")
        with raise_as_value_error():
            table = read_with_schema(self._convert_to_frame(X, reset=False), self.schema_)
        return self.predictor_(self.preprocessor_.transform(table.frame)).astype(np.float64)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = True
        return tags


class TabularNetworkClassifier(NetworkClassifierMixin, _TabularNetworkEstimator):
    """Classifies the rows of a DataFrame of numbers, levels, dates and short text, with missing values."""

    def _encode_targets(self, targets: np.ndarray) -> tuple[np.ndarray, list[str]]:
        return self._encode_labels(targets), [str(label) for label in self.classes_]


class TabularNetworkRegressor(RegressorMixin, _TabularNetworkEstimator):
    """Predicts one number from a DataFrame of numbers, levels, dates and short text, with missing values."""

    def predict(self, X: ArrayLike) -> np.ndarray:
        return self._predict_outputs(X)


@cache
def _read_default_settings() -> dict[str, Any]:
    return YAML(typ="safe").load(layout.BUILTIN_CONFIG)["models"]["network"]


def _validate_targets(frame: pd.DataFrame, y: ArrayLike) -> np.ndarray:
    targets = column_or_1d(y, warn=True)
    check_consistent_length(frame, targets)
    if invalid_count := np.sum(pd.isna(targets) | pd.Series(targets).isin([np.inf, -np.inf])):
        raise ValueError(f"y contains NaN, None or infinity in {invalid_count} rows")
    return targets
