"""Output files that appear whole or not at all."""

import errno
import os
import secrets
import shutil
import stat
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from crossentropy.core.errors import InputError

PathLike = str | os.PathLike[str]


@contextmanager
def replacing(path: PathLike) -> Iterator[BinaryIO]:
    """A file to write, which takes the place of `path` only once the enclosed work has succeeded.

    A link keeps pointing where it did, and a file keeps its permissions. A device or a pipe cannot be
    replaced, and is written to directly.
    """
    if _is_stream(path):
        with Path(path).open("ab") as file:
            yield file
        return
    with drafting(path) as draft, draft.open("xb") as file:
        if Path(path).exists():
            shutil.copymode(path, draft)
        yield file
        file.flush()
        os.fsync(file.fileno())


@contextmanager
def drafting(path: PathLike) -> Iterator[Path]:
    """An unused name beside `path`. The file or folder made there is renamed on success, else removed."""
    final = Path(os.path.realpath(path))
    draft = final.with_name(f".{final.name[:40]}.{secrets.token_hex(6)}.part")
    try:
        if final.exists() and not os.access(final, os.W_OK):
            raise PermissionError(errno.EACCES, os.strerror(errno.EACCES))
        yield draft
        draft.replace(final)
    except OSError as error:
        if error.errno and error.filename in (None, str(draft)):
            raise OSError(error.errno, error.strerror, os.fspath(path)) from None
        raise
    finally:
        if draft.is_dir():
            shutil.rmtree(draft)
        elif draft.exists():
            draft.unlink()


def check_output(path: PathLike, inputs: Iterable[PathLike] = ()) -> None:
    """Refuse, before any work is done, an output that cannot be written or would overwrite an input."""
    if _is_stream(path) and not Path(path).is_file():
        return
    final = Path(os.path.realpath(path))
    if is_among(final, inputs):
        raise InputError(f"{path} is also an input, and would be overwritten. Choose another output file.")
    if final.is_dir():
        raise InputError(f"{path} is a folder. Give the name of a file to write.")
    if not final.parent.is_dir():
        raise InputError(f"{path} cannot be written: the folder {final.parent} does not exist.")
    if not _is_stream(path) and not all(os.access(each, os.W_OK) for each in _needed(final)):
        raise InputError(f"{path} cannot be written: permission denied. Choose another output file.")


def is_among(path: PathLike, files: Iterable[PathLike]) -> bool:
    """Whether this is one of the files, under any name."""
    return Path(path).is_file() and any(Path(each).exists() and Path(path).samefile(each) for each in files)


def _needed(final: Path) -> list[Path]:
    return [final.parent, final] if final.exists() else [final.parent]


def _is_stream(path: PathLike) -> bool:
    """Whether this is a device, a pipe, or an open descriptor, which may lead to a shell's own file."""
    if os.fspath(path).startswith(("/dev/stdout", "/dev/stderr", "/dev/fd/", "/proc/self/fd/")):
        return True
    mode = Path(path).stat().st_mode if Path(path).exists() else stat.S_IFREG
    return not (stat.S_ISREG(mode) or stat.S_ISDIR(mode))
