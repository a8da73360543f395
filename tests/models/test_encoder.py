"""Raw tables, as the logistic model meets them."""

import datetime

import numpy as np
import polars as pl
import pytest

import crossentropy as ce
from tests.problems import EIGHT_X, EIGHT_Y, loans

FRAME, LABELS = loans()
ROW = FRAME.drop_nulls().head(1)


@pytest.fixture(scope="module")
def model():
    return ce.LogisticRegression().fit(FRAME, LABELS)


def test_gaps_take_the_median_and_an_indicator_and_a_missing_category_is_a_level():
    income = FRAME["income"]
    prepared = FRAME.with_columns(
        income.fill_null(income.median()), income.is_null().alias("gap"), pl.col("home").fill_null("zzz")
    )
    raw, by_hand = (ce.LogisticRegression(0).fit(each, LABELS) for each in (FRAME, prepared))
    np.testing.assert_allclose(raw.coef_, by_hand.coef_, rtol=1e-7)
    assert {"income is missing", "home is missing"} <= set(raw.terms_)


def test_columns_are_found_by_name(model):
    shuffled = FRAME.select(reversed(FRAME.columns)).with_columns(extra=pl.lit([1, 2]))
    for table in shuffled, shuffled.to_pandas():
        np.testing.assert_array_equal(model.predict_proba(table), model.predict_proba(FRAME))
    with pytest.raises(ce.InputError, match="needs 'age'"):
        model.predict(FRAME.drop("age"))
    with pytest.raises(ce.InputError, match=r"'age' held numbers.*now holds text"):
        model.predict(FRAME.cast({"age": pl.String}))


def test_another_letter_case_is_the_known_level(model):
    typed = FRAME.with_columns(pl.col("home").str.to_titlecase() + " ")
    np.testing.assert_array_equal(model.predict_proba(typed), model.predict_proba(FRAME))


def test_an_unseen_level_gets_the_average_effect_and_is_counted(model):
    everywhere = model.decision_function(ROW.drop("region").join(FRAME.select("region"), how="cross"))
    with pytest.warns(ce.Remark, match="not seen in training: 1 row of 'region'"):
        assert model.decision_function(ROW.with_columns(region=pl.lit("moon")))[0] == pytest.approx(
            everywhere.mean()
        )


@pytest.mark.parametrize("dtype", [pl.Null, pl.String, pl.Float64])
def test_one_row_of_blanks(model, dtype):
    blank = pl.DataFrame({name: pl.Series([None], dtype=dtype) for name in FRAME.columns})
    with pytest.warns(ce.Remark, match="average effect"):
        assert 0.1 < model.predict_proba(blank)[0, 1] < 0.9


def test_constants_and_identifiers_are_left_out_and_named(model):
    wider = FRAME.with_columns(one=1, key=pl.format("k{}", pl.int_range(pl.len())))
    with pytest.warns(ce.Remark) as remarks:
        fitted = ce.LogisticRegression().fit(wider, LABELS)
    assert [str(each.message) for each in remarks] == [
        "Left out as constant: 'one'.",
        "Left out as an identifier: 'key'.",
    ]
    np.testing.assert_allclose(fitted.predict_proba(FRAME), model.predict_proba(FRAME))


def test_with_no_usable_column_the_model_gives_the_base_rate():
    with pytest.warns(ce.Remark, match="constant"):
        fitted = ce.LogisticRegression().fit(np.ones((4, 2)), [0, 1, 1, 1])
    np.testing.assert_allclose(fitted.predict_proba([[5, 6]]), [[0.25, 0.75]])
    assert fitted.coef_.tolist() == [[0, 0]]


def test_dates_are_numbers():
    days = {"day": [datetime.date(2020, 1, day) for day in range(1, 9)]}
    expected = ce.LogisticRegression().fit(EIGHT_X, EIGHT_Y).predict_proba(EIGHT_X)
    np.testing.assert_allclose(ce.LogisticRegression().fit(days, EIGHT_Y).predict_proba(days), expected)


def test_numbers_named_as_categorical_match_in_any_type():
    codes = np.arange(400)[:, None] % 3
    fitted = ce.LogisticRegression(1, categorical=[0]).fit(codes, codes[:, 0] == 1)
    for form in [[0.0], [1.0], [2.0]], [["0"], ["1"], ["2"]]:
        assert fitted.predict(form).tolist() == [False, True, False]


def test_infinity_is_an_error_at_prediction_too(model):
    with pytest.raises(ce.InputError, match="'income' holds infinity in row 0"):
        model.predict(ROW.with_columns(income=np.inf))


def test_no_outcome_is_called_impossible(model):
    far = ROW.with_columns(income=1e30)
    assert 0 < model.predict_proba(far).min() < model.predict_proba(far).max() < 1
    assert np.isfinite(model.predict_log_proba(far)).all()


def test_large_keys_beside_floats_stay_apart():
    keys = np.arange(400) % 4 + 2**60
    table = {"key": keys, "x": np.linspace(0, 1, 400)}
    assert ce.LogisticRegression(categorical="key").fit(table, keys % 2).score(table, keys % 2) == 1


def test_a_date_may_be_blank_or_a_category_but_not_a_number():
    days = {"day": [datetime.date(2020, 1, 1 + row // 2) for row in range(8)]}
    fitted = ce.LogisticRegression().fit(days, EIGHT_Y)
    with pytest.warns(ce.Remark, match="blank"):
        assert fitted.predict_proba(pl.DataFrame({"day": [None]}, {"day": pl.Int64}))[0, 1] == pytest.approx(
            0.5
        )
    with pytest.raises(ce.InputError, match="held dates"):
        fitted.predict({"day": [20200105.0]})
    assert ce.LogisticRegression(categorical="day").fit(days, EIGHT_Y).terms_[0] == "day=2020-01-01"
