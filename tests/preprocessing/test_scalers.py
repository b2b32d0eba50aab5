import numpy as np
import pytest
from sklearn.preprocessing import MinMaxScaler, StandardScaler
from skrub import SquashingScaler

from seedbed.preprocessing.encoding import Scaler
from seedbed.preprocessing.robust_scaling import RobustScaler, SquashedStandardScaler

TRAIN, TEST = np.random.default_rng(0).lognormal(sigma=0.5, size=(2, 500, 4))


@pytest.mark.parametrize(("method", "peer"), [("standard", StandardScaler()), ("minmax", MinMaxScaler())])
def test_scaler_matches_scikit_learn(method, peer):
    np.testing.assert_allclose(Scaler.fit(TRAIN, method).transform(TEST), peer.fit(TRAIN).transform(TEST))


def test_robust_scaler_matches_skrub():
    expected = SquashingScaler().fit(TRAIN).transform(10 * TEST)
    np.testing.assert_allclose(RobustScaler(TRAIN, with_ranks=False)(10 * TEST), expected, atol=1e-5)


@pytest.mark.parametrize("unit", [1e-200, 1, 1e200])
def test_squashed_scaler_ignores_the_unit_and_one_outlier(unit):
    x = np.column_stack([TRAIN[:, 0], TRAIN[:, 1] > 1, np.ones(500)])
    x[0, 0] = 1e9
    scaled = SquashedStandardScaler(x * unit)(x * unit)
    assert np.corrcoef(scaled[1:, 0], x[1:, 0])[0, 1] > 0.98
    assert scaled[1:, 0].std() == pytest.approx(1, abs=0.05)
    assert np.ptp(scaled[:, 1]) == pytest.approx(1, abs=0.02)
    assert not scaled[:, 2].any()
