"""Parsing of number cells under both decimal marks."""

from dataclasses import dataclass, field

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from seedbed.io.arrays import extract_groups, factorize_cells, match_cells, set_null, to_floats, to_mask
from seedbed.io.units import CURRENCY, classify_suffixes, normalize_unit

OTHER_MARK = {".": ",", ",": "."}
_BELOW = "<|less than|under|below|unter|moins de|menos de"
_ABOVE = ">|more than|greater than|over|above|über|plus de|más de"
_NUMBER = (
    rf"(?i)^(?:(?P<inclusive>[<>]=|[≤≥~≈]|up to|at least)|(?P<below>{_BELOW})|(?P<above>{_ABOVE}))? ?"
    rf"(?P<open>\()?(?P<sign>[-+])? ?(?P<prefix>{CURRENCY}|%)? ?(?P<inner>[-(])?"
    r"(?P<digits>[.,]?\d(?:[\d.,' ]*\d)?\.?(?:e[-+]?\d+)?|inf|infinity)(?P<minus>-)?"
    r"(?P<plus>\+| or more| or less| and over)?"
    r"(?: ?(?P<suffix>[%‰\p{Sc}]|[\pL°](?:[\pL/23°.]| \pL){0,11}?))??(?: ?(?P<currency>\p{Sc}|eur|usd))??"
    r"(?P<close>\))?(?P<footnote> ?[*†‡]+| ?\[\w{1,3}\]| ?\(\pL{1,2}\))?$"
)
_BELOW_LIMIT = r"(?i)< ?\pL{2,5}|bdl|blq|bloq|below (?:lo[dq]|detection(?: limit)?)"
_ABOVE_LIMIT = r"(?i)> ?\pL{2,5}|above (?:u?loq|range|limit)"


@dataclass
class ParsedNumbers:
    """All arrays have one element per row."""

    candidates: dict[str, np.ndarray]
    """Decimal mark -> values; NaN where a cell is not a number under that mark."""
    units: pa.Array | None = None
    masks: dict[str, np.ndarray] = field(default_factory=dict)
    """The cells that are `reformatted`, `multiplied` or `flagged`, and those that hold a bound:
    `below`, `above`, `inclusive`, and `below_limit` or `above_limit` for one without a number."""


def _build_grammar(decimal: str) -> str:
    group = f"[{OTHER_MARK[decimal]}' ]"
    whole = rf"\d+|[1-9]\d{{0,2}}(?:{group}\d{{3}})+|[1-9]\d?(?:{group}\d\d)+{group}\d{{3}}"  # also 1,23,456
    return rf"(?i)(?:(?:{whole})(?:[{decimal}]\d*)?|[{decimal}]\d+)(?:e[-+]?\d+)?|inf|infinity"


def parse_plain_numbers(text: pa.Array, sample: pa.Array, decimal: str | None) -> ParsedNumbers | None:
    """The fast path, for bare numbers with an unambiguous decimal mark; None for any other column."""
    marks = [mark for mark in OTHER_MARK if pc.any(pc.match_substring(text, mark)).as_py()]
    if len(marks) > 1 or (marks and decimal not in (None, marks[0])):
        return None
    # Only 1.234, with three decimals, can also be a number with a thousands separator.
    if marks and not match_cells(sample, r"[-+]?(?:0?[.,]\d+|\d*[.,](?:\d{0,2}|\d{4,}))(?:[eE].*)?").any():
        return None
    try:
        for cells in (sample, text):  # a failing cast is slow, and usually the sample fails too
            values = to_floats(pc.replace_substring(cells, ",", ".") if marks == [","] else cells)
    except pa.ArrowInvalid:
        return None
    other_values = np.broadcast_to(np.nan, values.shape) if marks else values
    return ParsedNumbers({mark: values if mark in marks else other_values for mark in OTHER_MARK})


def get_number_share(sample: pa.Array) -> float:
    """The share of the cells in `sample` that have the form of a number."""
    return float(match_cells(_normalize_characters(sample), _NUMBER).mean())


def parse_formatted_numbers(text: pa.Array, expected_unit: str | None) -> ParsedNumbers:
    """Parse cells with thousands separators, units, flags, bounds or accounting signs."""
    distinct, indices = factorize_cells(text)
    normalized = _normalize_characters(distinct)
    groups = extract_groups(normalized, _NUMBER)
    has = {name: to_mask(pc.not_equal(cells, "")) for name, cells in groups.items()}
    is_bracketed = has["open"] | to_mask(pc.equal(groups["inner"], "("))
    minus_count = (
        to_mask(pc.equal(groups["sign"], "-")).astype(int) + has["open"] + has["inner"] + has["minus"]
    )

    suffixes, suffix_indices = factorize_cells(groups["suffix"])
    counts = zip(suffixes.to_pylist(), np.bincount(suffix_indices[indices]).tolist(), strict=True)
    meanings = classify_suffixes(
        {suffix: count for suffix, count in counts if suffix is not None},
        bool((has["prefix"] | has["currency"]).any()),
        expected_unit,
    )
    by_suffix = [meanings.get(suffix) for suffix in suffixes.to_pylist()]
    multipliers = np.array([each.multiplier if each else np.nan for each in by_suffix])[suffix_indices]
    is_flagged = np.array([bool(each and each.is_flag) for each in by_suffix])[suffix_indices]
    suffix_units = pa.array([each.unit if each else "" for each in by_suffix]).take(suffix_indices)
    symbols, symbol_indices = factorize_cells(
        pc.binary_join_element_wise(groups["prefix"], groups["currency"], "")
    )
    symbol_units = pa.array([normalize_unit(each or "") for each in symbols.to_pylist()]).take(symbol_indices)

    is_malformed = (is_bracketed != has["close"]) | (minus_count > 1)
    is_malformed |= has["minus"] & match_cells(groups["suffix"], "[A-Za-z].*")  # 12-B is a code
    candidates = {}
    for mark, other in OTHER_MARK.items():
        digits = set_null(
            groups["digits"], is_malformed | ~match_cells(groups["digits"], _build_grammar(mark))
        )
        for old, new in ((other, ""), (" ", ""), ("'", ""), (mark, ".")):
            digits = pc.replace_substring(digits, old, new)
        candidates[mark] = (to_floats(digits) * np.where(minus_count, -1, 1) * multipliers)[indices]
    masks = {
        "reformatted": is_bracketed | has["minus"] | match_cells(groups["digits"], r".*\d\D\d{3}(\D\d.*)?"),
        "multiplied": multipliers > 1,
        "flagged": is_flagged | has["footnote"],
        "below": has["below"],
        "above": has["above"],
        "inclusive": has["inclusive"] | has["plus"],
        "below_limit": match_cells(normalized, _BELOW_LIMIT),
        "above_limit": match_cells(normalized, _ABOVE_LIMIT),
    }
    units = pc.binary_join_element_wise(symbol_units, suffix_units, "").take(indices)
    return ParsedNumbers(
        candidates, units, {name: mask[indices] for name, mask in masks.items() if mask.any()}
    )


def _normalize_characters(text: pa.Array) -> pa.Array:
    """Replace typographic digits, spaces, minus signs and apostrophes with their ASCII forms."""
    if pc.all(pc.string_is_ascii(text)).as_py() is False:
        text = pc.replace_substring_regex(text, r"(\d) ?[¹²³⁴-⁹]+[⁾)]?$", r"\1*")  # a footnote, not a digit
        text = pc.utf8_normalize(pc.replace_substring(text, "º", "°"), "NFKC")
        text = pc.replace_substring(pc.replace_substring_regex(text, "[−–‐]", "-"), "’", "'")
    return text
