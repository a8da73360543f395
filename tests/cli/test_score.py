import json
import math

import numpy as np
import polars as pl
import pytest

import crossentropy as ce
from crossentropy.cli.app import run
from crossentropy.cli.demo import PENGUINS

RAIN = "day,sky,ann,bob\n1,rain,65%,0.5\n2,dry,20%,\n3,rain,70%,0.4\n4,dry,5%,0.3\n5,dry,10%,1\n"


@pytest.fixture
def score(tmp_path, capsys):
    def command(text, *options, status=0):
        (path := tmp_path / "table.csv").write_text(text)
        assert run(["score", str(path), *options]) == status
        out, err = capsys.readouterr()
        return err if status else json.loads(out) if "--json" in options else out

    return command


def asked(columns):
    return [f"--forecast={name}" for name in columns]


def losses(result):
    return {each["name"]: each["log_loss"] for each in result["forecasts"]}


def test_percentages_gaps_and_an_impossible_outcome(score):
    result = score(RAIN, "--outcome", "sky", "--positive", "rain", "--json", "--bits")
    expected = ce.score([1, 0, 1, 0, 0], [0.65, 0.2, 0.7, 0.05, 0.1], base=2)
    ann, bob = result["forecasts"]
    for name in (
        "log_loss",
        "uncertainty",
        "discrimination",
        "miscalibration",
        "chance_miscalibration",
        "brier",
    ):
        assert ann[name] == pytest.approx(getattr(expected, name))
    assert (bob["name"], bob["log_loss"], bob["impossible_rows"], bob["gaps"]) == ("bob", "Infinity", [4], 1)
    assert (result["unit"], result["pairs"][0]["rows"], result["pairs"][0]["measure"]) == ("bits", 4, "brier")


def test_the_text_names_lines_and_ends_with_the_verdict(score):
    text = score(RAIN, "--outcome", "SKY", "--positive", "rain")
    assert "probability 0 in line 6" in text
    assert text.splitlines()[-1].startswith("ann is ahead of bob by")
    text = score(
        RAIN, "--outcome", "sky", "--positive", "rain", "--clip", "0.01", "--ordered", "--weight", "day"
    )
    assert all(words in text for words in ("clipped at 0.01", "Diebold-Mariano", "taken as counts"))


@pytest.mark.parametrize("target", ["species", "year"])
def test_reads_the_output_of_predict(score, tmp_path, capsys, target):
    model, output = str(tmp_path / "model.safetensors"), str(tmp_path / "scored.csv")
    pl.read_csv(PENGUINS, null_values="NA").with_columns(p_value=0.5).write_csv(table := tmp_path / "in.csv")
    assert run(["fit", str(table), "--target", target, "--model", "logistic", "-o", model]) == 0
    assert run(["predict", model, str(table), "-o", output]) == 0
    capsys.readouterr()
    scored = pl.read_csv(output)
    expected = ce.log_loss(scored[target], scored[:, -3:])
    assert losses(score(scored.write_csv(), "--outcome", target, "--json")) == {
        "model": pytest.approx(expected)
    }


@pytest.mark.parametrize(
    ("text", "options", "expected"),
    [
        ("y,p_0,p_1\n1,.2,.8\n0,.8,.2\n", [], {"model": 0.8}),
        ("y,p_0,p_1\n1,.2,.8\n0,.8,.2\n", ["--forecast", "p_0"], {"p_0": 0.8}),
        ("y,p_0,p_1\n1,.6,.8\n0,.4,.2\n", [], {"p_0": 0.6, "p_1": 0.8}),
        ("y,p_False,p_True\ntrue,.2,.8\nfalse,.8,.2\n", [], {"model": 0.8}),
        ("y,p\n2,.8\n1,.2\n", ["--positive", "2"], {"p": 0.8}),
        ("y,p\n2,.8\n1,.2\n", ["--positive", "2", "--categorical", "y"], {"p": 0.8}),
        ("y,z\n1,0\n0,0\n", ["--forecast", "z", "--logits"], {"z": 0.5}),
        ("y,win,draw,lose\nwin,.7,.2,.1\nlose,.1,.2,.7\n", [], {"win/draw/lose": 0.7}),
        ("y,a_u,a_v,b_v,b_u\nu,.7,.3,.4,.6\nv,.3,.7,.6,.4\n", [], {"a": 0.7, "b": 0.6}),
        ("y,Win,Draw,Lose\nwin,.7,.2,.1\nlose,.1,.2,.7\ndraw,.1,.7,.2\n", [], {"Win/Draw/Lose": 0.7}),
        ("y,u_elo,v_elo,w_elo\nu,.7,.2,.1\nw,.1,.2,.7\n", [], {"elo": 0.7}),
        ("y,u,v,w\nu,0,0,0\nv,2,2,2\nw,-1,-1,-1\n", ["--logits", *asked("uvw")], {"u/v/w": 1 / 3}),
        ("y,z0,z1,z2\n0,0,0,0\n1,2,2,2\n2,1,1,1\n", ["--logits", *asked(["z0", "z1", "z2"])], {"z": 1 / 3}),
        (
            "y,m1,m2,m3\n1,.5,.6,.7\n2,.5,.4,.3\n3,.5,.4,.3\n",
            ["--positive", "1"],
            {"m1": 0.5, "m2": 0.6, "m3": 0.7},
        ),
        ("y,predicted,p_=a,p_b\n'=a,b,.3,.7\nb,'=a,.7,.3\n", [], {"model": 0.3}),
    ],
)
def test_finds_the_forecasts_among_the_columns(score, text, options, expected):
    found = losses(score(text, "--outcome", "y", "--json", *options))
    assert found == pytest.approx({name: -math.log(p) for name, p in expected.items()})


def test_a_forecast_with_a_slip_is_not_passed_over_in_silence(tmp_path, capsys):
    (path := tmp_path / "table.csv").write_text("y,ann,bob,age\n1,1.05,.5,30.5\n0,.2,.2,41\n1,.9,.7,52\n")
    assert run(["score", str(path), "--outcome", "y"]) == 0
    assert "Left out 'ann', for values outside 0 to 1." in capsys.readouterr().err


def test_a_fault_far_down_a_column_of_classes_is_named(score):
    rows = np.tile(["a,.7,.2,.1", "b,.2,.7,.1"], 20).tolist()
    error = score("\n".join(["y,a,b,c", *rows, "c,.3,.2,.1\n"]), "--outcome", "y", status=2)
    assert "line 42" in error
    assert "is 0.6" in error


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        ("y,p\na,.5\nb,.5\n", [], "with --positive."),
        ("y,p\na,.5\nb,.5\n", ["--positive", "c"], "--positive 'c' never occurs"),
        ("y,p\n1,65\n0,20\n", [], "--forecast"),
        ("y,p\n1,65\n0,20\n", ["--forecast", "p"], "line 2 of forecast 'p' holds 65"),
        ("y,p\n1,.5\n2,.5\n", [], "Line 3 of column 'y' is 2"),
        ("y,u,v,w\nu,.5,.3,.1\nv,.2,.3,.5\nw,.3,.4,.3\n", [], "is 0.9"),
        ("y,p\n1,.5\n0,.5\n", ["--forecast", "y"], "is the outcome"),
        ("y,p\n1,.5\n0,.5\n", ["--lags", "2"], "needs --ordered"),
    ],
)
def test_bad_input_names_the_place_and_the_option(score, text, options, message):
    assert message in score(text, "--outcome", "y", *options, status=2)
