"""Features that are learned from the target: of columns with many levels, and of short text.

They are fitted on training rows alone. The training rows' own features are cross-fitted, so that no row's
feature contains its target.
"""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
import pandas as pd
lazy from scipy import sparse
lazy from sklearn.preprocessing import TargetEncoder

from seedbed.preprocessing.encoding import Encoder, Scaler
from seedbed.preprocessing.proxy_model import MAX_PROXY_ROWS, compute_residuals, encode_targets, fit_proxy
from seedbed.preprocessing.text_encoding import Folds, TextEncoder, fit_text_encoder, tokenize

if TYPE_CHECKING:
    from seedbed.preprocessing.supervised import SupervisedDataset

LEVEL_FOLD_COUNT, TEXT_FOLD_COUNT = 10, 5
MIN_TEXT_ROWS = 30
MIN_GAIN_STANDARD_ERRORS = 0.5


@dataclass
class LevelTable:
    """The features of each value of one input column."""

    column: int
    values: np.ndarray
    """Sorted: level codes, or the numbers of an integer column."""
    features: np.ndarray = field(default_factory=lambda: np.empty(0))
    """A row for missing values, one for each of `values`, and one for any other value."""

    def find_rows(self, inputs: np.ndarray) -> np.ndarray:
        values = inputs[:, self.column]
        indices = self.values.searchsorted(values)
        indices[self.values.take(indices, mode="clip") != values] = len(self.values)
        return np.where(np.isnan(values), 0, indices + 1)


@dataclass
class LearnedEncoder:
    """The columns of `Encoder`, followed by the learned features."""

    base: Encoder
    level_tables: list[LevelTable] = field(default_factory=list)
    text_encoders: list[tuple[str, TextEncoder]] = field(default_factory=list)
    scaler: Scaler = field(default_factory=Scaler)
    sources: np.ndarray = field(default_factory=lambda: np.empty(0, dtype=int))
    """Each feature's input column. Text column i has the index `len(dataset.names) + i`."""

    def transform(self, inputs: np.ndarray, texts: pd.DataFrame | None = None) -> np.ndarray:
        """Without `texts`, all text counts as missing."""
        blocks = [table.features[table.find_rows(inputs)] for table in self.level_tables]
        for name, encoder in self.text_encoders:
            blocks.append(
                encoder(tokenize(pd.Series([None] * len(inputs)) if texts is None else texts[name]))
            )
        x = self.base.transform(inputs)
        return np.hstack([x, self.scaler.transform(np.hstack(blocks))]) if blocks else x


class _TextSample(NamedTuple):
    """Rows on which a text column is tried."""

    x: np.ndarray
    tokens: sparse.csr_matrix
    targets: np.ndarray
    units: np.ndarray  # rows of one unit stay in one fold

    def select(self, rows: np.ndarray) -> _TextSample:
        return _TextSample(*(array[rows] for array in self))


