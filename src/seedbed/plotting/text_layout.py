"""Measurement and wrapping of text, in points."""

import re
from functools import cache, lru_cache

from matplotlib.backends.backend_agg import RendererAgg
from matplotlib.font_manager import FontProperties

from seedbed.plotting.appearance import POINTS_PER_INCH

LINE_HEIGHT_EM = 1.22
_WORD = re.compile(r"[^ _]*[ _]|[^ _]+")


@cache
def get_renderer() -> RendererAgg:
    """One renderer for all measurements, because matplotlib caches text metrics by renderer."""
    return RendererAgg(1, 1, POINTS_PER_INCH)


@lru_cache(maxsize=10_000)
def measure_width(text: str, font: FontProperties) -> float:
    """The width of the widest line. `font` is a cache key, so it must not be modified afterwards."""
    measure = get_renderer().get_text_width_height_descent
    return max((measure(line, font, ismath=False)[0] for line in text.split("\n") if line), default=0)


def measure_height(text: str, font: FontProperties) -> float:
    return (text.count("\n") + 1) * LINE_HEIGHT_EM * font.get_size_in_points() if text else 0


def wrap_text(text: str, font: FontProperties, max_width: float) -> str:
    """Break lines after spaces and underscores, and inside a word that is wider than `max_width`."""
    if measure_width(text, font) <= max_width:
        return text
    lines: list[str] = []
    for paragraph in text.split("\n"):
        lines.append("")
        for word in _WORD.findall(paragraph):
            for piece in [word] if measure_width(word.rstrip(), font) <= max_width else word:
                if lines[-1] and measure_width((lines[-1] + piece).rstrip(), font) > max_width:
                    lines.append("")
                lines[-1] += piece
    return "\n".join(line.strip() for line in lines)
