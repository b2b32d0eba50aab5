"""Everything that is fitted on training rows before a model, as one serializable object."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
lazy import pandas as pd

from seedbed.preprocessing.encoding import Encoder, Scaler
from seedbed.preprocessing.input_schema import InputSchema
from seedbed.preprocessing.user_transform import FittedTransform

if TYPE_CHECKING:  # a dataclass evaluates its annotations, which would resolve a lazy import
    from seedbed.preprocessing.learned_features import LearnedEncoder


@dataclass(frozen=True)
class Preprocessor:
    """It holds no closure and no reference to a data set, so skops can store it."""

    input_columns: list[str]
    """The columns that a frame of new rows must have."""
    schema: InputSchema
    """The inputs, after `user_transform`."""
    encoder: Encoder | LearnedEncoder | Scaler
    text_columns: list[str]
    user_transform: FittedTransform | None = None

    def encode(self, inputs: np.ndarray, texts: pd.DataFrame | None = None) -> np.ndarray:
        """Unscaled inputs -> the matrix that a model receives. Absent `texts` count as missing."""
        if isinstance(self.encoder, Encoder | Scaler):
            return self.encoder.transform(inputs)
        return self.encoder.transform(inputs, texts)

    def transform(self, frame: pd.DataFrame) -> np.ndarray:
        """A typed frame of new rows -> the matrix that a model receives."""
        frame = self._apply_user_transform(frame)
        return self.encode(self.schema.extract_inputs(frame), self._select_texts(frame))

    def get_frame(self, frame: pd.DataFrame, with_texts: bool = False) -> pd.DataFrame:
        """A typed frame of new rows -> the frame that `SupervisedDataset.get_frame` would return."""
        frame = self._apply_user_transform(frame)
        inputs = self.schema.build_frame(self.schema.extract_inputs(frame))
        return inputs.join(self._select_texts(frame)) if with_texts else inputs

    def _apply_user_transform(self, frame: pd.DataFrame) -> pd.DataFrame:
        frame = frame.reset_index(drop=True)
        return self.user_transform.apply(frame) if self.user_transform else frame

    def _select_texts(self, frame: pd.DataFrame) -> pd.DataFrame:
        return frame.reindex(columns=self.text_columns).astype("str")
