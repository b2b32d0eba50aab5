"""Assertions about drawn figures."""

import re

from seedbed.plotting.appearance import Geometry
from seedbed.plotting.defects import find_layout_defects
from seedbed.plotting.rendering import open_figure
from seedbed.plotting.style import MIN_WIDTH_EM, Style

STYLES = [
    Style(name="report"),
    Style(name="slides"),
    Style(name="paper"),
    Style(name="slides", font_size=28),
    Style(name="paper", width=MIN_WIDTH_EM * 9 / 72),
]


def scale_geometry(geometry, font_size):
    """The same proportions at another font size. A layout depends on nothing else."""
    scale = font_size / geometry.font_size
    return Geometry(geometry.width * scale, geometry.height and geometry.height * scale, font_size)


def check_figure(study, name, style=STYLES[0], other_styles=STYLES[1:]):
    """Nothing is clipped or overlaps in `style`, on a phone, or in the other styles' proportions."""
    with open_figure(study, name, style.resolve()) as styled:
        assert not re.search(r"\b(nan|n/a|inf)\b", styled.caption), styled.caption
        assert not styled.data.empty
        assert find_layout_defects(styled.figure) == [], (name, style.geometry)
        for geometry in (style.resolve().narrow_geometry, *(other.geometry for other in other_styles)):
            styled.arrange(scale_geometry(geometry, style.geometry.font_size))
            assert find_layout_defects(styled.figure) == [], (name, geometry)
        return styled
