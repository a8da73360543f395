import numpy as np
import pytest
from scipy import sparse

import crossentropy as ce
from crossentropy.tables.profile import profile, row_numbers
from crossentropy.tables.sources import tabulate

rng = np.random.default_rng(0)


def table_of(data):
    return tabulate({"X": data})[0]


@pytest.mark.parametrize("order", "CF")
def test_moments_hold_across_blocks_at_any_unit_and_offset(order):
    x = rng.normal(size=300_000)
    x[::7] = np.nan
    units = np.array([1, 1e200, 1e-200, 1])
    moments = profile(table_of(np.array(x[:, None] * units + [0, 0, 0, 1e9], order=order))).moments
    np.testing.assert_allclose(moments.deviation / units, np.nanstd(x), rtol=1e-7)
    np.testing.assert_allclose(moments.mean[:3] / units[:3], np.nanmean(x), rtol=1e-7)
    assert moments.missing.tolist() == [np.isnan(x).sum()] * 4
    np.testing.assert_allclose([moments.low[0], moments.high[0]], [np.nanmin(x), np.nanmax(x)])


def test_a_sparse_matrix_has_the_moments_of_its_dense_form():
    dense = rng.normal(size=(200, 5)) * (rng.random((200, 5)) < [0, 0.1, 0.5, 1, 1])
    dense[:, 4] = 0.1
    described = profile(table_of(sparse.csc_array(dense)))
    np.testing.assert_allclose(described.moments.deviation, dense.std(axis=0), atol=1e-15)
    assert described.constants() == ["x0", "x4"]


def test_constants_and_identifiers():
    described = profile(
        table_of(
            {
                "same": [0.1] * 20,
                "blank": [None] * 20,
                "flag": [1.0, None] * 10,
                "word": ["a"] * 20,
                "key": [f"k{row}" for row in range(20)],
                "pairs": [f"k{row // 2}" for row in range(20)],
            }
        )
    )
    assert described.constants() == ["same", "blank", "word"]
    assert described.identifiers() == ["key"]


def test_row_numbers_are_consecutive_in_any_order_over_thirty_rows():
    rows = np.arange(30)
    same_moments = rows.copy()
    same_moments[[1, 5, 6]] = 2, 3, 7
    data = {"plain": rows, "mixed": rng.permutation(30) + 1000.0, "even": 2 * rows, "near": same_moments}
    assert row_numbers(table_of(data)) == ["plain", "mixed"]
    assert row_numbers(table_of({"plain": rows[:29]})) == []


def test_infinity_is_an_error_that_gives_its_place():
    with pytest.raises(ce.InputError, match="Column 'b' holds infinity in row 2"):
        profile(table_of({"a": [1, 2, 3], "b": [1, 2, -np.inf]}))
