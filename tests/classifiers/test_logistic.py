import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import PolynomialFeatures
from sklearn.utils.estimator_checks import parametrize_with_checks

import crossentropy as ce
from tests.problems import loans, numeric


@parametrize_with_checks([ce.LogisticRegression(), ce.LogisticRegression(0.5, 0.5)])
@pytest.mark.filterwarnings("ignore::crossentropy.Remark")
def test_estimator_checks(estimator, check):
    check(estimator)


def test_a_search_over_a_raw_table():
    frame, labels = loans()
    search = GridSearchCV(ce.LogisticRegression(), {"alpha": [1.0, 1e6]}, scoring=ce.scorer)
    assert search.fit(frame.to_pandas(), labels).best_params_ == {"alpha": 1.0}


def test_the_scorer_is_the_negative_log_loss_in_a_pipeline():
    X, y = numeric(200, 2, classes=3)
    pipeline = make_pipeline(PolynomialFeatures(include_bias=False), ce.LogisticRegression())
    ours, theirs = (cross_val_score(pipeline, X, y, scoring=each) for each in (ce.scorer, "neg_log_loss"))
    np.testing.assert_allclose(ours, theirs)


def test_a_summary_is_the_kind_of_frame_that_was_passed():
    frame, labels = loans()
    for table, kind in (frame, pl.DataFrame), (frame.to_pandas(), pd.DataFrame), (frame.rows(), pl.DataFrame):
        model = pickle.loads(pickle.dumps(ce.LogisticRegression().fit(table, labels)))
        assert isinstance(model.summary(), kind)
