from itertools import product

import numpy as np
import pytest

from crossentropy.core.jit import kernel
from crossentropy.core.matvec import add_matvec


@kernel
def add(matrix, vector, out):
    add_matvec(matrix, vector, out)


@pytest.mark.parametrize("order", "CF")
def test_a_view_of_any_shape_adds_its_product_and_nothing_more(order):
    rng = np.random.default_rng(0)
    whole = np.array(rng.normal(size=(80, 80)), order=order)
    for rows, columns in product([1, 2, 3, 4, 5, 33, 70], repeat=2):
        matrix, vector, out = (
            whole[2 : 2 + rows, 3 : 3 + columns],
            rng.normal(size=columns),
            np.ones(rows + 1),
        )
        add(matrix, vector, out)
        np.testing.assert_allclose(out, 1 + np.append(matrix @ vector, 0), atol=1e-13)
