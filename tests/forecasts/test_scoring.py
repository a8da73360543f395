import math
import pickle
from dataclasses import replace
from itertools import pairwise

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import expit, logit, softmax, xlogy
from sklearn.isotonic import IsotonicRegression

import crossentropy as ce
from crossentropy.core.blocks import Held
from crossentropy.core.spilled import Keeper
from crossentropy.forecasts import loss, score_logits
from crossentropy.tables.sources import tabulate

FIGURES = ("log_loss", "interval", "skill", "brier", "uncertainty", "discrimination", "miscalibration")


def calibrated(rows, seed=0):
    generator = np.random.default_rng(seed)
    p = expit(1.5 * generator.normal(size=rows))
    return (generator.random(rows) < p).astype(int), p


def several(rows, classes, seed=0):
    generator = np.random.default_rng(seed)
    p = softmax(generator.normal(size=(rows, classes)), axis=1)
    return (generator.random((rows, 1)) > p.cumsum(axis=1)[:, :-1]).sum(axis=1), p


def assert_same(left, right, names=FIGURES):
    for name in names:
        assert getattr(left, name) == pytest.approx(getattr(right, name), rel=1e-10), name


@pytest.mark.parametrize("rows", [40, 5000, 300_000])
@pytest.mark.parametrize("kind", ["plain", "ties", "weights", "soft"])
def test_the_split_matches_scikit_learns_isotonic_fit(rows, kind):
    y, p = calibrated(rows)
    p = np.clip(p.round(1), 0.05, 0.95) if kind == "ties" else p
    y = (y + calibrated(rows, 1)[0]) / 2 if kind == "soft" else y
    w = np.random.default_rng(2).random(rows) if kind == "weights" else None
    q = IsotonicRegression().fit_transform(p, y, sample_weight=w)
    own, best, base = (
        -np.average(xlogy(y, each) + xlogy(1 - y, 1 - each), weights=w)
        for each in (p, q, np.average(y, weights=w))
    )
    result = ce.score(y, p, sample_weight=w)
    assert (result.log_loss, result.uncertainty) == pytest.approx((own, base))
    assert (result.discrimination, result.miscalibration) == pytest.approx((base - best, own - best))
    assert result.skill == pytest.approx(1 - own / base)
    assert result.brier == pytest.approx(np.average((p - y) ** 2, weights=w))
    (curve,) = result.reliability
    assert curve.share.sum() == pytest.approx(1)
    assert curve.observed @ curve.share == pytest.approx(np.average(y, weights=w))
    if rows == 40:
        assert curve.observed[np.searchsorted(curve.forecast, p)] == pytest.approx(q)


@given(st.integers(2, 5), st.integers(1, 30), st.integers(0, 999), st.booleans())
def test_the_parts_add_up_for_any_classes_in_any_order(classes, rows, seed, soft):
    generator = np.random.default_rng(seed)
    p = (generator.multinomial(10 - classes, np.full(classes, 1 / classes), rows) + 1) / 10
    y = (
        generator.dirichlet(np.ones(classes), rows)
        if soft
        else np.eye(classes)[generator.integers(classes, size=rows)]
    )
    result, order = ce.score(y, p), generator.permutation(classes)
    assert result.log_loss == pytest.approx(
        result.uncertainty - result.discrimination + result.miscalibration
    )
    assert result.uncertainty == pytest.approx(ce.entropy(y.mean(axis=0)))
    assert result.brier == pytest.approx(((p - y) ** 2).sum() / rows / (2 if classes == 2 else 1))
    assert min(result.discrimination, result.miscalibration) >= 0
    assert_same(result, ce.score(y[:, order], p[:, order]))
    if not soft:
        assert_same(result, ce.score(y.argmax(axis=1), p))


def test_a_class_that_is_never_forecast_changes_no_part():
    y, p = calibrated(200)
    assert_same(ce.score(y, p), ce.score(y, np.c_[1 - p, p, 0 * p]), set(FIGURES) - {"brier"})


