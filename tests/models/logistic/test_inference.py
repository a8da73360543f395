import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from scipy import optimize, special

import crossentropy as ce
from tests.problems import EIGHT_X, EIGHT_Y, loans, numeric

PARTED_X, PARTED_Y = [[0]] * 4 + [[1]] * 3, [0, 1, 0, 1, 1, 1, 1]


def plain(X, y, weights=None, **settings):
    return ce.LogisticRegression(alpha=0, **settings).fit(X, y, weights)


def dummies(frame):
    return sm.add_constant(pd.get_dummies(frame, drop_first=True, dtype=float))


def test_spector_mazzeo():
    data = sm.datasets.spector.load_pandas()
    model = plain(data.exog, data.endog)
    summary = model.summary()
    assert summary["term"].tolist() == ["intercept", "GPA", "TUCE", "PSI"]
    np.testing.assert_allclose(summary["coefficient"], [-13.02135, 2.82611, 0.09516, 2.37869], atol=1e-5)
    np.testing.assert_allclose(summary["std_error"], [4.93132, 1.26294, 0.14155, 1.06456], atol=1e-5)
    assert model.log_likelihood_ == pytest.approx(
        -12.889633, abs=2e-6
    )  # The published last digit is off by one.
    peer = sm.Logit(data.endog, sm.add_constant(data.exog)).fit(disp=0)
    ours = model.null_log_likelihood_, model.aic_, model.lr_statistic_, model.lr_p_value_
    np.testing.assert_allclose(ours, [peer.llnull, peer.aic, peer.llr, peer.llr_pvalue], rtol=1e-6)


def test_equal_weights_that_sum_to_one_change_nothing():
    data = sm.datasets.spector.load_pandas()
    for alpha in 0, "auto":
        weighted = ce.LogisticRegression(alpha).fit(data.exog, data.endog, np.full(32, 1 / 32))
        np.testing.assert_allclose(
            weighted.coef_, ce.LogisticRegression(alpha).fit(data.exog, data.endog).coef_
        )


@pytest.mark.parametrize("kind", [None, "counts", "relative"])
@pytest.mark.parametrize("rows", [300, 70_000])
@pytest.mark.filterwarnings("ignore:cov_type not fully supported")
def test_summaries_agree_with_statsmodels(rows, kind):
    frame, labels = loans(rows, gaps=False)
    frame, rng = frame.to_pandas(), np.random.default_rng(1)
    weights = {None: None, "counts": rng.integers(1, 5, rows), "relative": rng.random(rows)}[kind]
    summary = plain(frame, labels, weights).summary()
    given = {"var_weights" if kind == "relative" else "freq_weights": weights}
    peer = sm.GLM(labels == "good", dummies(frame), sm.families.Binomial(), **given)
    peer = peer.fit(tol=1e-13, maxiter=12, cov_type="HC0" if kind == "relative" else "nonrobust")
    np.testing.assert_allclose(summary["coefficient"], peer.params, rtol=1e-6, atol=1e-9)
    np.testing.assert_allclose(summary["std_error"], peer.bse, rtol=1e-6)
    np.testing.assert_allclose(summary[["lower", "upper"]], peer.conf_int(), rtol=1e-6, atol=1e-7)
    np.testing.assert_allclose(summary["p_value"], peer.pvalues, atol=1e-6)
    assert summary.set_index("term").loc["home=owner", "note"] == "against the reference level other"
    assert kind is None or f"weights are {kind}" in summary["note"][0]


def test_a_softmax_summary_agrees_with_statsmodels():
    frame, labels = loans(600, classes=("a", "b", "c"), gaps=False)
    model = plain(frame, labels)
    summary, peer = model.summary(), sm.MNLogit(labels, dummies(frame.to_pandas())).fit(disp=0)
    assert summary["class"].unique(maintain_order=True).to_list() == ["b", "c"]
    assert "reference class a" in summary["note"][0]
    np.testing.assert_allclose(summary["coefficient"], peer.params.T.to_numpy().ravel(), rtol=1e-6)
    np.testing.assert_allclose(summary["std_error"], peer.bse.T.to_numpy().ravel(), rtol=1e-6)
    assert (model.aic_, model.lr_p_value_) == pytest.approx((peer.aic, peer.llr_pvalue), rel=1e-5)


def test_a_softmax_sandwich_agrees_with_statsmodels():
    X, y = numeric(300, 3, classes=3)
    peer = sm.MNLogit(y, sm.add_constant(X)).fit(disp=0, cov_type="HC0")
    np.testing.assert_allclose(
        plain(X, y, np.full(300, 0.1)).summary()["std_error"], peer.bse.T.ravel(), rtol=1e-6
    )


