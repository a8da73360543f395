"""Each kind of step reaches the optimum, judged by NumPy's gradient from a full design matrix."""

import tracemalloc

import numpy as np
import polars as pl
import pytest
from scipy import sparse, special
from sklearn.datasets import load_breast_cancer

import crossentropy as ce
from tests.problems import EIGHT_X, EIGHT_Y, numeric


def distance_from_optimum(model, X, y, scale=None, weights=1.0):
    """The largest violation of the optimality conditions, per row."""
    scale = X.std(axis=0) if scale is None else scale
    logits = X @ model.coef_.T + model.intercept_
    p = special.expit(logits) if logits.shape[1] == 1 else special.softmax(logits, axis=1)
    slopes = (p - (y[:, None] == model.classes_)[:, -p.shape[1] :]) * np.reshape(weights, (-1, 1))
    w, lasso = model.coef_ * scale, model.alpha_ * model.l1_ratio
    gradient = slopes.T @ (X - X.mean(axis=0)) / scale + (model.alpha_ - lasso) * w
    violation = np.where(w == 0, np.maximum(np.abs(gradient) - lasso, 0), gradient + lasso * np.sign(w))
    return max(np.abs(violation).max(), np.abs(slopes.sum(axis=0)).max()) / len(y)


@pytest.mark.parametrize("classes", [2, 4])
@pytest.mark.parametrize("shape", [(300, 6), (60_000, 8), (150, 1300)], ids=["small", "sampled", "wide"])
@pytest.mark.parametrize("penalty", [("auto", 0.0), (3.0, 0.0), (8.0, 1.0), (8.0, 0.5)])
def test_the_optimum_is_reached_on_unscaled_sorted_data(classes, shape, penalty):
    X, y = numeric(*shape, classes)
    X, y = (X[np.argsort(y)] + 5) * np.logspace(-3, 3, shape[1]), np.sort(y)
    assert distance_from_optimum(ce.LogisticRegression(*penalty).fit(X, y), X, y) < 5e-6


@pytest.mark.parametrize("alpha", ["auto", 1e-3])
def test_raw_breast_cancer_data(alpha):
    X, y = load_breast_cancer(return_X_y=True)
    assert distance_from_optimum(ce.LogisticRegression(alpha).fit(X, y), X, y) < 1e-7


@pytest.mark.parametrize("l1_ratio", [0.0, 1.0])
@pytest.mark.parametrize(("rows", "levels"), [(60_000, 40), (3000, 500)])
def test_rare_levels_and_a_rare_class(rows, levels, l1_ratio):
    rng = np.random.default_rng(0)
    codes, x = (rng.random(rows) ** 0.3 * levels).astype(int), rng.normal(size=rows)
    y = (x + rng.normal(size=levels)[codes] + rng.logistic(size=rows) > 5).astype(int)
    model = ce.LogisticRegression(0.5, l1_ratio, categorical=["c"]).fit({"x": x, "c": codes}, y)
    full = np.column_stack([x, codes[:, None] == np.unique(codes)])
    assert distance_from_optimum(model, full, y, np.r_[x.std(), np.ones(full.shape[1] - 1)]) < 1e-6


@pytest.mark.parametrize("alpha", [0, "auto"])
@pytest.mark.parametrize(
    "x",
    [
        EIGHT_X * 86400 + 1.7e9,
        (EIGHT_X + 2000).astype(np.float32),
        EIGHT_X / 1000,
        EIGHT_X * 1e-200,
        EIGHT_X.astype("u1"),
    ],
    ids=["unix times", "float32 years", "thousandths", "tiny", "bytes"],
)
def test_units_and_offsets_do_not_matter(x, alpha):
    expected = ce.LogisticRegression(alpha).fit(EIGHT_X, EIGHT_Y).predict_proba(EIGHT_X)
    np.testing.assert_allclose(
        ce.LogisticRegression(alpha).fit(x, EIGHT_Y).predict_proba(x), expected, atol=1e-9
    )
    assert expected[0, 1] == pytest.approx(0.111126, abs=1e-6) if alpha == 0 else expected[-1, 1] > 0.7


