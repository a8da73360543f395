from itertools import product

import numpy as np
import pytest

from crossentropy.core.jit import readonly
from crossentropy.core.moments import dense_moments


@pytest.mark.parametrize("order", "CF")
def test_a_view_of_any_shape_ignores_its_neighbours(order):
    rng = np.random.default_rng(0)
    for rows, columns in product([2, 16, 20, 23, 101], [1, 2, 15, 16, 17]):
        whole = np.full((rows, columns + 2), np.inf, order=order)
        matrix, weights = whole[:, 1:-1], rng.random(rows)
        matrix[:] = rng.normal(size=matrix.shape)
        matrix[2:][rng.random((rows - 2, columns)) < 0.1] = np.nan
        masked, moments = np.ma.masked_invalid(matrix), dense_moments(matrix, readonly(weights))
        mean = np.ma.average(masked, 0, weights)
        variance = np.ma.average((masked - mean) ** 2, 0, weights)
        np.testing.assert_allclose([moments.mean, moments.deviation**2], [mean, variance], atol=1e-13)
        np.testing.assert_allclose([moments.low, moments.high], [masked.min(0), masked.max(0)], atol=1e-13)
        np.testing.assert_allclose(moments.missing, weights @ np.isnan(matrix), atol=1e-13)
