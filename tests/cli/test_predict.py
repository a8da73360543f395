import csv
import json
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import polars as pl
import pytest

import crossentropy as ce
from crossentropy.cli.app import run

TRAINING = pl.DataFrame(
    {"x": np.linspace(0, 4, 40), "zone": ["007", "7"] * 20, "y": ["-bad"] * 18 + ["good"] * 22}
)
NEW = 'key,X,zone,note,y\n007,1.50,007,"a,\nb",-bad\n008,,7, padded ,good\n009,-3e0,new,=1+1,good\n'
COMMAND = [sys.executable, "-m", "crossentropy", "predict", "model", "new.csv"]


@pytest.fixture(autouse=True)
def model(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("new.csv").write_text(NEW)
    model = ce.LogisticRegression(alpha=1).fit(TRAINING.drop("y"), TRAINING["y"])
    model.save("model")
    return model


def test_rows_keep_their_cells_and_gain_probabilities(model, capsys):
    assert run(["predict", "model", "new.csv"]) == 0
    printed = capsys.readouterr()
    header, *rows = csv.reader(printed.out.splitlines(True))
    assert header == ["key", "X", "zone", "note", "y", "predicted", "p_-bad", "p_good"]
    assert [row[:6] for row in rows] == [
        ["007", "1.50", "007", "a,\nb", "'-bad", "'-bad"],
        ["008", "", "7", " padded ", "good", "good"],
        ["009", "-3e0", "new", "'=1+1", "good", "'-bad"],
    ]
    with pytest.warns(ce.Remark):
        expected = model.predict_proba({"x": [1.5, None, -3], "zone": ["007", "7", "new"]})
    assert [[float(cell) for cell in row[6:]] for row in rows] == expected.tolist()
    assert "not seen in training: 1 row of 'zone'" in printed.err


@pytest.mark.parametrize("output", ["out.csv", "out.tsv", "out.parquet"])
def test_score_reads_the_output(output, capsys):
    assert run(["predict", "model", "new.csv", "--json"]) == 0
    rows = json.loads(capsys.readouterr().out)["predictions"]
    assert run(["predict", "model", "new.csv", "-o", output, "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["rows"] == 3
    assert run(["score", output, "--outcome", "y", "--json"]) == 0
    (forecast,) = json.loads(capsys.readouterr().out)["forecasts"]
    assert forecast["log_loss"] == pytest.approx(-np.mean([np.log(row[f"p_{row['y']}"]) for row in rows]))


def test_parquet_gets_numbers_where_nothing_is_lost():
    assert run(["predict", "model", "new.csv", "-o", "out.parquet"]) == 0
    assert pl.read_parquet("out.parquet").row(2)[:4] == ("009", -3.0, "new", "=1+1")


@pytest.mark.parametrize(("content", "rows"), [("x,zone\n,\n", 1), ("zone,x\nNA,2\n", 1), ("x,zone\n", 0)])
def test_one_row_with_blanks_or_none(content, rows):
    Path("new.csv").write_text(content)
    assert run(["predict", "model", "new.csv", "-o", "out.csv"]) == 0
    assert pl.read_csv("out.csv")["p_good"].count() == rows


@pytest.mark.parametrize("output", ["out.csv", "out.parquet"])
def test_boolean_labels(output):
    TRAINING.with_columns(pl.col("y") == "good").write_csv("new.csv")
    assert run(["fit", "new.csv", "--target", "y", "--model", "logistic", "-o", "model"]) == 0
    assert run(["predict", "model", "new.csv", "-o", output]) == 0
    assert run(["score", output, "--outcome", "y"]) == 0
    assert output != "out.csv" or Path(output).read_text().splitlines()[-1].split(",")[2:4] == [
        "true",
        "True",
    ]


def test_earlier_predictions_are_kept():
    assert run(["predict", "model", "new.csv", "-o", "once.csv"]) == 0
    assert run(["predict", "model", "once.csv", "-o", "twice.csv"]) == 0
    twice = pl.read_csv("twice.csv")
    assert twice["old_p_good"].to_list() == twice["p_good"].to_list()


def test_a_model_of_an_array_takes_the_columns_in_order():
    model = ce.LogisticRegression().fit(TRAINING[["x"]].to_numpy(), TRAINING["y"])
    model.save("model")
    Path("new.csv").write_text("length\n3\n")
    assert run(["predict", "model", "new.csv", "-o", "out.csv"]) == 0
    assert pl.read_csv("out.csv")["p_good"].item() == model.predict_proba([[3]])[0, 1]


@pytest.mark.parametrize(
    ("content", "output", "message"),
    [
        ("x\n1\n", "out.csv", "new.csv has no column 'zone'"),
        ("x,zone\nmany,7\n", "out.csv", "'x'"),
        (NEW, "model", "also an input"),
        (NEW, "out.xlsx", ".csv, .tsv or .parquet"),
    ],
)
def test_bad_input_writes_nothing(capsys, content, output, message):
    Path("new.csv").write_text(content)
    assert run(["predict", "model", "new.csv", "-o", output]) == 2
    assert message in capsys.readouterr().err
    assert sorted(path.name for path in Path().iterdir()) == ["model", "new.csv"]


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs a device that is always full")
def test_a_full_disk():
    with Path("/dev/full").open("wb") as full:
        ending = subprocess.run(COMMAND, stdout=full, stderr=subprocess.PIPE, text=True)
    assert ending.returncode == 1
    assert ending.stderr.splitlines()[-1] == "Error: No space left on device."


def test_a_closed_pipe():
    closed, pipe = os.pipe()
    os.close(closed)
    ending = subprocess.run(COMMAND, stdout=pipe, stderr=subprocess.PIPE, text=True)
    os.close(pipe)
    assert all(line.startswith("Note:") for line in ending.stderr.splitlines())
