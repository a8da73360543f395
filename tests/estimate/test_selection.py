import numpy as np
import pytest

from crossentropy import InputError, Remark, select_features


@pytest.fixture
def columns():
    return np.random.default_rng(0).normal(size=(16, 2000))


@pytest.mark.parametrize("classes", [False, True])
def test_copies_are_passed_over(classes, columns):
    x, weak, noise, wobble, other = columns[:5]
    y = x + 0.4 * weak + 0.5 * noise
    table = {"x": x, "copy": -2 * x, "near": x + wobble / 20, "other": other, "weak": weak}
    first, second = select_features(table, y > 0 if classes else y, 2)["feature"]
    assert first in ("x", "copy", "near")
    assert second == "weak"


def test_a_pair_that_only_tells_together_is_found_and_its_copy_is_not(columns):
    a, b = columns[:2]
    chosen = select_features(np.c_[columns[2:].T, a, a, b], a * b > 0, 3)
    assert sorted(chosen["feature"][:2]) == ["x14", "x16"]
    assert chosen["feature"][2] != "x15"
    assert chosen["gain"][1] > 0.55


def test_a_partner_is_found_after_other_columns(columns):
    strong, a, b, noise = columns[:4]
    y = 2 * strong + 0.5 * np.sign(a) + 1.5 * np.sign(a * b) + noise > 0
    table = {"strong": strong, "a": a, "b": (b > 0).astype(str)} | {f"n{i}": columns[i] for i in range(4, 16)}
    assert set(select_features(table, y, 3)["feature"]) == {"strong", "a", "b"}


def test_what_tells_nothing_comes_last(columns):
    table = {"id": np.arange(2000), "one": np.ones(2000), "x": columns[0]}
    with pytest.warns(Remark, match="only 3 columns"):
        chosen = select_features(table, np.arange(2000) < 900, 5)
    assert chosen["feature"].to_list() == ["x", "id", "one"]


@pytest.mark.parametrize("k", [0, 1.5, "all"])
def test_k_must_be_a_count(k):
    with pytest.raises(InputError, match="whole number"):
        select_features([1, 2], [0, 1], k)
