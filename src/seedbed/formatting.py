"""Formatting of numbers and names for captions, claims and pages."""

import math
from collections.abc import Iterable

from seedbed.protocols.metric import METRICS


def is_proportion(metric: str) -> bool:
    return metric in METRICS and METRICS[metric].unit == "proportion"


def get_metric_label(metric: str) -> str:
    return METRICS[metric].label if metric in METRICS else metric.replace("_", " ")


def format_number(value: float, digits: int = 3) -> str:
    """Round to `digits` significant digits, but never round the integer part."""
    if not math.isfinite(value):
        return "n/a"
    is_whole = 10**digits - 0.5 <= abs(value) < 1e12 or (value == round(value) and abs(value) < 1e12)
    return (f"{value:z,.0f}" if is_whole else f"{value:.{digits}g}").replace("-", "−")


def format_percent(share: float, decimals: int = 1) -> str:
    return f"{share:z.{decimals}%}".replace("-", "−") if math.isfinite(share) else "n/a"


def format_score(value: float, metric: str) -> str:
    return format_percent(value) if is_proportion(metric) else format_number(value)


def format_difference(value: float, metric: str, unit: bool = True) -> str:
    """A signed difference of two scores. For proportions it is in percentage points, named if `unit`."""
    if not math.isfinite(value):
        return "n/a"
    if is_proportion(metric):
        points = f"{100 * value:+z.{2 if abs(value) < 0.01 else 1}f}".replace("-", "−")
        return f"{points} percentage points" if unit else points
    return f"{'+' if value > 0 else ''}{format_number(value, 2 if abs(value) < 0.1 else 3)}"


def format_p_value(value: float) -> str:
    return "< 0.001" if value < 0.001 else format_number(value, 2)


def format_p_relation(value: float) -> str:
    """What follows `p` in a sentence: `< 0.001` or `= 0.03`."""
    return format_p_value(value) if value < 0.001 else f"= {format_p_value(value)}"


def capitalize_first(text: str) -> str:
    """Unlike `str.capitalize`, keep the case of the other characters."""
    return text[:1].upper() + text[1:]


def format_list(items: Iterable[object]) -> str:
    *most, last = [str(item) for item in items] or ["none"]
    return f"{', '.join(most)} and {last}" if most else last