def test_the_base_rate_has_neither_skill_nor_fault():
    result = ce.score([1, 0, 0, 0], [0.25] * 4)
    assert (result.skill, result.discrimination, result.miscalibration) == pytest.approx((0, 0, 0), abs=1e-15)
    assert result.calibration_p_value == 1


def test_impossible_outcomes_are_listed_and_clipping_is_echoed():
    y, p = [1, 0, 1, 0], [0.0, 0.2, 0.9, 1.0]
    result = ce.score(y, p)
    assert (result.log_loss, result.miscalibration, result.impossible_rows) == (math.inf, math.inf, [0, 3])
    assert result.brier == pytest.approx(2.05 / 4)
    assert math.isfinite(result.discrimination)
    assert "row 0, row 3" in result.verdict
    clipped = ce.score(y, p, clip=0.01)
    assert (clipped.clip, clipped.impossible_rows) == (0.01, [])
    assert_same(clipped, ce.score(y, np.clip(p, 0.01, 0.99)))


@pytest.mark.parametrize(
    ("y", "p"), [([1], [0.5]), ([1, 1], [1.0, 1.0]), ([0, 0], [0.0, 1.0]), ([0.5], [0.5])]
)
def test_degenerate_tables_give_no_nan(y, p):
    result = ce.score(y, p)
    assert "nan" not in repr(result.to_dict()) + result.verdict


def test_whole_weights_are_counts_and_others_are_relative():
    (y, p), counts = calibrated(60), np.arange(60) % 4
    repeated, counted = ce.score(y.repeat(counts), p.repeat(counts)), ce.score(y, p, sample_weight=counts)
    assert_same(counted, repeated, (*FIGURES, "chance_miscalibration"))
    equal = ce.score(y, p, sample_weight=np.full(60, 1 / 60))
    assert_same(equal, ce.score(y, p), (*FIGURES, "chance_miscalibration"))
    assert (counted.weight_kind, equal.weight_kind) == ("counts", "relative")


def test_units_and_logits():
    y, p = calibrated(60)
    nats, bits = ce.score(y, p), ce.score(y, logit(p), logits=True, base=2)
    for name in (*FIGURES, "chance_miscalibration"):
        factor = 1 if name in ("skill", "brier") else math.log(2)
        assert np.multiply(getattr(bits, name), factor) == pytest.approx(getattr(nats, name))
    assert (bits.unit, bits.calibration_p_value) == ("bits", nats.calibration_p_value)
    assert pickle.loads(pickle.dumps(bits)).to_dict() == bits.to_dict()


@pytest.mark.parametrize("draw", [calibrated, lambda rows, seed: several(rows, 3, seed)])
def test_noise_is_not_called_a_fault(draw):
    scores = [ce.score(*draw(50, seed)) for seed in range(150)]
    chance = np.mean([each.chance_miscalibration for each in scores])
    assert np.mean([each.miscalibration for each in scores]) == pytest.approx(chance, rel=0.08)
    assert np.mean([each.calibration_p_value <= 0.05 for each in scores]) <= 0.1


def test_a_real_fault_is_found_and_leaves_the_band():
    y, p = calibrated(20_000)
    sound, timid = ce.score(y, p), ce.score(y, expit(0.8 * logit(p)))
    assert "no more than chance" in sound.verdict
    assert "is more than chance" in timid.verdict
    inside = [
        curve.share @ ((curve.band[0] <= curve.observed) & (curve.observed <= curve.band[1]))
        for curve in (*sound.reliability, *timid.reliability)
    ]
    assert inside[0] > 0.85 > 0.6 > inside[1]


def test_the_interval_covers():
    truth = ce.binary_entropy(calibrated(500_000)[1]).mean()
    intervals = [ce.score(*calibrated(50, seed)).interval for seed in range(600)]
    assert 0.92 < np.mean([lower <= truth <= upper for lower, upper in intervals]) < 0.98


