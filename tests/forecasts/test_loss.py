import math

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy.special import expit, log_softmax, logit, softmax, xlogy
from sklearn import metrics

import crossentropy as ce


def test_agrees_with_scikit_learn():
    generator = np.random.default_rng(0)
    weights = generator.random(300)
    for classes in (2, 3, 17):
        y, p = np.arange(300) % classes, generator.dirichlet(np.ones(classes), 300)
        for w in (None, weights, np.ceil(weights * 4)):
            expected = metrics.log_loss(y, p, sample_weight=w)
            assert ce.log_loss(y, p, sample_weight=w) == pytest.approx(expected, rel=1e-13)
            assert ce.log_loss(y, np.log(p), sample_weight=w, logits=True) == pytest.approx(
                expected, rel=1e-13
            )


def test_outcomes_of_one_class_are_scored():
    assert ce.log_loss([1, 1], [0.9, 0.8]) == pytest.approx(0.164252, abs=1e-6)
    assert ce.log_loss([2], [[0.25, 0.25, 0.5]], base=2) == 1


@pytest.mark.parametrize("dtype", [np.float16, np.float32, np.float64, np.int64])
def test_an_impossible_outcome_is_infinite_and_named(dtype):
    with pytest.warns(ce.Remark, match=r"probability 0 in row 0\.$"):
        assert ce.log_loss([1, 0], np.zeros(2, dtype)) == math.inf


def test_a_row_without_weight_does_not_count():
    assert ce.log_loss([1, 1, 7], [0, 0.5, np.nan], sample_weight=[0, 1, 0], base=2) == 1


def test_clipping_happens_on_request():
    assert ce.log_loss([1, 0], [0.0, 0.0], clip=0.01) == pytest.approx(-math.log(0.01 * 0.99) / 2)
    assert ce.log_loss([0], [1.0], clip=1e-30) == pytest.approx(-math.log(1e-30))
    assert ce.log_loss([0], [np.inf], logits=True, clip=1e-30) == pytest.approx(-math.log(1e-30))
    assert ce.log_loss([0], [[0, 0, 1]], clip=0.1) == pytest.approx(-math.log(0.1 / 1.1))
    with pytest.raises(ce.InputError, match=r"holds 1\.5"):
        ce.log_loss([1], [1.5], clip=0.1)


def test_logits_of_any_size_give_no_nan():
    inf = math.inf
    assert ce.log_loss([1, 0], [inf, -inf], logits=True) == 0
    assert ce.log_loss([1, 0], [[0, inf], [1e308, -1e308]], logits=True) == 0
    assert ce.log_loss([2], [[0, -inf, inf]], logits=True) == 0
    assert ce.log_loss([0], [[inf, inf]], logits=True, base=2) == 1
    assert ce.log_loss([0], [1e5], logits=True) == 1e5


def test_tiny_losses_keep_their_digits():
    assert ce.log_loss([0], [1e-20]) == pytest.approx(1e-20, rel=1e-14, abs=0)
    assert ce.log_loss(np.zeros(2**16, int), np.full(2**16, 1e-20)) == pytest.approx(1e-20, rel=1e-12, abs=0)
    assert ce.log_loss([0, 1], [[1.0, 1e-20], [1e-20, 1.0]]) == pytest.approx(1e-20, rel=1e-14, abs=0)
    assert ce.log_loss([0], [[1e-20, 1.0]]) == pytest.approx(20 * math.log(10))


def test_soft_outcomes_score_a_cross_entropy():
    y, p = np.array([0.1, 0.4, 0.5, 1.0]), np.array([0.2, 0.3, 0.5, 1.0])
    expected = -np.mean(xlogy(y, p) + xlogy(1 - y, 1 - p))
    for outcomes in (y, np.c_[1 - y, y]):
        assert ce.log_loss(outcomes, p) == pytest.approx(expected)
        assert ce.log_loss(outcomes, np.c_[1 - p, p]) == pytest.approx(expected)
    shares, z = np.array([[0.2, 0.8, 0.0], [0.3, 0.3, 0.4]]), np.array([[0, 1, -np.inf], [1, 2, 3]])
    expected = -xlogy(shares, softmax(z, axis=1)).sum() / 2
    assert ce.log_loss(shares, z, logits=True) == pytest.approx(expected)
    assert ce.log_loss(shares, softmax(z, axis=1)) == pytest.approx(expected)


def test_rounded_rows_are_renormalised():
    assert ce.log_loss([0], [[0.33, 0.33, 0.33]]) == pytest.approx(math.log(3))
    assert ce.log_loss([0], [[0.51, 0.51]]) == pytest.approx(math.log(2))


def test_rows_without_an_outcome_are_counted():
    for y, options in (
        ([1, None, 1], {}),
        (pl.Series([True, None, True]), {}),
        (["a", None, "a"], {"positive": "a"}),
    ):
        with pytest.warns(ce.Remark, match="1 row without an outcome"):
            assert ce.log_loss(y, [0.5, np.nan, 0.5], base=2, **options) == 1


