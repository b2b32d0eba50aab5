import itertools

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats
from statsmodels.stats.multitest import multipletests

from seedbed.stats import rankings
from seedbed.stats.multiple_testing import count_required_datasets

# ROC-AUC in thousandths of four variants of C4.5 on 14 data sets: the worked example of Demšar (2006), as
# SciPy's test suite quotes it. The value 975.1 breaks a tie that is due to the paper's rounding.
DEMSAR_LOSSES = -np.array(
    [
        [763, 599, 954, 628, 882, 936, 661, 583, 775, 1000, 940, 619, 972, 957],
        [768, 591, 971, 661, 888, 931, 668, 583, 838, 1000, 962, 666, 981, 978],
        [771, 590, 968, 654, 886, 916, 609, 563, 866, 1000, 965, 614, 975.1, 946],
        [798, 569, 967, 657, 898, 931, 685, 625, 875, 1000, 962, 669, 975, 970],
    ]
).T / 1000  # fmt: skip


def test_the_worked_example_of_demsar():
    mean_ranks = rankings.compute_ranks(DEMSAR_LOSSES).mean(axis=0)
    assert mean_ranks == pytest.approx([3.143, 2.000, 2.893, 1.964], abs=5e-4)
    assert 12 * 14 / 20 * (np.sum(mean_ranks**2) - 25) == pytest.approx(9.28, abs=5e-3)  # without ties
    assert rankings.run_friedman_test(DEMSAR_LOSSES) == pytest.approx((10.22835, 0.01672), abs=1e-5)
    assert rankings.run_pairwise_tests(DEMSAR_LOSSES[:, :2])[2].tolist() == [[0, -1], [1, 0]]


@settings(max_examples=8, derandomize=True, deadline=None)
@given(st.integers(0, 2**32), st.sampled_from([5, 12, 30, 70]))
def test_the_tests_equal_scipy_and_statsmodels(seed, dataset_count):
    losses = np.random.default_rng(seed).normal([0, 0.2, 1, 2], 1, (dataset_count, 4))
    friedman = stats.friedmanchisquare(*losses.T)
    assert rankings.run_friedman_test(losses) == pytest.approx(tuple(friedman))
    expected = [stats.wilcoxon(*pair).pvalue for pair in itertools.combinations(losses.T, 2)]
    p_values, p_holm, outcomes = (each[np.triu_indices(4, 1)] for each in rankings.run_pairwise_tests(losses))
    is_rejected, adjusted, *_ = multipletests(expected, method="holm")
    assert p_values == pytest.approx(expected) and p_holm == pytest.approx(adjusted)
    assert list(outcomes != 0) == list(is_rejected & (friedman.pvalue < 0.05))


@settings(max_examples=10)
@given(st.integers(0, 2**32), st.sampled_from([0, 1, 9, 20, 60]), st.sampled_from([1, 5]))
def test_ties_in_one_pair_do_not_change_the_test_of_another(seed, dataset_count, model_count):
    losses = np.random.default_rng(seed).normal(0, 3, (dataset_count, model_count))
    losses[:, :3] = losses[:, :3].round()
    p_values = rankings.run_pairwise_tests(losses)[0]
    assert p_values.shape == (model_count, model_count)
    for i, j in itertools.combinations(range(model_count), 2):
        differences = (losses[:, i] - losses[:, j])[losses[:, i] != losses[:, j]]
        method = "exact" if len(differences) <= 13 else "auto"
        expected = stats.wilcoxon(differences, method=method).pvalue if len(differences) > 1 else 1
        assert p_values[i, j] == p_values[j, i] == pytest.approx(expected)


@pytest.mark.parametrize("model_count", [2, 3, 6])
def test_the_required_number_of_data_sets_is_the_first_with_a_winner(model_count):
    required = count_required_datasets(model_count)
    losses = np.outer(np.arange(1.0, required + 1), np.arange(model_count))
    assert (rankings.run_pairwise_tests(losses)[2][0, 1:] == 1).all()
    assert not rankings.run_pairwise_tests(losses[1:])[2].any()


def test_identical_models_have_no_winner():
    losses = np.column_stack([np.full(20, 0.3), np.full(20, 0.1 + 0.2), np.full(20, 0.3)])
    assert rankings.run_friedman_test(losses) == (0, 1)
    assert not rankings.run_pairwise_tests(losses)[2].any()


def test_improvement_probability_equals_the_mann_whitney_statistic():
    losses = np.random.default_rng(0).integers(5, size=(3, 12)).astype(float)
    losses[0, :2], losses[1, 0] = np.nan, np.inf
    samples = [row[~np.isnan(row)] for row in losses]
    expected = [[stats.mannwhitneyu(b, a).statistic / (len(a) * len(b)) for b in samples] for a in samples]
    np.testing.assert_allclose(rankings.compute_improvement_probabilities(losses), expected)


def test_cliques_are_maximal_and_contain_no_significant_pair():
    mean_ranks = np.array([2.0, 1, 2.5, 3.2, 5])
    outcomes = np.abs(mean_ranks[:, None] - mean_ranks) > 1.3
    np.testing.assert_equal(rankings.find_clique_ends(mean_ranks, outcomes), [3.2, 2, np.nan, np.nan, np.nan])


def test_intervals_over_few_data_sets_are_students():
    values = np.array([[1.0], [2], [2], [4]])
    expected = stats.ttest_1samp(values[:, 0], 0).confidence_interval()
    assert rankings.bootstrap_means(values, minimum=1)[:, 0] == pytest.approx([2.25, 1, expected.high])
