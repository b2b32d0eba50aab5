"""One network on numeric inputs, as scikit-learn estimators."""

import math
import numbers
import warnings
from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass
from functools import lru_cache
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from pydantic import ValidationError
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils import Tags, check_random_state
from sklearn.utils.validation import check_is_fitted, validate_data

from seedbed.estimators.base import NetworkClassifierMixin, raise_as_value_error
from seedbed.network.architecture import validate_weights
from seedbed.network.descent import get_batch_size
from seedbed.network.settings import NetworkSettings
from seedbed.network.training import Examples, Seeds, train
from seedbed.network.validation_split import draw_validation_mask

INPUT_TYPES = [np.float64, np.float32, np.uint8]  # anything else becomes the first
MAX_MERGED_ROWS = 128


@dataclass(repr=False, eq=False)
class _NetworkEstimator(BaseEstimator):
    """The base of both estimators. `NetworkSettings` describes all but the last four parameters."""

    hidden: int | Sequence[int] = (64,)
    activation: str = "relu"
    _: KW_ONLY
    output: str = "auto"
    loss: str = "auto"
    optimizer: str = "adam"
    learning_rate: float = 0.001
    momentum: float = 0.0
    schedule: str = "constant"
    warmup: float = 0.0
    beta2: float = 0.999
    averaging: float = 0.0
    batch_size: int | str = 200
    epochs: int = 200
    weight_decay: float = 0.0
    l2: float = 0.0
    dropout: float = 0.0
    input_dropout: float = 0.0
    early_stopping: bool = False
    patience: int | None = 20
    starts: int = 1
    init: str = "auto"
    tolerance: float | None = None
    dtype: str = "float32"
    validation_fraction: float = 0.1  # of the rows, held out for early stopping
    input_scale: float = 1.0  # 1 / 255 lets pixels stay bytes
    record_curves: bool = False
    random_state: int | np.random.RandomState | np.random.Generator | None = None

    def _get_settings(self) -> NetworkSettings:
        values = {name: getattr(self, name) for name in NetworkSettings.model_fields}
        if isinstance(self.hidden, numbers.Integral):
            values["hidden"] = (self.hidden,)
        if self.dtype in (np.float32, np.float64):
            values["dtype"] = np.dtype(self.dtype).name
        for name, limit in (("validation_fraction", 1), ("input_scale", math.inf)):
            if not (isinstance(value := getattr(self, name), numbers.Real) and 0 < float(value) < limit):
                raise ValueError(f"{name}={value!r}: must be a number above 0 and below {limit}")
        is_hashable = all(isinstance(value, str | int | float | tuple | None) for value in values.values())
        return (_parse_settings_cached if is_hashable else _parse_settings)(**values)

    def _validate_arrays(
        self, X: ArrayLike, y: ArrayLike, dtype: str, **options: bool
    ) -> tuple[np.ndarray, np.ndarray]:
        """scikit-learn's checks take longer than a small fit, so finite numeric arrays skip them."""
        if type(X) is type(y) is np.ndarray and (x := _convert_if_valid(X, y, dtype)) is not None:
            self.n_features_in_ = x.shape[1]
            if hasattr(self, "feature_names_in_"):
                del self.feature_names_in_
            return x, y
        return validate_data(self, X, y, dtype=[np.dtype(dtype), np.uint8], **options)

    def _fit(
        self,
        settings: NetworkSettings,
        x: np.ndarray,
        y: np.ndarray,
        sample_weight: ArrayLike | None,
        classes: int,
    ) -> Self:
        split_seed, *seeds = _derive_seeds(self.random_state)
        with raise_as_value_error():
            data, validation = _drop_zero_weight_rows(x, y, sample_weight), None
            if settings.early_stopping:
                mask = draw_validation_mask(data.y, self.validation_fraction, classes, split_seed)
                data, validation = _select_rows(data, ~mask), _select_rows(data, mask)
            data = _merge_duplicate_rows(data, settings)
            sets = {"train": data} | ({"validation": validation} if validation else {})
            sets = self._encode_targets(sets, settings)
            fit = train(
                settings,
                sets["train"],
                classes=classes,
                seeds=Seeds(*seeds),
                validation=sets.get("validation"),
                watch=sets if self.record_curves else {},
                input_scale=self.input_scale,
            )
        self.network_, self.status_, self.reason_ = fit.network, fit.status, fit.reason
        self.n_iter_, self.best_epoch_, self.curves_ = fit.epochs, fit.best_epoch, fit.curves
        if fit.status != "ok":
            warnings.warn(f"{fit.status.replace('_', ' ')}: {fit.reason}", ConvergenceWarning, stacklevel=3)
        return self

    def _encode_targets(self, sets: dict[str, Examples], settings: NetworkSettings) -> dict[str, Examples]:
        return sets

    def _predict_outputs(self, X: ArrayLike) -> np.ndarray:
        check_is_fitted(self, "network_")
        x = validate_data(self, X, dtype=INPUT_TYPES, reset=False)
        return self.network_.predict(x).astype(np.float64, copy=False)


