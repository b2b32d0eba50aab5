"""Shared by the numeric and the tabular estimators: class labels, and scikit-learn's error type."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import ClassifierMixin
from sklearn.utils.multiclass import check_classification_targets

from seedbed.errors import InputError


class NetworkClassifierMixin(ClassifierMixin):
    """For an estimator whose `_predict_outputs` returns one column for each class."""

    _predict_outputs: Callable[[ArrayLike], np.ndarray]

    def _encode_labels(self, labels: np.ndarray) -> np.ndarray:
        """Set `classes_`, and return each label's index in it."""
        if labels.dtype.kind not in "biu":  # the check takes longer than a small fit
            check_classification_targets(labels)
        self.classes_ = np.unique(labels)
        if len(self.classes_) < 2:
            raise ValueError(f"y holds only one class, {self.classes_[0]}: at least 2 are required")
        return np.searchsorted(self.classes_, labels)

    def predict(self, X: ArrayLike) -> np.ndarray:
        class_indices = self._predict_outputs(X).argmax(axis=1)
        return self.classes_[class_indices]

    def predict_proba(self, X: ArrayLike) -> np.ndarray:
        """One column for each of `classes_`. Sigmoid and linear outputs are rescaled to add up to 1."""
        outputs = np.maximum(self._predict_outputs(X), np.finfo(np.float64).tiny)
        return outputs / outputs.sum(axis=1, keepdims=True)


@contextmanager
def raise_as_value_error() -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise ValueError(str(error)) from None
