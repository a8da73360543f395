import numpy as np
import pytest

from crossentropy.core.errors import InputError
from crossentropy.core.probabilities import check_probabilities, is_probability, is_rounding, renormalised


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_a_sum_within_two_percent_is_rounding(dtype):
    rows = np.array([[0.49, 0.49], [0.51, 0.51], [0.25, 0.75]], dtype)
    assert renormalised(rows, "p").tolist() == [[0.5, 0.5], [0.5, 0.5], [0.25, 0.75]]
    assert renormalised(rows[:0], "p").shape == (0, 2)


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ([0.3, 0.3], r"row 11 of p is 0\.6.*normalize"),
        ([0.489, 0.49], r"is 0\.979"),
        ([65, 35], "is 100.*percentages"),
        ([1.1, -0.1], r"row 11 of p holds -0\.1"),
        ([np.nan, 1], "missing"),
        ([np.inf, 0], "is inf"),
        ([np.inf, -np.inf], "-inf"),
    ],
)
def test_anything_else_is_an_error_that_gives_the_value(row, message):
    with pytest.raises(InputError, match=message):
        renormalised(np.array([[0.5, 0.5], row]), "p", start=10)


def test_single_probabilities_lie_between_0_and_1():
    check_probabilities(np.array([0, 0.5, 1]), "p")
    with pytest.raises(InputError, match=r"row 4 of p holds 65\.0.*percentages"):
        check_probabilities(np.array([0.0, 65]), "p", start=3)


def test_the_kernels_apply_the_same_rule():
    assert [is_rounding(x) for x in (0.98, 1.02, 0.979, np.nan)] == [True, True, False, False]
    assert [is_probability(x) for x in (0.0, 1.0, -1e-300, np.nan)] == [True, True, False, False]
