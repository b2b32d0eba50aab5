"""Users' images: a directory of files, and a table of pixels."""

from unittest.mock import Mock

import numpy as np
import pandas as pd
import pytest
from PIL import ExifTags, Image
from pydantic import ValidationError

from seedbed.datasets import image_directory
from seedbed.datasets.image_directory import ImageDirectory
from seedbed.datasets.table import TableFile
from seedbed.errors import InputError
from seedbed.preprocessing.supervised import build_supervised_dataset
from seedbed.protocols.roles import DataReference

PIXELS = np.random.default_rng(0).integers(0, 256, (12, 3, 5), dtype=np.uint8)
LABELS = ["cat"] * 6 + ["dog"] * 6


@pytest.fixture
def root(tmp_path):
    for index, (label, pixels) in enumerate(zip(LABELS, PIXELS, strict=True)):
        (tmp_path / label).mkdir(exist_ok=True)
        Image.fromarray(pixels).save(tmp_path / label / f"{index:02}.png")
    return tmp_path


def build_dataset(source):
    reference = DataReference(dataset="images", fingerprint="", target="label")
    return build_supervised_dataset(*source.prepare(), reference)


def test_small_images_keep_their_pixels_and_subdirectories_are_classes(root):
    (root / "cat" / "notes.txt").write_text("not an image")
    (root / "cat" / ".hidden.png").write_text("not an image")
    (root / "cat" / "cycle").symlink_to(root)
    dataset = build_dataset(ImageDirectory(path=str(root)))
    assert dataset.image_shape == (3, 5)
    assert [dataset.classes[index] for index in dataset.y] == LABELS
    np.testing.assert_array_equal(dataset.inputs, PIXELS.reshape(12, 15))
    assert ["notes.txt" in decision["text"] for decision in dataset.metadata["decisions"]] == [True]


def test_planning_lists_the_directory_once(root, monkeypatch):
    walk_files = Mock(wraps=image_directory._walk_files)
    monkeypatch.setattr(image_directory, "_walk_files", walk_files)
    source = ImageDirectory(path=str(root), image_shape=(3, 5))
    assert source.estimate_shape() == source.estimate_shape() == (12, 15)
    assert source.get_files() == sorted(root.glob("*/*.png"))
    assert walk_files.call_count == 1


def test_colour_depth_transparency_and_orientation_are_normalized(root):
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = 6
    Image.new("RGB", (50, 30), (255, 0, 0)).save(root / "dog" / "a.bmp")
    Image.fromarray(np.full((3, 5), 100 * 257, np.uint16)).save(root / "dog" / "b.png")
    Image.new("RGBA", (5, 3), (0, 0, 0, 0)).save(root / "dog" / "c.png")
    Image.fromarray(np.rot90(PIXELS[0])).save(root / "dog" / "d.WEBP", exif=exif, lossless=True)
    frame, metadata = ImageDirectory(path=str(root)).build()
    pixels = frame.drop(columns="label").to_numpy()
    assert [set(row) for row in pixels[12:15]] == [{76}, {100}, {255}]
    np.testing.assert_array_equal(pixels[15], PIXELS[0].ravel())
    assert "Resized 1 image to 3 x 5" in metadata["decisions"][0]["text"]


def test_large_images_are_scaled_down_with_their_aspect_ratio(tmp_path):
    for label in "ab":
        (tmp_path / label).mkdir()
        Image.new("L", (400, 300)).save(tmp_path / label / "photo.jpg")
    assert ImageDirectory(path=str(tmp_path)).build()[1]["image_shape"] == [24, 32]
    assert ImageDirectory(path=str(tmp_path), image_shape=[8, 10]).build()[0].shape == (2, 81)


@pytest.mark.parametrize("length", [0, 10, 50])
def test_an_unreadable_image_is_named(root, length):
    (root / "dog" / "broken.png").write_bytes((root / "cat" / "00.png").read_bytes()[:length])
    with pytest.raises(InputError, match=r"dog/broken\.png: the image cannot be read"):
        ImageDirectory(path=str(root)).build()


@pytest.mark.parametrize("limit", ["MAX_IMAGES", "MAX_SOURCE_PIXELS", "MAX_CELLS"])
def test_limits_are_stated(root, monkeypatch, limit):
    monkeypatch.setattr(image_directory, limit, 11)
    with pytest.raises(InputError, match="limit of 11 "):
        ImageDirectory(path=str(root)).build()


def test_other_directory_layouts_are_refused(root):
    with pytest.raises(InputError, match="no such directory"):
        ImageDirectory(path=str(root / "absent")).build()
    with pytest.raises(InputError, match="one for each class, but they are in 0"):
        ImageDirectory(path=str(root / "cat")).build()
    for split, label in (("train", "cat"), ("test", "dog")):
        (root / split).mkdir()
        (root / label).rename(root / split / label)
    with pytest.raises(InputError, match="splits, not classes"):
        ImageDirectory(path=str(root)).build()
    with pytest.raises(ValidationError, match="limit of 4,096 pixels"):
        ImageDirectory(path=".", image_shape=[65, 64])


@pytest.mark.parametrize("scale", [1, 255])
def test_a_table_of_pixels_keeps_constant_pixels_and_excludes_other_columns(tmp_path, scale):
    pixels = PIXELS.reshape(12, 15).copy()
    pixels[:, 0], pixels[:, 1] = 0, [*[0] * 8, 1, 99, 99, 99]
    frame = pd.DataFrame(pixels / scale).add_prefix("p").assign(label=LABELS, writer=[3, 4] * 6)
    frame.to_csv(tmp_path / "pixels.csv", index_label="id")
    dataset = build_dataset(TableFile(path=str(tmp_path / "pixels.csv"), image_shape=[3, 5]))
    assert dataset.image_shape == (3, 5)
    np.testing.assert_allclose(dataset.inputs, pixels / scale)
    assert (dataset.inputs.dtype == np.uint8) == (scale == 1)
    with pytest.raises(InputError, match=r"\[3, 4\] requires 12 pixel columns, but the table has 16"):
        TableFile(path=str(tmp_path / "pixels.csv"), image_shape=[3, 4]).build()