@pytest.mark.parametrize("shape", [(40_000, 30), (100, 400)])
def test_layout_and_threads_do_not_matter(shape, monkeypatch):
    X, y = numeric(*shape)
    X = X * (np.abs(X) > 1)
    expected = ce.LogisticRegression().fit(X, y).predict_proba(X)
    forms = np.asfortranarray(X), np.repeat(X, 2, axis=1)[:, ::2], np.hstack([X, X])[:, : shape[1]]
    for form in *forms, pl.DataFrame(X), sparse.csr_array(X):
        np.testing.assert_allclose(
            ce.LogisticRegression().fit(form, y).predict_proba(form), expected, atol=1e-4
        )
    monkeypatch.setenv("CROSSENTROPY_THREADS", "1")
    np.testing.assert_array_equal(ce.LogisticRegression().fit(X, y).predict_proba(X), expected)


def test_the_default_strength_meets_mackays_condition():
    X, y = numeric(200, 12)
    model = ce.LogisticRegression().fit(X, y)
    design, p = np.column_stack([np.ones(200), X]), model.predict_proba(X)[:, 1]
    hessian = design.T * (p * (1 - p)) @ design + np.diag([0] + [model.alpha_] * 12)
    gamma = 12 - model.alpha_ * np.linalg.inv(hessian).diagonal()[1:].sum()
    assert model.alpha_ == pytest.approx(gamma / np.square(model.coef_).sum(), rel=0.02)


def test_separable_data_stay_finite_and_noise_is_ignored():
    p = ce.LogisticRegression().fit(EIGHT_X, EIGHT_X[:, 0] > 4).predict_proba(EIGHT_X)[:, 1]
    assert 1e-6 < p[0] < 0.1
    noise = np.random.default_rng(1).normal(size=(500, 100))
    assert np.ptp(ce.LogisticRegression().fit(noise, np.arange(500) % 2).predict_proba(noise)) < 0.25


@pytest.mark.parametrize("shape", [(400, 40), (300, 1500)])
def test_the_automatic_lasso_keeps_the_columns_that_matter(shape):
    X, _ = numeric(*shape)
    y = 2 * X[:, 0] - 2 * X[:, 1] + np.random.default_rng(1).logistic(size=len(X)) > 0
    (coefficients,) = ce.LogisticRegression(l1_ratio=1).fit(X, y).coef_
    assert coefficients[0] > 0.7
    assert coefficients[1] < -0.7
    assert np.count_nonzero(coefficients) < 30


def peak_bytes(X, y):
    ce.LogisticRegression().fit(X, y)
    tracemalloc.start()
    ce.LogisticRegression().fit(X, y)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak


def test_memory_follows_the_data(monkeypatch):
    monkeypatch.setenv("CROSSENTROPY_THREADS", "2")
    X, y = numeric(200_000, 50)
    assert peak_bytes(X, y) < X.nbytes / 4
    X, y = numeric(100, 10_000)
    assert peak_bytes(X, y) < 2 * X.nbytes
    keys = pl.DataFrame({"key": np.arange(40_000) % 10_000}).cast(pl.String)
    assert peak_bytes(keys, np.arange(40_000) % 7 < 3) < 20e6


@pytest.mark.parametrize("settings", [{"alpha": -1}, {"alpha": "best"}, {"alpha": np.nan}, {"l1_ratio": 2}])
def test_bad_settings_are_named(settings):
    with pytest.raises(ce.InputError, match=next(iter(settings))):
        ce.LogisticRegression(**settings).fit(EIGHT_X, EIGHT_Y)


@pytest.mark.parametrize("outlier", [1e3, 1e4, 1e6, 1e9])
@pytest.mark.parametrize("settings", [{}, {"l1_ratio": 1}])
@pytest.mark.parametrize("rows", [1000, 60_000])
def test_one_outlier_does_not_silence_its_column(outlier, settings, rows):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(rows, 3))
    y = 2 * X[:, 0] + rng.logistic(size=rows) > 0
    X[0, 0], y[0] = outlier, True
    assert ce.LogisticRegression(**settings).fit(X, y).coef_[0, 0] == pytest.approx(2, abs=0.35)


def test_the_lasso_path_waits_for_levels_to_enter():
    rng = np.random.default_rng(0)
    codes, x = rng.integers(800, size=16_000), rng.normal(size=16_000)
    y = x + rng.normal(0, 1.5, 800)[codes] + rng.logistic(size=16_000) > 0
    model = ce.LogisticRegression(l1_ratio=1, categorical="c").fit({"x": x, "c": codes}, y)
    assert np.count_nonzero(model.coef_) > 400


def test_a_sparse_column_with_a_huge_offset_is_refused():
    with pytest.raises(ce.InputError, match="'x0' lies too far from 0"):
        ce.LogisticRegression().fit(sparse.csr_array(EIGHT_X + 1e9), EIGHT_Y)