def test_a_penalised_summary_has_no_p_values_and_names_what_was_filled():
    model = ce.LogisticRegression().fit(*loans())
    assert "p_value" not in model.summary().columns
    assert not hasattr(model, "aic_")
    assert "filled in with the median" in model.summary()["note"][1]


@pytest.mark.parametrize("rows", [8, 60_000])
def test_an_aliased_column_is_named_and_left_out(rows):
    x, y = (EIGHT_X, EIGHT_Y) if rows == 8 else numeric(rows, 1)
    with pytest.warns(ce.Remark, match="aliased.*'x1'"):
        model = plain(np.hstack([x, 2 * x]), y)
    assert model.aliased_ == ["x1"]
    assert model.summary()["term"].to_list() == ["intercept", "x0"]
    np.testing.assert_allclose(model.coef_[0], [plain(x, y).coef_[0, 0], 0], rtol=1e-6)


def firth_objective(design, y, beta):
    z = design @ beta
    information = design.T * (special.expit(z) * special.expit(-z)) @ design
    return (np.logaddexp(0, z) - y * z).sum() - np.linalg.slogdet(information)[1] / 2


def test_partial_separation_gives_firths_fit_with_profile_intervals():
    with pytest.warns(ce.Remark, match="separation: 'x0'.*Firth"):
        model = plain(PARTED_X, PARTED_Y)
    assert (model.method_, model.separated_) == ("Firth", ["x0"])
    assert model.coef_[0, 0] == pytest.approx(np.log(7), abs=1e-7)
    design, y, slope = (
        sm.add_constant(np.array(PARTED_X)),
        np.array(PARTED_Y),
        model.summary().row(1, named=True),
    )

    def rise(value):
        lowest = optimize.minimize_scalar(lambda b: firth_objective(design, y, [b, value]), (-1, 1)).fun
        return 2 * (lowest - firth_objective(design, y, [0, np.log(7)]))

    np.testing.assert_allclose([rise(slope["lower"]), rise(slope["upper"])], 3.841459, atol=1e-5)
    assert slope["p_value"] == pytest.approx(special.chdtrc(1, rise(0)), abs=1e-6)


@pytest.mark.filterwarnings("ignore::crossentropy.Remark")
@pytest.mark.parametrize("rows", [60, 60_000])
@pytest.mark.parametrize("level", ["a", "z"], ids=["reference", "other"])
def test_one_rare_level_that_separates_is_found(rows, level):
    X, y = numeric(rows, 2)
    kinds = np.array(["m", "n"])[np.arange(rows) % 2]
    kinds[np.flatnonzero(y)[:2]] = level
    model = plain({"u": X[:, 0], "v": X[:, 1], "kind": kinds}, y)
    assert model.separated_ == ["kind"]
    assert np.isfinite(model.summary()["upper"].to_numpy()).all()


@pytest.mark.filterwarnings("ignore::crossentropy.Remark")
def test_complete_separation_names_only_the_columns_needed():
    X, _ = numeric(80, 5)
    assert plain(X, X[:, 3] > 0).separated_ == ["x3"]
    assert plain(X, X[:, 1] > X[:, 2]).separated_ == ["x1", "x2"]


@pytest.mark.parametrize("outlier", [1e3, 1e6, 1e8])
def test_an_outlier_is_not_separation(outlier):
    model = plain(np.vstack([EIGHT_X, [outlier]]), [*EIGHT_Y, 1])
    assert model.method_ == "maximum likelihood"
    assert model.coef_[0, 0] == pytest.approx(plain(EIGHT_X, EIGHT_Y).coef_[0, 0], rel=1e-4)


def test_a_separated_softmax_points_to_the_default_penalty():
    with pytest.raises(ce.InputError, match=r"separation: 'x0'.*default penalty"):
        plain(np.arange(9.0)[:, None], [0, 1, 0, 1, 0, 1, 2, 2, 2])


@pytest.mark.filterwarnings("ignore::crossentropy.Remark")
@pytest.mark.parametrize("base_logit", [0, -7])
def test_separation_is_found_where_a_step_leaps_past_all_slope(base_logit):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(60_000, 3)) * [1, 1, 0]
    y = X[:, 0] + base_logit + rng.logistic(size=len(X)) > 0
    X[np.flatnonzero(y)[0], 2] = 1
    assert plain(X, y).separated_ == ["x2"]


def test_a_class_apart_does_not_incriminate_other_columns():
    X, y = numeric(200, 4)
    with pytest.raises(ce.InputError, match="separation: 'x2' can"):
        plain(X, np.where(X[:, 2] > 1, 2, y))


def test_more_terms_than_rows_are_refused():
    with pytest.raises(ce.InputError, match="100 rows cannot determine 2,001 terms"):
        plain(*numeric(100, 2000))
