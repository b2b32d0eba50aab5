"""Predictions from a stored model, with a refit from its training table if it no longer loads."""

import io
import warnings
from collections.abc import Callable
from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd
import skops.io
from sklearn.exceptions import InconsistentVersionWarning

from seedbed.errors import InputError
from seedbed.fingerprint import get_library_versions
from seedbed.plugins import describe_exception, import_object, import_plugins
from seedbed.studies.compare.stored_model.manifest import (
    CHECK_FILE,
    TRAINING_FILE,
    StoredTarget,
    read_manifest,
)
from seedbed.studies.compare.stored_model.predictor import TablePredictor
from seedbed.studies.compare.submissions.form import Prediction
from seedbed.studies.compare.thresholds import DEFAULT_THRESHOLD
lazy from seedbed.studies.compare.stored_model.fitting import fit_predictor, read_training_dataset

# Networks compute in float32, whose rounding differs between CPUs.
_CHECK_TOLERANCE = 1e-4


class StoredModel:
    """The content of a model directory. A later run that replaces the directory does not affect it."""

    def __init__(self, directory: Path, announce: Callable[[str], None]) -> None:
        self.manifest = read_manifest(directory)
        self._directory, self._announce = directory, announce
        self._files = {path.name: path.read_bytes() for path in directory.iterdir() if path.is_file()}

    def predict(self, frame: pd.DataFrame) -> list[Prediction]:
        """One prediction for each target, for rows that were read with the training schema."""
        return [
            Prediction(
                target.target,
                target.classes,
                predictor.predict(frame),
                target.id_columns,
                DEFAULT_THRESHOLD if target.threshold is None else target.threshold,
                target.prefers_probabilities,
            )
            for target, predictor in zip(self.manifest.targets, self._predictors, strict=True)
        ]

    @cached_property
    def _predictors(self) -> list[TablePredictor]:
        import_plugins(self.manifest.plugins)
        for import_path in self.manifest.import_paths:
            import_object(import_path)
        return [self._load_or_refit(target) for target in self.manifest.targets]

    def _load_or_refit(self, target: StoredTarget) -> TablePredictor:
        if target.predictor_file is None:
            reason = "it cannot be stored without pickle"
        else:
            try:
                predictor = _load_predictor(self._files[target.predictor_file])
                if self._reproduces_predictions(predictor, target):
                    return predictor
                reason = self._describe_upgrades() or "its code has changed, and with it its predictions"
            except Exception as error:  # an object from other library versions can fail in any way
                reason = self._describe_upgrades() or f"it cannot be loaded ({describe_exception(error)})"
        training_path = self._directory / TRAINING_FILE
        if TRAINING_FILE not in self._files:
            raise InputError(f"{target.model} needs a refit because {reason}, but {training_path} is missing")
        self._announce(f"Refitting {target.model} on the stored table {training_path}, because {reason}.")
        return fit_predictor(target.spec, read_training_dataset(self._files[TRAINING_FILE], target.spec))

    def _reproduces_predictions(self, predictor: TablePredictor, target: StoredTarget) -> bool:
        expected = np.array(target.check_predictions)
        actual = predictor.predict(pd.read_parquet(io.BytesIO(self._files[CHECK_FILE])))
        scale = 1 if target.classes else np.ptp(expected)
        return np.allclose(actual, expected, rtol=1e-6, atol=_CHECK_TOLERANCE * scale)

    def _describe_upgrades(self) -> str:
        installed = get_library_versions()
        changes = [
            f"{name} {version} (now {installed[name]})"
            for name, version in self.manifest.versions.items()
            if installed.get(name, version) != version
        ]
        return f"it was stored with {', '.join(changes)}" if changes else ""


def _load_predictor(content: bytes) -> TablePredictor:
    """Every type is trusted: like a config, a model directory can name any code to import."""
    with warnings.catch_warnings(action="error", category=InconsistentVersionWarning):
        return skops.io.loads(content, trusted=skops.io.get_untrusted_types(data=content))
