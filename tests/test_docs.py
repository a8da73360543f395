"""Every example in the manual runs, and the reference covers every public name."""

import re
import shlex
import shutil
from pathlib import Path

import pytest

import crossentropy as ce
from crossentropy.cli.app import run
from crossentropy.cli.demo import PENGUINS

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
by_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


@by_page
@pytest.mark.filterwarnings("ignore::crossentropy.Remark")
def test_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copy(PENGUINS, tmp_path)
    namespace = {"__name__": "example"}
    for language, code in re.findall(r"^```(\w*)\n(.*?)^```", page.read_text("utf-8"), re.S | re.M):
        if language == "python":
            exec(compile(code, page.name, "exec"), namespace)
        for line in re.findall(r"^crossentropy (.*)", code, re.M) if language == "sh" else ():
            assert run(shlex.split(line, comments=True)) == 0, line


@by_page
def test_links_lead_somewhere(page):
    for target in re.findall(r"\]\((?!https?:|#)([^)#]+)", page.read_text("utf-8")):
        assert (page.parent / target).exists(), target


def test_the_reference_covers_every_public_name():
    reference = (ROOT / "docs" / "reference.md").read_text("utf-8")
    names = list(ce.__all__)
    for home in "estimate", "plot":
        module = getattr(ce, home)
        names += [
            f"{home}.{name}"
            for name in module.__all__
            if getattr(module, name) is not getattr(ce, name, None)
        ]
    missing = [name for name in names if not re.search(rf"`ce\.{name}\b", reference)]
    assert not missing
