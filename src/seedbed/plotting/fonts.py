"""Selection of installed fonts for characters that the default font lacks."""

import io
from contextlib import suppress
from functools import cache, partial

from matplotlib import font_manager
from matplotlib.ft2font import FT2Font

DEFAULT_FAMILY = "DejaVu Sans"
_PLACEHOLDER_FAMILY = "Last Resort"
"""Matplotlib's font that has a box for every character."""
_FONT_BUFFER_BYTES = 2**20


@cache
def preload_default_fonts() -> None:
    """Put the regular and the bold face into matplotlib's cache, each with a buffer that holds its file.

    FreeType reads glyphs through `io.open`, and refilling the default buffer is a fifth of rendering.
    """
    faces = (
        font_manager.FontProperties(family=DEFAULT_FAMILY, weight=weight) for weight in ("normal", "bold")
    )
    paths, default_open = list(map(font_manager.findfont, faces)), io.open
    io.open = partial(default_open, buffering=_FONT_BUFFER_BYTES)  # type: ignore[assignment]
    try:
        for path in paths:
            font_manager.get_font(path)
    finally:
        io.open = default_open


def select_font_families(text: str) -> tuple[list[str], str]:
    """The font families that cover `text`, the default first, and the characters that no font has."""
    families = [DEFAULT_FAMILY]
    default_font = font_manager.get_font(font_manager.findfont(DEFAULT_FAMILY))
    missing = {
        char for char in set(text) if char.isprintable() and not default_font.get_char_index(ord(char))
    }
    if not missing:
        return families, ""
    coverage = {
        family: {char for char in missing if font.get_char_index(ord(char))}
        for family, font in _load_installed_fonts().items()
    }
    while missing:
        family = max(coverage, key=lambda name: (len(coverage[name] & missing), "Sans" in name))
        if not coverage[family] & missing:
            break
        families.append(family)
        missing -= coverage[family]
    return families, "".join(sorted(missing))


@cache
def _load_installed_fonts() -> dict[str, FT2Font]:
    """Family -> its regular face. Matplotlib's font cache omits fonts that were installed after it."""
    manager = font_manager.fontManager
    for path in sorted({*font_manager.findSystemFonts()} - {entry.fname for entry in manager.ttflist}):
        with suppress(OSError, RuntimeError, NotImplementedError):  # unreadable, or a bitmap font
            manager.addfont(path)
    fonts: dict[str, FT2Font] = {}
    for entry in sorted(manager.ttflist, key=lambda entry: (entry.name, entry.weight != 400, entry.fname)):
        if entry.style == "normal" and entry.name not in fonts and not _is_unsuitable(entry.name):
            with suppress(OSError):  # uninstalled since the cache was written
                fonts[entry.name] = FT2Font(entry.fname, face_index=entry.index)
    return fonts


def _is_unsuitable(family: str) -> bool:
    return family.startswith((_PLACEHOLDER_FAMILY, "cm"))  # Computer Modern's files are not in Unicode order
