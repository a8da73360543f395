import numpy as np
import pytest

from crossentropy.core.blocks import Held
from crossentropy.core.quantiles import quantiles

SHARES = [0, 0.1, 0.25, 0.5, 0.75, 1]


def awkward(rows):
    rng = np.random.default_rng(rows)
    normal = rng.normal(size=rows)
    gaps = np.where(np.arange(rows) % 3 == 1, np.nan, normal)
    wild = np.sign(normal) * 2.0 ** rng.integers(-1000, 1000, rows)
    return np.column_stack([normal, normal + 1e10, normal.round(), gaps, wild, np.zeros(rows)])


def find(matrix, weights, parts):
    cuts = np.array_split(np.arange(len(matrix)), parts)
    blocks = Held([(matrix[rows], None if weights is None else weights[rows]) for rows in cuts])
    return quantiles(blocks, tuple, columns=range(matrix.shape[1]), probabilities=SHARES, rows=len(matrix))


@pytest.mark.parametrize("rows", [1, 2, 20, 5000])
@pytest.mark.parametrize("parts", [1, 7])
def test_exact_for_any_split(rows, parts):
    matrix = awkward(rows)
    expected = np.nanquantile(matrix, SHARES, axis=0, method="averaged_inverted_cdf").T
    np.testing.assert_allclose(find(matrix, None, parts), expected, rtol=1e-15)


@pytest.mark.parametrize("rows", [300, 6000])
def test_weights_are_repeated_rows_in_any_order(rows):
    matrix, counts = awkward(rows), np.arange(rows) % 4
    repeated = np.repeat(matrix, counts, axis=0)[::-1]
    np.testing.assert_array_equal(find(matrix, counts * 0.1, 3), find(repeated, None, 2))


def test_a_large_table_is_read_three_times():
    matrix, reads = np.random.default_rng(0).normal(size=(100_000, 20)), []
    shares = np.arange(1, 32) / 32

    def read(block):
        reads.append(len(block))
        return block, None

    found = quantiles(Held([matrix]), read, columns=range(20), probabilities=shares, rows=len(matrix))
    assert len(reads) <= 3
    np.testing.assert_allclose(
        found.T, np.quantile(matrix, shares, 0, method="averaged_inverted_cdf"), atol=1e-15
    )


def test_a_column_without_values_has_no_quantiles():
    assert np.isnan(find(np.full((4, 1), np.nan), None, 2)).all()
