import numpy as np
import pytest
from statsmodels.stats.multitest import multipletests

from crossentropy.core.multiplicity import holm


@pytest.mark.parametrize("tests", [1, 2, 50])
def test_holm_is_that_of_statsmodels_with_ties_too(tests):
    p_values = (np.random.default_rng(tests).random(tests) ** 4).round(3)
    assert holm(p_values) == pytest.approx(multipletests(p_values, method="holm")[1])
