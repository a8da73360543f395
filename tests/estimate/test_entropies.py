import mpmath
import numpy as np
import pytest

from crossentropy import InputError, Remark
from crossentropy.estimate import differential_entropy, entropy, entropy_power

NORMAL = 0.5 * np.log(2 * np.pi * np.e)


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.mark.parametrize(
    ("method", "expected"),
    [
        ("plugin", 1.968382408728),
        ("miller-madow", 2.152593),
        ("chao-shen", 2.201137101279),
        ("chao-wang-jost", 2.197116),
    ],
)
def test_published_values(method, expected):
    x = np.repeat(np.arange(11), [4, 2, 3, 0, 2, 4, 0, 0, 2, 1, 1])
    assert entropy(x, method=method) == pytest.approx(expected, abs=1e-6)
    assert entropy(["same"] * 5, method=method) == 0


@pytest.mark.parametrize("counts", [[1] * 300 + [2], [1] + [2] * 200 + [90], [1, 1, 1], [1] * 40 + [500]])
def test_chao_wang_jost_equals_its_closed_form_in_high_precision(counts):
    n, once, twice = sum(counts), counts.count(1), counts.count(2)
    with mpmath.workdps(400):
        rate = mpmath.mpf(2 * twice) / ((n - 1) * once + 2 * twice) or mpmath.mpf(2) / (
            (n - 1) * (once - 1) + 2
        )
        rest = -mpmath.log(rate) - sum((1 - rate) ** r / r for r in range(1, n))
        unseen = float(once * (1 - rate) ** (1 - n) * rest / n)
    seen = sum(count / n * (1 / np.arange(count, n)).sum() for count in counts)
    assert entropy(np.repeat(np.arange(len(counts)), counts)) == pytest.approx(seen + unseen, rel=1e-10)


def test_joint_and_conditional_entropy_of_a_textbook_table():
    table = np.array([[4, 2, 1, 1], [2, 4, 1, 1], [2, 2, 2, 2], [8, 0, 0, 0]])
    y, x = np.repeat(np.indices((4, 4)).reshape(2, -1), table.ravel(), axis=1)
    assert entropy({"x": x, "y": y}, method="plugin", base=2) == pytest.approx(27 / 8)
    assert entropy(x, given=y, method="plugin", base=2) == pytest.approx(11 / 8)
    assert entropy(np.tile(x, 300), given=np.tile(y, 300), base=2) == pytest.approx(11 / 8, abs=2e-3)


def test_an_identifier_removes_no_uncertainty_but_a_threshold_does(rng):
    x = rng.normal(size=2000)
    assert entropy(x > 0, given=np.arange(2000).astype(str)) == entropy(x > 0)
    assert entropy(x > 0, given=x) < 0.01


def test_measurements_counted_as_labels_get_a_remark(rng):
    with pytest.warns(Remark, match="differential_entropy"):
        entropy(rng.normal(size=100))


ONE_COLUMN = {
    "normal": (lambda rng, n: rng.normal(size=n), NORMAL),
    "rounded": (lambda rng, n: rng.normal(size=n).round(1), NORMAL),
    "finely rounded": (lambda rng, n: rng.normal(size=n).round(3), NORMAL),
    "rounded, far from 0": (lambda rng, n: rng.normal(size=n).round(1) + 1e10, NORMAL),
    "rounded, then warped": (lambda rng, n: np.exp(rng.normal(size=n).round(1)), NORMAL),
    "whole numbers": (lambda rng, n: rng.normal(0, 50, n).round().astype(int), NORMAL + np.log(50)),
    "uniform": (lambda rng, n: rng.uniform(0, 0.5, n), np.log(0.5)),
    "exponential": (lambda rng, n: rng.exponential(size=n), 1.0),
    "Cauchy": (lambda rng, n: rng.standard_cauchy(n), np.log(4 * np.pi)),
}


@pytest.mark.parametrize("name", ONE_COLUMN)
def test_differential_entropy_of_one_column(name, rng):
    draw, truth = ONE_COLUMN[name]
    assert differential_entropy(draw(rng, 20_000)) == pytest.approx(truth, abs=0.03)


@pytest.mark.parametrize("digits", [12, 1])
def test_joint_and_conditional_differential_entropy(digits, rng):
    x, noise = rng.normal(size=(2, 5000))
    labels, y = rng.choice(["a", "b"], 5000), (x + noise / 2).round(digits)
    x = x.round(digits)
    assert differential_entropy(np.c_[x, y]) == pytest.approx(2 * NORMAL - np.log(2), abs=0.05)
    assert differential_entropy(y, given=x) == pytest.approx(NORMAL - np.log(2), abs=0.05)
    assert differential_entropy(x + 3 * (labels == "a"), given=labels) == pytest.approx(NORMAL, abs=0.05)


def test_a_unit_adds_its_log(rng):
    columns = rng.normal(size=(500, 3)).cumsum(axis=1)
    scaled = differential_entropy(columns * [1000, 1, 0.5] + 7)
    assert scaled == pytest.approx(differential_entropy(columns) + np.log(500))


def test_without_a_density_it_is_minus_infinity(rng):
    x = rng.normal(size=100)
    assert differential_entropy(np.ones(9)) == differential_entropy(np.c_[x, 2 * x + 1]) == -np.inf
    assert entropy_power(np.ones(9)) == 0


def test_entropy_power_is_the_variance_of_a_gaussian(rng):
    assert entropy_power(rng.normal(0, 3, (5000, 2))) == pytest.approx(9, rel=0.05)
    assert entropy_power(rng.uniform(0, 0.5, 5000)) == pytest.approx(0.01464, rel=0.03)


def test_gaps_copies_and_masses_are_reported(rng):
    x = rng.normal(size=500)
    with pytest.warns(Remark, match="Left out 1 row"):
        assert differential_entropy(np.append(x, np.nan)) == differential_entropy(x)
    with pytest.warns(Remark, match="copies"):
        assert differential_entropy(np.tile(x, 4)) == differential_entropy(x)
    with pytest.warns(Remark, match="no density"):
        differential_entropy(np.maximum(x, 0))


@pytest.mark.parametrize(("x", "message"), [(["a", "b"], "needs numbers"), ([1.0, np.nan], "at least 2")])
def test_bad_input(x, message):
    with pytest.raises(InputError, match=message):
        differential_entropy(x)
