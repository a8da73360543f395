import mpmath
import numpy as np
import pytest

from crossentropy.core.elementary import exp, log, log1p

rng = np.random.default_rng(0)
SPECIAL = [0.0, -0.0, 1.0, -1.0, 5e-324, 1e-310, 1.7e308, 709.8, -745.1, -800.0, np.inf, -np.inf, np.nan]


@pytest.mark.parametrize(
    ("ours", "exact", "points"),
    [
        (exp, mpmath.exp, np.r_[rng.uniform(-745, 709, 1000), rng.normal(size=1000)]),
        (log, mpmath.log, np.r_[np.exp(rng.uniform(-744, 709, 1000)), rng.uniform(0.5, 2, 1000)]),
        (log1p, mpmath.log1p, np.r_[np.exp(rng.uniform(-700, 700, 1000)), rng.uniform(-1, 1, 1000)]),
    ],
)
def test_within_two_units_in_the_last_place(ours, exact, points):
    with mpmath.workdps(40):
        for x in points:
            truth = exact(mpmath.mpf(x))
            assert abs(ours(x) - truth) <= 2 * np.spacing(abs(float(truth))), x


@pytest.mark.parametrize(("ours", "theirs"), [(exp, np.exp), (log, np.log), (log1p, np.log1p)])
def test_special_values_agree_with_numpy(ours, theirs):
    with np.errstate(all="ignore"):
        np.testing.assert_allclose([ours(x) for x in SPECIAL], theirs(SPECIAL), rtol=1e-15)
