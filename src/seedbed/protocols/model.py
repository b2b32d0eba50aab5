"""The base class and registry of model kinds, and the input and output of a fit."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, ClassVar

from seedbed.layout import FAILED_STATUSES
from seedbed.protocols.resources import Resources
from seedbed.protocols.search import Search
from seedbed.registry import Registry
from seedbed.settings import Settings

if TYPE_CHECKING:
    import numpy as np

    from seedbed.network.model import Network
    from seedbed.preprocessing.subsets import Subset
    from seedbed.results.rows import Rows
    from seedbed.streams import Streams


class ModelError(Exception):
    """A model raised an exception or returned invalid predictions. It is recorded as a failed fit."""


@dataclass(frozen=True)
class FitTask:
    train: Subset
    validation: Subset | None
    classes: int
    """The number of classes; 0 for regression."""
    streams: Streams
    watch: dict[str, Subset] = field(default_factory=dict)
    """Subsets to score during training, for `curves`. They must not influence the fit."""
    curve_points: int = 0
    shared: dict[Any, Any] = field(default_factory=dict)
    """A cache of computations on these rows, which a model's candidates share."""
    validation_folds: np.ndarray | None = None
    """The fold of each validation row, if the study requires `FittedModel.out_of_fold`."""
    log_target: bool = False
    """Fit log(1 + y). `fit_model` applies and inverts the transform, so `Model.fit` can ignore this."""


@dataclass(frozen=True)
class FittedModel:
    predict: Callable[[Any], np.ndarray]
    """Inputs -> values in the target's units, or one probability column for each class.

    It can be stored only if it is an instance of a module-level class, not a closure.
    """
    status: str = "ok"
    reason: str = ""
    details: dict[str, Any] = field(default_factory=dict)
    """Additional columns of the `runs` table."""
    curves: list[Rows] = field(default_factory=list)
    network: Network | None = None
    out_of_fold: np.ndarray | None = None
    """For each validation fold, the predictions on all validation rows of a fit that did not use that fold's
    targets; `cross_fitting.select_held_out` picks each row's own. None if the fit uses no validation
    targets, or `FitTask.validation_folds` is None.
    """
    takes_frame: bool = False
    """Whether `predict` takes the typed DataFrame instead of the encoded array."""

    @property
    def has_failed(self) -> bool:
        return self.status in FAILED_STATUSES


class Model(Settings):
    """Keys of every model."""

    is_baseline: ClassVar[bool] = True
    """Whether a verdict may use it as the baseline."""
    ensemble_prior: ClassVar[float] = 0
    """The pseudo-count, in validation rows, of the Dirichlet prior on its weight in an ensemble."""
    is_storable: ClassVar[bool] = True
    """Whether skops may be able to store its `FittedModel.predict`."""

    tune: tuple[dict[str, Any], ...] = ()
    """Candidates, each a mapping of changed keys; the one with the lowest validation loss is kept.

    A key that is swept, searched, or set on top of this model is removed from them.
    """
    search: Search | None = None
    """A hyperparameter search; see `search`. The remaining `tune` candidates are one of its dimensions."""
    resources: Resources = Resources()
    """See `resources`."""

    def fit(self, task: FitTask) -> FittedModel:
        raise NotImplementedError

    @classmethod
    def get_key_path(cls, key: str) -> list[str]:
        """The nested keys that a key of `sweep`, `tune` or `search.space` refers to."""
        return key.split(".")

    def get_sweep_keys(self) -> list[str]:
        """The keys that a sweep can name without the model's name as a prefix."""
        return [key for key in type(self).model_fields if key not in Model.model_fields]

    def get_import_paths(self) -> tuple[str, ...]:
        """The user's code that it runs. It is hashed, and runs in jobs of its own."""
        return ()

    def needs_validation(self) -> bool:
        return bool(self.tune or self.search)

    def needs_validation_at_refit(self) -> bool:
        """Whether the refit on all rows must hold out some of them as validation rows."""
        return False

    def takes_frame(self) -> bool:
        """Whether `Subset.x` must be the typed DataFrame. Called only in fit jobs."""
        return False

    def needs_out_of_fold_refits(self) -> bool:
        """Whether a user's code reads the validation targets, so that `out_of_fold` requires further fits."""
        return False

    def get_fixed_stopping_settings(self, rounds: int) -> dict[str, Any]:
        """The keys that make a fit without validation rows stop after `rounds` epochs or rounds."""
        return {}

    def estimate_seconds(self, rows: int, inputs: int) -> float:
        """The approximate duration of one fit, used only to size jobs."""
        return 0.005 + rows * inputs * (inputs + 300) / 2e9


class ModelReference(Settings):
    """A model in a fit's spec: its kind, each candidate's complete settings by name, and its search."""

    kind: str
    candidates: dict[str, dict[str, Any]]
    search: Search | None = None

    def parse_candidates(self) -> dict[str, Model]:
        return {name: MODEL_KINDS[self.kind](**settings) for name, settings in self.candidates.items()}

    def count_fits(self) -> int:
        return self.search.trials if self.search else len(self.candidates)


MODEL_KINDS: Registry[type[Model]] = Registry("model kind")


def register_model[Class: type[Model]](name: str) -> Callable[[Class], Class]:
    """Make the decorated class available as `kind: NAME`."""

    def register(cls: Class) -> Class:
        MODEL_KINDS.add(name, cls)
        return cls

    return register
