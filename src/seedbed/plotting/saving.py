"""Export of one figure: PNG, PDF and SVG, its data, its caption, and the metadata that pages read."""

import io
import json
import re

import matplotlib as mpl
import pandas as pd
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from PIL import Image

from seedbed import layout
from seedbed.files import write_atomically, write_text
from seedbed.plotting.appearance import POINTS_PER_INCH, Appearance
from seedbed.plotting.rendering import StyledFigure, open_figure
from seedbed.protocols.figure import FIGURES
from seedbed.results.study import StudyResults
from seedbed.text import escape_formula

_SVG_METADATA = dict.fromkeys(["Creator", "Date", "Format", "Type"])
_PATH_DATA = re.compile(r' d="[^"]*"|<use [^>]*>')
_EXCESS_DECIMALS = re.compile(r"(?<=\d\.\d\d)\d+(?=[ \"])(?![^(]*\))")


def save_figure(study: StudyResults, name: str, style: Appearance) -> None:
    """Write one file for each of `FIGURE_SUFFIXES`."""
    geometry = style.geometry
    with open_figure(study, name, style) as styled:
        figure, title = styled.figure, FIGURES[name].title
        contents = {
            "png": _render_png(figure, style.dpi),
            "pdf": _render(figure, "pdf", style.dpi, {"CreationDate": None}),
            "svg": _render_svg(figure, style.dpi).encode(),
            "csv": _format_csv(styled.data).encode(),
            "txt": f"{title}\n\n{styled.caption}\n\nTables: {', '.join(styled.tables)}\n".encode(),
        }
        metadata = {
            "fingerprint": study.metadata["fingerprint"],
            "title": title,
            "caption": styled.caption,
            "tables": styled.tables,
            "missing_characters": styled.missing_characters,
            "font_size": geometry.font_size,
            "dpi": style.dpi,
            "size": (figure.get_size_inches() * POINTS_PER_INCH).round(2).tolist(),
            "narrow": _render_narrow(styled, style) if styled.can_reflow else None,
        }
    for suffix, content in contents.items():
        with write_atomically(layout.get_figure_path(study.name, name, suffix)) as partial_path:
            partial_path.write_bytes(content)
    write_text(layout.get_figure_path(study.name, name, "json"), json.dumps(metadata))


def _render(figure: Figure, file_format: str, dpi: float, metadata: dict[str, None]) -> bytes:
    buffer = io.BytesIO()
    figure.savefig(buffer, format=file_format, dpi=dpi, metadata=metadata)
    return buffer.getvalue()


def _render_png(figure: Figure, dpi: int) -> bytes:
    """Without the alpha channel and at a low compression level, encoding is faster than in `savefig`."""
    figure.set_dpi(dpi)
    canvas, buffer = FigureCanvasAgg(figure), io.BytesIO()
    canvas.draw()
    image = Image.frombuffer("RGBA", canvas.get_width_height(physical=True), canvas.buffer_rgba())
    image.convert("RGB").save(buffer, "png", dpi=(dpi, dpi), compress_level=2)
    figure.set_dpi(POINTS_PER_INCH)
    return buffer.getvalue()


def _render_svg(figure: Figure, dpi: float) -> str:
    """Coordinates are rounded to 0.01 pt and indentation is removed, because pages embed the file."""
    svg = re.sub(r"\s*\n\s*", " ", _render(figure, "svg", dpi, _SVG_METADATA).decode()).replace("> <", "><")
    return _PATH_DATA.sub(lambda match: _EXCESS_DECIMALS.sub("", match[0]), svg)


def _render_narrow(styled: StyledFigure, style: Appearance) -> dict[str, object]:
    """The layout that pages show on a phone."""
    styled.arrange(style.narrow_geometry)
    size = (styled.figure.get_size_inches() * POINTS_PER_INCH).round(2).tolist()
    with mpl.rc_context({"svg.fonttype": "none"}):  # smaller and faster than glyph outlines
        svg = _render_svg(styled.figure, 1300 / style.geometry.font_size)
    family = "'DejaVu Sans'"
    return {"size": size, "svg": svg.replace(f"font-family: {family}", f"font-family: {family}, sans-serif")}


def _format_csv(data: pd.DataFrame) -> str:
    def format_cell(value: object) -> object:
        if isinstance(value, float):
            return "" if value != value else f"{value:.7g}"
        return escape_formula(value) if isinstance(value, str) else value

    return data.map(format_cell).rename(columns=format_cell).to_csv(index=False)
