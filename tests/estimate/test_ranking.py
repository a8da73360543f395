import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy.sparse import csr_array
from sklearn.feature_selection import SelectKBest

from crossentropy import InputError, Remark, rank_features
from crossentropy.core import blocks
from crossentropy.estimate import information_scores, mutual_information
from crossentropy.estimate.binning import bin_codes
from crossentropy.tables.table import Block

ROWS = 2000


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.fixture
def y(rng):
    return rng.integers(2, size=ROWS)


def by_name(X, y, **options):
    return {row["feature"]: row for row in rank_features(X, y, **options).to_dicts()}


def test_bins_equal_a_sorted_search(rng):
    numbers, cuts = rng.normal(size=(300, 3)).round(1), np.sort(rng.normal(size=(3, 21)).round(1))
    numbers[::7] = np.nan
    expected = [np.searchsorted(c, v) + np.isnan(v) for c, v in zip(cuts, numbers.T, strict=True)]
    assert np.array_equal(bin_codes(Block(numbers, np.empty((300, 0))), slice(0, 3), cuts), expected)


def test_identifiers_are_marked_and_stand_below_a_real_predictor(rng, y):
    table = {
        "id": rng.permutation(ROWS),
        "name": np.arange(ROWS).astype(str),
        "real": y + rng.normal(size=ROWS),
    }
    found = by_name(table, y)
    assert next(iter(found)) == "real"
    assert found["real"]["information"] == pytest.approx(0.1114, abs=0.02)
    for name in ("id", "name"):
        assert (found[name]["information"], found[name]["p_value"], found[name]["note"]) == (
            0,
            1,
            "identifier",
        )


def test_row_numbers_of_a_sorted_file_are_marked(rng, y):
    found = by_name({"row": np.arange(ROWS), "time": rng.random(ROWS).cumsum()}, np.sort(y))
    assert found["row"]["information"] == 0
    assert all(row["note"].startswith("row order") for row in found.values())


def test_a_constant_beside_a_rare_label():
    (row,) = by_name(np.ones(50_000), np.arange(50_000) < 20).values()
    assert (row["information"], row["p_value"], row["note"]) == (0, 1, "constant")


def test_equal_columns_get_one_score_in_any_unit(rng, y):
    x = rng.integers(50, size=ROWS) + 9 * y
    ranking = rank_features({"a": x, "b": x, "c": x * 1000.0, "d": x + 1e10, "e": np.exp(x / 9)}, y)
    assert ranking["information"].n_unique() == ranking["p_value"].n_unique() == 1
    assert ranking["feature"].to_list() == list("abcde")


def test_gaps_are_information_and_leaks_are_named(rng):
    x = rng.normal(size=ROWS)
    y = x > 2
    found = by_name({"x": x, "gaps": np.where(y, 1.0, np.nan), "text": np.where(y, "a", None)}, y)
    assert all(row["share"] > 0.99 and "may leak" in row["note"] for row in found.values())
    assert all("mostly missing" in found[name]["note"] for name in ("gaps", "text"))


@pytest.mark.parametrize("rare", [0, 1])
def test_a_rare_value_keeps_a_bin_of_its_own(rare, rng, y):
    x = np.where((rng.random(ROWS) < 0.02) & (y == 1), rare, 1 - rare)
    assert rank_features(x, y)["information"][0] == pytest.approx(mutual_information(x, y))


def test_a_numeric_target(rng):
    X = rng.normal(size=(20_000, 3))
    y = 0.75 * X[:, 1] + np.sqrt(1 - 0.75**2) * rng.normal(size=20_000)
    ranking = rank_features(X, np.exp(y), base=2)
    assert ranking["feature"][0] == "x1"
    assert ranking["information"].to_numpy() * np.log(2) == pytest.approx([0.4133, 0, 0], abs=0.015)


def test_numbers_can_be_named_as_labels(rng):
    codes = rng.integers(100, size=ROWS)
    assert rank_features({"code": codes}, codes % 2, categorical=["code"])["share"][0] == pytest.approx(1)
    assert rank_features(codes[:, None], codes % 2, categorical=[0])["share"][0] == pytest.approx(1)


def test_rows_without_a_target_are_left_out_and_counted(rng, y):
    X, known = {"x": rng.normal(size=ROWS) + y, "t": rng.choice(["a", "b"], ROWS)}, rng.random(ROWS) < 0.8
    with pytest.warns(Remark, match=f"Left out {np.sum(~known)} rows"):
        ranking = rank_features(X, np.where(known, y, np.nan))
    assert ranking.equals(rank_features(pl.DataFrame(X).filter(known), y[known]))


@pytest.mark.parametrize("numeric", [False, True])
def test_the_split_and_the_order_of_rows_change_nothing(numeric, rng, y, monkeypatch):
    gaps = np.where(y * rng.random(ROWS) > 0.5, np.nan, rng.poisson(3, ROWS))
    X = pl.DataFrame(
        {"x": rng.normal(size=ROWS) + y, "gaps": gaps, "t": rng.integers(40, size=ROWS).astype(str)}
    )
    target = y + numeric * rng.normal(size=ROWS).round(2)
    expected, order = rank_features(X, target), np.argsort(target)
    monkeypatch.setattr(blocks, "_CELLS", 64)
    assert rank_features(X[order], target[order]).equals(expected)


def test_frames_keep_their_kind_and_wide_or_sparse_tables_work(rng):
    X, y = np.maximum(rng.normal(size=(200, 150)), 0), rng.integers(2, size=200)
    X[:, 140] += 2 * y
    expected = rank_features(X, y)
    assert expected["feature"][0] == "x140"
    assert rank_features(csr_array(X), y).equals(expected)
    ranking = rank_features(pd.DataFrame(X), pd.Series(y))
    assert isinstance(ranking, pd.DataFrame)
    assert list(ranking) == ["feature", "information", "share", "p_value", "note"]
    assert SelectKBest(information_scores, k=1).fit(X, y).get_support(indices=True).tolist() == [140]


def test_about_5_percent_of_unrelated_columns_are_rejected_before_the_correction(rng):
    X, y = rng.normal(size=(400, 1000)), rng.random(400) < 0.2
    p_values = information_scores(X, y)[1]
    assert 0.03 < np.mean(p_values < 0.05) < 0.07


@pytest.mark.parametrize(
    ("X", "y", "message"),
    [
        ([], [], "no rows"),
        ([1, 2], [1, 1], "same value"),
        ([1, 2], [None, None], "no values"),
        ([1, 2], [[0, 1], [1, 0]], "one column"),
        ([1, np.inf], [0, 1], "infinity in row 1"),
        ([1, 2], [0, np.inf], "target holds infinity"),
        (range(1001), np.arange(1001).astype(str), "limit on classes"),
    ],
)
def test_bad_input(X, y, message):
    with pytest.raises(InputError, match=message):
        rank_features(X, y)
