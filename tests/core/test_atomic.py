import errno
import os
import threading

import pytest

from crossentropy import InputError
from crossentropy.core.atomic import check_output, replacing


@pytest.fixture
def old(tmp_path):
    (tmp_path / "old").write_text("old")
    return tmp_path / "old"


@pytest.mark.parametrize("failure", [KeyboardInterrupt(), OSError(errno.ENOSPC, "No space left on device")])
def test_a_failure_leaves_the_old_file_and_nothing_else(old, failure):
    with pytest.raises(type(failure)), replacing(old) as file:  # noqa: PT012
        file.write(b"half")
        raise failure
    assert old.read_text() == "old"
    assert list(old.parent.iterdir()) == [old]


def test_links_and_permissions_stay(old):
    old.chmod(0o600)
    (link := old.with_name("link")).symlink_to(old)
    with replacing(link) as file:
        file.write(b"new")
    assert link.is_symlink()
    assert (old.read_text(), old.stat().st_mode & 0o777) == ("new", 0o600)


def test_a_pipe_is_written_to(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    received = []
    (reader := threading.Thread(target=lambda: received.append(pipe.read_bytes()))).start()
    with replacing(pipe) as file:
        file.write(b"new")
    reader.join()
    assert received == [b"new"]
    assert pipe.is_fifo()


def test_an_error_names_the_file_and_not_its_draft(tmp_path):
    with pytest.raises(FileNotFoundError, match="absent/new'"), replacing(tmp_path / "absent" / "new"):
        pass


def test_outputs_that_are_refused(old):
    (link := old.with_name("link")).hardlink_to(old)
    for path, message in (
        (link, "also an input"),
        (old.parent, "is a folder"),
        (old / "x", "does not exist"),
    ):
        with pytest.raises(InputError, match=message):
            check_output(path, [old])
    check_output(old, [old.with_name("other")])
