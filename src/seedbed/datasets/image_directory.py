"""A user's own labelled images: one subdirectory for each class."""

import itertools
import warnings
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import Any

from pydantic import Field
lazy import numpy as np
lazy import pandas as pd
lazy from PIL import ExifTags, Image, ImageOps

from seedbed.datasets.pixels import MAX_PIXELS, ImageShape, LabeledImages, build_image_frame
from seedbed.errors import InputError
from seedbed.io.column_names import format_names
from seedbed.io.decisions import Decision
from seedbed.io.limits import MAX_CELLS
from seedbed.protocols.dataset import register_dataset
from seedbed.text import escape_control_characters, format_count, quote_text

MAX_IMAGES = 100_000
MAX_CLASSES = 100
MAX_SOURCE_PIXELS = 64_000_000
_RESIZED_SIDE = 32
_IMAGE_SUFFIXES = (
    *(".png", ".jpg", ".jpeg", ".jfif", ".bmp", ".gif", ".tif", ".tiff", ".webp", ".avif"),
    *(".pbm", ".pgm", ".ppm", ".pnm", ".heic", ".heif"),
)
_SPLIT_NAMES = {"train", "training", "val", "valid", "validation", "test", "testing"}

type PathParts = tuple[str, ...]
"""A file's path below the root. Tuples sort and compare much faster than `Path` objects."""


@register_dataset("image_directory")
class ImageDirectory(LabeledImages):
    """Your own images, in one subdirectory for each class. They are read as grayscale."""

    path: str = Field(min_length=1)
    """The directory; a relative path starts from the working directory."""
    image_shape: ImageShape | None = None
    """`[height, width]` to resize to. By default, small images of one size are not resized."""

    def get_files(self) -> list[Path]:
        return self._image_paths

    @cached_property
    def _image_paths(self) -> list[Path]:
        """Cached, because the planner estimates the shape once for each configuration."""
        try:
            return self._resolve_paths(filter(_is_class_image, self._list_files()))
        except InputError:  # `build` raises it again, which fails only the studies of this data set
            return []

    def estimate_shape(self) -> tuple[int, int]:
        height, width = self.image_shape or (_RESIZED_SIDE, _RESIZED_SIDE)
        return len(self.get_files()), height * width

    def get_credit(self) -> str:
        return f"the images in {self.path}"

    def build(self) -> tuple[pd.DataFrame, dict[str, Any]]:
        files = self._list_files()
        images = list(filter(_is_class_image, files))
        self._check_classes(images)
        paths = self._resolve_paths(images)
        shapes, modes = zip(*map(_read_header, paths), strict=True)
        height, width = shape = self.image_shape or _select_shape(Counter(shapes))
        if len(paths) * height * width > MAX_CELLS:
            raise InputError(
                f"{self.path}: {len(paths):,} images of {height} x {width} exceed the limit of {MAX_CELLS:,} "
                "pixels in total. Set a smaller image_shape."
            )
        frame = build_image_frame(np.stack([_read_pixels(path, shape) for path in paths]))
        frame["label"] = pd.array([parts[0] for parts in images], dtype="str")
        decisions = []
        if skipped := [quote_text("/".join(parts)) for parts in files if not _is_class_image(parts)]:
            text = f"Skipped files that are not images in a class's subdirectory: {format_names(skipped)}."
            decisions.append(Decision("skipped_rows", None, text))
        if resized_count := sum(each != shape for each in shapes):
            text = (
                f"Resized {format_count(resized_count, 'image')} to {height} x {width} (config key "
                "image_shape)."
            )
            decisions.append(Decision("format", None, text))
        if converted_count := sum(mode not in ("1", "L") for mode in modes):
            text = f"Converted {format_count(converted_count, 'image')} to 8-bit grayscale."
            decisions.append(Decision("format", None, text))
        return frame, {
            "image_shape": [height, width],
            "pixel_max": 255,
            "classes_in": ["label"],
            "decisions": [decision._asdict() for decision in decisions],
        }

    def _get_root(self) -> Path:
        return Path(self.path).expanduser()

    def _resolve_paths(self, files: Iterable[PathParts]) -> list[Path]:
        root = self._get_root()
        return [root.joinpath(*parts) for parts in files]

    def _list_files(self) -> list[PathParts]:
        """All files but hidden ones, in a reproducible order."""
        if not self._get_root().is_dir():
            raise InputError(f"{self.path}: there is no such directory.")
        files = list(itertools.islice(_walk_files(self._get_root()), MAX_IMAGES + 1))
        if len(files) > MAX_IMAGES:
            raise InputError(f"{self.path}: the directory holds more than the limit of {MAX_IMAGES:,} files.")
        return sorted(files)

    def _check_classes(self, images: list[PathParts]) -> None:
        classes = sorted({parts[0] for parts in images})
        if {name.lower() for name in classes} <= _SPLIT_NAMES and any(len(parts) > 2 for parts in images):
            raise InputError(
                f"{self.path}: its subdirectories are splits, not classes. "
                f"Set path to one of them, such as {self._get_root() / classes[-1]}."
            )
        if not 2 <= len(classes) <= MAX_CLASSES:
            raise InputError(
                f"{self.path}: images are required in 2 to {MAX_CLASSES} subdirectories, one for each class, "
                f"but they are in {len(classes)}."
            )