def test_blocks_of_logits_score_the_same():
    y, p = several(90, 4)
    weights, z = np.arange(90) % 3.0, np.log(p)
    z[0] = np.nan
    parts = [Held(np.split(each, [0, 40, 40])) for each in (y[:, None] * 1.0, z, weights)]
    _, result = score_logits(*parts, classes="abcd")
    assert_same(result, ce.score(y, p, sample_weight=weights))
    assert [curve.label for curve in result.reliability] == list("abcd")


@pytest.fixture
def on_disk(monkeypatch):
    """Makes every table stream from disk, in uneven blocks of which one is empty."""

    def spilled(table):
        (whole,), keeper, cuts = table.blocks, Keeper(0), [0, 7, 7, table.rows // 2, table.rows]
        blocks = [type(whole)(whole.numbers[a:b], whole.codes[a:b], a) for a, b in pairwise(cuts)]
        return replace(table, blocks=keeper.blocks([keeper.keep(block, 1) for block in blocks]))

    return lambda: monkeypatch.setattr(loss, "tabulate", lambda named: [*map(spilled, tabulate(named))])


def test_a_small_streamed_table_is_exact(on_disk):
    y, p = several(3000, 3)
    order = np.argsort(y)
    y, p, weights = np.array(list("abc"))[y[order]], p[order], np.arange(3000) % 3
    p[2000] = 1, 0, 0
    options = {"classes": list("abc"), "sample_weight": weights}
    held = ce.score(y, p, **options)
    on_disk()
    streamed = ce.score(y, p, **options)
    assert_same(streamed, held)
    assert (streamed.impossible_rows, streamed.approximation) == ([2000], 0)


def test_streamed_logits_keep_their_order_near_1(on_disk):
    y, p = calibrated(3000)
    z = np.where(p > 0.9, np.inf, 60 * logit(p))
    held = ce.score(y, z, logits=True)
    on_disk()
    streamed = ce.score(y, z, logits=True)
    assert (streamed.discrimination, streamed.approximation) == pytest.approx((held.discrimination, 0))
    assert streamed.reliability[0].forecast.max() == 1


@pytest.mark.parametrize("spread", [1, 1e-6])
def test_a_large_streamed_table_keeps_within_its_bound(on_disk, spread):
    y, p = calibrated(150_000)
    p = 0.5 + spread * (p - 0.5)
    held = ce.score(y, p)
    on_disk()
    streamed = ce.score(y, p)
    assert_same(streamed, held, ("log_loss", "interval", "brier", "uncertainty"))
    assert ce.log_loss(y, p) == pytest.approx(held.log_loss)
    assert -1e-12 < held.discrimination - streamed.discrimination <= streamed.approximation < 1e-3
    assert streamed.chance_miscalibration == pytest.approx(held.chance_miscalibration, abs=3e-5)


def test_lazy_frames_are_scored():
    y, p = calibrated(500)
    frame = pl.LazyFrame({"y": y, "p": p})
    assert_same(ce.score(frame.select("y"), frame.select("p")), ce.score(y, p))
    result = ce.compare(frame.select("y"), frame.select("p", q=pl.col("p") / 2))
    assert result.ranking == ["p", "q"]


@pytest.mark.parametrize("weights", [None, np.arange(200) % 3])
def test_overconfident_forecasts_keep_their_order_near_1(weights):
    generator = np.random.default_rng(0)
    z = generator.normal(size=200)
    y, expected = generator.random(200) < expit(z), []
    for p, logits in [
        (z, True),
        (60 * z, True),
        (np.c_[-z, z] * 30, True),
        (expit(np.c_[-z, z] * 60), False),
    ]:
        result = ce.score(y, p, logits=logits, sample_weight=weights)
        (curve,) = result.reliability
        assert (np.diff(curve.forecast) >= 0).all()
        assert curve.forecast[-1] <= 1
        expected.append(result.discrimination)
    assert expected == pytest.approx([expected[0]] * 4, rel=1e-12)
