"""Images as rows of pixel columns."""

import re
from collections import defaultdict
from collections.abc import Iterable
from typing import Annotated, Any

from pydantic import AfterValidator, PositiveInt
lazy import numpy as np
lazy import pandas as pd

from seedbed.errors import InputError
from seedbed.io.column_names import find_matching_names, format_names
from seedbed.protocols.dataset import Dataset
from seedbed.text import quote_text

MAX_PIXELS = 4096
_CONVENTIONAL_MAXIMA = (1, 16, 255, 4095, 65_535)


def _check_pixel_count(shape: tuple[int, int]) -> tuple[int, int]:
    if shape[0] * shape[1] > MAX_PIXELS:
        raise ValueError(f"{shape[0]} x {shape[1]} exceeds the limit of {MAX_PIXELS:,} pixels (64 x 64)")
    return shape


ImageShape = Annotated[tuple[PositiveInt, PositiveInt], AfterValidator(_check_pixel_count)]


class LabeledImages(Dataset):
    """Keys of every data set of images whose class is in the column `label`."""

    def get_default_target(self) -> str:
        return "label"

    def get_known_targets(self) -> dict[str, bool]:
        return {"label": True}

    def has_images(self) -> bool:
        return True


def build_image_frame(pixels: np.ndarray) -> pd.DataFrame:
    """One row per image and one column per pixel."""
    return pd.DataFrame(pixels, columns=[f"pixel_{index}" for index in range(pixels.shape[1])])


def convert_pixel_columns(
    frame: pd.DataFrame, columns: pd.DataFrame, shape: tuple[int, int], reserved: Iterable[str]
) -> dict[str, Any]:
    """Make the pixels the only inputs in `columns` (from `describe_columns`), and return image metadata."""
    excluded = {name for query in reserved for name in find_matching_names(list(frame), query)}
    is_unassigned = ~columns["role"].isin(["target", "group", "time", "dropped"])
    candidates = columns[is_unassigned & (columns["type"] == "number") & ~columns["column"].isin(excluded)]
    names = _select_pixel_columns(candidates, shape)
    pixels = frame[names].to_numpy(np.float64)
    if (is_missing := np.isnan(pixels)).any():
        row, index = np.argwhere(is_missing)[0]
        raise InputError(f"image_shape: pixel {quote_text(names[index])} is missing in data row {row + 1}.")
    # A conventional maximum, unlike the observed one, does not depend on the test rows.
    largest = float(np.abs(pixels).max())
    pixel_max = next((maximum for maximum in _CONVENTIONAL_MAXIMA if largest <= maximum), largest)
    if pixel_max == 255 and (pixels == pixels.astype(np.int64) % 256).all():
        frame[names] = pixels.astype(np.uint8)
    is_pixel = columns["column"].isin(names)
    columns.loc[is_pixel, ["role", "note"]] = ["input", ""]
    is_other_input = ~is_pixel & columns["role"].isin(["input", "text"])
    columns.loc[is_other_input, ["role", "note"]] = ["dropped", "Excluded: it is not a pixel."]
    return {"image_shape": list(shape), "pixel_max": pixel_max}


def _select_pixel_columns(candidates: pd.DataFrame, shape: tuple[int, int]) -> list[str]:
    """The columns with a common name pattern such as pixel0, pixel1, or else all numeric ones but ids."""
    by_pattern = defaultdict(list)
    for name in candidates["column"]:
        by_pattern[re.sub(r"\d+", "0", name)].append(name)
    without_ids = list(candidates.loc[candidates["role"] != "id", "column"])
    for names in (*by_pattern.values(), without_ids, list(candidates["column"])):
        if len(names) == shape[0] * shape[1]:
            return names
    raise InputError(
        f"image_shape [{shape[0]}, {shape[1]}] requires {shape[0] * shape[1]:,} pixel columns, but the "
        "table has "
        f"{len(without_ids):,} numeric inputs ({format_names([*map(quote_text, without_ids)], 3)}). "
        "Correct image_shape, or name the other columns in target and drop."
    )
