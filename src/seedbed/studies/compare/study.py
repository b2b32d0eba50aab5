"""One model against baselines on a table: a grid with its own defaults, tables, stored model and page."""

from dataclasses import replace
from pathlib import Path
from typing import Any, ClassVar, Literal, Self

from pydantic import Field, PositiveInt, model_validator

from seedbed import layout
from seedbed.config.validation import require_choice
from seedbed.datasets.table import TableFile
from seedbed.errors import InputError
from seedbed.fingerprint import hash_code, hash_file
from seedbed.preprocessing.sampling import Sampling
from seedbed.protocols.metric import METRICS
from seedbed.protocols.resources import Resources
from seedbed.protocols.roles import DataReference, SplitMode
from seedbed.protocols.study_type import (
    Artifact,
    Catalog,
    FitConfiguration,
    extract_settings,
    register_study_type,
)
from seedbed.settings import OneOrMore
from seedbed.studies.grid.study import Grid
lazy from seedbed.studies.compare.coefficients import fit_coefficients
lazy from seedbed.studies.compare.description import describe_dataset
lazy from seedbed.studies.compare.specs import TableSpec

DEFAULT_MODELS = ("network", "constant", "linear", "ridge", "gam", "boosting", "ensemble")
_DEFAULT_RECORD = (
    *("tradeoffs", "outcomes", "residuals", "importance", "skill", "ceiling"),
    *("validation_blocks", "coefficients"),
)
# Default figure -> the tables that `record` must list for it.
_DEFAULT_FIGURES = {
    "table_margins": (),
    "table_exploration": (),
    "table_curves": ("tradeoffs",),
    "table_errors": ("outcomes", "residuals"),
    "table_importance": ("importance",),
    "table_times": (),
}
_PACKAGE = "seedbed.studies.compare"
_MIN_CONCURRENT_REFIT_SECONDS = 20
"""From this estimate, an ensemble's members are refitted in two threads. A shorter refit leaves the second
core to the analysis."""


