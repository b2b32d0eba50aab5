"""Trains a network with any of the optimizers."""

import hashlib
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from types import MappingProxyType
from typing import Literal, NamedTuple

import numpy as np

from seedbed.errors import InputError
from seedbed.network.architecture import Architecture, Examples
from seedbed.network.compiling import load_kernels
from seedbed.network.descent import get_batch_size, run_descent
from seedbed.network.initialization import initialize_network
from seedbed.network.input_offsets import find_input_offsets
from seedbed.network.kernels.structs import Dropout, Table
from seedbed.network.lbfgs import run_lbfgs
from seedbed.network.memory_plan import estimate_density, make_memory_plan, round_up
from seedbed.network.model import Network
from seedbed.network.monitoring import EpochMonitor
from seedbed.network.settings import NetworkSettings
from seedbed.network.workspace import Workspace

__all__ = ["Examples", "Fit", "Seeds", "train"]

Status = Literal["ok", "diverged", "not_converged"]

DIVERGENCE_FACTOR = 1000  # a loss that has grown by this factor has diverged, though it may still be finite
DIVERGENCE_SAMPLE_ROWS = 64
MAX_CACHED_ELEMENTS = 2**25  # a second copy of larger inputs is not worth its memory
MIN_OFFSET_WORK = 40_000  # epochs x rows x vectors; less does not amortize the search for input offsets


class Seeds(NamedTuple):
    """One seed per source of randomness. The streams are independent even if the numbers are equal."""

    start: int
    order: int
    dropout: int


@dataclass(frozen=True)
class Fit:
    network: Network
    status: Status
    reason: str  # empty if status is "ok"
    epochs: int  # how many were run
    best_epoch: int  # the one that `network` is from
    curves: dict[str, dict[str, np.ndarray]]  # by watched set and metric
    curve_epochs: np.ndarray
    checkpoints: list[Network]  # at geometrically spaced epochs, and at the last


def train(
    settings: NetworkSettings,
    data: Examples,
    *,
    classes: int,
    seeds: Seeds,
    validation: Examples | None = None,
    watch: Mapping[str, Examples] = MappingProxyType({}),
    watch_epochs: Sequence[int] | None = None,
    start: Network | None = None,
    input_scale: float = 1.0,
    last_epoch: int | None = None,
    record_checkpoints: bool = False,
) -> Fit:
    """Fit a network to `data`; `classes` is 0 for regression.

    `validation` serves early stopping and the choice among starts. The sets in `watch` are scored
    after `watch_epochs` (0 is the start; by default every epoch from 1) and do not affect the fit. `start`
    replaces the first random initialization. `input_scale` multiplies the inputs, in prediction too.
    `last_epoch` stops the fit before `epochs` without changing the learning rate schedule.
    `record_checkpoints` fills `Fit.checkpoints` if early stopping is on.
    """
    architecture = _resolve_architecture(settings, data, classes, input_scale, start)
    unvalidated_data, data = data, architecture.validate_examples(data)
    if settings.early_stopping and validation is None:
        raise InputError("early_stopping=True requires validation rows")
    workspace, table = _make_workspace(settings, architecture, data)
    epochs = _resolve_watch_epochs(watch_epochs, settings.epochs) if watch else ()
    validation_table = None
    if validation is not None:
        pass_count = settings.starts * (settings.epochs if settings.early_stopping else 1)
        validation_table = _make_scored_table(workspace, validation, pass_count)
        _check_finite(validation, "validation")
    watched = {
        name: table if examples is unvalidated_data else _make_scored_table(workspace, examples, len(epochs))
        for name, examples in watch.items()
    }

    best: tuple[tuple[bool, float], Fit] | None = None
    for start_index in range(settings.starts):
        if start is None or start_index:
            rng = np.random.default_rng([seeds.start % 2**64, start_index])
            start = initialize_network(settings, architecture, data, rng)
        workspace.set_parameters(start.parameters)
        monitor = EpochMonitor(
            settings, workspace, validation_table, watched, epochs, last_epoch, record_checkpoints
        )
        converged = _run_optimizer(settings, data, workspace, table, monitor, seeds, start_index)
        status, reason = _get_status(start, data, workspace, table, monitor.epoch, converged)
        fit = _make_fit(workspace, monitor, status, reason)
        if settings.starts == 1:
            return fit
        loss, _ = workspace.evaluate(table if validation_table is None else validation_table)
        rank = fit.status == "diverged", loss if math.isfinite(loss) else math.inf
        if best is None or rank < best[0]:
            best = rank, fit
    assert best is not None
    return best[1]


def _resolve_architecture(
    settings: NetworkSettings, data: Examples, classes: int, input_scale: float, start: Network | None
) -> Architecture:
    shape, targets = np.shape(data.x), np.shape(data.y)
    if len(shape) != 2 or 0 in shape:
        raise InputError(f"x must be rows x columns, with at least one of each, got shape {shape}")
    outputs = classes or (targets[1] if len(targets) == 2 else 1)
    if classes == 2 and start is not None:
        outputs = start.sizes[-1]
    elif classes == 2 and settings.output in ("auto", "sigmoid"):
        outputs = 1
    sizes = (shape[1], *settings.hidden, outputs)
    if start is not None and start.sizes != sizes:
        raise InputError(f"start has sizes {start.sizes}, but settings and data give {sizes}")
    return Architecture.from_settings(settings, sizes, classes, input_scale)


