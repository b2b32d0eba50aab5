"""Markers and numeric codes for missing values."""

import contextlib
import re
import shlex

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from seedbed.io.arrays import to_mask
from seedbed.io.column_names import format_names
from seedbed.io.options import format_option
from seedbed.io.table import Column
from seedbed.text import format_count, quote_text

_MARKERS = (
    "na|n/a|n.a.|n.a|n. a.|<na>|nan|-nan|nat|null|(null)|<null>|(blank)|(empty)|(missing)|missing|"
    "\\n|?|??|???|"
    ".|..|...|…|:|-|--|---|–|—|not available|no data|k.a.|k. a.|n.v.|fehlend|n.d.|n/d|s/d|s/o|manquant|н/д|"
    "#n/a|#na|#nv|#n/d|#div/0!|#value!|#ref!|#num!|#name?|#null!|#spill!|#calc!|#wert!|#zahl!|#bezug!"
)
MISSING_MARKERS = frozenset(_MARKERS.split("|"))
"""Missing in a column of any type."""
MISSING_WORDS = MISSING_MARKERS | {
    *("none", "nil", "unknown", "undefined", "unbekannt", "inconnu", "desconocido"),
    *(f": {flag}" for flag in "cuz"),  # Eurostat
}
"""Missing among numbers, dates and booleans. In other text, "None" or "unknown" can be a level."""

_CODE = re.compile(
    r"-[1789]|-?9+[5-9](\.9+)?|-?9{2,3}\d|-999\.25|-?(6{4,}|7{2,}|8{2,})"
    r"|-?3276[78]|65535|-?214748364[78]|-?[\d.]+e\+(20|3[0-8]|99|30[0-8])"  # the limits of number types
)


def match_words(text: pa.Array, words: frozenset[str]) -> np.ndarray:
    """The mask of the cells that equal one of the lower-case `words`, ignoring case."""
    mask = pc.binary_length(text).to_numpy(zero_copy_only=False) <= 2 * max(map(len, words)) + 1
    mask[mask] = to_mask(pc.is_in(pc.utf8_lower(text.filter(mask)), pa.array(words, pa.string())))
    return mask


def match_codes(text: pa.Array, codes: tuple[str, ...]) -> np.ndarray:
    """The mask of the cells that spell one of the user's missing-value `codes`."""
    spellings = {code.strip().lower() for code in codes}
    for number in parse_numeric_codes(codes):
        spellings |= {repr(number), repr(number).removesuffix(".0")}
    return match_words(text, frozenset(spellings)) if codes else np.zeros(len(text), dtype=bool)


def parse_numeric_codes(codes: tuple[str, ...]) -> list[float]:
    numbers = []
    for code in codes:
        with contextlib.suppress(ValueError):
            numbers.append(float(code))
    return numbers


def record_missing_values(column: Column, mask: np.ndarray, advice: str = "") -> None:
    """Record that the filled cells in `mask` are read as missing."""
    if mask.any():
        spellings = [quote_text(str(cell)) for cell in pc.unique(column.cells.filter(mask)).to_pylist()]
        column.add_decision(
            "missing_values",
            f"Read {format_names(spellings)} as missing ({format_count(mask.sum(), 'cell')}).{advice}",
        )


def record_parse_failures(column: Column, mask: np.ndarray, type_name: str) -> None:
    """Record that the cells in `mask` are read as missing because they are not of the column's type."""
    if mask.any():
        column.add_decision(
            "missing_values",
            f"Read {format_count(mask.sum(), 'cell')} without a {type_name} as missing, "
            f"first {column.format_first_cell(mask)}. "
            f"Correct the file, or read the column as levels with {format_option('categorical')}.",
        )


def are_failures_tolerable(failure_count: int, parsed_count: int) -> bool:
    """Whether parse failures are rare enough to be typing errors rather than evidence of a text column."""
    return failure_count <= max(parsed_count // 19, 1 if parsed_count >= 3 else 0)


def check_suspected_codes(column: Column, values: np.ndarray, reference: tuple[float, float] | None) -> None:
    """Refuse values such as -999, or 998 and 999, that lie far from all others; report borderline ones.

    `reference` is the range of the training column, within which no value is suspect.
    """
    present = values[~np.isnan(values)]
    if column.keeps_codes or not present.size:
        return
    if present.max() == 9 and present.min() >= 0 and reference is None:
        codes, is_certain = _find_scale_codes(present), True
    elif _is_code(present.min()) or _is_code(present.max()):
        codes, is_certain = _find_distant_codes(present, reference)
    else:
        return
    if not codes:
        return
    mask, others = np.isin(values, codes), np.append(present[~np.isin(present, codes)], reference or [])
    flags = " ".join("--missing " + shlex.quote(f"{column.name}={code:.12g}") for code in codes)
    description = (
        f"{' and '.join(f'{code:.12g}' for code in codes)} ({format_count(int(mask.sum()), 'cell')}, "
        f"first in {column.line_label} {column.lines[mask.argmax()]}) may stand for missing values, "
        f"since the other values lie between {others.min():g} and {others.max():g}. "
        f"If so, use {flags} (config key missing)"
    )
    if is_certain and others.min() < others.max():
        keep = format_option("keep_codes", shlex.quote(column.name))
        column.raise_error(f"{description}. If they are real values, use {keep}.")
    column.add_decision("missing_values", f"{description}. They are kept as numbers.")


def _find_scale_codes(values: np.ndarray) -> list[float]:
    """The 9, or 8 and 9, beside the answers 1 to 5 of a questionnaire."""
    answers = np.unique(values[values < 8])
    is_scale = 2 <= len(answers) <= 5 and answers[0] in (0, 1) and (np.diff(answers) == 1).all()
    codes = values[values >= 8]
    return sorted(set(codes.tolist())) if is_scale and len(codes) > 2 and (codes % 1 == 0).all() else []


def _find_distant_codes(
    values: np.ndarray, reference: tuple[float, float] | None
) -> tuple[list[float], bool]:
    """The suspect extremes, and whether they are too distant or too frequent to be regular values."""
    distinct = np.unique(np.append(values, reference or []))
    regular = distinct[_count_leading_codes(distinct) : len(distinct) - _count_leading_codes(distinct[::-1])]
    regular = np.union1d(regular, reference or [])
    # Among prices such as 199 and 499, 999 is one more price.
    if not regular.size or (regular.size > 1 and np.mean(np.floor(np.abs(regular)) % 10 == 9) > 0.5):
        return [], False
    low, high = regular[0], regular[-1]
    codes: list[float] = []
    is_certain = False
    for code in (*distinct[distinct < low][::-1].tolist(), *distinct[distinct > high].tolist()):
        distance, count = max(low - code, code - high), int((values == code).sum())
        if abs(code) >= 77 and distance > max((high - low) / 2, abs(code) / 5):
            codes.append(code)
            is_certain |= count > 2 or (distance > high - low and (count > 1 or abs(code) > 100))
        elif code < 0 <= low and (code < -1 or high > 10):
            codes.append(code)
            is_certain |= code < -1 and count > 1
        elif abs(code) >= 77:  # a regular value that happens to end in 9s
            low, high = min(low, code), max(high, code)
    return sorted(codes), bool(is_certain)


def _is_code(value: float) -> bool:
    """Six digits match a code such as 999.9 that was stored in single precision."""
    return bool(_CODE.fullmatch(f"{value:.12g}") or (value % 1 and _CODE.fullmatch(f"{value:.6g}")))


def _count_leading_codes(values: np.ndarray) -> int:
    return next((index for index, value in enumerate(values) if not _is_code(value)), len(values))
