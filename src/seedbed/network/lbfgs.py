"""Drives the compiled L-BFGS."""

import numpy as np

from seedbed.network.descent import get_steps_per_call
from seedbed.network.kernels.structs import LBFGS_HISTORY, RUNNING, Lbfgs, Table
from seedbed.network.monitoring import EpochMonitor
from seedbed.network.settings import NetworkSettings
from seedbed.network.workspace import Workspace

TOLERANCE = 1e-5


def run_lbfgs(settings: NetworkSettings, workspace: Workspace, table: Table, monitor: EpochMonitor) -> bool:
    """Train until the gradient is small or the loss stops falling; False if `epochs` is reached first."""
    count = len(workspace.parameters)
    lengths = dict.fromkeys(("point", "point_gradient", "trial_gradient", "direction"), count)
    lengths |= {
        "pairs": 2 * LBFGS_HISTORY * count,
        "curvatures": LBFGS_HISTORY,
        "coefficients": LBFGS_HISTORY,
    }
    buffers = {name: np.zeros(length) for name, length in lengths.items()}  # must outlive `state`
    state = Lbfgs(
        parameters=workspace.parameters_address,
        gradient=workspace.gradient_address,
        weight_count=workspace.weight_count,
        parameter_count=count,
        l2=settings.l2,
        tolerance=TOLERANCE if settings.tolerance is None else settings.tolerance,
        **{name: buffer.ctypes.data for name, buffer in buffers.items()},
    )
    steps_per_call, status = get_steps_per_call(table.rows + 50 * LBFGS_HISTORY, count), RUNNING
    while status == RUNNING and state.step < settings.epochs:
        last_step = min(monitor.get_next_callback_epoch(), state.step + steps_per_call)
        status = workspace.kernels.take_lbfgs_steps(workspace.net, table, state, last_step)
        if not monitor.finish_epoch(state.step):
            break
    return state.step < settings.epochs
