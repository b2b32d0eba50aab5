"""A test file and its optional sample submission, which together determine the layout of a submission."""

import os
import re
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa

from seedbed.errors import InputError
from seedbed.io.column_names import find_matching_names, format_names, normalize_name
from seedbed.io.reading import read_with_schema
from seedbed.io.table import Table
from seedbed.preprocessing.supervised import SupervisedDataset
from seedbed.studies.compare.submissions.sample import SampleSubmission, read_sample_submission
from seedbed.text import escape_formula, quote_text


class Prediction(NamedTuple):
    """One target's predictions for a test file."""

    target: str
    classes: list[str]
    values: np.ndarray
    """For each test row: a number, or one probability per class."""
    ids: list[str]
    """The training file's columns that identify a row."""
    threshold: float = 0.5
    """With two classes, the lowest probability at which the positive class is predicted."""
    prefers_probabilities: bool = False
    """Whether the study names a metric of probabilities. It decides if a sample contains only 0."""

    @classmethod
    def from_dataset(
        cls, dataset: SupervisedDataset, values: np.ndarray, threshold: float = 0.5
    ) -> Prediction:
        return cls(
            dataset.get_column_name("target"), dataset.classes, values, get_id_columns(dataset), threshold
        )

    def get_class_indices(self) -> np.ndarray:
        if len(self.classes) == 2:
            return (self.values[:, 1] >= self.threshold).astype(np.int64)
        return self.values.argmax(axis=1)

    def get_labels(self) -> np.ndarray:
        return np.array(self.classes, dtype=object)[self.get_class_indices()]

    def format_probability_name(self, index: int) -> str:
        return f"P({self.target} = {self.classes[index]})"

    def describe_labels(self, positive_label: str | None = None) -> str:
        """The decision rule; `positive_label` is what the submission holds for the positive class."""
        if len(self.classes) != 2 or (self.threshold == 0.5 and positive_label is None):
            return "the most probable class"
        label = positive_label or quote_text(self.classes[1])
        return f"{label} where {self.format_probability_name(1)} >= {self.threshold:.3g}"


def get_id_columns(dataset: SupervisedDataset) -> list[str]:
    """The columns that a submission without a sample copies from the test file."""
    ids = [column["column"] for column in dataset.metadata["columns"] if column["role"] == "id"]
    ids = [name for name in ids if dataset.roles.get(name) not in ("target", "other target")]
    keys = [name for name, role in dataset.roles.items() if role in ("group", "time")]
    return [*dict.fromkeys([*ids, *keys])]


@dataclass(frozen=True)
class SubmissionTemplate:
    """`mode` in the methods is the study's `predict` setting: auto, labels or probabilities."""

    test: Table
    sample: SampleSubmission | None = None

    @property
    def decisions(self) -> list[dict[str, Any]]:
        """The reading decisions for the test file, in the form of `metadata["decisions"]`."""
        return [decision._asdict() for decision in self.test.decisions]

    def fill(self, predictions: list[Prediction], mode: str) -> tuple[str, list[str]]:
        """The submission as CSV, and a description of each target's columns."""
        if self.sample is not None:
            frame, contents = self._fill_sample(self.sample, predictions, mode)
            return frame.to_csv(index=False, sep=self.sample.separator, lineterminator="\n"), contents
        frame, contents = self.build_frame(predictions, mode)
        # No competition parses this layout, but a user may open it in a spreadsheet.
        for name in frame.select_dtypes(exclude="number"):
            frame[name] = frame[name].map(escape_formula, na_action="ignore")
        for name in frame.select_dtypes("float"):  # Arrow formats numbers several times as fast
            frame[name] = pa.array(frame[name]).cast(pa.string()).to_pandas().array
        frame = frame.rename(columns=escape_formula)
        return frame.to_csv(index=False, lineterminator="\n"), contents

    def build_frame(self, predictions: list[Prediction], mode: str) -> tuple[pd.DataFrame, list[str]]:
        """Ids and predictions in the test file's order, and a description of each target's columns."""
        ids = {name: self.test.get_raw_text(name) for name in predictions[0].ids if name in self.test.frame}
        counter_name = "row" if all(each.target != "row" for each in predictions) else "row number"
        columns: dict[str, object] = {**ids} or {counter_name: np.arange(1, len(self.test.frame) + 1)}
        contents = []
        for prediction in predictions:
            class_count, descriptions = len(prediction.classes), []
            if not class_count:
                columns[prediction.target] = prediction.values
                descriptions.append("predicted numbers")
            elif mode != "probabilities":
                columns[prediction.target] = prediction.get_labels()
                descriptions.append(prediction.describe_labels())
            for index in range(class_count == 2, class_count) if mode != "labels" else ():
                descriptions.append(prediction.format_probability_name(index))
                columns[descriptions[-1]] = prediction.values[:, index]
            contents.append(format_names(descriptions))
        return pd.DataFrame(columns), contents

    def _fill_sample(
        self, sample: SampleSubmission, predictions: list[Prediction], mode: str
    ) -> tuple[pd.DataFrame, list[str]]:
        frame = sample.frame.copy()
        outputs = self._find_output_columns(list(frame), predictions)
        key_columns = [name for name in frame if not any(name in names for names in outputs)]
        rows = sample.match_rows(self.test, key_columns)
        contents = []
        for prediction, names in zip(predictions, outputs, strict=True):
            values, content = _format_like_examples(prediction, frame[names], mode)
            frame[names] = values[rows].reshape(len(rows), -1)
            contents.append(content)
        return frame, contents

    def _find_output_columns(self, names: list[str], predictions: list[Prediction]) -> list[list[str]]:
        """For each target, its column among the sample's `names`, or one column per class."""
        outputs = [
            find_matching_names(names, each.target)[:1] or _find_class_columns(names, each.classes)
            for each in predictions
        ]
        if outputs == [[]]:  # a column such as "Predicted"
            unknown = [name for name in names if not find_matching_names(list(self.test.frame), name)]
            outputs = [unknown[-1:] if len(unknown) == 1 or len(unknown) == len(names) == 2 else []]
        for prediction, output in zip(predictions, outputs, strict=True):
            if not output:
                raise InputError(
                    f"the sample submission has no column for {quote_text(prediction.target)}, nor one for "
                    f"each of its classes; its columns are {format_names([*map(quote_text, names)])}."
                )
        return outputs


