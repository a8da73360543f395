import json
import subprocess
import sys

import numpy as np
import polars as pl
import pytest

import crossentropy as ce
from crossentropy.cli.app import run
from tests.problems import loans

FRAME, LABELS = loans()


@pytest.fixture
def fit(tmp_path, capsys, monkeypatch):
    monkeypatch.chdir(tmp_path)
    extras = {"status": pl.Series(LABELS), "people": pl.int_range(pl.len()) % 3 + 1}
    FRAME.with_columns(**extras).with_row_index("number").write_csv("loans.csv")

    def command(*options, status=0):
        assert run(["fit", "loans.csv", "--target", "status", "--model", "logistic", *options]) == status
        return capsys.readouterr()

    return command


def test_the_saved_model_is_the_librarys(fit):
    out, err = fit("--drop", "people", "-o", "model.safetensors")
    assert "Left out as a row number: 'number'" in err
    assert all(words in out for words in ("base rates", "log loss (nats)", "Strongest terms", "400 rows"))
    expected = ce.LogisticRegression().fit(FRAME, LABELS).predict_proba(FRAME)
    np.testing.assert_allclose(ce.load("model.safetensors").predict_proba(FRAME), expected)


def test_json_in_bits_with_chosen_columns_and_weights(fit):
    options = "--features", "number,AGE", "--categorical", "age", "--weight", "people", "--json"
    nats, bits = json.loads(fit(*options).out), json.loads(fit(*options, "--bits").out)
    assert (bits["model"], bits["unit"], bits["rows"], bits["weight_kind"]) == (
        "logistic",
        "bits",
        400,
        "counts",
    )
    assert bits["features"] == ["number", "age"]
    assert any(row["term"].startswith("age=") for row in bits["strongest_terms"])
    assert bits["log_loss"] == pytest.approx(nats["log_loss"] / np.log(2))


def test_a_rare_events_accuracy_is_not_rounded_to_perfection(fit):
    pl.DataFrame({"x": np.arange(9000) % 7, "status": np.arange(9000) < 3}).write_csv("loans.csv")
    out = fit().out
    assert out.count("99.967%") == 2
    assert "100.0%" not in out


def test_no_penalty_shows_inference(fit):
    out = fit("--alpha", "0").out
    assert all(words in out for words in ("p-value", "reference level other", "AIC", "filled in"))
    assert json.loads(fit("--alpha", "0", "--json").out)["lr_p_value"] < 1e-6


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--target", "statu"], "Did you mean 'status'"),
        (["--target", "income"], "continuous"),
        (["--features", "status"], "is the target"),
        (["--weight", "income"], "is missing"),
        (["--alpha", "much"], "--alpha must be"),
        (["-o", "loans.csv"], "also an input"),
    ],
)
def test_bad_input_ends_with_one_message(fit, options, message):
    out, err = fit(*options, status=2)
    assert message in err
    assert not out


def test_the_demo_runs_without_importing_scikit_learn():
    program = (
        "import sys; from crossentropy.cli.app import run; run(['demo']); print('sklearn' in sys.modules)"
    )
    out = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, check=True).stdout
    assert all(words in out for words in ("body_mass_g", "neural network", "miscalibration", "CC0"))
    assert out.endswith("False\n")
