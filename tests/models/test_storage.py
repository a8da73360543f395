import json
import os
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from safetensors import safe_open
from safetensors.numpy import load_file, save_file

import crossentropy as ce
from tests.problems import loans

FIXTURES = Path(__file__).parent.parent / "fixtures"
FRAME, LABELS = loans()


@pytest.fixture
def saved(tmp_path):
    path = tmp_path / "model.safetensors"
    ce.LogisticRegression().fit(FRAME, LABELS).save(path)
    return path


@pytest.mark.parametrize("alpha", ["auto", 0, np.float32(2)])
@pytest.mark.parametrize("classes", [(False, True), (3, 5, 9), ("a", "é")])
def test_a_loaded_model_is_the_same_bit_for_bit(tmp_path, alpha, classes):
    frame, labels = loans(classes=classes)
    model = ce.LogisticRegression(alpha).fit(frame, labels)
    model.save(tmp_path / "m")
    loaded = ce.load(tmp_path / "m")
    np.testing.assert_array_equal(loaded.predict_proba(frame), model.predict_proba(frame))
    np.testing.assert_array_equal(loaded.predict(frame), model.predict(frame), strict=True)
    assert loaded.summary().equals(model.summary())
    assert loaded.get_params() == model.get_params()


@pytest.mark.parametrize("name", ["logistic", "firth", "mlp"])
def test_files_of_format_1_still_open_and_predict(name):
    expected = json.loads((FIXTURES / "format-1.json").read_text())
    model = ce.load(FIXTURES / f"format-1-{name}.safetensors")
    np.testing.assert_allclose(model.predict_proba(pl.DataFrame(expected["rows"])), expected[name], rtol=1e-5)
    assert len(model.summary())


def test_a_newer_file_says_so(saved):
    with safe_open(saved, "numpy") as file:
        header = file.metadata() | {"format_version": "2"}
    save_file(load_file(saved), saved.with_suffix(".new"), header)
    with pytest.raises(ce.InputError, match="format version 2, from a newer release"):
        ce.load(saved.with_suffix(".new"))


def test_foreign_and_absent_files(tmp_path):
    save_file({"weights": np.zeros(3)}, tmp_path / "foreign")
    (tmp_path / "table").write_text("a,b\n1,2\n")
    for name, message in (
        ("foreign", "not a crossentropy model"),
        ("table", "not a model file"),
        ("x", "no model file"),
    ):
        with pytest.raises(ce.InputError, match=message):
            ce.load(tmp_path / name)


def test_any_damage_is_an_input_error_or_harmless(saved):
    whole, expected, rng = saved.read_bytes(), ce.load(saved).predict_proba(FRAME), np.random.default_rng(0)
    for size in range(0, len(whole), 97):
        saved.write_bytes(whole[:size])
        with pytest.raises(ce.InputError, match="truncated"):
            ce.load(saved)
    for _ in range(500):
        damaged = bytearray(whole)
        damaged[rng.integers(len(whole))] = rng.integers(256)
        saved.write_bytes(damaged)
        try:
            model = ce.load(saved)
        except ce.InputError:
            continue
        np.testing.assert_array_equal(model.predict_proba(FRAME), expected)


@pytest.mark.parametrize("failure", [KeyboardInterrupt(), OSError(28, "No space left on device")])
def test_a_failed_save_leaves_the_old_file(saved, monkeypatch, failure):
    def fail(_):
        raise failure

    before = saved.read_bytes()
    monkeypatch.setattr(os, "fsync", fail)
    with pytest.raises(type(failure)):
        ce.LogisticRegression(5).fit(FRAME, LABELS).save(saved)
    assert saved.read_bytes() == before
    assert list(saved.parent.iterdir()) == [saved]