def _make_workspace(
    settings: NetworkSettings, architecture: Architecture, data: Examples
) -> tuple[Workspace, Table]:
    kernels, rows, input_density = load_kernels(settings.dtype), len(data.x), estimate_density(data.x)
    batch = get_batch_size(settings, rows)
    is_read_repeatedly = settings.epochs * settings.starts > 1
    cached_elements = rows * (round_up(architecture.sizes[0], kernels.lanes) + architecture.sizes[-1])
    is_constant_batch = batch == rows and not settings.input_dropout
    gathered_once = is_read_repeatedly and is_constant_batch and cached_elements <= MAX_CACHED_ELEMENTS
    plan = make_memory_plan(
        architecture.sizes,
        kernels.lanes,
        batch=batch,
        rows=rows,
        density=input_density * (1 - settings.input_dropout),
        gathered_once=gathered_once,
    )
    vectors = -(-architecture.sizes[1] // kernels.lanes)
    if not (plan.sparse or plan.by_unit[1]) and settings.epochs * rows * vectors >= MIN_OFFSET_WORK:
        offsets = find_input_offsets(
            data.x, vectors=vectors, batch=batch, input_dropout=settings.input_dropout
        )
        plan = plan._replace(input_offsets=offsets)
    workspace = Workspace(architecture, kernels, plan)
    table = workspace.make_table(data)
    if plan.sparse and is_read_repeatedly:
        workspace.list_nonzeros(table, input_density)
    elif gathered_once:
        workspace.cache_chunks(table)
    return workspace, table


def _make_scored_table(workspace: Workspace, examples: Examples, pass_count: int) -> Table:
    """A table that is evaluated `pass_count` times."""
    examples = workspace.architecture.validate_examples(examples)
    table = workspace.make_table(examples)
    if workspace.plan.sparse and pass_count > 2:
        workspace.list_nonzeros(table, estimate_density(examples.x))
    return table


def _resolve_watch_epochs(requested: Sequence[int] | None, last_epoch: int) -> Sequence[int]:
    return (
        range(1, last_epoch + 1)
        if requested is None
        else sorted({int(e) for e in requested if 0 <= e <= last_epoch})
    )


def _derive_seed(seed: int, *purpose: int) -> int:
    """64 bits that depend on a seed and on `purpose`."""
    text = repr((int(seed), *purpose)).encode()
    return int.from_bytes(hashlib.blake2b(text, digest_size=8).digest(), "little", signed=True)


def _run_optimizer(
    settings: NetworkSettings,
    data: Examples,
    workspace: Workspace,
    table: Table,
    monitor: EpochMonitor,
    seeds: Seeds,
    start_index: int,
) -> bool:
    """Optimize the workspace's parameters; False if rprop or L-BFGS did not converge."""
    if settings.optimizer == "lbfgs":
        return run_lbfgs(settings, workspace, table, monitor)
    dropout_seed, order_seed = (
        _derive_seed(seeds.dropout, 1, start_index),
        _derive_seed(seeds.order, 2, start_index),
    )
    workspace.net.dropout = Dropout(settings.input_dropout, settings.dropout, dropout_seed)
    total_weight = table.rows if data.weights is None else data.weights.sum()
    return run_descent(settings, workspace, table, monitor, total_weight=total_weight, order_seed=order_seed)


def _get_status(
    start: Network, data: Examples, workspace: Workspace, table: Table, epoch: int, converged: bool
) -> tuple[Status, str]:
    sample = Table.from_buffer_copy(table)  # the first rows suffice to rule out most divergence
    sample.rows, sample.caches_chunks = min(table.rows, DIVERGENCE_SAMPLE_ROWS), False
    loss, _ = workspace.evaluate(sample)
    remedy = f"by epoch {epoch}; scale the data or lower the learning rate"
    if not (math.isfinite(loss) and np.isfinite(workspace.parameters).all()):
        _check_finite(data, "training")
        return "diverged", f"the parameters or the loss overflowed {remedy}"
    if loss > DIVERGENCE_FACTOR:
        start = Network(workspace.architecture, start.parameters)
        if not workspace.evaluate(table)[0] <= DIVERGENCE_FACTOR * (start.loss(*data) + 1):
            return "diverged", f"the loss grew more than {DIVERGENCE_FACTOR}-fold {remedy}"
    if not converged:
        return "not_converged", f"the gradient was still above the tolerance after {epoch} steps"
    return "ok", ""


def _check_finite(examples: Examples, name: str) -> None:
    if not (np.isfinite(examples.x).all() and np.isfinite(examples.y).all()):
        raise InputError(f"the {name} rows hold missing or infinite values")


def _make_fit(workspace: Workspace, monitor: EpochMonitor, status: Status, reason: str) -> Fit:
    """Also leaves the parameters of the result in the workspace."""
    if monitor.best_parameters is not None:
        workspace.parameters[:] = monitor.best_parameters
    network = Network(workspace.architecture, workspace.remove_padding(workspace.parameters))
    checkpoints = [Network(workspace.architecture, parameters) for parameters in monitor.checkpoints]
    curve_epochs = np.array(monitor.curve_epochs, dtype=np.int64)
    return Fit(
        network,
        status,
        reason,
        monitor.epoch,
        monitor.best_epoch,
        monitor.get_curves(),
        curve_epochs,
        checkpoints,
    )
