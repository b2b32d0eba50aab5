"""The `style` block of the config. It imports no plotting library, so planning stays quick."""

from typing import Annotated, Any, Literal, Self

from pydantic import Field, model_validator

from seedbed.plotting.appearance import POINTS_PER_INCH, Appearance, Geometry
from seedbed.settings import Settings

HexColor = Annotated[str, Field(pattern=r"^#[0-9a-fA-F]{6}$")]

MIN_WIDTH_EM = 24
"""The narrowest figure, in multiples of the font size, that holds one labelled panel."""
MAX_PNG_SIDE_PIXELS = 12_000
_GEOMETRIES = {
    "report": Geometry(9, None, 10),
    "slides": Geometry(40 / 3, 7.5, 18),
    "paper": Geometry(6.5, None, 9),
}


class Style(Settings):
    """The appearance of every figure. A change redraws the figures and refits nothing."""

    name: Literal["report", "slides", "paper"] = "report"
    """Sets the defaults of the next three keys: `report` is 9 in wide at 10 pt, `slides` 13.33 × 7.5 in at
    18 pt, and `paper` 6.5 in wide at 9 pt. `style: slides` is short for `style: {name: slides}`."""
    width: float | None = Field(None, gt=0, le=100)
    """In inches; at least a third of `font_size`. Panels that do not fit side by side are stacked."""
    height: float | None = Field(None, gt=0, le=100)
    """In inches. A figure is taller only if its labels would otherwise overlap."""
    font_size: float | None = Field(None, ge=4)
    """In points. Lines and markers scale with it."""
    palette: tuple[HexColor, ...] = Field(
        ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#555555"), min_length=3
    )
    """Series colours, as `"#rrggbb"`. The default is Okabe and Ito's colour-blind-safe set."""
    sequential: Literal["viridis", "cividis", "magma", "inferno", "plasma", "Blues", "Greys"] = "viridis"
    """The colormap for magnitudes."""
    diverging: Literal["RdBu_r", "PuOr_r", "BrBG", "coolwarm"] = "RdBu_r"
    """The colormap for signed values."""
    dpi: int = Field(130, ge=50, le=600)
    """The resolution of PNG files."""

    @model_validator(mode="before")
    @classmethod
    def _expand_name(cls, value: Any) -> Any:
        return {"name": value} if isinstance(value, str) else value

    @model_validator(mode="after")
    def _validate_geometry(self) -> Self:
        width, height, font_size = self.geometry
        if width < (min_width := _get_min_width(font_size)):
            raise ValueError(
                f"width={width:g} in is too narrow for font_size={font_size:g} pt; "
                f"set width to at least {min_width + 0.005:.2f}, or reduce font_size"
            )
        if (side := max(width, height or 0)) * self.dpi > MAX_PNG_SIDE_PIXELS:
            raise ValueError(
                f"{side:g} in at dpi={self.dpi} exceeds {MAX_PNG_SIDE_PIXELS:,} pixels; "
                "reduce width, height, font_size or dpi"
            )
        return self

    @property
    def geometry(self) -> Geometry:
        """The named style's values, overridden by the keys that are set."""
        default = _GEOMETRIES[self.name]
        font_size = self.font_size or default.font_size
        width = self.width or max(default.width, _get_min_width(font_size))
        default_height = default.height and default.height * width / default.width
        return Geometry(width, self.height or default_height, font_size)

    def resolve(self) -> Appearance:
        return Appearance(**self.model_dump() | self.geometry._asdict())


def _get_min_width(font_size: float) -> float:
    return MIN_WIDTH_EM * font_size / POINTS_PER_INCH
