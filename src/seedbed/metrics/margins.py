"""Equivalence margins: the largest difference between two models' scores that is of no practical interest."""

import math
from collections.abc import Mapping
from typing import Annotated, Any

lazy from pydantic import BeforeValidator

from seedbed.protocols.metric import METRICS, Metric

RELATIVE_LOSS_MARGIN = 0.03
SCORE_MARGIN = 0.01


def _validate_margin(setting: Any) -> Any:
    if isinstance(setting, Mapping):
        if unknown := [name for name in setting if name not in METRICS]:
            raise ValueError(f"unknown metric '{unknown[0]}'; the choices are {', '.join(sorted(METRICS))}")
        values = list(setting.values())
    else:
        values = [] if setting is None else [setting]
    for value in values:
        try:
            is_valid = 0 < _parse_number(value) < math.inf
        except ValueError:
            is_valid = False
        if not is_valid:
            raise ValueError(f"expected a positive number or a percentage such as '3%', and got {value!r}")
    return setting


type MarginSetting = Annotated[float | str | dict[str, float | str] | None, BeforeValidator(_validate_margin)]
"""A difference in the metric's unit or a percentage, for the deciding metric; or metric name -> either."""


def resolve_margin(setting: float | str | None, metric: Metric, baseline_score: float) -> float:
    """The margin in the metric's unit. A percentage is of `baseline_score`, or in points for a proportion."""
    scale = abs(baseline_score)
    if setting is None:
        if metric.higher_is_better or metric.unit == "proportion":
            return SCORE_MARGIN * max(scale, 1)  # beyond 1 the score is a percentage or is unbounded
        return RELATIVE_LOSS_MARGIN * scale
    if not str(setting).endswith("%"):
        return _parse_number(setting)
    return _parse_number(setting) / 100 * (1 if metric.unit == "proportion" else scale)


def _parse_number(value: float | str) -> float:
    return float(str(value).removesuffix("%"))
