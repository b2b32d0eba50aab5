"""One repeat's training, validation and test data, ready for a model."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
lazy import pandas as pd

from seedbed.errors import InputError
from seedbed.preprocessing.encoding import Encoder, Scaler
from seedbed.preprocessing.input_schema import InputSchema
from seedbed.preprocessing.integer_codes import find_code_columns
from seedbed.preprocessing.preprocessor import Preprocessor
from seedbed.preprocessing.sampling import Sampling
from seedbed.preprocessing.splitting import SplitIndices, split_rows
from seedbed.preprocessing.supervised import SupervisedDataset
from seedbed.preprocessing.user_transform import transform_dataset
from seedbed.results.rows import Rows
from seedbed.streams import Streams
lazy from seedbed.preprocessing.learned_features import LearnedEncoder, fit_learned_encoder


class Subset(NamedTuple):
    x: np.ndarray
    y: np.ndarray
    rows: np.ndarray
    """Indices in the data set."""
    weights: np.ndarray | None = None
    """Positive sample weights, with a mean of one over this subset; None if the data set has none."""


@dataclass(frozen=True)
class DataSplit:
    train: Subset
    validation: Subset | None
    test: Subset
    preprocessor: Preprocessor
    dataset: SupervisedDataset
    """The data set after its `transform`, which was fitted on this split's training rows."""
    sources: np.ndarray | None = None
    """For each column of `x`, its index in `[*dataset.names, *dataset.texts]`; None if one to one."""
    fold: int | None = None
    folds: int | None = None

    def encode(self, inputs: np.ndarray, texts: pd.DataFrame | None = None) -> np.ndarray:
        """Rows in the form of `dataset.inputs` -> the matrix that a model receives."""
        return self.preprocessor.encode(inputs, texts)

    def get_subsets(self) -> dict[str, Subset]:
        subsets = {"train": self.train, "validation": self.validation, "test": self.test}
        return {name: subset for name, subset in subsets.items() if subset is not None}

    def sizes(self) -> Rows:
        """Columns for the `runs` table."""
        group_count = self.dataset.effective_group_count
        return {
            "n_train": int(np.count_nonzero(np.bincount(self.train.rows))),
            "n_validation": len(self.validation.rows) if self.validation else 0,
            "n_test": len(self.test.rows),
            "n_inputs": self.train.x.shape[1],
            **({"fold": self.fold, "folds": self.folds} if self.folds else {}),
            **({"effective_groups": group_count} if group_count else {}),
        }


def draw_data_split(
    dataset: SupervisedDataset,
    sampling: Sampling,
    streams: Streams,
    with_inputs: bool = True,
    log_target: bool = False,
) -> DataSplit:
    """With `folds`, fit number `repeat` tests on fold `repeat % folds` of partition `repeat // folds`.

    If `with_inputs` is False, nothing is transformed or encoded, and each subset's `x` has no columns.
    """
    partition, fold = divmod(0 if streams.is_pinned("split") else streams.repeat, sampling.folds or 1)
    indices = split_rows(dataset, sampling, replace(streams, repeat=partition).rng("split"), fold)
    if with_inputs:
        split = build_data_split(dataset, sampling, indices, streams, log_target)
    else:
        split = _build_target_split(dataset, sampling, indices, streams)
    return replace(split, fold=fold, folds=sampling.folds) if sampling.folds else split


