"""Drives the compiled optimizers: sgd, adam and rprop."""

import numpy as np

from seedbed.network.kernels import structs
from seedbed.network.kernels.structs import Optimizer, Table
from seedbed.network.monitoring import EpochMonitor
from seedbed.network.settings import NetworkSettings
from seedbed.network.workspace import Workspace

METHODS = {"sgd": structs.SGD, "adam": structs.ADAM, "rprop": structs.RPROP}
RPROP_TOLERANCE = 0.01
MAX_WORK_PER_CALL = 2**30  # rows times parameters; about 0.1 s, which bounds the latency of Ctrl-C
MIN_IN_PLACE_RATE = 1e-3


def get_batch_size(settings: NetworkSettings, rows: int) -> int:
    if settings.is_full_batch_method or settings.batch_size == "full":
        return rows
    return min(settings.batch_size, rows)


def get_steps_per_call(batch_size: int, parameter_count: int) -> int:
    return max(1, MAX_WORK_PER_CALL // ((batch_size + 16) * (parameter_count + 256)))


def run_descent(
    settings: NetworkSettings,
    workspace: Workspace,
    table: Table,
    monitor: EpochMonitor,
    *,
    total_weight: float,
    order_seed: int,
) -> bool:
    """Train until `monitor` or the optimizer stops it; False if rprop reached `epochs` without converging."""
    parameter_count, batch_size = len(workspace.parameters), get_batch_size(settings, table.rows)
    batch_count = -(-table.rows // batch_size)
    order = np.arange(table.rows + structs.PREFETCH_DISTANCE, dtype=np.uint32)
    (first_state, first_address), (second_state, second_address) = workspace.optimizer_state
    first_state[:] = second_state[:] = 0
    # The kernels take the gradient of the mean loss; R's threshold is for half the summed squares.
    tolerance = RPROP_TOLERANCE if settings.tolerance is None else settings.tolerance
    optimizer = Optimizer(
        method=METHODS[settings.optimizer],
        parameters=workspace.parameters_address,
        gradient=workspace.gradient_address,
        weight_count=workspace.weight_count,
        parameter_count=parameter_count,
        first_state=first_address,
        second_state=second_address,
        in_place=_can_step_in_place(settings, workspace, batch_size),
        learning_rate=settings.learning_rate,
        cosine=settings.schedule == "cosine",
        warmup_steps=settings.warmup * settings.epochs * batch_count,
        beta2=settings.beta2,
        averaging=settings.averaging,
        momentum=settings.momentum,
        weight_decay=settings.weight_decay,
        l2=settings.l2,
        tolerance=tolerance * 2 * workspace.net.square_factor / total_weight,
        batch_size=batch_size,
        order=order.ctypes.data,
        order_seed=order_seed,
        total_steps=settings.epochs * batch_count,
        beta1_power=1.0,
        beta2_power=1.0,
    )
    if settings.averaging:
        average, optimizer.average = workspace.parameter_average
        average[:] = 0
    if optimizer.in_place:
        for layer in workspace.layers:
            layer.weight_gradient, layer.bias_gradient = layer.weights, layer.biases

    steps_per_call = get_steps_per_call(batch_size, parameter_count)
    while monitor.epoch < settings.epochs:
        callback_step, status = monitor.get_next_callback_epoch() * batch_count, structs.RUNNING
        while optimizer.step < callback_step and status == structs.RUNNING:
            last_step = min(callback_step, optimizer.step + steps_per_call)
            status = workspace.kernels.take_steps(workspace.net, table, optimizer, last_step)
        latest_parameters = None
        if settings.averaging and status == structs.RUNNING:  # the average is what is scored and returned
            latest_parameters = workspace.parameters.copy()
            workspace.parameters[:] = average
        if not monitor.finish_epoch(optimizer.step // batch_count) or status != structs.RUNNING:
            return True
        if latest_parameters is not None and monitor.epoch < settings.epochs:
            workspace.parameters[:] = latest_parameters
    return settings.optimizer != "rprop"


def _can_step_in_place(settings: NetworkSettings, workspace: Workspace, batch_size: int) -> bool:
    """Plain descent can add each layer's step straight to its weights, if the batch is one chunk."""
    is_plain_sgd = settings.optimizer == "sgd" and not (
        settings.momentum or settings.weight_decay or settings.l2
    )
    # A sparse layer adds row by row, and a very small increment would be lost to rounding.
    accurate = not workspace.plan.sparse or settings.learning_rate / batch_size >= MIN_IN_PLACE_RATE
    return is_plain_sgd and accurate and batch_size <= workspace.plan.capacity
