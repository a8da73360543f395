import math

import numpy as np
import pandas as pd
import polars as pl
import pytest
import statsmodels.api as sm
from scipy import stats
from scipy.signal import lfilter
from scipy.special import expit
from statsmodels.stats.multitest import multipletests

import crossentropy as ce


def rivals(rows, noises, seed=0):
    generator = np.random.default_rng(seed)
    truth = 1.5 * generator.normal(size=rows)
    forecasts = {name: expit(truth + noise * generator.normal(size=rows)) for name, noise in noises.items()}
    return (generator.random(rows) < expit(truth)).astype(int), forecasts


def losses(y, p):
    return -np.log(np.where(y, p, 1 - p))


def test_independent_rows_get_paired_t_tests_with_holms_correction():
    y, forecasts = rivals(200, {"a": 0.2, "b": 0.6, "c": 1.0, "d": 0.3})
    pairs = ce.compare(y, forecasts).pairs
    assert [pair.first + pair.second for pair in pairs] == ["ab", "ac", "ad", "bc", "bd", "cd"]
    for pair in pairs:
        first, second = losses(y, forecasts[pair.first]), losses(y, forecasts[pair.second])
        test = stats.ttest_rel(first, second)
        assert pair.difference == pytest.approx(np.mean(first - second))
        assert (pair.raw_p_value, *pair.interval) == pytest.approx((test.pvalue, *test.confidence_interval()))
    holm = multipletests([pair.raw_p_value for pair in pairs], method="holm")[1]
    assert [pair.p_value for pair in pairs] == pytest.approx(holm)


@pytest.mark.parametrize(("rows", "lags", "used"), [(92, None, 5), (1000, 10, 10), (92, 0, 0), (92, 9, 9)])
def test_ordered_rows_get_the_diebold_mariano_test(rows, lags, used):
    y, forecasts = rivals(rows, {"a": 0.5, "b": 0.7})
    (pair,) = ce.compare(y, forecasts, ordered=True, lags=lags).pairs
    model = sm.OLS(losses(y, forecasts["a"]) - losses(y, forecasts["b"]), np.ones(rows))
    fit = model.fit(cov_type="HAC", cov_kwds={"maxlags": used, "use_correction": True}, use_t=True)
    assert (pair.lags, pair.p_value, *pair.interval) == pytest.approx(
        (used, *fit.pvalues, *fit.conf_int()[0])
    )


def test_errors_that_linger_get_more_lags_and_raise_no_more_alarms():
    generator, pairs = np.random.default_rng(0), []
    for _ in range(500):
        truth, a, b = lfilter([0.2], [1, -0.98], generator.normal(size=(3, 1100)))[:, 100:]
        y = generator.random(1000) < expit(truth)
        pairs += ce.compare(y, {"a": expit(truth + a), "b": expit(truth + b)}, ordered=True).pairs
    assert np.median([pair.lags for pair in pairs]) >= 40
    assert 0.025 < np.mean([pair.p_value <= 0.05 for pair in pairs]) < 0.09


@pytest.mark.parametrize("ordered", [False, True])
def test_forecasts_with_gaps_meet_on_the_rows_that_they_share(ordered):
    y, forecasts = rivals(100, {"a": 0.2, "b": 1.0})
    shared = ce.compare(y[10:80], {name: p[10:80] for name, p in forecasts.items()}, ordered).pairs[0]
    forecasts["a"][:10], forecasts["b"][80:] = np.nan, np.nan
    forecasts["a"][90] = 1 - y[90]
    result = ce.compare(y, forecasts, ordered)
    (pair,) = result.pairs
    assert (pair.rows, pair.measure) == (70, "log_loss")
    assert (pair.difference, pair.p_value) == pytest.approx((shared.difference, shared.p_value))
    assert [(own.rows, own.gaps) for own in result.scores.values()] == [(90, 10), (80, 20)]
    assert result.ranking == ["a", "b"]
    assert "70 rows" in result.verdict


def test_an_infinite_loss_is_compared_by_brier_scores():
    y, forecasts = rivals(100, {"a": 0.2, "b": 1.0})
    forecasts["b"][3] = 1 - y[3]
    result = ce.compare(y, forecasts, base=2)
    (pair,) = result.pairs
    assert pair.measure == "brier"
    assert pair.difference == pytest.approx(result.scores["a"].brier - result.scores["b"].brier)
    assert "infinite" in result.verdict
    assert ce.compare(y, forecasts, clip=1e-3).pairs[0].measure == "log_loss"


def test_weights_frames_and_units():
    (y, forecasts), counts = rivals(40, {"a": 0.2, "b": 1.0}), np.arange(40) % 3
    (repeated,) = ce.compare(
        y.repeat(counts), {name: p.repeat(counts) for name, p in forecasts.items()}
    ).pairs
    for frame in (pd.DataFrame(forecasts), pl.DataFrame(forecasts), pl.DataFrame(forecasts).to_arrow()):
        (pair,) = ce.compare(y, frame, sample_weight=counts, base=2).pairs
        assert pair.p_value == pytest.approx(repeated.p_value)
        assert np.multiply(pair.interval, math.log(2)) == pytest.approx(repeated.interval)


def test_the_verdict_says_how_sure_it_is():
    sure = ce.compare(*rivals(3000, {"wild": 2.0, "calm": 0.1})).verdict
    assert sure.startswith("calm is better than wild by")
    assert "could be chance" in ce.compare(*rivals(30, {"a": 0.5, "b": 0.5})).verdict
    assert "the same" in ce.compare([0, 1], {"a": [0.2, 0.6], "b": [0.2, 0.6]}).verdict
    assert "share no rows" in ce.compare([0, 1], {"a": [0.2, None], "b": [None, 0.6]}).verdict
    assert ce.compare([1], {"a": [0.2], "b": [0.6]}).pairs[0].p_value == 1


def test_neither_rounding_nor_a_lack_of_spread_is_evidence():
    assert ce.compare([0] * 50, {"a": [0.1] * 50, "b": [[0.9, 0.1 + 1e-16]] * 50}).pairs[0].p_value == 1
    assert ce.compare([0] * 3, {"a": [0.1] * 3, "b": [0.2] * 3}).pairs[0].p_value == 0.25


def test_true_nulls_are_rejected_one_time_in_twenty():
    pairs = [ce.compare(*rivals(60, {"a": 1, "b": 1}, seed)).pairs[0] for seed in range(500)]
    assert 0.025 < np.mean([pair.p_value <= 0.05 for pair in pairs]) < 0.075


@pytest.mark.parametrize(
    ("forecasts", "options", "message"),
    [
        ([[0.5] * 3], {}, "a name"),
        ({}, {}, "a name"),
        ({"a": [0.5] * 3, "b": [0.5, 2, 0.5]}, {"positive": 1}, "row 1 of forecast 'b'"),
        ({"a": [0.5] * 3, "b": [None] * 3}, {"positive": 1}, "a value in forecast 'b'"),
        ({"a": [0.5] * 3, "b": np.full((3, 3), 1 / 3)}, {"positive": 1}, "different questions"),
        ({"a": [[0.5, 0.5, np.nan]] * 3}, {}, "missing"),
        ({"a": [0.5] * 3}, {"lags": 2}, "ordered=True"),
    ],
)
def test_bad_input_is_named(forecasts, options, message):
    with pytest.raises(ce.InputError, match=message):
        ce.compare([0, 1, 2], forecasts, **options)
