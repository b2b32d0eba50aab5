"""Fitting the text around one panel to the panel's size. Lengths are in points."""

import numpy as np
from matplotlib.font_manager import FontProperties
from matplotlib.transforms import Bbox, ScaledTranslation

from seedbed.plotting.appearance import POINTS_PER_INCH
from seedbed.plotting.canvas import Panel
from seedbed.plotting.text_layout import measure_height, measure_width, wrap_text
from seedbed.plotting.ticks import MAX_OVERHANG_EM, TICK_PAD_EM, TickFitter

# In multiples of the font size.
PAD_EM, _TITLE_PAD, _LABEL_PAD = 0.5, 0.7, 0.3
_MIN_PANEL_WIDTH, _MIN_COMPACT_WIDTH, _MIN_PANEL_HEIGHT = 10.5, 7, 6.5
_NUMERIC_AXIS_WIDTH, _CATEGORY_WIDTH = 4.5, 9
_COLORBAR_GAP, _COLORBAR_WIDTH = 1.1, 0.9
_MIN_CELL_FONT, _MAX_CELL_FONT = 0.55, 0.9


class PanelLayout:
    """One panel's unwrapped text, and the margins around its data area in the current layout."""

    def __init__(self, panel: Panel, em: float) -> None:
        self.panel, self.ax, self.em = panel, panel.ax, em
        self.title = self.ax.get_title("left") or self.ax.get_title("center")
        self.ax.set_title("", loc="left")
        self.ax.set_title("", loc="center")
        self.x_ticks, self.y_ticks = TickFitter(self.ax.xaxis), TickFitter(self.ax.yaxis)
        self.colorbar_ticks = TickFitter(panel.colorbar.yaxis) if panel.colorbar else None
        fitters = filter(None, (self.x_ticks, self.y_ticks, self.colorbar_ticks))
        self.axis_labels = {fitter.axis: fitter.axis.get_label_text() for fitter in fitters}
        self.is_image = self.ax.get_aspect() != "auto"
        self.left = self.right = self.top = self.bottom = self.x_start = self.x_end = 0.0

    def estimate_margin_width(self) -> float:
        categories = min(self.y_ticks.measure_category_width(), _CATEGORY_WIDTH * self.em)
        axis_width = (
            max(categories + 1.5 * self.em, _NUMERIC_AXIS_WIDTH * self.em) if self.ax.axison else self.em
        )
        return axis_width + (6 * self.em if self.colorbar_ticks else 0)

    def get_min_width(self, is_compact: bool) -> float:
        """A figure of fixed height accepts narrower panels, since stacking them would exceed the height."""
        data_width = _MIN_COMPACT_WIDTH if self.is_image or is_compact else _MIN_PANEL_WIDTH
        return self.estimate_margin_width() + data_width * self.em

    def get_min_height(self, cell_width: float) -> float:
        category_height = self.y_ticks.measure_required_height(self._get_max_category_width(cell_width))
        return max(category_height, _MIN_PANEL_HEIGHT * self.em)

    def get_natural_height(self, requested: float, cell_width: float) -> float:
        if self.is_image:
            return min(requested, (cell_width - self.estimate_margin_width()) * self.ax.get_data_ratio())
        return requested if self.y_ticks.is_categorical else min(requested, 0.85 * cell_width)

    def _get_max_category_width(self, cell_width: float) -> float:
        return max(_CATEGORY_WIDTH * self.em, 0.36 * cell_width)

    def fit_height(self, height: float, cell_width: float) -> None:
        """Fit the y axis and the colorbar to the height, which determines the side margins."""
        self.left, self.right = 0, (MAX_OVERHANG_EM if self.ax.axison else PAD_EM) * self.em
        if self.ax.axison:
            self.y_ticks.fit_vertical(height, self._get_max_category_width(cell_width))
            self.left = max(self._fit_axis_label(self.y_ticks, height + self.em, (0, 0.5), (-1, 0)), self.em)
        if self.colorbar_ticks:
            self.colorbar_ticks.fit_vertical(height, cell_width)
            self.right = (_COLORBAR_GAP + _COLORBAR_WIDTH + PAD_EM) * self.em
            self.right += self._fit_axis_label(self.colorbar_ticks, height, (1, 0.5), (1, 0))

    def fit_width(self, x_start: float, x_end: float) -> None:
        """Fit the x axis and the title to the width, which determines the top and bottom margins."""
        self.x_start, self.x_end, width = x_start, x_end, x_end - x_start
        self.top = self.bottom = PAD_EM * self.em
        if self.ax.axison:
            self.x_ticks.fit_horizontal(width)
            self.bottom = self._fit_axis_label(self.x_ticks, width + 2 * self.em, (0.5, 0), (0, -1))
        if self.title:
            font = FontProperties(weight="bold")
            # A title starts above the category labels, which can take a large part of the width.
            indent = self.left if self.y_ticks.is_categorical else 0
            title = wrap_text(self.title, font, width + indent + (self.right if self.ax.axison else 0))
            text = self.ax.set_title(
                title, loc="left" if self.ax.axison else "center", pad=_TITLE_PAD * self.em
            )
            text.set_x(-indent / width if self.ax.axison else 0.5)
            self.top = measure_height(title, font) + (_TITLE_PAD - 0.2) * self.em

    def _fit_axis_label(
        self, ticks: TickFitter, length: float, anchor: tuple[float, float], direction: tuple[int, int]
    ) -> float:
        """Wrap an axis label and fix it beyond the tick labels. Returns the margin that both require.

        `anchor` is the middle of the axis, in axes coordinates, and `direction` points away from the data.
        """
        axis = ticks.axis
        font = axis.label.get_fontproperties().copy()
        text = wrap_text(self.axis_labels[axis], font, length)
        axis.label.set_text(text)
        offset = ticks.label_depth + (TICK_PAD_EM + _LABEL_PAD) * self.em
        x_inches, y_inches = np.multiply(direction, offset / POINTS_PER_INCH)
        translation = ScaledTranslation(x_inches, y_inches, self.ax.figure.dpi_scale_trans)
        axis.set_label_coords(*anchor, transform=axis.axes.transAxes + translation)
        return offset + measure_height(text, font) - _LABEL_PAD * self.em

    def place(self, box: Bbox) -> None:
        to_fractions = self.ax.figure.transFigure.inverted()
        self.ax.set_anchor("N")
        self.ax.set_position(box.transformed(to_fractions))
        if self.panel.colorbar:
            image_width = box.height / self.ax.get_data_ratio() if self.is_image else box.width
            x0 = box.x1 - max(0, box.width - image_width) / 2 + _COLORBAR_GAP * self.em
            colorbar_box = Bbox.from_bounds(x0, box.y0, _COLORBAR_WIDTH * self.em, box.height)
            self.panel.colorbar.set_position(colorbar_box.transformed(to_fractions))

    def fit_cell_labels(self) -> None:
        if not self.panel.cell_labels:
            return
        self.ax.apply_aspect()
        corner, opposite = self.ax.transData.transform([(0, 0), self.panel.cell_size])
        cell_width, cell_height = np.abs(opposite - corner)
        font, texts = FontProperties(size=self.em), [label.get_text() for label in self.panel.cell_labels]
        scale = min(
            _MAX_CELL_FONT,
            0.88 * cell_width / max(measure_width(text, font) for text in texts),
            0.95 * cell_height / max(measure_height(text, font) for text in texts),
        )
        for label in self.panel.cell_labels:
            label.set(fontsize=max(scale, _MIN_CELL_FONT) * self.em, visible=scale >= _MIN_CELL_FONT)