def build_data_split(
    dataset: SupervisedDataset,
    sampling: Sampling,
    indices: SplitIndices,
    streams: Streams,
    log_target: bool = False,
) -> DataSplit:
    """With `log_target`, features that are learned from a numeric target use log(1 + y), as the models do."""
    input_columns, source_texts = dataset.names, list(dataset.texts)
    dataset, user_transform = transform_dataset(dataset, indices.train, indices.validation)
    scaling = sampling.scaling
    if scaling == "auto":
        scaling = "none" if dataset.image_shape else "standard"
    training_inputs = dataset.inputs.take(indices.train, axis=0)
    fit_inputs = dataset.inputs if sampling.scale_on == "all" else training_inputs
    noisy_y = _add_label_noise(dataset, sampling.label_noise, indices.test, streams)
    encoder: Encoder | LearnedEncoder | Scaler
    cross_fitted_x = None
    fit_y = np.log1p(noisy_y.clip(0)) if log_target and not dataset.classes else noisy_y
    code_columns = find_code_columns(dataset, indices.train, fit_y[indices.train])
    if dataset.needs_encoding or user_transform or code_columns:
        encoder = Encoder(dataset, fit_inputs, scaling, sampling.most_levels)
        if code_columns or dataset.texts or encoder.truncated_columns:
            encoder, cross_fitted_x = fit_learned_encoder(
                dataset,
                encoder,
                fit_y,
                indices.train,
                indices.validation,
                code_columns=code_columns,
                scaling=scaling,
                seed=streams.seed("split"),
            )
            input_columns = input_columns + [
                name for name, _ in encoder.text_encoders if name in source_texts
            ]
    else:
        encoder = Scaler.fit(fit_inputs, scaling)
    preprocessor = Preprocessor(input_columns, dataset.schema, encoder, list(dataset.texts), user_transform)

    def build_subset(
        rows: np.ndarray, inputs: np.ndarray, y: np.ndarray, x: np.ndarray | None = None
    ) -> Subset:
        x = preprocessor.encode(inputs, dataset.get_texts(rows)) if x is None else x
        return Subset(x, y[rows], rows, _normalize_weights(dataset, rows))

    augmented = _add_shifted_copies(training_inputs, dataset.image_shape, sampling.shifts)
    train_rows, validation_rows, test_rows = indices
    return DataSplit(
        train=build_subset(
            np.tile(train_rows, len(augmented) // len(train_rows)), augmented, noisy_y, cross_fitted_x
        ),
        validation=build_subset(validation_rows, dataset.inputs[validation_rows], noisy_y)
        if len(validation_rows)
        else None,
        test=build_subset(test_rows, dataset.inputs[test_rows], dataset.y),
        preprocessor=preprocessor,
        dataset=dataset,
        sources=None if isinstance(encoder, Scaler) else encoder.sources,
    )


def _build_target_split(
    dataset: SupervisedDataset, sampling: Sampling, indices: SplitIndices, streams: Streams
) -> DataSplit:
    noisy_y = _add_label_noise(dataset, sampling.label_noise, indices.test, streams)
    train, validation, test = (
        Subset(np.empty((len(rows), 0)), y[rows], rows, _normalize_weights(dataset, rows))
        if len(rows)
        else None
        for rows, y in zip(indices, (noisy_y, noisy_y, dataset.y), strict=True)
    )
    assert train and test
    return DataSplit(train, validation, test, Preprocessor([], InputSchema([]), Scaler(), []), dataset)


def _normalize_weights(dataset: SupervisedDataset, rows: np.ndarray) -> np.ndarray | None:
    """Within the subset, so that the weights of test rows cannot change the strength of a penalty."""
    if dataset.weights is None:
        return None
    weights = dataset.weights[rows] / dataset.weights[rows].max()  # the sum cannot overflow
    return weights / weights.mean()


def _add_label_noise(
    dataset: SupervisedDataset, share: float, test: np.ndarray, streams: Streams
) -> np.ndarray:
    """Drawn for all rows at once, so that a row's label does not depend on `n_train`."""
    if not share:
        return dataset.y
    rng, y, class_count = streams.rng("label_noise"), dataset.y, len(dataset.classes)
    is_noisy = rng.random(len(y)) < share
    if class_count:
        return np.where(is_noisy, (y + rng.integers(1, class_count, len(y))) % class_count, y)
    return np.where(is_noisy, rng.choice(np.delete(y, test), len(y)), y)


def _add_shifted_copies(images: np.ndarray, image_shape: tuple[int, int] | None, shifts: int) -> np.ndarray:
    if not shifts:
        return images
    if image_shape is None:
        raise InputError(f"shifts={shifts} requires images, and the data set has no image_shape")
    height, width = image_shape
    padded = np.pad(images.reshape(-1, height, width), ((0, 0), (shifts, shifts), (shifts, shifts)))
    offsets = range(2 * shifts + 1)
    corners = [(top, left) for top in offsets for left in offsets if shifts in (top, left)]
    copies = [padded[:, top : top + height, left : left + width] for top, left in corners]
    return np.concatenate(copies).reshape(-1, height * width)
