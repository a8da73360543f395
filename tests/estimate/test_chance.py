import numpy as np
import pytest
from scipy import stats

from crossentropy.estimate.chance import Side, expected_information, information_variance
from crossentropy.estimate.counts import encode
from crossentropy.estimate.discrete import Contingency

MARGINS = [
    ([3, 1, 1, 5], [6, 4]),
    ([50] * 10, [250, 250]),
    ([2] * 250, [450, 50]),
    ([1, 999], [20, 980]),
    ([10] * 30, [10] * 30),
    ([5000, 5000], [3000, 7000]),
    ([1] * 400 + [2] * 5 + [90], [250, 250]),
]


def sides(left, right):
    both = (Side.of(np.array(totals), np.zeros(len(totals), int)) for totals in (left, right))
    return *both, np.array([sum(left)], float)


def naive_mean(left, right):
    rows, total = sum(left), 0.0
    for a, a_times in zip(*np.unique(left, return_counts=True), strict=True):
        for b, b_times in zip(*np.unique(right, return_counts=True), strict=True):
            count = np.arange(1, min(a, b) + 1)
            terms = stats.hypergeom.pmf(count, rows, a, b) * count * np.log(count * rows / (a * b))
            total += a_times * b_times * terms.sum()
    return total / rows


@pytest.mark.parametrize(("left", "right"), MARGINS)
def test_the_mean_is_the_hypergeometric_sum(left, right):
    assert expected_information(*sides(left, right)) == pytest.approx(naive_mean(left, right), rel=1e-5)


@pytest.mark.parametrize(("left", "right"), MARGINS[1:])
def test_the_variance_is_that_of_random_tables(left, right):
    tables = stats.random_table(left, right, seed=0).rvs(4000)
    statistics = stats.entropy(np.outer(left, right).ravel()) - stats.entropy(
        tables.reshape(4000, -1), axis=1
    )
    assert information_variance(*sides(left, right)) == pytest.approx(np.var(statistics * sum(left)), rel=0.2)


def test_a_well_filled_table_gets_the_usual_g_test():
    table = np.array([[520, 480, 510], [470, 530, 490], [700, 650, 640]])
    expected = stats.chi2_contingency(table, lambda_="log-likelihood").pvalue
    assert Contingency.of_table(table).p_value() == pytest.approx(expected, rel=0.01)


def test_strata_are_shuffled_apart():
    rng = np.random.default_rng(0)
    x, y, z = rng.integers(6, size=90), rng.integers(3, size=90), np.minimum(rng.integers(5, size=90), 2)
    cells, counts = np.unique([x, y, z], axis=1, return_counts=True)
    margins = [[np.unique(v[z == s], return_counts=True)[1] for v in (x, y)] for s in range(3)]
    expected = sum(naive_mean(a, b) * a.sum() for a, b in margins) / 90
    assert Contingency.of(counts * 1.0, *map(encode, cells)).chance == pytest.approx(expected)
