from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import skops.io
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse
from sklearn.feature_extraction.text import HashingVectorizer
from sklearn.linear_model import LinearRegression, Ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from seedbed.datasets.table import TableFile
from seedbed.preprocessing import text_encoding
from seedbed.preprocessing.proxy_model import PROXY_PENALTY, fit_proxy
from seedbed.preprocessing.sampling import Sampling
from seedbed.preprocessing.splitting import SplitIndices
from seedbed.preprocessing.subsets import build_data_split
from seedbed.preprocessing.supervised import build_supervised_dataset
from seedbed.preprocessing.text_encoding import TOKEN_PENALTY, fit_masked_ridges
from seedbed.protocols.roles import DataReference
from seedbed.streams import Streams


@pytest.fixture
def build_dataset(tmp_path):
    def build(frame, **roles):
        frame.to_csv(tmp_path / "table.csv", index=False)
        table, metadata = TableFile(path=str(tmp_path / "table.csv")).build()
        reference = DataReference(dataset="table", fingerprint="", target="y", **roles)
        return build_supervised_dataset(table, metadata, reference)

    return build


def split_in_order(dataset, has_validation=True):
    train, validation, test = np.split(np.arange(len(dataset.y)), np.array([6, 8]) * len(dataset.y) // 10)
    indices = SplitIndices(train, validation if has_validation else validation[:0], test)
    return build_data_split(dataset, Sampling(), indices, Streams(0, 0))


def compute_test_r2(split):
    return LinearRegression().fit(split.train.x, split.train.y).score(split.test.x, split.test.y)


def make_level_frame(effect):
    rng = np.random.default_rng(0)
    codes, x = rng.integers(900, size=8000), rng.normal(size=8000)
    y = effect * rng.normal(size=900)[codes] + 0.2 * rng.normal(size=8000)
    return pd.DataFrame({"product": [f"kind {code}x" for code in codes], "x": x, "y": y})


def make_text_frame(effect, seed=0):
    rng = np.random.default_rng(seed)
    titles, x = rng.choice(["Mr", "Mrs", "Dr"], 800), rng.normal(size=800)
    surnames = ["".join(rng.choice(list("abcdefghij"), 7)) for _ in titles]
    names = [f"{surname}, {title}. Kim" for surname, title in zip(surnames, titles, strict=True)]
    return pd.DataFrame(
        {"name": names, "x": x, "y": x + effect * (titles == "Dr") + 0.3 * rng.normal(size=800)}
    )


def test_a_column_of_900_levels_that_determines_the_target_is_learned(build_dataset):
    assert compute_test_r2(split_in_order(build_dataset(make_level_frame(1)))) > 0.9


def make_code_frame(effect, seed=0):
    rng = np.random.default_rng(seed)
    codes, x = rng.integers(900, size=8000), rng.normal(size=8000)
    y = effect * rng.normal(size=900)[codes] + 0.2 * rng.normal(size=8000)
    return pd.DataFrame({"district": 10_000 + 7 * codes, "x": x, "y": y})


@pytest.mark.parametrize("make_frame", [make_level_frame, make_code_frame])
def test_a_strong_effect_of_another_input_does_not_hide_the_levels(build_dataset, make_frame):
    frame = make_frame(1)
    split = split_in_order(build_dataset(frame.assign(y=frame["y"] + 5 * frame["x"])))
    errors = LinearRegression().fit(split.train.x, split.train.y).predict(split.test.x) - split.test.y
    assert errors.std() < 0.35  # the noise has 0.2, and the levels 1


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("noise", [0, 0.2, 5])
def test_an_integer_with_a_smooth_effect_stays_one_feature(build_dataset, noise, seed):
    frame = make_code_frame(0, seed)
    frame["y"] = np.sin(frame["district"] / 300) + (frame["district"] > 13_000) + noise * frame["x"]
    assert split_in_order(build_dataset(frame)).train.x.shape[1] == 2


def test_integer_codes_that_do_not_recur_later_stay_one_feature(build_dataset):
    dataset = build_dataset(make_code_frame(1), split="random")
    assert split_in_order(replace(dataset, times=np.arange(8000))).train.x.shape[1] == 4
    assert split_in_order(replace(dataset, times=dataset.inputs[:, 0])).train.x.shape[1] == 2


def test_an_unknown_or_missing_integer_code_gets_the_mean(build_dataset):
    split = split_in_order(build_dataset(make_code_frame(1)))
    stored = skops.io.dumps(split.preprocessor)
    preprocessor = skops.io.loads(stored, trusted=skops.io.get_untrusted_types(data=stored))
    x = preprocessor.transform(pd.DataFrame({"district": [1, 10_001, 99_999, None], "x": 0.0}))
    np.testing.assert_allclose(x[:, 2:], 0, atol=0.02)


def test_each_of_three_classes_is_learned_from_900_levels(build_dataset):
    frame = make_level_frame(0)
    frame["y"] = np.array(list("abc"))[pd.factorize(frame["product"])[0] % 3]
    split = split_in_order(build_dataset(frame))
    assert np.mean(split.test.x[:, -3:].argmax(axis=1) == split.test.y) > 0.98


def test_the_level_feature_of_a_training_row_excludes_its_own_target(build_dataset):
    split = split_in_order(build_dataset(make_level_frame(0)))
    assert np.abs(np.corrcoef(split.train.y, split.train.x[:, -2:].T)[0, 1:]).max() < 0.06
    in_sample = split.encode(split.dataset.inputs[split.train.rows])
    assert np.corrcoef(in_sample[:, -1], split.train.y)[0, 1] > 0.3


def test_the_level_feature_excludes_the_targets_of_its_own_group(build_dataset):
    frame = make_level_frame(1)
    dataset = replace(build_dataset(frame), groups=pd.factorize(frame["product"])[0])
    split = split_in_order(dataset)
    assert np.corrcoef(split.train.x[:, -1], split.train.y)[0, 1] < 0.05


@pytest.mark.parametrize(
    "frame", [make_level_frame(1), make_code_frame(1), make_text_frame(3)], ids=["levels", "codes", "text"]
)
def test_test_targets_change_no_feature(build_dataset, frame):
    dataset = build_dataset(frame)
    split = split_in_order(dataset)
    y = dataset.y.copy()
    y[split.test.rows] = 1e6
    for name, subset in split_in_order(replace(dataset, y=y)).get_subsets().items():
        np.testing.assert_array_equal(subset.x, split.get_subsets()[name].x)


@pytest.mark.parametrize("has_validation", [True, False])
def test_informative_text_becomes_inputs(build_dataset, has_validation):
    split = split_in_order(build_dataset(make_text_frame(3)), has_validation)
    assert compute_test_r2(split) > 0.95
    assert split.sources.tolist() == [0] + [1] * (split.train.x.shape[1] - 1)


def test_a_file_to_predict_requires_the_text_columns_that_became_inputs(build_dataset):
    split = split_in_order(build_dataset(make_text_frame(3).assign(unused=make_text_frame(0, 2)["name"])))
    assert split.preprocessor.input_columns == ["x", "name"]


def test_uninformative_text_is_mostly_left_out(build_dataset):
    splits = [split_in_order(build_dataset(make_text_frame(0, seed))) for seed in range(10)]
    assert sum(split.train.x.shape[1] > 1 for split in splits) <= 3


def test_a_stored_preprocessor_encodes_new_and_missing_text(build_dataset):
    frame = make_text_frame(3)
    split = split_in_order(build_dataset(frame))
    stored = skops.io.dumps(split.preprocessor)
    preprocessor = skops.io.loads(stored, trusted=skops.io.get_untrusted_types(data=stored))
    np.testing.assert_allclose(preprocessor.transform(frame.iloc[split.test.rows]), split.test.x)
    new_rows = pd.DataFrame({"name": ["Unseen, Dr. Ada", "Unseen, Mr. Ada", None, ""], "x": 0.0})
    predictions = (
        LinearRegression().fit(split.train.x, split.train.y).predict(preprocessor.transform(new_rows))
    )
    assert predictions[0] - predictions[1] == pytest.approx(3, abs=0.3)
    assert np.isfinite(predictions).all()
    assert preprocessor.transform(new_rows[:0]).shape == (0, split.train.x.shape[1])


@pytest.mark.parametrize("seed", range(3))
def test_masked_ridges_match_scikit_learn(seed):
    rng = np.random.default_rng(seed)
    design = sparse.csr_matrix(rng.random((120, 60)) < 0.1, dtype=float) / 2
    target = design @ rng.normal(size=60) + 3 + rng.normal(size=120)
    is_fitted = rng.random((120, 4)) < 0.8
    slopes, intercepts = fit_masked_ridges(design, target, is_fitted)
    for index, rows in enumerate(is_fitted.T):
        expected = Ridge(alpha=TOKEN_PENALTY).fit(design.toarray()[rows], target[rows])
        np.testing.assert_allclose(slopes[:, index], expected.coef_, atol=0.01)
        assert intercepts[index] == pytest.approx(expected.intercept_, abs=0.01)


def test_a_masked_ridge_ignores_its_held_out_targets_and_fits_a_constant():
    rng = np.random.default_rng(0)
    design, target = sparse.csr_matrix(rng.random((80, 40)) < 0.2, dtype=float), rng.normal(size=80)
    is_fitted = np.column_stack([np.arange(80) < 60, np.arange(80) >= 60])
    original, changed = (
        fit_masked_ridges(design, each, is_fitted)[0] for each in (target, target * is_fitted[:, 0])
    )
    np.testing.assert_array_equal(changed[:, 0], original[:, 0])
    assert original[:, 1].any() and not changed[:, 1].any()


@pytest.mark.parametrize("column_count", [5, 50])
def test_the_proxy_matches_scikit_learn(column_count):
    rng = np.random.default_rng(0)
    x, targets = rng.normal(3, 2, size=(30, column_count)), rng.normal(size=(30, 2))
    expected = make_pipeline(StandardScaler(), Ridge(PROXY_PENALTY * 30)).fit(x, targets).predict(x)
    np.testing.assert_allclose(fit_proxy(x, targets)(x), expected, atol=1e-8)


@given(st.lists(st.text(st.characters(codec="utf-8"), max_size=30), max_size=5))
def test_tokens_match_scikit_learn(texts):
    texts = ["Braund, Mr. Owen mr 東京 21171", *texts]
    vectorizer = HashingVectorizer(
        token_pattern=text_encoding.TOKEN_PATTERN.pattern,
        n_features=text_encoding.HASH_BUCKETS,
        binary=True,
        norm=None,
        alternate_sign=False,
    )
    assert (text_encoding.tokenize(pd.Series(texts)) != vectorizer.transform(texts)).nnz == 0
