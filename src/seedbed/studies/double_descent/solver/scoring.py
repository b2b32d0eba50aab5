"""Targets as least squares sees them, and scores of its outputs, for many fits at once."""

from dataclasses import dataclass

import numpy as np

from seedbed.metrics import scoring


@dataclass(frozen=True)
class TargetEncoding:
    """Classes become one column each, of zeros and ones. A number is centerd, as no feature is constant."""

    classes: int
    center: float

    @classmethod
    def fit(cls, y: np.ndarray, classes: int) -> TargetEncoding:
        return cls(classes, 0.0 if classes else float(y.mean()))

    def encode(self, y: np.ndarray) -> np.ndarray:
        """Rows x outputs."""
        return np.eye(self.classes)[y] if self.classes else (y - self.center)[:, None]


class Scorer:
    """Scores outputs on named subsets, whose rows are concatenated."""

    def __init__(self, encoding: TargetEncoding, y: dict[str, np.ndarray]) -> None:
        self.encoding, self._y = encoding, np.concatenate(list(y.values()))
        self.targets = encoding.encode(self._y)
        """Rows x outputs."""
        self._counts = np.array([len(values) for values in y.values()])
        self._starts = np.cumsum(self._counts) - self._counts
        self.spans = {name: slice(s, s + len(y[name])) for name, s in zip(y, self._starts, strict=True)}
        self.metrics = [
            "squared_loss",
            *(["error", "accuracy"] if encoding.classes else ["rmse", "mae", "r2"]),
        ]
        self.labels = {
            "split": np.tile(list(y), len(self.metrics)),
            "metric": np.repeat(self.metrics, len(y)),
        }

    def score(self, outputs: np.ndarray) -> np.ndarray:
        """Fits x metrics x subsets, from rows x outputs with one fit's outputs beside another's."""
        outputs = outputs.reshape(len(outputs), -1, self.targets.shape[1]).swapaxes(0, 1)
        outputs = np.ascontiguousarray(outputs)
        residuals = outputs - self.targets
        scores = np.empty((len(outputs), len(self.metrics), len(self.spans)))
        for subset_index, span in enumerate(self.spans.values()):
            flat = residuals[:, span].reshape(len(outputs), -1)
            scores[:, 0, subset_index] = np.vecdot(flat, flat) / self._counts[subset_index]
        if self.encoding.classes:
            is_misclassified = outputs.argmax(axis=2) != self._y
            scores[:, 1] = (
                np.add.reduceat(is_misclassified, self._starts, axis=1, dtype=np.int32) / self._counts
            )
            scores[:, 2] = 1 - scores[:, 1]
            return scores
        for fit, predicted in enumerate(outputs[:, :, 0] + self.encoding.center):
            for subset_index, span in enumerate(self.spans.values()):
                standard_scores = scoring.compute_scores(self._y[span], predicted[span], 0)
                scores[fit, 1:, subset_index] = [standard_scores[name] for name in self.metrics[1:]]
        return scores

    def build_rows(self, scores: np.ndarray, **settings: np.ndarray) -> dict[str, np.ndarray]:
        """Columns of a scores table. Each setting has a value for each fit."""
        if not settings:
            return self.labels | {"value": scores.ravel()}
        columns = {name: np.repeat(values, scores[0].size) for name, values in settings.items()}
        labels = {name: np.tile(values, len(scores)) for name, values in self.labels.items()}
        return columns | labels | {"value": scores.ravel()}
