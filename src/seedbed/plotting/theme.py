"""Matplotlib's parameters for a style."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import matplotlib as mpl
import numpy as np
from matplotlib.collections import Collection, PathCollection
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.rcsetup import cycler

from seedbed.plotting.appearance import POINTS_PER_INCH, Appearance
from seedbed.plotting.canvas import DARK_GRAY, DIVERGING, REFERENCE_FONT_SIZE, SEQUENTIAL, PanelFigure
from seedbed.plotting.ticks import TICK_PAD_EM

_SCALED_PARAMETERS = {
    "axes.linewidth": 0.8,
    "axes.labelpad": 4,
    "grid.linewidth": 0.8,
    "xtick.major.pad": TICK_PAD_EM * REFERENCE_FONT_SIZE,
    "ytick.major.pad": TICK_PAD_EM * REFERENCE_FONT_SIZE,
}


@contextmanager
def apply_style(style: Appearance, font_families: list[str]) -> Iterator[None]:
    """Inside the block, matplotlib uses the style and ignores the user's matplotlibrc."""
    for name, colormap in ((SEQUENTIAL, style.sequential), (DIVERGING, style.diverging)):
        mpl.colormaps.unregister(name)
        mpl.colormaps.register(mpl.colormaps[colormap], name=name)
    with mpl.rc_context():
        mpl.rcdefaults()
        mpl.rcParams.update(_build_parameters(style, font_families))
        yield


def _build_parameters(style: Appearance, font_families: list[str]) -> Any:
    font_size = style.geometry.font_size
    # Publishers reject Type 3 fonts, but subsetting for Type 42 is slow and cannot embed CFF outlines.
    embeds_truetype = style.name != "report" and len(font_families) == 1
    return {key: value * font_size / REFERENCE_FONT_SIZE for key, value in _SCALED_PARAMETERS.items()} | {
        "axes.prop_cycle": cycler(color=style.palette),
        "font.size": font_size,
        "font.family": font_families,
        "pdf.fonttype": 42 if embeds_truetype else 3,
        "svg.hashsalt": "seedbed",  # reproducible element ids
        "text.hinting": "no_hinting",  # text has the same width in every format
        "text.parse_math": False,  # a column named $a_b$ is not a formula
        "axes.titlesize": "medium",
        "axes.titleweight": "bold",
        "axes.titlelocation": "left",
        "axes.titley": 1.0,  # automatic placement measures every tick label on each draw
        "axes.labelsize": "medium",
        # Grid lines mark the ticks.
        "xtick.bottom": False,
        "ytick.left": False,
        "xtick.major.size": 0,
        "ytick.major.size": 0,
        "xtick.labelsize": "small",
        "ytick.labelsize": "small",
        "legend.fontsize": "small",
        "legend.frameon": False,
        "axes.spines.top": False,
        "axes.spines.right": False,
        "axes.edgecolor": DARK_GRAY,
        "axes.grid": True,
        "axes.axisbelow": True,
        "axes.formatter.useoffset": False,
        "grid.color": "#e8e8e8",
        "lines.linewidth": 1.8,
        "image.cmap": SEQUENTIAL,
        "figure.dpi": POINTS_PER_INCH,
    }


def scale_marks(figure: Figure, font_size: float) -> None:
    """Scale line widths and marker sizes from the reference font size to `font_size`."""
    if (scale := font_size / REFERENCE_FONT_SIZE) == 1:
        return
    keys = figure.legend_keys.values() if isinstance(figure, PanelFigure) else ()
    for artist in (*keys, *(artist for ax in figure.axes for artist in (*ax.lines, *ax.collections))):
        if isinstance(artist, Line2D):
            artist.set_linewidth(artist.get_linewidth() * scale)
            artist.set_markersize(artist.get_markersize() * scale)
            artist.set_markeredgewidth(artist.get_markeredgewidth() * scale)
        elif isinstance(artist, Collection):
            artist.set_linewidth(np.multiply(artist.get_linewidth(), scale).tolist())
            if isinstance(artist, PathCollection):
                artist.set_sizes(artist.get_sizes() * scale**2)