def _is_class_image(parts: PathParts) -> bool:
    return len(parts) > 1 and parts[-1].lower().endswith(_IMAGE_SUFFIXES)


def _walk_files(root: Path) -> Iterator[PathParts]:
    visited = set()
    for directory, subdirectories, names in root.walk(follow_symlinks=True):
        is_new = directory.resolve() not in visited  # a link can form a cycle
        visited.add(directory.resolve())
        subdirectories[:] = [
            name for name in subdirectories if is_new and not name.startswith((".", "__MACOSX"))
        ]
        parents = directory.relative_to(root).parts
        yield from ((*parents, name) for name in names if is_new and not name.startswith("."))


@contextmanager
def _open_image(path: Path) -> Iterator[Image.Image]:
    try:
        # The limit that is checked below is stricter than the one that Pillow warns about.
        with (
            warnings.catch_warnings(action="ignore", category=Image.DecompressionBombWarning),
            Image.open(path) as image,
        ):
            if image.width * image.height > MAX_SOURCE_PIXELS:
                raise Image.DecompressionBombError
            yield image
    except Image.DecompressionBombError:
        raise InputError(f"{path}: the image exceeds the limit of {MAX_SOURCE_PIXELS:,} pixels.") from None
    except (OSError, SyntaxError, ValueError) as error:
        reason = "unknown format" if isinstance(error, Image.UnidentifiedImageError) else str(error)
        raise InputError(
            f"{path}: the image cannot be read ({escape_control_characters(reason, 80)}). Replace or remove "
            "it."
        ) from None


def _read_header(path: Path) -> tuple[tuple[int, int], str]:
    """The image's upright height and width, and its color mode."""
    with _open_image(path) as image:
        is_rotated = image.format != "PNG" and image.getexif().get(ExifTags.Base.Orientation, 1) > 4
        return (image.size if is_rotated else image.size[::-1]), image.mode


def _select_shape(counts: Counter[tuple[int, int]]) -> tuple[int, int]:
    """The commonest shape, scaled down if it is past the limit or does not represent most images."""
    (height, width), count = counts.most_common(1)[0]
    if 2 * count <= counts.total():
        height, width = np.median(list(counts.elements()), axis=0)
    scale = 1 if height * width <= MAX_PIXELS else _RESIZED_SIDE / max(height, width)
    return max(1, round(height * scale)), max(1, round(width * scale))


def _read_pixels(path: Path, shape: tuple[int, int]) -> np.ndarray:
    with _open_image(path) as source:
        source.draft("L", (2 * max(shape), 2 * max(shape)))  # decodes a large JPEG at a reduced size
        image = ImageOps.exif_transpose(source)
        if image.mode.startswith("I") or image.mode == "F":  # `convert` would clip these at 255
            scale = 255 if image.mode == "F" else 1 / 257
            image = Image.fromarray(np.clip(np.rint(np.asarray(image) * scale), 0, 255).astype(np.uint8))
        elif image.has_transparency_data:
            image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA"))
        return np.asarray(image.convert("L").resize(shape[::-1], Image.Resampling.LANCZOS)).ravel()
