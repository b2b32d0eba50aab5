"""The model kind `network`: one neural network, or a weighted mean of several."""

from itertools import pairwise
from typing import Annotated, Any, Literal, Self

from pydantic import Field, PositiveFloat, PositiveInt

from seedbed.models.members import Averaging, MemberRecord
from seedbed.network.settings import NetworkSettings
from seedbed.protocols.model import FitTask, FittedModel, register_model
lazy from seedbed.models.network_fitting import fit_network
lazy from seedbed.preprocessing.encoding import Scaler

MIN_PATIENCE, MIN_EPOCHS = 3, 2
MIN_ROW_RATIO = 0.25
MAX_AUTO_CORRECTION_ROWS = 20_000
EMBEDDING_KEYS = ("bins", "thresholds", "whitening", "normal_scores", "relevance_power")


@register_model("network")
class NetworkModel(NetworkSettings, Averaging):
    """A neural network: layers of weighted sums and nonlinear activations, trained by gradient descent."""

    ensemble_prior = 3.5
    common_member_keys = ("inputs", "target_scaling", "ensemble", "residual_correction")

    width: PositiveInt | None = None
    """If set, the size of every hidden layer; useful in a sweep."""
    target_scaling: Literal["standard", "minmax", "none"] = "standard"
    """How a regression target is scaled for the fit, by training rows. Scores are in its own units."""
    ensemble: int = Field(1, ge=1, le=1000)
    """Average the predictions of this many networks, each with its own seeds."""
    inputs: Literal["plain", "robust", "ranks", "squashed"] = "plain"
    """`robust` scales by quartiles and bounds outliers; `ranks` adds ranks; `squashed` bounds z-scores."""
    bins: int = Field(0, ge=0, le=10_000)
    """Add about this many piecewise-linear quantile bins as inputs, at most a quarter for one column."""
    bin_scale: PositiveFloat = 1.0
    """The range of each bin's input."""
    thresholds: int = Field(0, ge=0, le=1000)
    """Add up to this many step functions as inputs, at the splits of a decision tree."""
    threshold_scale: PositiveFloat = 4.0
    """The height of a step whose split would remove all impurity."""
    whitening: bool = False
    """Decorrelate the inputs, if there are at most 512."""
    normal_scores: bool = False
    """Replace each numeric input by the normal quantile of its rank, which removes skew."""
    relevance_power: float = Field(0.0, ge=0, le=4)
    """In `members`: scale each input by this power of the first member's sensitivity to it."""
    residual_correction: Annotated[float, Field(ge=0, le=1)] | Literal["auto"] = 0.0
    """With `members`: the weight of a kernel regression of their training residuals. With `auto`, validation
    rows determine it, up to 20,000 training rows.
    """
    fit_to_rows: bool = False
    """At k thousand training rows, k > 1: batch times √k, patience and decay over √k, `l2` over k."""
    reference_rows: PositiveInt | None = None
    """As `fit_to_rows`, at k times this many rows from k = 1/4, and with `epochs` over √k too."""

    def get_hidden_sizes(self) -> tuple[int, ...]:
        return tuple(self.width or size for size in self.hidden)

    def get_trainer_settings(self, row_count: int) -> NetworkSettings:
        keys = self.model_dump(include=set(NetworkSettings.model_fields)) | {
            "hidden": self.get_hidden_sizes()
        }
        keys["early_stopping"] = self.early_stopping and self.stop_fraction is None
        if self.reference_rows:
            factor = max(row_count / self.reference_rows, MIN_ROW_RATIO) ** 0.5
            keys["epochs"] = max(round(self.epochs / factor), min(MIN_EPOCHS, self.epochs))
        elif self.fit_to_rows and row_count > 1000:
            factor = (row_count / 1000) ** 0.5
        else:
            return NetworkSettings(**keys)
        # A small table raises the decay, which must stay below the limit of one step.
        weight_decay = min(self.weight_decay / factor, max(self.weight_decay, 0.5 / self.learning_rate))
        keys |= {"weight_decay": weight_decay, "l2": self.l2 / factor**2}
        if self.batch_size != "full":
            keys["batch_size"] = 16 * max(round(self.batch_size * factor / 16), 1)
        if self.patience:
            keys["patience"] = max(round(self.patience / factor), min(MIN_PATIENCE, self.patience))
        return NetworkSettings(**keys)

    def get_fixed_stopping_settings(self, rounds: int) -> dict[str, Any]:
        if self.members or self.reference_rows or not self.early_stopping:
            return {}  # the number of epochs depends on the member or the row count: see `fix_members`
        return {"early_stopping": False, "patience": None, "epochs": rounds}

    def has_embedding(self) -> bool:
        return any(getattr(self, key) for key in EMBEDDING_KEYS)

    def get_plain_network_conflict(self) -> str | None:
        """A key that keeps the fit from being one network on the encoded inputs, as diagnostics require."""
        if self.members:
            return f"{len(self.members)} members"
        keys = ("ensemble", "inputs", *EMBEDDING_KEYS)
        changed = [key for key in keys if getattr(self, key) != NetworkModel.model_fields[key].default]
        return f"{changed[0]}={getattr(self, changed[0])!r}" if changed else None

    def needs_validation(self) -> bool:
        members = [member for member in map(self._apply_changes, self.members) if member.member_weight != 0]
        stops_early = any(each.early_stopping and each.stop_fraction is None for each in members or [self])
        has_free_weights = not self.has_fixed_weights() or bool(
            members and self.residual_correction == "auto"
        )
        return stops_early or has_free_weights or super().needs_validation()

    def has_correction(self, row_count: int) -> bool:
        if self.residual_correction == "auto":
            return bool(self.members) and row_count <= MAX_AUTO_CORRECTION_ROWS
        return bool(self.members and self.residual_correction)

    def fix_members(self, fits: list[list[MemberRecord]]) -> Self:
        weight = sum(fit[0].get("residual_correction", 0) for fit in fits) / len(fits)
        return super().fix_members(fits).model_copy(update={"residual_correction": weight})

    def estimate_seconds(self, rows: int, inputs: int) -> float:
        if self.members:
            members = self.get_member_settings(rows).values()
            correction_seconds = rows * min(rows, 1500) / 5e7 if self.has_correction(rows) else 0
            return correction_seconds + sum(each.estimate_seconds(rows, inputs) for each in members)
        sizes = (inputs + self.bins + self.thresholds, *self.get_hidden_sizes(), 4)
        weight_count = sum(left * right for left, right in pairwise(sizes))
        passes = min(self.epochs, {"rprop": 3000, "lbfgs": 300}.get(self.optimizer, self.epochs))
        if self.reference_rows:
            passes = min(passes, self.get_trainer_settings(rows).epochs)
        elif self.early_stopping and self.patience:
            passes = min(passes, 12 if self.fit_to_rows and rows > 20_000 else 3 * self.patience)
        pass_seconds = 2e-6 + rows * (weight_count + 300) / 2e10
        embedding_seconds = rows * sizes[0] / 1e8 if self.has_embedding() else 0
        return 0.003 + embedding_seconds + self.ensemble * self.starts * passes * pass_seconds

    def fit_target_scaler(self, task: FitTask) -> Scaler:
        return Scaler.fit(task.train.y, "none" if task.classes else self.target_scaling)

    def fit(self, task: FitTask) -> FittedModel:
        return fit_network(self, task)
