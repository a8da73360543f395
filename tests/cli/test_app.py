import json
import os
import shlex
import signal
import subprocess
import sys
from dataclasses import dataclass

import numpy as np
import polars as pl
import pytest

from crossentropy.cli.app import COMMANDS, run
from crossentropy.cli.output import say, show_json, show_table

COMMAND = [sys.executable, "-m", "crossentropy"]


@pytest.fixture(autouse=True)
def table(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "t.csv").write_text("Title\n\nx,y\n" + "1,a\n\n2,b\n" * 10 + "inf,a\n")


def test_help_imports_nothing_heavy():
    script = "import sys; from crossentropy.cli.app import run; run(['--help']); print(*sys.modules)"
    words = set(subprocess.check_output([sys.executable, "-c", script], text=True).split())
    assert set(COMMANDS) <= words
    assert not words & {"numpy", "polars", "numba", "scipy", "sklearn", "matplotlib"}


def test_version(capsys):
    assert run(["--version"]) == 0
    assert capsys.readouterr().out.startswith("crossentropy 0.")


def test_the_librarys_error_gains_the_file_and_the_line(capsys):
    assert run(["fit", "t.csv", "--target", "Y"]) == 2
    printed = capsys.readouterr()
    assert not printed.out
    assert "Note: t.csv: the header is in line 3" in printed.err
    assert "Error: t.csv: Column 'x' holds infinity in line 34." in printed.err


@pytest.mark.parametrize("line", ["fit --target y", "rank --target y", "score --outcome y", "measure x"])
def test_a_header_alone(tmp_path, capsys, line):
    (tmp_path / "t.csv").write_text("x,y\n")
    command, *options = line.split()
    assert run([command, "t.csv", *options]) == 2
    assert "t.csv has a header, but no rows" in capsys.readouterr().err


def test_an_output_may_not_be_the_input(capsys):
    assert run(["fit", "t.csv", "--target", "y", "-o", "./t.csv"]) == 2
    assert "also an input" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("fit - --target y -o t.csv < t.csv", "also an input"),
        ("rank t.csv --target y >> t.csv", "leads to an input"),
        ("rank - --target y <&- >&-", "standard input is empty"),
    ],
)
def test_a_redirection_does_no_harm(tmp_path, line, message):
    before = (tmp_path / "t.csv").read_text()
    ended = subprocess.run(f"{shlex.join(COMMAND)} {line}", shell=True, capture_output=True, text=True)
    assert (ended.returncode, (tmp_path / "t.csv").read_text()) == (2, before)
    assert message in ended.stderr


def test_without_dask_the_message_says_how_to_get_it(capsys, monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    assert run(["rank", "t.csv", "--target", "y", "--scheduler", "tcp://127.0.0.1:8786"]) == 2
    assert "pip install" in capsys.readouterr().err


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupted_command_leaves_nothing(tmp_path, number):
    (scratch := tmp_path / "scratch").mkdir()
    pipes = {
        "stdin": subprocess.PIPE,
        "stderr": subprocess.PIPE,
        "env": os.environ | {"TMPDIR": str(scratch)},
    }
    with subprocess.Popen([*COMMAND, "rank", "-", "--target", "y"], **pipes) as process:
        process.stdin.write(b"1,2\n" * 100_000)  # More than a pipe holds, so the copy has begun.
        assert list(scratch.iterdir())
        process.send_signal(number)
        assert process.communicate()[1] == b""
    assert process.returncode == 128 + number
    assert not list(scratch.iterdir())


def test_text_stays_text(capsys):
    say("[red]a[/red] :smile: \x1b[2J")
    show_table(["[b]name", "n"], [["北京", 1200], ["x" * 150 + "\n", 0.5]])
    sentence, header, _, first, second = capsys.readouterr().out.splitlines()
    assert sentence == r"[red]a[/red] :smile: \x1b[2J"
    assert header.startswith("[b]name")
    assert second.split() == ["x" * 150 + r"\n", "0.5000"]
    assert len(first) + 2 == len(second)  # Each of the two characters is two columns wide.


def test_json_is_strict(capsys):
    @dataclass
    class Result:
        loss: float
        rows: object

    show_json({"result": Result(np.float64("inf"), pl.DataFrame({"p": [float("nan")]})), 1: np.arange(2)})
    found = json.loads(capsys.readouterr().out, parse_constant=pytest.fail)
    assert found == {"result": {"loss": "Infinity", "rows": [{"p": None}]}, "1": [0, 1]}
