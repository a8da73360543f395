import numpy as np
import pytest

from crossentropy import InputError, Remark
from crossentropy.estimate import kl_divergence


@pytest.mark.parametrize(
    ("mean", "deviation", "columns", "digits"),
    [(0, 1, 1, 12), (1, 1, 1, 12), (0, 2, 1, 12), (1, 1, 1, 1), (0.5, 1, 3, 12)],
)
def test_gaussians(mean, deviation, columns, digits):
    rng = np.random.default_rng(0)
    x, y = rng.normal(size=(6000, columns)), rng.normal(mean, deviation, (9000, columns))
    truth = columns * (np.log(deviation) + (1 + mean**2) / (2 * deviation**2) - 0.5)
    assert kl_divergence(x.round(digits), y.round(digits)) == pytest.approx(truth, abs=0.05)


def test_counting_takes_out_the_bias_of_many_levels():
    x, y = np.random.default_rng(0).integers(200, size=(2, 3000)).astype(str)
    assert kl_divergence(x, y) < 0.02 < 0.05 < kl_divergence(x, y, method="plugin")


def test_levels_and_columns_are_matched_by_name():
    x, y = {"a": ["u", "v"] * 50, "b": [1, 1] * 50}, {"b": [1.0] * 200, "a": ["v", "a", "u", "a"] * 50}
    assert kl_divergence(x, y, method="plugin", base=2) == pytest.approx(1)


def test_what_y_never_has_is_reported():
    with pytest.warns(Remark, match="is infinite"):
        assert kl_divergence(["a", None], ["a"], method="plugin") == np.inf
    x = np.random.default_rng(0).normal(size=500)
    with pytest.warns(Remark, match="almost no rows"):
        assert 3 < kl_divergence(x, x + 100) < np.log(500)


@pytest.mark.parametrize(
    ("x", "y", "message"),
    [
        (["a"], [1], "one is text"),
        ([[1, 2]], [1], "2 columns"),
        ({"a": [1], "b": [1]}, {"a": [1], "c": [1]}, "column 'b'"),
        ([1], [], "y is empty"),
    ],
)
def test_bad_input(x, y, message):
    with pytest.raises(InputError, match=message):
        kl_divergence(x, y)


def test_numbered_labels_diverge_as_text_does():
    rng = np.random.default_rng(0)
    x, y = (rng.choice(200, 2000, p=shares) for shares in rng.dirichlet(np.full(200, 2), 2))
    with pytest.warns(Remark, match="never has"):
        assert kl_divergence(x, y) == pytest.approx(kl_divergence(x.astype(str), y.astype(str)))


def test_copied_rows_make_no_divergence():
    x, y = np.random.default_rng(0).normal(size=(2, 300)).repeat(4, axis=1)
    with pytest.warns(Remark, match="copies"):
        assert kl_divergence(x, y) < 0.04
