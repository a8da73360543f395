"""Pages of odd results, and what happens when a page cannot be written."""

import errno
import json
from pathlib import Path

import numpy as np
import polars as pl
import pytest

import crossentropy as ce
from crossentropy.cli.app import run
from crossentropy.reports import page

FIT = "fit table.csv --model logistic --target"


@pytest.fixture(autouse=True)
def _table(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    random = np.random.default_rng(0)
    x = random.normal(size=60)
    columns = {"x": x, "y": (x + random.normal(size=60) > 0) * 1, "soft": 1 / (1 + np.exp(-x)), "one": 1}
    columns |= {"split": (x > 0) * 1, "count": np.arange(60) % 3 + 1, "gappy": np.where(x > 1, np.nan, x**2)}
    pl.DataFrame(columns).fill_nan(None).write_csv("table.csv")


def written(line):
    assert run([*line.split(), "--report", "page.html"]) == 0
    return Path("page.html").read_text("utf-8")


@pytest.mark.parametrize(
    ("line", "words"),
    [
        (f"{FIT} y --features x,gappy --weight count", "a ranking counts every row once"),
        (f"{FIT} y --features one", "left out as constant"),
        (f"{FIT} soft --features x", "Where the uncertainty went"),
        (f"{FIT} split --features x --alpha 0", "separation by x"),
        (f"{FIT} count --features x,gappy --alpha 0", "with 95% intervals"),
        ("score table.csv --outcome one --forecast soft", "no better than"),
        ("score table.csv --outcome y --forecast split", "its log loss is infinite"),
        ("rank table.csv --target count --drop x,y,soft,split,gappy", "has any information left"),
        ("rank table.csv --target x", "ranges of its values"),
        ("measure table.csv one", "Its entropy is about 0.000 nats"),
        ("measure table.csv x y gappy --given count", "differential"),
        ("measure table.csv y split --given count", "its own"),
    ],
)
def test_odd_results_have_a_page(line, words, capsys):
    assert words in written(f"{line} --json")
    assert json.loads(capsys.readouterr().out)


def test_the_unit_is_explained_before_the_first_chart():
    for line in (f"{FIT} y --features x", "rank table.csv --target y", "measure table.csv y split"):
        text = written(line)
        assert text.index("What is a nat?") < text.index("<figure")


def test_an_infinite_loss_counts_its_rows_and_promises_no_whisker():
    text = written("score table.csv --outcome y --forecast split")
    assert "had been given no chance" in text
    assert "whisker" not in text
    assert "infinite to" not in text


@pytest.mark.parametrize(("other", "words"), [("copy", "It ties with"), ("late", "It shares no rows with")])
def test_a_lead_is_claimed_only_where_there_is_one(other, words):
    early, late = [0.2, 0.9, 0.4, None, None, None], [None, None, None, 0.7, 0.5, 0.4]
    pl.DataFrame({"y": [0, 1] * 3, "early": early, "copy": early, "late": late}).write_csv("parts.csv")
    assert words in written(f"score parts.csv --outcome y --forecast early --forecast {other}")


def test_the_same_input_gives_the_same_page():
    assert written("rank table.csv --target y") == written("rank table.csv --target y")


def test_a_failed_page_loses_neither_the_model_nor_the_old_page(monkeypatch, capsys):
    def fail(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    Path("page.html").write_text("old")
    monkeypatch.setattr(page, "render", fail)
    assert run(f"{FIT} y --features x -o model.safetensors --report page.html".split()) == 1
    assert "log loss" in capsys.readouterr().out
    assert list(ce.load("model.safetensors").classes_) == [0, 1]
    assert Path("page.html").read_text() == "old"


@pytest.mark.parametrize("path", ["model.safetensors", "table.csv", "missing/page.html"])
def test_a_page_that_would_do_harm_is_refused_first(path):
    assert run(f"{FIT} y -o model.safetensors --report {path}".split()) == 2
    assert [each.name for each in Path().iterdir()] == ["table.csv"]