@register_study_type("compare")
class Compare(Grid):
    """Tests whether the first model predicts a table better than the others, and writes a page."""

    selects_model: ClassVar[bool] = True

    target: OneOrMore[str] | None = None  # type: ignore[assignment]
    """The column to predict, or a list of them; none of them is an input for another."""
    models: dict[str, Any] = Field({name: {"like": name} for name in DEFAULT_MODELS}, min_length=2)
    """A list of names from `models:`, or name -> settings. The verdict is about the first."""
    repeats: int = Field(10, ge=1)
    """The number of splits, or with `folds` the number of partitions."""
    split: SplitMode | None = None
    """`auto` detects duplicate rows, groups and time order, and `random` does not.

    It overrides the data set's `split`; if neither is set, it is `auto`.
    """
    test_share: float = Field(0.2, gt=0, lt=1)
    """The share of rows held out for testing."""
    validation_share: float = Field(0.2, gt=0, lt=1)
    """The share of the other rows held out for early stopping, tuning, thresholds and model selection."""
    metric: str = "auto"
    """The metric of the verdict, model selection and threshold; `auto` is ROC-AUC, accuracy or RMSE."""
    record: tuple[str, ...] = _DEFAULT_RECORD
    """Tables to write besides `runs`, `scores` and the description of the data."""
    submit: str | None = None
    """The model to refit on all rows, store and submit, if not the best one on validation rows."""
    test: str | None = None
    """A file of rows to predict with the stored model."""
    sample_submission: str | None = None
    """A file whose columns, ids and row order the predictions follow."""
    predict: Literal["auto", "labels", "probabilities"] = "auto"
    """What a submission contains for classes; `auto` follows the sample, and without one writes both."""
    leaderboard: dict[PositiveInt, float] = Field(default_factory=dict)
    """Attempt number -> its score in the competition, which is listed beside the attempt."""

    @model_validator(mode="before")
    @classmethod
    def _record_thresholds(cls, block: Any) -> Any:
        """The stored model takes its threshold from `outcomes`, so a label metric requires that table."""
        metric, record = METRICS.get(str(block.get("metric"))), block.get("record")
        if metric and metric.uses_labels and isinstance(record, list | tuple) and "outcomes" not in record:
            return block | {"record": [*record, "outcomes"]}
        return block

    @model_validator(mode="after")
    def _check_key_combinations(self) -> Self:
        if self.sweep:
            raise ValueError(
                "a comparison has no sweep; give a model `tune` or `search`, or use `kind: grid`"
            )
        if self.sample_submission and not self.test:
            raise ValueError("sample_submission requires the test file that it belongs to")
        return self

    def get_judging_metric(self) -> str | None:
        return None if self.metric == "auto" else self.metric

    def get_data_references(self, where: str, catalog: Catalog) -> list[DataReference]:
        targets = tuple(dict.fromkeys(self.target or ()))
        all_targets = tuple(sorted(targets)) if len(targets) > 1 else ()
        references = [
            catalog.get_data_reference(where, name, target)
            for name in self.dataset
            for target in targets or (None,)
        ]
        return [
            each.model_copy(update={"targets": all_targets, "split": self.split or each.split or "auto"})
            for each in references
        ]

    def build_configurations(self, where: str, catalog: Catalog) -> list[FitConfiguration]:
        require_choice(f"{where}.metric", "metric", self.metric, ["auto", *METRICS])
        trials = self._build_trials(where, catalog)
        for key in ("test", "submit"):
            if getattr(self, key) and not self._stores_model(catalog):
                raise InputError(f"{where}.{key} requires exactly one data set, of kind `table`")
        if self.submit:
            require_choice(f"{where}.submit", "model", self.submit, self.models)
        analyses: list[tuple[Any, str | None]] = [(describe_dataset, None)]
        analyses += [(fit_coefficients, "statsmodels")] if "coefficients" in self.record else []
        return trials + [
            self._build_analysis(function, model, data, catalog)
            for data in self.get_data_references(where, catalog)
            for function, model in analyses
        ]

    def _build_trials(self, where: str, catalog: Catalog) -> list[FitConfiguration]:
        grid = self.model_copy(
            update={"record": tuple(name for name in self.record if name != "coefficients")}
        )
        # The models of a family fit each split in one job, which encodes it once.
        return [
            replace(each, family=repr((each.dataset, each.labels["target"])), memory_mb=2.5 * each.memory_mb)
            for each in Grid.build_configurations(grid, where, catalog)
        ]

    def _build_analysis(
        self, function: Any, model: str | None, data: DataReference, catalog: Catalog
    ) -> FitConfiguration:
        """A configuration that runs once, on the whole table."""
        row_count, input_count = catalog.datasets[data.dataset].estimate_shape()
        return FitConfiguration(
            labels={"dataset": data.dataset, "target": data.target, "model": model},
            fit=function,
            spec=TableSpec(data=data, sampling=extract_settings(self, Sampling)),
            seconds=0.2 + row_count * input_count / 5e6,
            memory_mb=row_count * input_count * 60 / 1e6,
            dataset=data.dataset,
            dependencies=(data.transform,) if data.transform else (),
            repeats=1,
        )

    def get_table_names(self) -> list[str]:
        fit_tables = ["coefficient_fit"] if "coefficients" in self.record else []
        return [*super().get_table_names(), "outline", "columns", "notes", "relations", *fit_tables]

    def _compares_targets(self) -> bool:
        return len(set(self.target or ())) > 1 and "skill" in self.record

    def get_summary_names(self) -> list[str]:
        return [
            *super().get_summary_names(),
            "standings",
            *(["difficulty"] if self._compares_targets() else []),
        ]

    def get_default_figures(self) -> list[str]:
        names = [name for name, tables in _DEFAULT_FIGURES.items() if set(tables) <= set(self.record)]
        return [
            *names,
            *(["table_difficulty"] if self._compares_targets() else []),
            *self._list_summary_figures(),
        ]

    def list_import_paths(self) -> list[str]:
        """The users' code that its models run."""
        return [path for model in self._models.values() for path in model.get_import_paths()]

    def _stores_model(self, catalog: Catalog) -> bool:
        return len(set(self.dataset)) == 1 and isinstance(catalog.datasets[self.dataset[0]], TableFile)

    def get_artifacts(self, where: str, catalog: Catalog) -> list[Artifact]:
        artifacts = [self._build_model_artifact(where, catalog)] if self._stores_model(catalog) else []
        if self.test:
            artifacts.append(self._build_submission_artifact(catalog))
        return [*artifacts, Artifact("report_study", f"{_PACKAGE}.page:write_page")]

    def _build_model_artifact(self, where: str, catalog: Catalog) -> Artifact:
        trials = self._build_trials(where, catalog)
        specs: dict[str, dict[str, Any]] = {}
        for trial in trials:
            specs.setdefault(trial.labels["target"], {})[trial.labels["model"]] = trial.spec.model_dump(
                mode="json"
            )
        parameters = {
            "data": [data.model_dump(mode="json") for data in self.get_data_references(where, catalog)],
            "specs": specs,
            "submit": self.submit,
            "import_paths": {name: model.get_import_paths() for name, model in self._models.items()},
        }
        seconds = sum(trial.seconds for trial in trials)
        is_concurrent = seconds >= _MIN_CONCURRENT_REFIT_SECONDS and any(trial.upstream for trial in trials)
        return Artifact(
            "export",
            f"{_PACKAGE}.stored_model.writing:write_model",
            parameters,
            self.dataset[:1],
            seconds=seconds,
            memory_mb=1.2 * max(trial.memory_mb for trial in trials),
            resources=Resources(
                threads=max(*(trial.resources.threads for trial in trials), 2 if is_concurrent else 1),
                mem_mb=max(trial.resources.mem_mb or 0 for trial in trials) or None,
                gpu=max(trial.resources.gpu for trial in trials),
            ),
            output=layout.get_model_directory(where.removeprefix("studies.")) / "model.json",
            dependencies=tuple(dict.fromkeys(each for trial in trials for each in trial.dependencies)),
        )

    def _build_submission_artifact(self, catalog: Catalog) -> Artifact:
        name = self.dataset[0]
        dataset = catalog.datasets[name]
        files = {
            "the training file": dataset.get_files()[0],
            "the test file": self.test,
            "the sample submission": self.sample_submission,
        }
        paths = {role: Path(file).expanduser() for role, file in files.items() if file}
        sources = {role: hash_file(path) if path.is_file() else None for role, path in paths.items()}
        sources |= {
            f"the code of {path}": hash_code(path)
            for path in (dataset.transform, *self.list_import_paths())
            if path
        }
        parameters = {
            "dataset": dataset.model_dump(mode="json", exclude_defaults=True),
            "fingerprint": catalog.get_fingerprint(name),
            "sources": sources,
            "predict": self.predict,
        }
        return Artifact("export", f"{_PACKAGE}.submissions.predicting:write_submission", parameters, (name,))
