import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import crossentropy as ce

DIE = np.arange(1.0, 7)


def test_without_constraints_it_is_uniform():
    for arguments in ((DIE,), (DIE, []), (np.empty((6, 0)), []), (DIE, 3.5), (np.full(6, 0.1 + 0.2), 0.3)):
        assert ce.max_entropy(*arguments) == pytest.approx(np.full(6, 1 / 6))


def test_a_mean_and_a_variance_give_a_gaussian_in_any_layout():
    x = np.linspace(-12, 12, 241)
    expected, named = ce.normalize(np.exp(-((x - 1) ** 2) / 2)), {"square": x * x, "x": x}
    for arguments in (
        (np.c_[x, x * x], [1, 2]),
        ([x, x * x], [1, 2]),
        (named, {"x": 1, "square": 2}),
        (pd.DataFrame(named), [2, 1]),
        (np.c_[x, x * x, 3 * x + 1e3], [1, 2, 1003]),
    ):
        assert ce.max_entropy(*arguments) == pytest.approx(expected, rel=1e-8, abs=0)


def test_unit_and_offset_do_not_matter():
    for scale, offset in ((1e-100, 0), (1e100, 0), (1, 1e10)):
        assert ce.max_entropy(DIE * scale + offset, 4.5 * scale + offset) == pytest.approx(
            ce.max_entropy(DIE, 4.5)
        )


def test_means_on_the_boundary():
    assert ce.max_entropy(DIE, 6).tolist() == [0, 0, 0, 0, 0, 1]
    assert ce.max_entropy(np.c_[DIE, DIE**2], [2.5, 6.5]) == pytest.approx([0, 0.5, 0.5, 0, 0, 0], abs=1e-9)
    assert ce.max_entropy([0, 1], 1e-20)[1] == pytest.approx(1e-20, rel=1e-9, abs=0)


@given(st.integers(2, 30), st.integers(1, 6), st.sampled_from([1, 0.1, 0.01]), st.integers(0, 9999))
def test_no_distribution_with_the_same_means_is_flatter(outcomes, count, concentration, seed):
    generator = np.random.default_rng(seed)
    features = generator.normal(size=(outcomes, count)).round(seed % 3)
    p = generator.dirichlet(np.full(outcomes, concentration))
    flattest = ce.max_entropy(features, p @ features)
    assert flattest @ features == pytest.approx(p @ features, abs=1e-8)
    assert ce.entropy(flattest) >= ce.entropy(p) - 1e-7


@pytest.mark.parametrize(
    ("features", "means", "message"),
    [
        (DIE, 6 + 1e-9, "No distribution.*from 1 to 6"),
        (np.c_[DIE, DIE**2], [3.5, 12], "No distribution"),
        (np.c_[DIE, DIE**2], [2.5, 6.499999], "No distribution"),
        (np.c_[DIE, 2 * DIE], [3, 7], "No distribution"),
        (np.c_[DIE, -DIE], [6, -1], "No distribution"),
        (np.c_[DIE, DIE], [1, 2, 3], "2 features, but 3 means"),
        ({"a": DIE}, {"b": 3}, "'b'"),
        (DIE, np.nan, "finite"),
        ([], None, "each outcome"),
    ],
)
def test_impossible_and_bad_input_is_named(features, means, message):
    with pytest.raises(ce.InputError, match=message):
        ce.max_entropy(features, means)
