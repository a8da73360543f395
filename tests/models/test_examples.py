"""Labels and weights, as the logistic model meets them."""

import numpy as np
import pandas as pd
import pytest

import crossentropy as ce
from tests.problems import EIGHT_X, EIGHT_Y, loans, numeric


def fit(X, y, weights=None, **settings):
    return ce.LogisticRegression(**settings).fit(X, y, weights)


@pytest.mark.parametrize("names", [["no", "yes"], [False, True], [-1, 7], [2.0, 5.0], [2**60, 2**60 + 1]])
def test_labels_of_any_type(names):
    model = fit(EIGHT_X, [names[each] for each in EIGHT_Y])
    assert [(type(each), each) for each in model.classes_.tolist()] == [(type(each), each) for each in names]
    np.testing.assert_allclose(model.coef_, fit(EIGHT_X, EIGHT_Y).coef_)


def test_a_soft_label_is_a_row_shared_between_classes():
    soft, x = np.array([0.1, 0.4, 0.6, 0.9]), EIGHT_X[:4]
    shared = fit(np.vstack([x, x]), [1] * 4 + [0] * 4, np.r_[soft, 1 - soft], weight_kind="counts")
    np.testing.assert_allclose(fit(x, soft).predict_proba(x), shared.predict_proba(x))


def test_distributions_are_labels_whose_columns_name_the_classes():
    X, y = numeric(200, 3, classes=3)
    model = fit(X, pd.DataFrame(np.eye(3)[y], columns=["win", "draw", "lose"]))
    assert model.classes_.tolist() == ["draw", "lose", "win"]
    np.testing.assert_allclose(model.predict_proba(X), fit(X, y).predict_proba(X)[:, [1, 2, 0]], atol=1e-8)


def test_whole_weights_are_repeated_rows():
    frame, labels = loans(150)
    counts = np.arange(150) % 4
    rows = np.repeat(np.arange(150), counts)
    expected = fit(frame[rows], labels[rows]).predict_proba(frame)
    np.testing.assert_allclose(fit(frame, labels, counts).predict_proba(frame), expected, atol=1e-9)


def test_other_weights_are_relative():
    weights = np.linspace(0.1, 0.8, 8)
    np.testing.assert_allclose(
        fit(EIGHT_X, EIGHT_Y, weights * 1e-200).coef_, fit(EIGHT_X, EIGHT_Y, weights).coef_
    )
    np.testing.assert_allclose(
        fit(EIGHT_X, EIGHT_Y, [9] * 8, weight_kind="relative").coef_, fit(EIGHT_X, EIGHT_Y).coef_
    )


def test_rows_without_a_label_are_counted_and_have_no_effect():
    with pytest.warns(ce.Remark, match="2 rows without a label"):
        model = fit([*EIGHT_X, [1e6], [np.nan]], [*EIGHT_Y, None, None])
    np.testing.assert_allclose(model.coef_, fit(EIGHT_X, EIGHT_Y).coef_)


def test_a_class_of_no_weight_is_absent():
    model = fit([*EIGHT_X, [3]], [*(EIGHT_Y * 2), 1], [1] * 8 + [0])
    assert model.classes_.tolist() == [0, 2]
    np.testing.assert_allclose(model.coef_, fit(EIGHT_X, EIGHT_Y).coef_)


@pytest.mark.parametrize(
    ("y", "weights", "message"),
    [
        (EIGHT_X[:, 0] / 3, None, "continuous"),
        (["a"] * 8, None, "one class: 'a'"),
        ([None] * 8, None, "No row has a label"),
        (np.full((8, 2), 0.3), None, "sum of row 0 of y is 0.6"),
        (EIGHT_Y, [1] * 7 + [-1], "weight of row 7 is -1"),
        (EIGHT_Y, [0] * 8, "all zero"),
    ],
)
def test_bad_labels_and_weights_are_named(y, weights, message):
    with pytest.raises(ce.InputError, match=message):
        fit(EIGHT_X, y, weights)


def test_a_quantity_does_not_become_thousands_of_classes():
    with pytest.raises(ce.InputError, match=r"more than 1,000 different values.*regression"):
        fit(np.zeros((5000, 1)), np.arange(5000))
