"""Each command's page, as a real browser shows it on a desktop and on a phone."""

import contextlib
import html
import json
import os
import re
import shutil
import subprocess
from pathlib import Path
from urllib.parse import unquote

import numpy as np
import polars as pl
import pytest

from crossentropy.cli.app import run
from crossentropy.lessons.course import LESSONS

BROWSER = next(filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None)
pytestmark = pytest.mark.skipif(not BROWSER and "CI" not in os.environ, reason="Chromium is not on PATH")

SCRIPT, TEX, MARKUP, CONTROL, CHINESE, LONG = NAMES = [
    "<script>x()</script>", r"$x$ $\frac{$", "[red]<b>a", "a\x1b[2J\u202eb", "体重与身高",
    "How was it? " * 20 + "Q17",
]  # fmt: skip
COMMANDS = {
    "demo": ["demo"],
    "fit": ["fit", "wide.csv", "--target", "</title><b>", "--model", "logistic", "--alpha", "30", "--bits"],
    "rank": ["rank", "wide.csv", "--target", "</title><b>"],
    "select": ["rank", "forecasts.csv", "--target", "rain", "--select", "3"],
    "score": ["score", "forecasts.csv", "--outcome", "rain"],
    "measure": ["measure", "coins.csv", SCRIPT, CHINESE, LONG, "--bits"],
    "course": ["lesson", "--all", "--starts", "10"],
}
WIDTHS = (1100, 360)


def write_tables():
    """200 columns and 30 classes, six forecasts of which one is infinitely bad, and exclusive or."""
    random, y = np.random.default_rng(0), np.arange(600) % 30
    numbers = random.normal(size=(30, 200))[y] * (np.arange(200) < 6) * 2 + random.normal(size=(600, 200))
    classes = np.array([*NAMES, *(f"class {place}" for place in range(24))])
    wide = pl.DataFrame(numbers.round(3), schema=[*NAMES, *(f"c{place}" for place in range(194))])
    wide.with_columns(pl.Series("</title><b>", classes[y]), flat=1).write_csv("wide.csv")
    p = random.uniform(size=400)
    forecasts = dict(zip(NAMES, [p, p**2, p * (p > 0.3), p * 0 + 0.5, p**0.9, p / 20], strict=True))
    pl.DataFrame({"rain": (random.random(400) < p) * 1, **forecasts}).write_csv("forecasts.csv")
    a, b = np.arange(400) % 2, np.arange(400) // 2 % 2
    pl.DataFrame({SCRIPT: a, CHINESE: b, LONG: a ^ b}).write_csv("coins.csv")


@pytest.fixture(scope="module")
def pages(tmp_path_factory):
    with contextlib.chdir(tmp_path_factory.mktemp("pages")):
        write_tables()
        for name, command in COMMANDS.items():
            assert run([*command, "--report", f"{name}.html"]) == 0
        return {name: Path(f"{name}.html").read_text("utf-8") for name in COMMANDS}


@pytest.fixture(scope="module")
def seen(pages, tmp_path_factory):
    """What the browser found, by page and width."""
    assert BROWSER, "Continuous integration must have Chromium on PATH."
    folder, script = tmp_path_factory.mktemp("browser"), Path(__file__).with_name("inspect.js").read_text()
    frames = "".join(
        f'<iframe name="{name} {width}" width="{width}" srcdoc="{html.escape(page)}"></iframe>'
        for name, page in pages.items()
        for width in WIDTHS
    )
    (folder / "all.html").write_text(f"<meta charset=utf-8><script>{script}</script>{frames}", "utf-8")
    flags = [
        "--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking",
        "--disable-component-update", "--disable-sync", "--hide-scrollbars",
        f"--user-data-dir={folder / 'profile'}",
        *["--no-sandbox"] * (hasattr(os, "geteuid") and os.geteuid() == 0),
    ]  # fmt: skip
    command = [BROWSER, *flags, "--dump-dom", (folder / "all.html").as_uri()]
    dom = subprocess.run(command, capture_output=True, encoding="utf-8", timeout=300, check=True).stdout
    return json.loads(unquote(re.search(r"<body>(.*)</body>", dom)[1]))


def test_pages_need_nothing_else(pages):
    for page in pages.values():
        assert not re.search(r"https?:|src=|@import|url\((?!#)|href=\"(?!#)|<script", page)
        assert not re.search("[\x00-\x09\x0b-\x1f\u202e]", page)
        assert len(page) < 1_500_000


def test_nothing_overlaps_spills_or_runs(seen):
    assert len(seen) == len(COMMANDS) * len(WIDTHS)
    faults = [f"{name}: {fault!r}" for name, page in seen.items() for fault in page["faults"]]
    assert not faults, "\n".join(faults)
    assert all(page["drawings"] == page["panels"] > 0 for page in seen.values())


def test_the_demo_tells_the_whole_budget(seen):
    for width in WIDTHS:
        page = seen[f"demo {width}"]
        order = (
            "0.693 nats",
            "What is a nat?",
            "carry the information",
            "face value",
            "network learnt",
            "11 rows",
        )
        assert re.search(".*".join(map(re.escape, order)), page["text"], re.S)
        assert {"removed", "given back", "remains", "neural network", "body_mass_g"} <= set(page["labels"])


@pytest.mark.parametrize("width", WIDTHS)
def test_names_show_as_typed(seen, width):
    for name in ("fit", "rank", "score"):
        page = seen[f"{name} {width}"]
        assert all(each in page["text"] for each in (SCRIPT, TEX, MARKUP, CHINESE, r"a\x1b[2J\u202eb"))
        assert {TEX, CHINESE} <= set(page["labels"])
    assert "</title><b>" in seen[f"fit {width}"]["title"]


def test_large_tables_say_what_is_not_drawn(seen):
    page = seen["fit 1100"]
    assert "information (bits), top 20 of 200" in page["labels"]
    assert all(words in page["text"] for words in ("6 commonest of 30", "c193", "as constant: 'flat'"))


def test_scores_and_measures_show_their_figures(seen):
    assert "ruled out what happened" in seen["score 1100"]["text"]
    assert "gain (nats)" in seen["select 1100"]["labels"]
    (middle,) = (label[1:] for label in seen["measure 1100"]["labels"] if label.startswith("\N{MINUS SIGN}"))
    assert float(middle) == pytest.approx(1, abs=0.01)


def test_the_course_has_every_lesson(seen):
    page = seen["course 360"]
    assert all(page["text"].count(title) >= 2 for title, _ in LESSONS.values())
    assert all(figure in page["text"] for figure in ("0.7083465777", "0.0615909722", "0.5310044064"))
    assert page["formulas"] > 3 * len(LESSONS)
