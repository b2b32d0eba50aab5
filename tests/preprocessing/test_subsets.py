"""Encoded subsets, weights, typed frames and shifted images."""

import numpy as np
import pandas as pd
import pytest

from seedbed.errors import InputError
from seedbed.preprocessing.encoding import Encoder
from seedbed.preprocessing.sampling import Sampling
from seedbed.preprocessing.splitting import SplitIndices
from seedbed.preprocessing.subsets import build_data_split, draw_data_split
from seedbed.preprocessing.supervised import SupervisedDataset
from seedbed.streams import Streams
from tests.preprocessing.frames import SAMPLING, make_frame


def test_test_rows_do_not_affect_the_encoding(build_dataset):
    rng = np.random.default_rng(1)
    dataset = build_dataset(
        make_frame(rng.normal(size=80), kind=rng.choice(list("abc"), 80), z=[np.nan, 1.5, 2.5, 7] * 20)
    )
    before = draw_data_split(dataset, SAMPLING, Streams(0, 0))
    dataset.inputs[before.test.rows] = [np.nan, np.nan, 1e9]  # new missing values and an outlier
    after = draw_data_split(dataset, SAMPLING, Streams(0, 0))
    assert np.array_equal(before.train.x, after.train.x)
    assert np.array_equal(before.validation.x, after.validation.x)
    assert np.isfinite(after.test.x).all()
    leaky = draw_data_split(dataset, SAMPLING.model_copy(update={"scale_on": "all"}), Streams(0, 0))
    assert leaky.train.x.shape[1] == before.train.x.shape[1] + 2


def test_encoding_matches_a_worked_example(build_dataset):
    dataset = build_dataset(
        pd.DataFrame({"z": [1, 2, 5, None] * 5, "kind": list("aabc") * 5, "y": np.arange(20) / 3})
    )
    encoder = Encoder(dataset, dataset.inputs, "none", 100)
    names = [feature.name for feature in encoder.features]
    assert names == ["z", "z is missing", "kind = a", "kind = b", "kind = c"]
    new = pd.DataFrame({"kind": pd.array(["b", "new", None], dtype="str"), "z": [4, np.nan, 0]})
    expected = [[4, 0, 0, 1, 0], [2, 1, 0, 0, 0], [0, 0, 0, 0, 0]]
    assert encoder.transform(dataset.extract_inputs(new)).tolist() == expected


@pytest.mark.parametrize("unit", [1e-200, 1e200])
def test_numbers_of_any_size_are_scaled(build_dataset, unit):
    dataset = build_dataset(make_frame(np.arange(40) / 3, z=unit * np.sin(np.arange(40))))
    assert 0.1 < draw_data_split(dataset, SAMPLING, Streams(0, 0)).train.x[:, 1].std() <= 1


def test_rare_levels_share_an_indicator_past_the_limit(build_dataset):
    dataset = build_dataset(make_frame(np.arange(40) / 3, kind=list("aaaabbbcde") * 4))
    names = [feature.name for feature in Encoder(dataset, dataset.inputs, "none", 3).features]
    assert names == ["x", "kind = a", "kind = b", "kind = (rare levels)"]


def test_a_date_is_encoded_by_the_cycles_that_it_covers(build_dataset):
    dataset = build_dataset(
        make_frame(np.arange(200) / 3, day=pd.date_range("2015-01-05", periods=200, freq="7D"))
    )
    names = [feature.name for feature in Encoder(dataset, dataset.inputs, "none", 9).features]
    assert names == ["x", "day", "day: time of year (sine)", "day: time of year (cosine)"]


def test_weights_are_no_input_and_are_normalized_within_each_subset(build_dataset):
    weights = np.arange(50) / 7
    dataset = build_dataset(make_frame(np.arange(50) / 3, w=weights), weight="w")
    assert (dataset.names, dataset.describe_excluded_rows()) == (
        ["x"],
        {"w": 'Left out 1 row with a weight of 0 in "w".'},
    )
    for subset in draw_data_split(dataset, SAMPLING, Streams(0, 0)).get_subsets().values():
        np.testing.assert_allclose(subset.weights, subset.y / subset.y.mean())


@pytest.mark.parametrize(
    ("weights", "message"),
    [
        ([1.5, 2, -1] * 10, "negative in 10 rows, first in data row 3"),
        ([1.5, np.nan, 1] * 10, "missing in 10 rows"),
        ([0] * 30, "0 in every row"),
        (list("abc") * 10, "must hold numbers"),
    ],
)
def test_invalid_weights_are_rejected(build_dataset, weights, message):
    with pytest.raises(InputError, match=message):
        build_dataset(make_frame(np.arange(30) / 3, w=weights), weight="w")


def test_typed_frames_reproduce_the_table(build_dataset):
    days = pd.Series(pd.date_range("2020-01-13 06:30", periods=30, freq="37h")).where(np.arange(30) != 2)
    frame = make_frame(np.arange(30) / 3, kind=["a", None, "b"] * 10, day=days)
    dataset, rows = build_dataset(frame), np.array([1, 2, 2, 29, 0])
    expected = frame.drop(columns="y").astype({"kind": "category"}).iloc[rows].reset_index(drop=True)
    pd.testing.assert_frame_equal(dataset.get_frame(rows), expected, check_dtype=False)
    preprocessor = draw_data_split(dataset, SAMPLING, Streams(0, 0)).preprocessor
    pd.testing.assert_frame_equal(preprocessor.get_frame(frame.iloc[rows]), dataset.get_frame(rows))


def test_images_that_are_not_square_are_shifted_along_both_axes():
    image = np.zeros((3, 5), np.uint8)
    image[1, 2] = 255
    metadata = {"image_shape": [3, 5], "pixel_max": 255}
    dataset = SupervisedDataset(
        np.tile(image.ravel(), (3, 1)), list("abcdefghijklmno"), np.zeros(3), [], metadata
    )
    indices = SplitIndices(np.array([0]), np.array([1]), np.array([2]))
    copies = build_data_split(dataset, Sampling(shifts=1), indices, Streams(0, 0)).train.x
    assert sorted(divmod(copy.argmax(), 5) for copy in copies) == [(0, 2), (1, 1), (1, 2), (1, 3), (2, 2)]
