import json

import numpy as np
import polars as pl
import pytest

from crossentropy.cli.app import run


@pytest.fixture
def table(tmp_path):
    rng = np.random.default_rng(0)
    a, b = np.tile([[0, 0, 1, 1], [0, 1, 0, 1]], 50)
    x, noise = rng.normal(size=(2, 200))
    columns = {"a": a, "b": np.where(b, "yes", "no"), "xor": a ^ b, "x": x, "y": x + noise}
    pl.DataFrame(columns).write_csv(tmp_path / "table.csv")
    return str(tmp_path / "table.csv")


def test_conditioning_reveals_an_interaction(table, capsys):
    assert run(["measure", table, "a", "b", "--given", "xor", "--bits", "--json"]) == 0
    result = json.loads(capsys.readouterr().out)
    assert (result["unit"], result["given"]) == ("bits", ["xor"])
    assert result["pairs"][0]["information"] == pytest.approx(1)
    assert (result["joint"]["entropy"], result["joint"]["conditional_entropy"]) == pytest.approx(
        (2, 1), abs=0.02
    )


def test_each_figure_names_its_method(table, capsys):
    assert run(["measure", table, "x", "y", "b"]) == 0
    shown = capsys.readouterr().out
    methods = ("differential, spacings", "discrete, chao-wang-jost", "neighbours, permutation")
    assert all(text in shown for text in (*methods, "(nats)", "Knowing x removes"))


def test_one_column_has_no_pairs_and_the_method_can_be_set(table, capsys):
    assert run(["measure", table, "x", "--method", "counts", "--json"]) == 0
    result = json.loads(capsys.readouterr().out)
    assert (result["entropies"][0]["kind"], result["joint"], result["pairs"]) == ("discrete", None, [])


def test_a_column_cannot_be_measured_and_given(table, capsys):
    assert run(["measure", table, "a", "--given", "a"]) == 2
    assert "both measured and given" in capsys.readouterr().err


def test_a_fair_coin_above_one_bit_is_explained(table, capsys, tmp_path):
    assert run(["measure", table, "a", "--bits", "--report", str(tmp_path / "page.html")]) == 0
    for text in (capsys.readouterr().out, (tmp_path / "page.html").read_text("utf-8")):
        assert "can exceed 1.0000 bits, the entropy of 2 equally likely values" in text


def test_an_interaction_is_not_called_independence(table, capsys):
    assert run(["measure", table, "a", "b", "xor"]) == 0
    assert "No pair on its own shares" in capsys.readouterr().out


def test_the_best_of_many_pairs_of_noise_is_doubted(tmp_path, capsys):
    pl.DataFrame(np.random.default_rng(1).integers(0, 3, (200, 15))).write_csv(tmp_path / "noise.csv")
    assert run(["measure", str(tmp_path / "noise.csv"), *(f"column_{k}" for k in range(15))]) == 0
    assert "the best of 105 pairs, so its test cannot rule out luck" in capsys.readouterr().out
