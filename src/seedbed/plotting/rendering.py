"""From a registered draw function to a styled figure that can be laid out at any size."""

import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from seedbed.plotting.appearance import POINTS_PER_INCH, Appearance, Geometry
from seedbed.plotting.arrangement import Arrangement
from seedbed.plotting.axes import CategoryFormatter
from seedbed.plotting.canvas import Drawing, PanelFigure
from seedbed.plotting.fonts import DEFAULT_FAMILY, preload_default_fonts, select_font_families
from seedbed.plotting.plotted_data import collect_plotted_data
from seedbed.plotting.theme import apply_style, scale_marks
from seedbed.protocols.figure import FIGURES
from seedbed.results.study import StudyResults, translate_shape_errors

_MISSING_GLYPH_WARNING = r"Glyph \d+ .* missing from font|Matplotlib currently does not support"
_MAX_VECTOR_POINTS = 2000


@dataclass(frozen=True)
class StyledFigure:
    figure: Figure
    caption: str
    data: pd.DataFrame
    tables: list[str]
    """The tables that the draw function read."""
    missing_characters: str
    """Characters of its text that no installed font has."""
    arrange: Callable[[Geometry], None]
    can_reflow: bool
    """Whether `arrange` can stack its panels for a narrow screen."""


class _TrackedResults(StudyResults):
    """Lists in `used` the tables that one figure reads, while sharing the tables that `source` has loaded."""

    def __init__(self, source: StudyResults) -> None:
        super().__init__(source.name, source.results_directory)
        self.source, self.metadata = source, source.metadata

    def get_table(self, name: str, /, **equal: Any) -> pd.DataFrame:
        rows = self.source.get_table(name, **equal)
        if name not in self.used:
            self.used.append(name)
        return rows


@contextmanager
def open_figure(study: StudyResults, name: str, style: Appearance) -> Iterator[StyledFigure]:
    """Draw and lay out a figure. It must be rendered inside the block, where the style applies."""
    footnote, geometry = _describe_simulated_data(study), style.geometry
    study = _TrackedResults(study)
    with warnings.catch_warnings():
        # Reported once for the run, through `missing_characters`.
        warnings.filterwarnings("ignore", _MISSING_GLYPH_WARNING, UserWarning)
        with apply_style(style, [DEFAULT_FAMILY]):
            preload_default_fonts()
            drawing = _call_draw_function(study, name)
            families, missing = select_font_families(_collect_text(drawing.figure) + footnote)
        with apply_style(style, families):
            figure, caption, data = _call_draw_function(study, name) if len(families) > 1 else drawing
            data = collect_plotted_data(figure) if data is None else data
            scale_marks(figure, geometry.font_size)
            _rasterize_dense_points(figure)
            if can_reflow := _has_only_panels(figure):
                assert isinstance(figure, PanelFigure)
                arrange = Arrangement(figure, geometry.font_size, footnote).apply
            else:
                arrange = partial(_resize_plain_figure, figure, footnote)
            arrange(geometry)
            caption = " ".join(caption.split())
            yield StyledFigure(figure, caption, data, study.used, missing, arrange, can_reflow)


def _call_draw_function(study: StudyResults, name: str) -> Drawing:
    with translate_shape_errors(f"the figure '{name}'"):
        return FIGURES[name].draw(study)


def _describe_simulated_data(study: StudyResults) -> str:
    simulated = list(filter(study.is_simulated, study.metadata["credits"]))
    return f"Simulated data: {', '.join(simulated)}" if simulated else ""


def _collect_text(figure: Figure) -> str:
    """All text of a figure but numeric tick labels, without the cost of creating ticks."""
    texts = [text.get_text() for text in figure.texts]
    texts += figure.legend_keys if isinstance(figure, PanelFigure) else []
    for legend in filter(None, (*figure.legends, *(ax.get_legend() for ax in figure.axes))):
        texts += [text.get_text() for text in (legend.get_title(), *legend.get_texts())]
    for ax in figure.axes:
        texts += [ax.get_title("left"), ax.get_title("center"), ax.get_title("right")]
        texts += [*ax.get_legend_handles_labels()[1], *(text.get_text() for text in ax.texts)]
        for axis in (ax.xaxis, ax.yaxis):
            formatter = axis.get_major_formatter()
            texts.append(axis.get_label_text())
            if isinstance(formatter, CategoryFormatter):
                texts += formatter.labels
            elif axis.have_units() or not axis.isDefault_majloc:
                texts += formatter.format_ticks(list(axis.get_majorticklocs()))
    return "".join(texts)


def _rasterize_dense_points(figure: Figure) -> None:
    """Bound the size of vector files, in which each marker is an element."""
    for ax in figure.axes:
        markers = [line for line in ax.lines if line.get_linestyle() == "None"]
        if sum(np.size(line.get_xdata()) for line in markers) > _MAX_VECTOR_POINTS:
            for line in markers:
                line.set_rasterized(True)


def _has_only_panels(figure: Figure) -> bool:
    """False if the draw function added axes, legends or texts that `Arrangement` does not position."""
    if not isinstance(figure, PanelFigure) or figure.texts or figure.legends:
        return False
    axes = [axis for panel in figure.panels for axis in (panel.ax.xaxis, panel.ax.yaxis)]
    if any(axis.majorTicks[0].label2.get_visible() for axis in axes):  # tick labels at the top or right
        return False
    return set(figure.axes) <= {ax for panel in figure.panels for ax in (panel.ax, panel.colorbar)}


def _resize_plain_figure(figure: Figure, footnote: str, geometry: Geometry) -> None:
    """Scale any other figure to the width, and leave its layout to matplotlib."""
    width, height = figure.get_size_inches()
    figure.set_dpi(POINTS_PER_INCH)
    figure.set_size_inches(geometry.width, geometry.height or geometry.width * height / width)
    if footnote:
        figure.supxlabel(footnote, x=0.995, ha="right", fontsize="small", color="#666666")
    if figure.get_layout_engine() is None:
        figure.set_layout_engine("tight")