@pytest.mark.parametrize(
    ("y", "p", "options", "message"),
    [
        ([0, 1], [0.5, 65], {}, r"row 1 of p holds 65.*percentages"),
        ([0, 1], [0.5, -0.1], {}, r"-0\.1"),
        ([0, 1], [0.5, np.nan], {}, "row 1 of p holds a missing"),
        ([0, 1], [0.5, np.nan], {"logits": True}, "row 1 of p is missing"),
        ([0], [[0.3, 0.3]], {}, r"is 0\.6"),
        ([0], [[0.6, 0.6, -0.2]], {}, r"-0\.2"),
        ([0, 2], [0.5, 0.5], {}, "Row 1 of y is 2.*positive="),
        ([-1, 1], [0.5, 0.5], {"logits": True}, "Row 0 of y is -1.*positive="),
        ([3], [[1, 2, 3]], {"logits": True}, "0 to 2.*classes="),
        ([0.5], [[0.2, 0.3, 0.5]], {}, r"is 0\.5"),
        ([0, 1], [0.5], {}, "2 rows"),
        ([], [], {}, "no rows"),
        ([None], [0.5], {}, "nothing to score"),
        ([0.5], ["a"], {}, "outcomes come first"),
        ([1], [0.5], {"clip": 0.5}, "clip"),
        ([1], [0.5], {"base": 1}, "base"),
        ([1], [0.5], {"sample_weight": [-1]}, "weight"),
    ],
)
def test_bad_input_is_named(y, p, options, message):
    with pytest.raises(ce.InputError, match=message):
        ce.log_loss(y, p, **options)


@pytest.fixture(scope="module")
def large():
    generator = np.random.default_rng(1)
    p = expit(2 * generator.normal(size=600_000)).astype(np.float32).astype(np.float64)
    return (generator.random(len(p)) < p).astype(np.int64), p


def test_large_inputs_depend_on_the_values_alone(large, monkeypatch):
    y, p = large
    loss = ce.log_loss(y, p)
    assert loss == pytest.approx(-np.mean(np.log(np.where(y, p, 1 - p))), rel=1e-13)
    for outcomes in (y.astype(bool), y.astype(np.int8), pd.Series(y)):
        assert ce.log_loss(outcomes, p) == pytest.approx(loss, rel=1e-14)
    assert ce.log_loss(y, p.astype(np.float32)) == pytest.approx(loss, rel=1e-14)
    monkeypatch.setenv("CROSSENTROPY_THREADS", "1")
    assert ce.log_loss(y, p) == loss


@pytest.mark.parametrize("logits", [False, True])
@pytest.mark.parametrize("clip", [None, 0.01])
def test_large_inputs_with_logits_and_clipping_lose_what_their_rows_do(large, logits, clip):
    y, p = large
    given = logit(p) if logits else p.copy()
    expected = -np.log(np.clip(np.where(y, p, 1 - p), clip or 0, 1 - (clip or 0))).mean()
    assert ce.log_loss(y, given, logits=logits, clip=clip) == pytest.approx(expected, rel=1e-12)
    given[300_000] = np.nan
    with pytest.raises(ce.InputError, match="row 300000"):
        ce.log_loss(y, given, logits=logits, clip=clip)


def test_faults_deep_in_a_large_input_are_found(large):
    y, p = (each.copy() for each in large)
    p[500_001] = 1 - y[500_001]
    with pytest.warns(ce.Remark, match="row 500001"):
        assert ce.log_loss(y, p) == math.inf
    y[400_000], p[400_000] = 1, 1.01
    with pytest.raises(ce.InputError, match="row 400000"):
        ce.log_loss(y, p)
    y[300_000] = 2
    with pytest.raises(ce.InputError, match="Row 300000"):
        ce.log_loss(y, p)


@pytest.mark.parametrize(("scale", "shift"), [(1, 0), (1, 1e4), (1, -1e4), (300, 0)])
def test_wide_logits_match_scipy(scale, shift):
    generator = np.random.default_rng(2)
    y, z = generator.integers(100, size=500), generator.normal(shift, scale, (500, 100))
    z[0, y[0] - 1] = -np.inf
    for weights in (None, generator.random(500), generator.integers(3, size=500)):
        expected = np.average(-log_softmax(z, axis=1)[np.arange(500), y], weights=weights)
        assert ce.log_loss(y, z, logits=True, sample_weight=weights) == pytest.approx(expected, rel=1e-13)
    z[9, y[9]] = np.nan
    with pytest.raises(ce.InputError, match="row 9"):
        ce.log_loss(y, z, logits=True)
    y[7] = 100
    with pytest.raises(ce.InputError, match="Row 7"):
        ce.log_loss(y, z, logits=True)
