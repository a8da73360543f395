import json
import subprocess
import sys

import pytest

from crossentropy.cli.app import run
from crossentropy.lessons.course import LESSONS, teach
from crossentropy.reports.document import Lines, Picture


@pytest.fixture
def lesson(capsys):
    def command(line="", status=0):
        assert run(["lesson", *line.split()]) == status
        return capsys.readouterr()

    return command


def test_the_list_names_all_eleven(lesson):
    assert len(LESSONS) == 11
    assert all(f"\n{name} " in lesson().out for name in LESSONS)
    assert [each["name"] for each in json.loads(lesson("--json").out)["lessons"]] == list(LESSONS)


def test_a_lesson_prints_its_words_and_figures(lesson):
    out = lesson("Weather").out
    assert all(words in out for words in ("the second is closer", "0.7083465777", "0.6609640474", "nats"))


def test_certain_sunshine_is_told_once(lesson):
    assert lesson("weather --truth 1").out.count("the first is closer") == 1


def test_json_has_full_precision_and_bits_reach_the_pictures(lesson):
    first = json.loads(lesson("weather --forecasts 0.25,0 --truth 1 --bits --json").out)["tables"][0]
    assert first["columns"][1:] == ["bits"]
    assert first["rows"] == [["the first", 2], ["the second", "Infinity"]]
    (picture,) = (each for each in teach("entropy", bits=True).blocks if isinstance(each, Picture))
    coin = picture.panels[1]
    assert isinstance(coin, Lines)
    assert coin.y_label == "entropy (bits)"
    assert coin.curves["binary entropy"].max() == pytest.approx(1, abs=1e-4)


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("entropy --counts 5", "counts 5"),
        ("entropy --counts 0,3,3", "k = 3"),
        ("weather --forecasts 0.5,0.5", "neither is closer"),
        ("weather --forecasts 1,0 --truth 0", "infinite"),
        ("channel --flip 0.5 --erasure 1", "flips 50%"),
        ("differential --width 2 --correlation 0 --seed 3", "uniform, a = 2"),
        ("saturation --logit 30 --rate 0 --epochs 1", "> 1"),
        ("saturation --logit -30 --rate 1e6", "logit -30"),
        ("backprop --labels 0,0,0,0 --seed 5 --rate 2", "whose label is 0"),
        ("logistic --labels 0,1,0,1,1,1 --epochs 300", "a best curve exists"),
        ("logistic --labels 0,1,1,1,1,1 --epochs 1 --rate 0", "take 1 step down"),
        ("xor --labels 1,1,1,0 --epochs 1 --starts 1 --rate 50", "1, 1, 1, 0"),
    ],
)
def test_a_student_can_go_to_extremes(lesson, tmp_path, line, words):
    out, err = lesson(f"{line} --report {tmp_path / 'page.html'}")
    assert words in out
    assert "nan" not in out.split()
    assert all(note.startswith(("Page:", "Note: Compiling")) for note in err.splitlines())


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("calculus", "There is no lesson 'calculus'"),
        ("joint --rate 1", "has no --rate"),
        ("xor --all", "not both"),
        ("--seed 1", "Name a lesson"),
        ("--all --labels 0,1", "needs one by name"),
        ("weather --forecasts 80,50", "from 0 to 1"),
        ("weather --forecasts sunny", "takes numbers"),
        ("weather --truth nan", "--truth"),
        ("entropy --counts 1,-1", "0 or more"),
        ("differential --correlation 1", "between -1 and 1"),
        ("xor --labels 0,1,2,1", "0 or 1 for each"),
        ("logistic --labels 1,1,1,1,1,1", "a 0 and a 1"),
        ("logistic --rate 100", "at most 10"),
        ("xor --epochs 1000000", "at most"),
        ("backprop --rate nan", "--rate"),
    ],
)
def test_bad_settings_are_explained(lesson, line, words):
    out, err = lesson(line, status=2)
    assert words in err
    assert not out


def test_only_a_page_imports_matplotlib():
    script = """
import sys
from crossentropy.cli.app import run
from crossentropy.cli.demo import PENGUINS
for line in (["lesson", "joint"], ["--help"], ["demo"], ["measure", str(PENGUINS), "sex", "island"]):
    assert run(line) == 0
import crossentropy.lessons.backprop
assert not {"matplotlib", "jinja2", "sklearn"} & set(sys.modules)
"""
    subprocess.run([sys.executable, "-c", script], check=True, capture_output=True)