def fit_learned_encoder(
    dataset: SupervisedDataset,
    base: Encoder,
    y: np.ndarray,
    train_rows: np.ndarray,
    validation_rows: np.ndarray,
    *,
    code_columns: dict[int, np.ndarray],
    scaling: str,
    seed: int,
) -> tuple[LearnedEncoder, np.ndarray]:
    """The encoder, and the encoded training rows. `y` holds the targets of all of `dataset`'s rows."""
    encoder, inputs, rng = LearnedEncoder(base), dataset.inputs[train_rows], np.random.default_rng(seed)
    x, blocks, sources = base.transform(inputs), [], base.sources.tolist()
    class_count = len(dataset.classes)
    targets = encode_targets(y, class_count)
    targets = Scaler.fit(targets[train_rows], "none" if class_count else "standard").transform(targets)
    units = dataset.groups
    if units is None:  # numbered within the training rows, so that the folds do not depend on the other rows
        units = np.zeros(len(y), dtype=int)
        units[train_rows] = np.arange(len(train_rows))

    folds = _draw_folds(units[train_rows], LEVEL_FOLD_COUNT, rng)
    level_columns = {column: np.arange(len(dataset.levels[column])) for column in base.truncated_columns}
    for column, values in (level_columns | code_columns).items():
        table, level_targets = LevelTable(column, values), targets[train_rows]
        # The other inputs' effects are noise in a level's mean, and not in the mean of its residuals.
        if (is_other := base.sources != column).any():
            level_targets = np.hstack([compute_residuals(x, is_other, level_targets), level_targets])
        table.features, features = _fit_level_means(
            table.find_rows(inputs), len(values) + 2, level_targets, folds
        )
        encoder.level_tables.append(table)
        blocks.append(features)
        sources += [column] * features.shape[1]

    for index, name in enumerate(dataset.texts if len(train_rows) >= MIN_TEXT_ROWS else ()):
        texts, tokens = dataset.texts[name], None
        train_order, validation_order = (
            rng.permutation(len(rows))[:MAX_PROXY_ROWS] for rows in (train_rows, validation_rows)
        )
        if len(train_rows) <= MAX_PROXY_ROWS:  # the trial uses every row, so they are tokenized once
            tokens = tokenize(texts.iloc[train_rows])
        rows = train_rows[train_order]
        trial_tokens = tokenize(texts.iloc[rows]) if tokens is None else tokens[train_order]
        train, validation = _TextSample(x[train_order], trial_tokens, targets[rows], units[rows]), None
        if len(rows := validation_rows[validation_order]):
            validation = _TextSample(
                base.transform(dataset.inputs[rows]), tokenize(texts.iloc[rows]), targets[rows], units[rows]
            )
        if _is_text_useful(train, validation, rng):
            residuals = targets[train_rows] - fit_proxy(train.x, train.targets)(x)
            folds = _draw_folds(units[train_rows], TEXT_FOLD_COUNT, rng)
            tokens = tokenize(texts.iloc[train_rows]) if tokens is None else tokens
            text_encoder, features = fit_text_encoder(tokens, targets[train_rows], residuals, folds)
            encoder.text_encoders.append((name, text_encoder))
            blocks.append(features)
            sources += [len(dataset.names) + index] * features.shape[1]

    encoder.sources = np.array(sources)
    if not blocks:
        return encoder, x
    encoder.scaler = Scaler.fit(np.hstack(blocks), scaling)
    return encoder, np.hstack([x, encoder.scaler.transform(np.hstack(blocks))])


def _draw_folds(units: np.ndarray, fold_count: int, rng: np.random.Generator) -> Folds:
    """Random folds that keep the rows of a unit together; of single rows if there is only one unit."""
    unit_indices = np.unique(units, return_inverse=True)[1] if np.ptp(units) else np.arange(len(units))
    fold_ids = rng.permutation(unit_indices.max() + 1)[unit_indices] % fold_count
    return [
        (np.flatnonzero(fold_ids != fold), np.flatnonzero(fold_ids == fold)) for fold in np.unique(fold_ids)
    ]


def _fit_level_means(
    codes: np.ndarray, code_count: int, targets: np.ndarray, folds: Folds
) -> tuple[np.ndarray, np.ndarray]:
    """The shrunken mean of each target column by level code, and the cross-fitted training features."""
    all_codes, tables, features = np.arange(code_count)[:, None], [], []
    for target in targets.T:
        target_encoder = TargetEncoder(target_type="continuous", cv=folds)
        features.append(target_encoder.fit_transform(codes[:, None], target))
        tables.append(target_encoder.transform(all_codes))
    return np.hstack(tables), np.hstack(features)


def _is_text_useful(train: _TextSample, validation: _TextSample | None, rng: np.random.Generator) -> bool:
    """Whether the text lowers the proxy model's validation loss; cross-validated without validation rows."""
    if validation is not None:
        gains = _compute_text_gains(train, validation, rng)
    else:
        folds = _draw_folds(train.units, TEXT_FOLD_COUNT, rng)
        gains = np.concatenate(
            [
                _compute_text_gains(train.select(fit_rows), train.select(held_out_rows), rng)
                for fit_rows, held_out_rows in folds
            ]
        )
    return bool(gains.mean() > MIN_GAIN_STANDARD_ERRORS * gains.std() / np.sqrt(len(gains)) + 1e-9)


def _compute_text_gains(train: _TextSample, validation: _TextSample, rng: np.random.Generator) -> np.ndarray:
    """For each validation row, the squared error without the text minus that with it."""
    if len(train.x) < TEXT_FOLD_COUNT:
        return np.zeros(len(validation.x))
    fitted, without_text = np.split(
        fit_proxy(train.x, train.targets)(np.vstack([train.x, validation.x])), [len(train.x)]
    )
    folds = _draw_folds(train.units, TEXT_FOLD_COUNT, rng)
    encoder, features = fit_text_encoder(train.tokens, train.targets, train.targets - fitted, folds)
    with_text = fit_proxy(np.hstack([train.x, features]), train.targets)(
        np.hstack([validation.x, encoder(validation.tokens)])
    )
    return ((without_text - validation.targets) ** 2 - (with_text - validation.targets) ** 2).sum(axis=1)
