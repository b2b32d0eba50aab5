"""Compact encodings of the files that a page embeds."""

import base64
import gzip
import re

_PROLOG = re.compile(r"^.*?(?=<svg)", re.DOTALL)
_TAG = re.compile(r"<(?:g|path|use|text)\b[^>]*>")
_STYLE = re.compile(r' style="([^"]*)"')
_GROUP_ID = re.compile(r'<g id="[^"]*"')
_ID = re.compile(r'( id="|href="#|url\(#)([^")<>]+)(?=[")][^<>]*+>)')
"""The lookahead matches inside a tag only: in text, `>` is escaped."""
_PLAIN_GROUP = re.compile(r"<g>((?:[^<]++|<(?!/?g\b))*+)</g>")
_PATH_DATA = re.compile(r' d="([^"]*)"')


def minify_svg(svg: str) -> str:
    """Shrink matplotlib's SVG to about half: shared styles become classes, and ids become short."""
    classes: dict[str, int] = {}
    identifiers: dict[str, str] = {}

    def shorten_tag(match: re.Match[str]) -> str:
        tag = _STYLE.sub(lambda style: f' class="s{classes.setdefault(style[1], len(classes))}"', match[0])
        return _PATH_DATA.sub(_shorten_path, tag)

    def shorten_id(match: re.Match[str]) -> str:
        return match[1] + identifiers.setdefault(match[2], f"i{len(identifiers):x}")

    svg = _TAG.sub(shorten_tag, _GROUP_ID.sub("<g", _PROLOG.sub("", svg, count=1)))
    svg = _ID.sub(shorten_id, svg)
    for _ in range(3):  # the depth of the groups around a tick
        svg = _PLAIN_GROUP.sub(r"\1", svg)
    rules = "".join(f".s{index}{{{style}}}" for style, index in classes.items())
    return svg.replace("</style>", f"{rules}</style>", 1)


def _shorten_path(match: re.Match[str]) -> str:
    data = match[1]
    for command in "MLQCz":
        data = data.replace(f" {command}", command).replace(f"{command} ", command)
    return f' d="{data}"'


def encode_svg_url(svg: str, allows_spaces: bool = True) -> str:
    """A data URL, a quarter smaller than in base64, that is safe inside a single-quoted HTML attribute."""
    for character in "%#&'\t\n\r" + " " * (not allows_spaces):
        svg = svg.replace(character, f"%{ord(character):02X}")
    return f"data:image/svg+xml,{svg}"


def encode_compressed(content: bytes) -> str:
    """gzip, then base64."""
    return base64.b64encode(gzip.compress(content, 6, mtime=0)).decode()
