"""Moré and Thuente's line search (1994): a step length that satisfies the strong Wolfe conditions."""

import math
from typing import NamedTuple

from seedbed.network.kernels.numba_extensions import kernel

SUFFICIENT_DECREASE, CURVATURE = 1e-3, 0.9  # the constants of the two conditions
MIN_RELATIVE_WIDTH = 0.1  # of an interval that brackets a minimum
MAX_STEP = 1e10
MIN_EXTRAPOLATION, MAX_EXTRAPOLATION = 1.1, 4.0
MIN_SHRINKAGE = 0.66  # an interval that two trials do not shrink by this factor is bisected


class Trial(NamedTuple):
    step: float
    loss: float
    slope: float


class Interval(NamedTuple):
    """The state of a search. The next step lies between `lower` and `upper`."""

    best: Trial
    other: Trial  # the other end, once `brackets_minimum`
    brackets_minimum: bool
    subtracts_line: bool  # until a step has a sufficient decrease and a slope that is not negative
    lower: float
    upper: float
    previous_width: float


@kernel
def make_interval(start: Trial, step: float) -> Interval:
    return Interval(start, start, False, True, 0.0, (1 + MAX_EXTRAPOLATION) * step, 2 * MAX_STEP)


@kernel
def is_search_finished(interval: Interval, start: Trial, trial: Trial) -> bool:
    """Whether `trial` satisfies both conditions, or the search cannot improve on it."""
    line_slope = SUFFICIENT_DECREASE * start.slope
    has_decreased = trial.loss <= start.loss + trial.step * line_slope
    is_flat = abs(trial.slope) <= -CURVATURE * start.slope
    is_unbounded = trial.step == MAX_STEP and trial.slope <= line_slope
    is_stuck = trial.step == 0 or _is_exhausted(interval, trial.step)
    return (has_decreased and (is_flat or is_unbounded)) or is_stuck


@kernel
def _is_exhausted(interval: Interval, step: float) -> bool:
    lower, upper = interval.lower, interval.upper
    is_narrow = upper - lower <= MIN_RELATIVE_WIDTH * upper
    return interval.brackets_minimum and (step <= lower or step >= upper or is_narrow)


@kernel
def update_interval(interval: Interval, start: Trial, trial: Trial) -> tuple[Interval, float]:
    """The interval after `trial`, and the next step."""
    best, other, line_slope = interval.best, interval.other, SUFFICIENT_DECREASE * start.slope
    has_decreased = trial.loss <= start.loss + trial.step * line_slope
    subtracts_line = interval.subtracts_line and not (has_decreased and trial.slope >= 0)
    offset = line_slope if subtracts_line and trial.loss <= best.loss and not has_decreased else 0.0
    old, new = _subtract_line(best, offset), _subtract_line(trial, offset)
    step = _interpolate(interval, old, _subtract_line(other, offset), new)

    width = abs(other.step - best.step) if interval.brackets_minimum else MAX_STEP
    brackets_minimum = interval.brackets_minimum or new.loss > old.loss or new.slope * old.slope < 0
    if new.loss > old.loss:
        other = trial
    else:
        best, other = trial, best if new.slope * old.slope < 0 else other
    if brackets_minimum:
        lower, upper = min(best.step, other.step), max(best.step, other.step)
        if upper - lower >= MIN_SHRINKAGE * interval.previous_width:
            step = (lower + upper) / 2
    else:
        lower, upper = (
            step + MIN_EXTRAPOLATION * (step - best.step),
            step + MAX_EXTRAPOLATION * (step - best.step),
        )
        width = interval.previous_width
    interval = Interval(best, other, brackets_minimum, subtracts_line, lower, upper, width)
    step = min(max(step, 0.0), MAX_STEP)
    return interval, best.step if _is_exhausted(interval, step) else step


@kernel
def _subtract_line(trial: Trial, slope: float) -> Trial:
    return Trial(trial.step, trial.loss - trial.step * slope, trial.slope - slope)


@kernel
def _interpolate(interval: Interval, best: Trial, other: Trial, new: Trial) -> float:
    """The minimum of a cubic or a quadratic through the trials, by the paper's four cases."""
    distance = best.step - new.step
    limit = interval.upper if distance < 0 else interval.lower
    cubic, has_minimum = _minimize_cubic(new, best)
    if new.loss > best.loss:
        quadratic = best.step - distance / 2 * best.slope / (best.slope - (best.loss - new.loss) / distance)
        return cubic if abs(cubic - best.step) < abs(quadratic - best.step) else (cubic + quadratic) / 2
    secant = new.step + distance * new.slope / (new.slope - best.slope)
    if new.slope * best.slope < 0:
        return cubic if abs(cubic - new.step) > abs(secant - new.step) else secant
    if abs(new.slope) >= abs(best.slope):
        return _minimize_cubic(new, other)[0] if interval.brackets_minimum else limit
    if not (has_minimum and (cubic - new.step) * distance < 0):
        cubic = limit
    is_cubic_nearer = abs(cubic - new.step) < abs(secant - new.step)
    if not interval.brackets_minimum:
        return max(interval.lower, min(interval.upper, secant if is_cubic_nearer else cubic))
    step, bound = cubic if is_cubic_nearer else secant, new.step + MIN_SHRINKAGE * (other.step - new.step)
    return min(bound, step) if distance < 0 else max(bound, step)


@kernel
def _minimize_cubic(a: Trial, b: Trial) -> tuple[float, bool]:
    """The local minimum of the cubic with these losses and slopes, and whether it exists."""
    distance = b.step - a.step
    theta = 3 * (a.loss - b.loss) / distance + a.slope + b.slope
    scale = abs(theta) + abs(a.slope) + abs(b.slope)  # keeps the squares from overflowing
    discriminant = (theta / scale) * (theta / scale) - (a.slope / scale) * (b.slope / scale)
    gamma = math.copysign(scale * math.sqrt(max(discriminant, 0.0)), distance)
    return a.step + distance * (gamma - a.slope + theta) / (2 * gamma - a.slope + b.slope), gamma != 0
