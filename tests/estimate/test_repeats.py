import numpy as np
import polars as pl
import pytest

from crossentropy import Remark, rank_features, select_features


@pytest.fixture
def table():
    rng = np.random.default_rng(0)
    size, noise, price = rng.normal(size=(3, 300))
    shop = rng.integers(9, size=300).astype(str)
    return pl.DataFrame({"size": size, "noise": noise, "shop": shop, "price": price, "sold": size > price})


@pytest.mark.parametrize("streamed", [False, True])
def test_copied_rows_rank_as_the_rows_themselves(table, streamed, monkeypatch):
    copied = table[np.random.default_rng(1).permutation(np.arange(1200) % 300)]
    expected = rank_features(table.drop("sold"), table["sold"])
    if streamed:
        monkeypatch.setenv("CROSSENTROPY_MEMORY", "30KB")
        copied = copied.lazy()
    with pytest.warns(Remark, match="900 of the 1,200 rows are copies"):
        assert rank_features(copied.drop("sold"), copied.select("sold")).equals(expected)


def test_copies_make_no_information_about_a_quantity(table):
    copied = pl.concat([table] * 4)
    with pytest.warns(Remark, match="copies"):
        assert select_features(copied.select("size", "noise"), copied["price"], 2)["gain"].max() < 0.05


def test_rows_that_tie_are_not_copies():
    rng = np.random.default_rng(0)
    visits, spent = rng.integers(8, size=(3000, 2)), rng.exponential(size=3000) * (rng.random(3000) < 0.3)
    assert rank_features(np.c_[visits, spent], spent > 0)["share"][0] > 0.95
    age = rng.integers(18, 90, size=3000)
    assert rank_features(age, age > 40)["share"][0] > 0.95
