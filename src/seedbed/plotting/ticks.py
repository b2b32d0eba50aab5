"""Selection of tick labels that fit the length of their axis."""

import numpy as np
from matplotlib import ticker
from matplotlib.axis import Axis, Ticker, YAxis
from matplotlib.category import StrCategoryFormatter
from matplotlib.font_manager import FontProperties

from seedbed.plotting.axes import CategoryFormatter
from seedbed.plotting.text_layout import measure_height, measure_width, wrap_text

_MAX_INTERVALS = 5
TICK_PAD_EM = 0.45
MAX_OVERHANG_EM = 1.1
"""How far an x tick label may extend beyond the end of its axis."""


class TickFitter:
    """Keeps an axis's own locator and formatter, and replaces them by fixed ticks for each layout.

    Fixed ticks also spare matplotlib from locating and formatting them again for each file format.
    """

    def __init__(self, axis: Axis) -> None:
        self.axis, self.locator, self.formatter = axis, axis.get_major_locator(), axis.get_major_formatter()
        self.is_categorical = isinstance(self.formatter, CategoryFormatter | StrCategoryFormatter) or (
            isinstance(self.locator, ticker.FixedLocator) and isinstance(self.formatter, ticker.FuncFormatter)
        )
        if isinstance(self.locator, ticker.AutoLocator):  # each tick costs as much to render as a curve
            self.locator.set_params(nbins=_MAX_INTERVALS)
        self.font: FontProperties = axis.majorTicks[0].label1.get_fontproperties().copy()
        self.is_rotated = bool(axis.majorTicks[0].label1.get_rotation())
        self.label_depth = 0.0
        """The extent of the current tick labels, perpendicular to the axis."""

    def measure_category_width(self) -> float:
        labels = self._locate_ticks()[2] if self.is_categorical else []
        return max((measure_width(label, self.font) for label in labels), default=0)

    def measure_required_height(self, max_label_width: float) -> float:
        """The length of a y axis at which none of its category labels overlap."""
        if not self.is_categorical:
            return 0
        _, fractions, labels = self._locate_ticks()
        heights = [
            measure_height(wrap_text(label, self.font, max_label_width), self.font) for label in labels
        ]
        return 1.05 * max(heights, default=0) / np.abs(np.diff(fractions)).min(initial=1)

    def fit_vertical(self, length: float, max_label_width: float) -> None:
        values, fractions, labels = self._locate_ticks()
        if self.is_categorical:
            self._fix_ticks(values, [wrap_text(label, self.font, max_label_width) for label in labels])
            return
        extents = np.full(len(labels), 1.4 * self.font.get_size_in_points())
        self._fix_spaced_ticks(values, labels, fractions * length, extents)

    def fit_horizontal(self, length: float) -> None:
        values, fractions, labels = self._locate_ticks()
        font_size, positions = self.font.get_size_in_points(), fractions * length
        if self.is_categorical:
            slot_width = np.abs(np.diff(positions)).min(initial=length) - 0.4 * font_size
            words = [word for label in labels for word in label.split()]
            self.is_rotated = any(measure_width(word, self.font) > slot_width for word in words)
            self.axis.set_tick_params(labelrotation=90 * self.is_rotated)
            if self.is_rotated:
                self._fix_spaced_ticks(values, labels, positions, np.full(len(labels), 1.25 * font_size))
            else:
                self._fix_ticks(values, [wrap_text(label, self.font, slot_width) for label in labels])
            return
        widths = np.array([measure_width(label, self.font) for label in labels])
        overhangs = widths / 2 - np.minimum(positions + font_size, length - positions)
        kept = np.flatnonzero(overhangs <= MAX_OVERHANG_EM * font_size)
        extents = widths[kept] + 0.7 * font_size
        self._fix_spaced_ticks(values[kept], [labels[index] for index in kept], positions[kept], extents)

    def _locate_ticks(self) -> tuple[np.ndarray, np.ndarray, list[str]]:
        """The visible ticks: their values, their positions as fractions of the axis, and their labels."""
        values = np.asarray(self.locator(), dtype=float)
        labels = self.formatter.format_ticks(list(values))
        if isinstance(self.formatter, ticker.ScalarFormatter) and self.formatter.get_offset():
            labels = [self.formatter.fix_minus(f"{value:g}") for value in values]
        transform = self.axis.get_transform().transform
        start, end = transform(self.axis.get_view_interval())
        fractions = (transform(values) - start) / (end - start)
        visible = np.flatnonzero(np.abs(fractions - 0.5) <= 0.5 + 1e-9)
        return values[visible], fractions[visible], [labels[index] for index in visible]

    def _fix_spaced_ticks(
        self, values: np.ndarray, labels: list[str], positions: np.ndarray, extents: np.ndarray
    ) -> None:
        """Keep every k-th tick, for the smallest k at which no labels overlap."""
        indices = np.arange(len(values))
        is_logarithmic = self.axis.get_scale() == "log"
        is_round = np.log10(values).round(9) % 1 == 0 if is_logarithmic else np.abs(values) < 1e-300
        anchor = int(is_round.argmax()) if len(values) else 0
        candidates = [indices[anchor % step :: step] for step in range(1, len(values) + 2)]
        if is_round.sum() > 1:
            candidates.insert(1, indices[is_round])
        kept = next(
            subset
            for subset in candidates
            if np.all(np.abs(np.diff(positions[subset])) >= (extents[subset][1:] + extents[subset][:-1]) / 2)
        )
        self._fix_ticks(values[kept], [labels[index] for index in kept])

    def _fix_ticks(self, values: np.ndarray, labels: list[str]) -> None:
        measure = measure_width if isinstance(self.axis, YAxis) or self.is_rotated else measure_height
        self.label_depth = max((measure(label, self.font) for label in labels), default=0)
        self.axis.major = Ticker()  # shared axes share one, but each panel gets ticks for its own size
        self.axis.set_major_locator(ticker.FixedLocator(list(values)))
        self.axis.set_major_formatter(ticker.FixedFormatter(labels))
        for tick in self.axis.get_major_ticks(len(values)):
            tick.label1.set_in_layout(False)  # or each draw would measure it a second time
