"""Validation whose error messages name the invalid key and the valid choices."""

import difflib
import re
from collections.abc import Iterable, Mapping
from typing import Annotated, Any, get_args

from pydantic import BaseModel, Field, ValidationError

from seedbed.errors import InputError
from seedbed.text import format_count

Fraction = Annotated[float, Field(ge=0, lt=1)]

_MIN_SIMILARITY = 0.7
_MAX_LISTED_CHOICES = 80


def find_nearest_choice(invalid: object, choices: Iterable[str]) -> str | None:
    """The choice that `invalid` most likely misspells, ignoring case; None if none is similar."""
    by_lowercase = {str(choice).lower(): choice for choice in choices}
    matches = difflib.get_close_matches(str(invalid).lower(), by_lowercase, n=1, cutoff=_MIN_SIMILARITY)
    return by_lowercase[matches[0]] if matches else None


def describe_choices(invalid: object, choices: Iterable[str]) -> str:
    """Name the nearest choice, or list the choices if none is similar to `invalid`."""
    choices = list(dict.fromkeys(choices))
    if nearest := find_nearest_choice(invalid, choices):
        return f"the nearest valid one is '{nearest}'"
    if not choices:
        return "none is defined"
    listed = ", ".join(f"'{choice}'" for choice in choices[:_MAX_LISTED_CHOICES])
    omitted_count = len(choices) - _MAX_LISTED_CHOICES
    return f"the valid choices are {listed}" + (f" and {omitted_count} more" if omitted_count > 0 else "")


def require_choice(where: str, what: str, name: object, valid: Iterable[str]) -> str:
    """Return `name` if it is in `valid`. `where` is the config path and `what` the noun for the message."""
    valid = list(valid)
    if name not in valid:
        raise InputError(f"{where}: unknown {what} '{name}'; {describe_choices(name, valid)}")
    return str(name)


def require_mapping(where: str, value: Any) -> dict[str, Any]:
    if not isinstance(value, Mapping):
        raise InputError(f"{where}: expected a mapping of keys to values, and got {value!r}")
    return dict(value)


def validate_block[Block: BaseModel](kind: type[Block], block: Any, where: str) -> Block:
    try:
        return kind.model_validate(require_mapping(where, block))
    except ValidationError as error:
        raise InputError(describe_validation_error(error, kind, where)) from None


def describe_validation_error(
    error: ValidationError, kind: type[BaseModel] | None = None, where: str = ""
) -> str:
    # A misspelled key also causes a "missing" error for the correct key; report the cause.
    details = min(error.errors(), key=lambda details: details["type"] != "extra_forbidden")
    keys = [part for part in map(str, details["loc"]) if re.fullmatch(r"(?!int$|float$|str$)[\w .-]+", part)]
    path = ".".join(filter(None, [where, *keys]))
    if details["type"] == "extra_forbidden" and kind is not None:
        return f"{path}: unknown key; {describe_choices(details['loc'][-1], _list_keys(kind, keys[:-1]))}"
    if details["type"] == "missing":
        return f"{path}: this key is required"
    if details["type"] == "too_short":
        minimum = format_count(details["ctx"]["min_length"], "item")
        return f"{path}: expected at least {minimum}, got {details['ctx']['actual_length']}"
    message = details["msg"].removeprefix("Value error, ").replace("Input should", "should")
    message = message.replace("a valid tuple", "a list")
    if details["type"] == "literal_error":
        choices = re.findall(r"'([^']+)'", details["ctx"]["expected"])
        if nearest := find_nearest_choice(details["input"], choices):
            message += f"; the nearest valid one is '{nearest}'"
    actual = "" if isinstance(details["input"], Mapping) else f" (got {details['input']!r})"
    return f"{path}: {message}{actual}"


def _list_keys(kind: type[BaseModel], path: list[str]) -> list[str]:
    """The valid keys of the block nested at `path`."""
    for key in path:
        if key in kind.model_fields:
            kind = _find_block_class(kind.model_fields[key].annotation) or kind
    return list(kind.model_fields)


def _find_block_class(annotation: Any) -> type[BaseModel] | None:
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        return annotation
    return next(filter(None, map(_find_block_class, get_args(annotation))), None)
