"""Automatic detection of clipped and overlapping elements in a laid-out figure."""

from collections.abc import Iterator
from itertools import combinations

from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.text import Text
from matplotlib.transforms import Bbox, BboxBase

from seedbed.plotting.appearance import POINTS_PER_INCH

_TOLERANCE_PIXELS = 0.5
_MIN_DATA_AREA_EM = 3


def find_layout_defects(figure: Figure) -> list[str]:
    """Describe each text that is clipped or overlaps another text or panel, and each legend over data.

    It renders the figure and reads the resulting extents, so it does not depend on the layout code.
    """
    canvas = FigureCanvasAgg(figure)
    canvas.draw()
    renderer = canvas.get_renderer()
    texts = [
        (repr(text.get_text()), owner, text.get_window_extent(renderer).padded(-_TOLERANCE_PIXELS))
        for text, owner in _iterate_texts(figure)
        if text.get_visible() and text.get_text().strip()
    ]
    defects = [f"{name} is clipped" for name, _, box in texts if not _contains(figure.bbox, box)]
    defects += [
        f"{name} overlaps {other_name}"
        for (name, _, box), (other_name, _, other_box) in combinations(texts, 2)
        if box.overlaps(other_box)
    ]
    for number, ax in enumerate(figure.axes, 1):
        if not _contains(figure.bbox.padded(_TOLERANCE_PIXELS), ax.bbox):
            defects.append(f"panel {number} is clipped")
        min_side = _MIN_DATA_AREA_EM * float(ax.title.get_fontsize()) * figure.dpi / POINTS_PER_INCH
        if ax.axison and ax.lines and min(ax.bbox.size) < min_side:
            defects.append(f"panel {number} has collapsed")
        defects += [
            f"{name} overlaps panel {number}"
            for name, owner, box in texts
            if box.overlaps(ax.bbox) and not (owner and owner.bbox.overlaps(ax.bbox))
        ]
        if (legend := ax.get_legend()) and _covers_data(ax, legend.get_window_extent(renderer)):
            defects.append(f"the legend of panel {number} covers data")
    return defects


def _iterate_texts(figure: Figure) -> Iterator[tuple[Text, Axes | None]]:
    """Each rendered text, with the axes inside which it may lie."""
    for text in (*figure.texts, *(text for legend in figure.legends for text in legend.get_texts())):
        yield text, None
    for ax in figure.axes:
        legend = ax.get_legend()
        for child in (*ax.get_children(), *(legend.get_texts() if legend else ())):
            if isinstance(child, Text):
                yield child, ax
        for axis in (ax.xaxis, ax.yaxis) if ax.axison else ():
            low, high = sorted(axis.get_view_interval())
            yield axis.label, None
            for tick in axis.get_major_ticks():
                if low <= tick.get_loc() <= high:
                    yield from ((label, None) for label in (tick.label1, tick.label2))


def _contains(outer: BboxBase, inner: BboxBase) -> bool:
    return outer.contains(*inner.min) and outer.contains(*inner.max)


def _covers_data(ax: Axes, box: Bbox) -> bool:
    for line in ax.lines:
        path = line.get_transform().transform_path(line.get_path())
        is_connected = line.get_linestyle() != "None"
        if path.intersects_bbox(box, filled=False) if is_connected else box.count_contains(path.vertices):
            return True
    return any(patch.get_window_extent().overlaps(box) for patch in ax.patches)
