"""Layout of a `PanelFigure` for a given width, height and font size.

Panels that do not fit side by side are stacked, text is wrapped and ticks are thinned, none of which
matplotlib's layout engines do. Lengths are in points, and the figure has 72 dpi, so a pixel is a point.
"""

from itertools import batched

import numpy as np
from matplotlib.transforms import Bbox

from seedbed.plotting.appearance import POINTS_PER_INCH, Geometry
from seedbed.plotting.canvas import REFERENCE_FONT_SIZE, PanelFigure
from seedbed.plotting.legends import add_legend, collect_legend_entries
from seedbed.plotting.panel_layout import PAD_EM, PanelLayout
from seedbed.plotting.text_layout import get_renderer, measure_height, wrap_text

_ROW_GAP_EM, _MAX_ALIGNMENT_EM, _MIN_GRID_WIDTH_EM = 0.9, 3, 34

type Row = tuple[PanelLayout | None, ...]


class Arrangement:
    """Lays out one figure, any number of times, at the font size that it was drawn with."""

    def __init__(self, figure: PanelFigure, font_size: float, footnote: str) -> None:
        figure.set_layout_engine(None)
        self.figure, self.em, self.footnote = figure, font_size, footnote
        self.legend_entries = collect_legend_entries(figure)
        self.footnote_text = figure.text(0, 0, "", ha="right", va="bottom", size="small", color="#666666")
        self.slots = [
            PanelLayout(panel, font_size) if panel.ax in figure.axes else None for panel in figure.panels
        ]
        """None stands for a removed panel."""

    def apply(self, geometry: Geometry) -> None:
        width, pad = geometry.width * POINTS_PER_INCH, PAD_EM * self.em
        self.figure.set_size_inches(geometry.width, 1)
        header, footer = self._add_legend(width - 2 * pad), self._wrap_footnote(width - 2 * pad)
        rows, ratios = self._select_grid(width - pad, is_height_fixed=geometry.height is not None)
        cell_widths = (width - pad) * ratios / ratios.sum()
        min_heights, heights = self._estimate_heights(rows, cell_widths)

        def measure_fixed_height() -> float:
            margins = sum(_get_max_margin(row, "top") + _get_max_margin(row, "bottom") for row in rows)
            return header + footer + margins + (len(rows) - 1) * _ROW_GAP_EM * self.em

        self._fit_panels(rows, heights, cell_widths, ratios)
        if geometry.height:
            target = geometry.height * POINTS_PER_INCH
            # Refitting can rewrap a label, so a reserve remains, which the last step distributes.
            heights = _scale_heights(heights, min_heights, target - measure_fixed_height() - 1.5 * self.em)
            self._fit_panels(rows, heights, cell_widths, ratios)
            heights = _scale_heights(heights, heights, target - measure_fixed_height())
        height = measure_fixed_height() + heights.sum()
        self.figure.set_size_inches(geometry.width, height / POINTS_PER_INCH)
        self.footnote_text.set_position((1 - pad / width, 0.5 * pad / height))
        self._place_panels(rows, heights, top=height - header)

    def _add_legend(self, max_width: float) -> float:
        """Returns the height reserved at the top."""
        self.figure.legends.clear()
        if not self.legend_entries:
            return PAD_EM * self.em
        legend = add_legend(self.figure, self.legend_entries, max_width)
        return legend.get_window_extent(get_renderer()).height + 2.4 * PAD_EM * self.em

    def _wrap_footnote(self, max_width: float) -> float:
        """Returns the height reserved at the bottom."""
        font = self.footnote_text.get_fontproperties().copy()
        self.footnote_text.set_text(wrap_text(self.footnote, font, max_width))
        return measure_height(self.footnote_text.get_text(), font) + PAD_EM * self.em

    def _select_grid(self, width: float, is_height_fixed: bool) -> tuple[list[Row], np.ndarray]:
        """The rows of the grid with the most columns that fits, and the columns' width ratios."""
        max_count = self.figure.column_count
        min_widths = np.array([slot.get_min_width(is_height_fixed) if slot else 0 for slot in self.slots])
        for count in range(max_count if width >= _MIN_GRID_WIDTH_EM * self.em else 1, 0, -1):
            is_even = max_count % count == 0 or not self.figure.rows_are_groups
            column_widths = [min_widths[column::count].max() for column in range(count)]
            if count == 1 or (is_even and sum(column_widths) <= width):
                break
        ratios = [panel.width_ratio if count == max_count else 1 for panel in self.figure.panels[:count]]
        padded = [*self.slots, *[None] * (-len(self.slots) % count)]
        return [row for row in batched(padded, count, strict=True) if any(row)], np.array(ratios, dtype=float)

    def _estimate_heights(self, rows: list[Row], cell_widths: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The minimum and the natural height of each row's data areas."""
        requested = self.figure.panel_height * POINTS_PER_INCH * self.em / REFERENCE_FONT_SIZE
        if len(cell_widths) < self.figure.column_count:
            requested *= 0.85
        cells = [
            [(slot, width) for slot, width in zip(row, cell_widths, strict=True) if slot] for row in rows
        ]
        minimum = np.array([max(slot.get_min_height(width) for slot, width in row) for row in cells])
        natural = [max(slot.get_natural_height(requested, width) for slot, width in row) for row in cells]
        return minimum, np.maximum(minimum, natural)

    def _fit_panels(
        self, rows: list[Row], heights: np.ndarray, cell_widths: np.ndarray, ratios: np.ndarray
    ) -> None:
        """Fit every panel's text, and set the horizontal extent of its data area."""
        columns, pad = list(zip(*rows, strict=True)), PAD_EM * self.em
        for column, cell_width in zip(columns, cell_widths, strict=True):
            for slot, height in zip(column, heights, strict=True):
                if slot:
                    slot.fit_height(height, cell_width)
        lefts, rights = (
            np.array([_get_max_margin(column, side) for column in columns]) for side in ("left", "right")
        )
        margins = pad + lefts + rights
        ends = np.cumsum(margins + (cell_widths.sum() - margins.sum()) * ratios / ratios.sum())
        starts = np.append(0, ends[:-1]) + pad
        for column, start, end, left, right in zip(columns, starts, ends, lefts, rights, strict=True):
            for slot in filter(None, column):
                slot.fit_width(start + self._align(slot.left, left), end - self._align(slot.right, right))

    def _align(self, margin: float, column_margin: float) -> float:
        """Data areas in a column are aligned, unless that would waste much of a panel's width."""
        return column_margin if column_margin - margin < _MAX_ALIGNMENT_EM * self.em else margin

    def _place_panels(self, rows: list[Row], heights: np.ndarray, top: float) -> None:
        for row, height in zip(rows, heights, strict=True):
            top -= _get_max_margin(row, "top") + height
            for slot in filter(None, row):
                slot.place(Bbox.from_extents(slot.x_start, top, slot.x_end, top + height))
                slot.fit_cell_labels()
            top -= _get_max_margin(row, "bottom") + _ROW_GAP_EM * self.em


def _get_max_margin(slots: Row, side: str) -> float:
    return max((getattr(slot, side) for slot in slots if slot), default=0)


def _scale_heights(heights: np.ndarray, min_heights: np.ndarray, total: float) -> np.ndarray:
    """Heights that add up to `total`, unless `min_heights` exceed it."""
    if total >= heights.sum():
        return heights * total / heights.sum()
    slack = heights - min_heights
    return min_heights + slack * max(0, total - min_heights.sum()) / (slack.sum() or 1)
