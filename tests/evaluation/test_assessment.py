import numpy as np
import pytest

import crossentropy as ce
from crossentropy.models import ensemble
from tests.problems import loans, numeric


def crossed(rows):
    X = np.random.default_rng(0).normal(size=(rows, 2))
    return X, X[:, 0] * X[:, 1] > 0


@pytest.mark.parametrize(("rows", "folds", "held_out"), [(600, 5, 600), (20_000, 1, 4000)])
def test_the_loss_is_that_of_new_rows_and_the_model_that_of_all_rows(rows, folds, held_out):
    frame, labels = loans(rows)
    result = ce.evaluate(frame, labels, model="logistic")
    assert (result.rows, result.folds) == (rows, folds)
    assert result.scores["logistic"].rows == pytest.approx(held_out, abs=2)
    new_frame, new_labels = loans(20_000, seed=1)
    assert result.log_loss == pytest.approx(-ce.scorer(result.model, new_frame, new_labels), abs=0.04)
    assert result.accuracy == pytest.approx(result.model.score(new_frame, new_labels), abs=0.04)
    assert result.baseline_log_loss == pytest.approx(ce.binary_entropy(np.mean(labels == "bad")), abs=1e-3)
    np.testing.assert_array_equal(result.model.coef_, ce.LogisticRegression().fit(frame, labels).coef_)
    assert result.strongest_terms[0]["term"] == "age"


@pytest.mark.parametrize("weights", [None, np.full(200, 50)])
def test_a_model_that_memorises_noise_gets_no_credit(weights):
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(200, 150)), rng.integers(2, size=200)
    result = ce.evaluate(X, y, "logistic", alpha=0.1, sample_weight=weights)
    assert result.skill < 0
    assert "not clearly better" in result.verdict


def test_auto_keeps_the_logistic_model_unless_the_network_is_clearly_better():
    assert isinstance(ce.evaluate(*numeric(300, 3)).model, ce.LogisticRegression)
    result = ce.evaluate(*crossed(300))
    assert isinstance(result.model, ce.MLPClassifier)
    assert result.difference.interval[1] < 0
    assert result.fitted.training.rows == 300


def test_a_large_table_trains_the_network_once(monkeypatch):
    calls, fit = [], ensemble.fit_ensemble

    def counted_fit(examples, encoder, **_):
        calls.append(examples.rows)
        return fit(examples, encoder, hidden=(8,), members=2)

    monkeypatch.setattr(ensemble, "fit_ensemble", counted_fit)
    assert ce.evaluate(*crossed(50_000)).name == "mlp"
    assert calls == [pytest.approx(45_000, abs=2)]


def test_a_class_of_one_row_and_soft_labels():
    X, y = numeric(60, 3)
    y[0] = 2
    assert np.isfinite(ce.evaluate(X, y, "logistic").log_loss)
    assert ce.evaluate(X, 1 / (1 + np.exp(-2 * X[:, 0])), "logistic").skill > 0.1
    with pytest.raises(ce.InputError, match="no class has two rows"):
        ce.evaluate(X[:2], [0, 1])
