import numpy as np
import pytest

from crossentropy.core.blas import product
from crossentropy.core.jit import kernel


@kernel
def multiply(left, right, out):
    product(left, right, out, 0.5)


def view(shape, order, dtype):
    """A part of a larger array, so that its lines are further apart than they are long."""
    return np.asarray(np.random.default_rng(0).normal(size=(9, 9)), dtype, order)[: shape[0], : shape[1]]


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("orders", ["CC", "CF", "FC", "FF"])
@pytest.mark.parametrize("sizes", [(4, 3, 5), (4, 3, 1), (1, 3, 5), (4, 1, 5), (1, 1, 1)])
def test_product_of_views(dtype, orders, sizes):
    left, right = view(sizes[:2], orders[0], dtype), view(sizes[1:], orders[1], dtype)
    out = view(sizes[::2], "C", dtype)
    expected = 0.5 * out + left @ right
    multiply(left, right, out)
    np.testing.assert_allclose(out, expected, atol=1e-5)
