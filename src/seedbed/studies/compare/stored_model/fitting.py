"""The refit of one model on all rows."""

import io

import numpy as np
import pandas as pd

from seedbed.errors import InputError
from seedbed.layout import FAILED_STATUSES
from seedbed.models.refitting import RefitPlan, refit_model
from seedbed.preprocessing.sampling import Sampling
from seedbed.preprocessing.splitting import SplitIndices
from seedbed.preprocessing.subsets import build_data_split
from seedbed.preprocessing.supervised import SupervisedDataset, build_supervised_dataset
from seedbed.protocols.roles import DataReference
from seedbed.results.store import read_metadata
from seedbed.streams import Streams
from seedbed.studies.compare.stored_model.manifest import RefitSpec
from seedbed.studies.compare.stored_model.predictor import TablePredictor


def read_training_dataset(content: bytes, spec: RefitSpec) -> SupervisedDataset:
    """The data set from the bytes of a stored training table."""
    metadata = read_metadata(io.BytesIO(content))["dataset"]  # type: ignore[arg-type]
    return build_supervised_dataset(
        pd.read_parquet(io.BytesIO(content)), metadata, DataReference(**spec.data)
    )


def fit_predictor(spec: RefitSpec, dataset: SupervisedDataset) -> TablePredictor:
    rows, streams = np.arange(len(dataset.y)), Streams(spec.seed, 0)
    # A split requires a test subset; no fit reads it.
    indices, plan = SplitIndices(rows, rows[:0], rows[:1]), RefitPlan(**spec.plan)
    split = build_data_split(dataset, Sampling(**spec.sampling), indices, streams, plan.log_target)
    model = refit_model(plan, split, streams)
    if model.status in FAILED_STATUSES:
        raise InputError(f"the refit on all rows failed: {model.reason}. Select another model with --submit")
    return TablePredictor(split.preprocessor, model, bool(not dataset.classes and dataset.y.min() >= 0))