def load_submission_template(
    test: str | os.PathLike[str] | pd.DataFrame,
    sample: str | None,
    schema: dict[str, Any],
    inputs: Iterable[str],
) -> SubmissionTemplate:
    """Read `test` against the training `schema`; `inputs` are the columns that the models use."""
    table = read_with_schema(
        test if isinstance(test, pd.DataFrame) else Path(test).expanduser(), schema, inputs
    )
    if sample is None:
        return SubmissionTemplate(table)
    return SubmissionTemplate(
        table, read_sample_submission(Path(sample).expanduser(), schema["options"].get("encoding"))
    )


def _find_class_columns(names: list[str], classes: list[str]) -> list[str]:
    """One column per class, named by its label with an optional common prefix (Status_C); or none."""
    for prefix in dict.fromkeys(["", *(name[:length] for name in names[-1:] for length in range(len(name)))]):
        matches = [find_matching_names(names, prefix + label)[:1] for label in classes]
        if all(matches):
            return [name for (name,) in matches]
    return []


def _format_like_examples(
    prediction: Prediction, examples: pd.DataFrame, mode: str
) -> tuple[np.ndarray, str]:
    """The predictions in the format of the sample's `examples`, and a description of that format."""
    classes = prediction.classes
    if not classes:
        return prediction.values, "predicted numbers"
    if examples.shape[1] > 1:
        if mode == "labels":
            indicators = np.eye(len(classes), dtype=int)[prediction.get_class_indices()]
            return indicators, f"1 for {prediction.describe_labels()}"
        return prediction.values, "the probability of each class"
    cells = {normalize_name(cell) for cell in examples.iloc[:, 0].dropna().unique()}
    are_labels = cells <= {normalize_name(label) for label in classes}
    is_binary = len(classes) == 2
    are_indicators = {"auto": cells == {"0", "1"}, "labels": cells <= {"0", "1"}}.get(mode, False)
    if is_binary and are_indicators and not are_labels:
        return prediction.get_class_indices(), f"{prediction.describe_labels('1')}, else 0"
    are_numbers = all(re.fullmatch(r"[\d.,e-]+", cell) for cell in cells)
    are_probabilities = (are_numbers and not are_labels) or (
        cells == {"0"} and prediction.prefers_probabilities
    )
    if mode == "probabilities" or (mode == "auto" and is_binary and are_probabilities):
        if not is_binary:
            raise InputError(f"the sample submission has one column for {len(classes)} probabilities.")
        return prediction.values[:, 1], prediction.format_probability_name(1)
    return prediction.get_labels(), prediction.describe_labels()
