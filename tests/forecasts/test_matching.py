import math

import numpy as np
import pandas as pd
import polars as pl
import pytest

import crossentropy as ce

GOOD = -math.log(0.9 * 0.8) / 2
HIGH, LOW = [0.9, 0.2], [0.1, 0.8]


@pytest.mark.parametrize(
    ("y", "p", "options"),
    [
        (["bad", "good"], HIGH, {"positive": "bad"}),
        (["bad", "good"], pd.Series(HIGH, name="p_bad"), {}),
        (pd.Categorical([1, 0]), HIGH, {}),
        ([True, False], HIGH, {}),
        ([0, 1], HIGH, {"positive": 0}),
        ([-1, 1], LOW, {"positive": np.int64(1)}),
        ([5, 7], HIGH, {"positive": 5, "classes": [5, 6, 7]}),
        (["a", "b"], [0.1, 0.2], {"positive": "c", "classes": ["a", "b", "c"]}),
        (["win", "lose"], pd.DataFrame({"win": HIGH, "lose": LOW}), {}),
        (["win", "lose"], pl.DataFrame({"p_lose": LOW, "p_win": HIGH}), {}),
        (["win", "lose"], [{"win": 0.9, "lose": 0.1}, {"lose": 0.8, "win": 0.2}], {}),
        (["win", "lose"], {"win": HIGH, "lose": LOW}, {"classes": ["lose", "win"]}),
        (["win", "lose"], {"win": HIGH, "draw": [0, 0], "lose": LOW}, {}),
        (["win", "lose"], {"first": HIGH, "second": LOW}, {"classes": ["win", "lose"]}),
        (["win", "lose"], np.c_[HIGH, LOW], {"classes": np.array(["win", "lose"]), "positive": "win"}),
        (["p_a", "p_b"], {"p_a": HIGH, "p_b": LOW}, {}),
        (["1", "0"], {"1": HIGH, "0": LOW}, {}),
        ([1, 0], pd.DataFrame({1: HIGH, 0: LOW}), {}),
        ([1, 0], np.c_[LOW, HIGH], {"positive": 0}),
        ([True, False], {"p_True": HIGH, "p_False": LOW}, {}),
        ([2.0, 0.0], np.c_[HIGH, [0, 0], LOW], {"classes": [2, 1, 0]}),
        ([30, 10], {"30": HIGH, "10.0": LOW, "20": [0, 0]}, {}),
        ({"a": [1, 0], "b": [0, 1]}, {"b": LOW, "a": HIGH}, {}),
        ({"a": [1, 0], "b": [0, 1]}, HIGH, {"positive": "a"}),
        ({"b": [1, 0], "a": [0, 1]}, np.c_[HIGH, LOW], {}),
        ({"a": [1, 0], "b": [0, 1], "c": [0, 0]}, {"p_c": [0, 0], "p_a": HIGH, "p_b": LOW}, {}),
        (np.eye(2), pd.DataFrame({1: LOW, 0: HIGH}), {}),
        ({1: [0, 1], 0: [1, 0]}, np.c_[HIGH, LOW], {}),
        ({"1": [1, 0], "X": [0, 1]}, {"X": LOW, "1": HIGH}, {}),
    ],
)
def test_classes_are_matched_by_name(y, p, options):
    assert ce.log_loss(y, p, **options) == pytest.approx(GOOD)
    assert ce.score(y, p, **options).log_loss == pytest.approx(GOOD)


def test_a_soft_outcome_is_the_share_of_class_1():
    expected = ce.binary_cross_entropy(0.25, 0.9)
    assert ce.log_loss([0.25], [0.1], positive=0) == pytest.approx(expected)
    assert ce.log_loss([0.25], {"1": [0.9], "0": [0.1]}) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("y", "p", "options", "message"),
    [
        (["bad", "good"], HIGH, {}, "positive="),
        (["bad", "good"], HIGH, {"classes": ["bad", "good"]}, "positive="),
        (["bad", "good"], HIGH, {"positive": "Bad"}, "'Bad' never occurs"),
        (["bad", "good"], np.c_[HIGH, LOW], {}, "classes="),
        ([1, 2], np.c_[HIGH, LOW], {}, "classes="),
        ([0, 1], {"a": HIGH, "b": LOW}, {}, "classes="),
        (["a", "c"], {"a": HIGH, "b": LOW}, {}, "holds 'c'"),
        (["a", "b"], np.c_[HIGH, LOW], {"classes": ["a", "a"]}, "differ"),
        (["a", "b"], np.c_[HIGH, LOW], {"classes": ["a", "b", "c"]}, "2 columns"),
        (["a", "b"], np.c_[HIGH, LOW], {"classes": {"a", "b"}}, "must be a list"),
        ([0, 1], {"1": HIGH, "1.0": LOW}, {}, "same outcome"),
        ([1.5, 2.5], HIGH, {"positive": 1.5}, "continuous"),
        ([0.5, 1], {"a": HIGH, "b": LOW}, {}, "fractions"),
        (np.eye(2), np.full((2, 3), 1 / 3), {}, "same classes"),
        ({"a": [1, 0], "b": [0, 1]}, {"a": HIGH, "c": LOW}, {}, "holds 'b'"),
        ({"a": [1, 0], "b": [0, 1]}, HIGH, {}, "positive="),
        ([[1, 1], [0, 1]], np.c_[HIGH, LOW], {}, "row 0 of y is 2"),
    ],
)
def test_nothing_is_guessed(y, p, options, message):
    with pytest.raises(ce.InputError, match=message):
        ce.log_loss(y, p, **options)


def test_a_positive_that_never_occurs_beside_one_outcome_is_remarked():
    with pytest.warns(ce.Remark, match="never occurs"):
        assert ce.log_loss(["dry", "dry"], [0.1, 0.2], positive="rain") == pytest.approx(GOOD)
