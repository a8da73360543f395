import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import crossentropy
from crossentropy.core.jit import _LabelledFiles

CALLER = """
from crossentropy.core.jit import kernel
from crossentropy.core.callee import one

@kernel
def call():
    return one()
"""


def test_a_change_to_an_imported_kernel_reaches_its_cached_caller(tmp_path):
    core = tmp_path / "crossentropy" / "core"
    core.mkdir(parents=True)
    shutil.copy(Path(crossentropy.__file__).parent / "core" / "jit.py", core)
    (core.parent / "__init__.py").touch()
    (core / "caller.py").write_text(CALLER)
    program = "from crossentropy.core.caller import call; print(call(), len(call.stats.cache_hits))"
    printed = []
    for value in 1, 1, 2:
        source = f"from crossentropy.core.jit import kernel\n@kernel\ndef one():\n    return {value}\n"
        (core / "callee.py").write_text(source)
        printed.append(
            subprocess.check_output([sys.executable, "-B", "-c", program], cwd=tmp_path, text=True)
        )
    assert printed == ["1 0\n", "1 1\n", "2 0\n"]


@pytest.mark.parametrize("name", ["kernel.nbi", "kernel.1.nbc"])
@pytest.mark.parametrize("damage", [lambda data: b"", lambda data: data[:-5], lambda data: bytes(len(data))])
def test_a_damaged_file_is_passed_over_and_replaced(tmp_path, name, damage):
    files = _LabelledFiles(str(tmp_path), "kernel", "stamp")
    files.save("float64", "old")
    (tmp_path / name).write_bytes(damage((tmp_path / name).read_bytes()))
    assert files.load("float64") is None
    files.save("float64", "new")
    assert files.load("float64") == "new"


def test_a_file_that_another_process_took_is_not_loaded(tmp_path):
    files = _LabelledFiles(str(tmp_path), "kernel", "stamp")
    files.save("float32", "single")
    files.save("float64", "double")
    shutil.copy(tmp_path / "kernel.2.nbc", tmp_path / "kernel.1.nbc")
    assert (files.load("float32"), files.load("float64")) == (None, "double")