@dataclass(repr=False, eq=False)
class NetworkClassifier(NetworkClassifierMixin, _NetworkEstimator):
    """A fully connected network for classification. Labels may be numbers or text."""

    def fit(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        settings = self._get_settings()
        x, labels = self._validate_arrays(X, y, settings.dtype)
        class_indices = self._encode_labels(labels)
        return self._fit(settings, x, class_indices, sample_weight, len(self.classes_))


@dataclass(repr=False, eq=False, kw_only=True)
class NetworkRegressor(RegressorMixin, _NetworkEstimator):
    """A fully connected network that predicts one number or several, in the target's own units."""

    standardize_target: bool = True  # applies to a linear output

    def fit(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        settings = self._get_settings()
        x, targets = self._validate_arrays(X, y, settings.dtype, multi_output=True, y_numeric=True)
        return self._fit(settings, x, np.asarray(targets, dtype=np.float64), sample_weight, classes=0)

    def _encode_targets(self, sets: dict[str, Examples], settings: NetworkSettings) -> dict[str, Examples]:
        _, y, weights = sets["train"]
        self.target_mean_, self.target_scale_ = np.zeros(y.shape[1:]), np.ones(y.shape[1:])
        if self.standardize_target and settings.output in ("auto", "linear"):
            self.target_mean_ = np.average(y, axis=0, weights=weights)
            standard_deviation = np.sqrt(np.average((y - self.target_mean_) ** 2, axis=0, weights=weights))
            # A constant target has no variance but rounding error, and so should its predictions.
            self.target_scale_ = np.maximum(
                standard_deviation, np.spacing(np.maximum(np.abs(self.target_mean_), 1e-100))
            )
        return {
            name: examples._replace(y=(examples.y - self.target_mean_) / self.target_scale_)
            for name, examples in sets.items()
        }

    def predict(self, X: ArrayLike) -> np.ndarray:
        outputs = self._predict_outputs(X) * self.target_scale_ + self.target_mean_
        return outputs if np.ndim(self.target_mean_) else outputs[:, 0]

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.multi_output = True
        return tags


def _parse_settings(**values: Any) -> NetworkSettings:
    try:
        return NetworkSettings(**values)
    except ValidationError as error:
        first = error.errors()[0]
        prefix = f"{first['loc'][0]}={first['input']!r}: " if first["loc"] else ""
        messages = [each["msg"] for each in error.errors() if each["loc"][:1] == first["loc"][:1]]
        message = "; or ".join(dict.fromkeys(messages)).removeprefix("Value error, ")
        raise ValueError(prefix + message) from None


_parse_settings_cached = lru_cache(typed=True)(_parse_settings)


def _convert_if_valid(x: Any, y: Any, dtype: str) -> np.ndarray | None:
    """The inputs as the trainer reads them, if both arrays hold finite numbers in the usual shapes."""
    if not (
        x.ndim == 2 and x.size and y.shape == x.shape[:1] and {x.dtype.kind, y.dtype.kind} <= set("biuf")
    ):
        return None
    if x.dtype == np.uint8:
        return x if np.isfinite(y).all() else None
    with np.errstate(all="ignore"):
        x = np.ascontiguousarray(x, dtype)
        return x if np.isfinite(np.vdot(x, x)) and np.isfinite(y).all() else None


def _derive_seeds(random_state: Any) -> list[int]:
    if isinstance(random_state, numbers.Integral) and int(random_state) >= 0:
        return np.random.SeedSequence(int(random_state)).generate_state(4).tolist()
    rng = random_state if isinstance(random_state, np.random.Generator) else check_random_state(random_state)
    return np.frombuffer(rng.bytes(16), np.uint32).tolist()


def _select_rows(data: Examples, rows: np.ndarray) -> Examples:
    return Examples(data.x[rows], data.y[rows], None if data.weights is None else data.weights[rows])


def _drop_zero_weight_rows(x: np.ndarray, y: np.ndarray, sample_weight: ArrayLike | None) -> Examples:
    if sample_weight is None:
        return Examples(x, y)
    weight_array = np.asarray(sample_weight)
    weights = validate_weights(weight_array if weight_array.ndim else np.full(len(x), weight_array), len(x))
    data = Examples(x, y, weights)
    return data if weights.all() else _select_rows(data, weights > 0)


def _merge_duplicate_rows(data: Examples, settings: NetworkSettings) -> Examples:
    """Sort a table that is one small batch, and turn repeated rows into weights.

    The loss is the same, and now so is its rounding: a weight of 2 acts exactly as a repeated row.
    """
    rows = len(data.x)
    if (
        rows > min(get_batch_size(settings, rows), MAX_MERGED_ROWS)
        or settings.dropout
        or settings.input_dropout
    ):
        return data
    joined = np.ascontiguousarray(np.column_stack([data.x, data.y]))
    keys = joined.view(f"V{joined[0].nbytes}").ravel()
    _, first, group = np.unique(keys, return_index=True, return_inverse=True)
    return Examples(data.x[first], data.y[first], np.bincount(group, data.weights).astype(np.float64))
