"""L-BFGS, with the steps and stopping rules of scipy's L-BFGS-B on a problem without bounds.

Its state is float64 whatever the network's precision.
"""

import math
import sys

from seedbed.network.kernels.line_search import (
    MAX_STEP,
    Trial,
    is_search_finished,
    make_interval,
    update_interval,
)
from seedbed.network.kernels.loops import evaluate
from seedbed.network.kernels.numba_extensions import kernel, noinline_kernel, offset_pointer
from seedbed.network.kernels.structs import CONVERGED, LBFGS_HISTORY, RUNNING, Doubles, Lbfgs, Net, Table

EPSILON = sys.float_info.epsilon
MAX_TRIALS = 20  # of one line search


@kernel
def take_lbfgs_steps(net: Net, table: Table, state: Lbfgs, last_step: int) -> int:
    """Train until `state.step` reaches `last_step`. CONVERGED also means that no lower loss was found."""
    if state.step == 0:
        for i in range(state.parameter_count):
            state.point[i] = state.parameters[i]
        state.loss = _try_step(net, table, state, 0.0).loss
        if _accept_step(state, 0.0):
            return CONVERGED
    while state.step < last_step:
        _set_direction(state)
        start = Trial(0.0, state.loss, _dot(state.point_gradient, state.direction, state.parameter_count))
        trial, is_found = _search_line(net, table, state, start)
        if not is_found:
            _try_step(net, table, state, 0.0)  # restores the parameters
            if state.pair_count == 0:
                return CONVERGED
            state.pair_count = 0  # try again along the gradient
            continue
        slope_change = trial.slope - start.slope
        if slope_change > -EPSILON * start.slope:  # else the estimate would not stay positive definite
            _add_pair(state, trial.step, slope_change * trial.step)
        state.step += 1
        state.loss = trial.loss
        if _accept_step(state, trial.step) or start.loss - trial.loss <= EPSILON * max(start.loss, 1.0):
            return CONVERGED
    return RUNNING


@kernel
def _search_line(net: Net, table: Table, state: Lbfgs, start: Trial) -> tuple[Trial, bool]:
    """The last trial, and whether it is acceptable."""
    step = 1.0 if state.step else min(1 / math.sqrt(-start.slope), MAX_STEP)
    interval = make_interval(start, step)
    for _ in range(MAX_TRIALS if start.slope < 0 else 0):
        trial = _try_step(net, table, state, step)
        if is_search_finished(interval, start, trial):
            return trial, True
        interval, step = update_interval(interval, start, trial)
    return start, False


@noinline_kernel
def _try_step(net: Net, table: Table, state: Lbfgs, step: float) -> Trial:
    """Set the network's parameters and `state.trial_gradient`, and return the penalized loss."""
    parameters, point, direction = state.parameters, state.point, state.direction
    gradient = state.trial_gradient  # holds the trial point first
    for i in range(state.parameter_count):
        gradient[i] = point[i] + (step * direction[i] if step else 0.0)  # `direction` may not be finite
        parameters[i] = gradient[i]
    evaluate(net, table, 1)  # type: ignore[arg-type]  # True would compile a second copy
    loss = net.loss_sum / table.rows + state.l2 / 2 * _dot(gradient, gradient, state.weight_count)
    for i in range(state.parameter_count):
        gradient[i] = state.gradient[i] + (state.l2 * gradient[i] if i < state.weight_count else 0.0)
    return Trial(step, loss, _dot(gradient, direction, state.parameter_count))


@noinline_kernel
def _accept_step(state: Lbfgs, step: float) -> bool:
    """Move to the last trial. True if no element of its gradient exceeds the tolerance."""
    _add_scaled(state.point, step, state.direction, state.parameter_count)
    state.point_gradient, state.trial_gradient = state.trial_gradient, state.point_gradient
    max_gradient = 0.0
    for i in range(state.parameter_count):
        max_gradient = max(max_gradient, abs(state.point_gradient[i]))
    return max_gradient <= state.tolerance


@kernel
def _add_pair(state: Lbfgs, step: float, curvature: float) -> None:
    """Store the changes of the point and of the gradient, in place of the oldest pair."""
    point_change, gradient_change, slot = _get_pair(state, state.pair_count)
    for i in range(state.parameter_count):
        point_change[i] = step * state.direction[i]
        gradient_change[i] = state.trial_gradient[i] - state.point_gradient[i]
    state.curvatures[slot] = curvature
    state.scale = curvature / _dot(gradient_change, gradient_change, state.parameter_count)
    state.pair_count += 1


@kernel
def _get_pair(state: Lbfgs, index: int) -> tuple[Doubles, Doubles, int]:
    slot = index % LBFGS_HISTORY
    point_change = offset_pointer(state.pairs, 2 * slot * state.parameter_count)
    return point_change, offset_pointer(point_change, state.parameter_count), slot


@kernel
def _set_direction(state: Lbfgs) -> None:
    """The two-loop recursion: minus the estimated inverse Hessian times the gradient."""
    direction, count, oldest = (
        state.direction,
        state.parameter_count,
        max(0, state.pair_count - LBFGS_HISTORY),
    )
    for i in range(count):
        direction[i] = -state.point_gradient[i]
    for index in range(state.pair_count - 1, oldest - 1, -1):
        point_change, gradient_change, slot = _get_pair(state, index)
        state.coefficients[slot] = _dot(point_change, direction, count) / state.curvatures[slot]
        _add_scaled(direction, -state.coefficients[slot], gradient_change, count)
    for i in range(count if state.pair_count else 0):
        direction[i] *= state.scale
    for index in range(oldest, state.pair_count):
        point_change, gradient_change, slot = _get_pair(state, index)
        correction = _dot(gradient_change, direction, count) / state.curvatures[slot]
        _add_scaled(direction, state.coefficients[slot] - correction, point_change, count)


@noinline_kernel
def _dot(a: Doubles, b: Doubles, count: int) -> float:
    even = odd = 0.0  # `count` is a multiple of the lane count
    for i in range(0, count, 2):
        even += a[i] * b[i]
        odd += a[i + 1] * b[i + 1]
    return even + odd


@noinline_kernel
def _add_scaled(out: Doubles, factor: float, addend: Doubles, count: int) -> None:
    for i in range(count):
        out[i] += factor * addend[i]
