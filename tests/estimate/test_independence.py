import numpy as np
import pytest

from benchmarks.known_truth import confounded, pair
from crossentropy import InputError
from crossentropy.estimate import independence_test, mutual_information

NULLS = {
    "filled table": lambda rng: rng.integers(3, size=(2, 200)),
    "filled strata": lambda rng: rng.integers(2, size=(3, 300)),
    "sparse table": lambda rng: rng.integers(15, size=(2, 100)).astype(str),
    "numbers": lambda rng: rng.normal(size=(2, 60)),
    "confounded": lambda rng: confounded(0.0)(rng, 60),
}


@pytest.mark.parametrize("name", NULLS)
def test_true_nulls_give_even_p_values(name):
    rng, shuffles = np.random.default_rng(0), None if "filled" in name else 9
    p_values = [independence_test(*NULLS[name](rng), permutations=shuffles).p_value for _ in range(100)]
    assert 0.1 <= np.mean(np.less_equal(p_values, 0.2)) <= 0.3


def test_the_observed_value_counts_so_p_is_never_0():
    x, y = pair(0.8)(np.random.default_rng(0), 200)
    result = independence_test(x, y, permutations=49, base=2)
    assert (result.p_value, result.test, result.permutations) == (1 / 50, "permutation", 49)
    assert result.information == mutual_information(x, y, base=2)


@pytest.mark.parametrize("labels", [False, True])
def test_conditioning_removes_a_common_cause_and_keeps_a_direct_link(labels):
    rng = np.random.default_rng(1)
    x, y, z = confounded(0.0, labels)(rng, 300)
    assert independence_test(x, y, permutations=39).p_value < 0.05 < independence_test(x, y, z).p_value
    assert independence_test(*confounded(0.5, labels)(rng, 300), permutations=39).p_value < 0.05


def test_a_constant_or_an_identifier_has_p_1():
    rare, x = np.arange(50_000) < 20, np.random.default_rng(0).normal(size=100)
    assert independence_test(np.ones(50_000), rare).p_value == 1
    assert independence_test(np.ones(100), x).p_value == 1
    assert independence_test(np.arange(100).astype(str), x).p_value == 1


def test_the_run_the_threads_and_the_order_of_rows_change_nothing(monkeypatch):
    x, y = np.random.default_rng(0).normal(size=(2, 150)).round(2)
    expected = independence_test(x, y)
    monkeypatch.setenv("CROSSENTROPY_THREADS", "1")
    assert independence_test(x[::-1], y[::-1]) == expected != independence_test(x, y, seed=1)


@pytest.mark.parametrize("option", [{"permutations": 0}, {"seed": -1}, {"method": "plugin"}])
def test_bad_options(option):
    with pytest.raises(InputError, match=next(iter(option))):
        independence_test([0, 1], [0, 1], **option)
