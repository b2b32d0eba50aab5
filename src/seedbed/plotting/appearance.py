"""A validated style with its defaults filled in, which a job can use without importing pydantic."""

from collections.abc import Sequence
from typing import NamedTuple

POINTS_PER_INCH = 72
_NARROW_WIDTH_EM = 27


class Geometry(NamedTuple):
    """The size of a figure in inches, and its font size in points."""

    width: float
    height: float | None
    font_size: float


class Appearance(NamedTuple):
    """`Style` describes the fields."""

    name: str
    width: float
    height: float | None
    font_size: float
    palette: Sequence[str]
    sequential: str
    diverging: str
    dpi: int

    @property
    def geometry(self) -> Geometry:
        return Geometry(self.width, self.height, self.font_size)

    @property
    def narrow_geometry(self) -> Geometry:
        """For pages on a phone: at 358 px wide, the font is 13 px high."""
        return Geometry(_NARROW_WIDTH_EM * self.font_size / POINTS_PER_INCH, None, self.font_size)
