"""What a command says on standard error: errors, remarks and progress."""

import re
import sys
import threading
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING, Any

from crossentropy.core.errors import InputError, Remark
from crossentropy.core.progress import listening

if TYPE_CHECKING:
    from crossentropy.tables.files import TableFile

_CONTROLS = re.compile("[\x00-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
_ROW = re.compile(r"""(?<!\w)'[^']*'|"[^"]*"|\b([Rr])ow (\d+(?:,\d{3})*)\b""")


def printable(text: str) -> str:
    r"""Text that a terminal will show and not obey.

    >>> print(printable("a\x1b[2Jb\n"))
    a\x1b[2Jb\n
    """
    return _CONTROLS.sub(lambda match: match[0].encode("unicode_escape").decode(), text)


def tell(kind: str, message: str) -> None:
    """Write one line to standard error."""
    bar.clear()
    with suppress(OSError):
        print(f"{kind}: {printable(message)}", file=sys.stderr, flush=True)


class _Bar:
    """The progress bar. Only a terminal shows it, and it makes way for all other output."""

    def __init__(self) -> None:
        self.display: Any = None
        self.stage = ""
        self.lock = threading.RLock()

    def show(self, stage: str, fraction: float | None) -> None:
        with self.lock:
            if self.display is None or stage != self.stage:
                self.clear()
                self._start(stage)
            self.display.update(0, total=None if fraction is None else 1.0, completed=fraction or 0.0)

    def clear(self) -> None:
        with self.lock:
            if self.display is not None:
                self.display.stop()
                self.display = None

    def _start(self, stage: str) -> None:
        from rich.console import Console
        from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeElapsedColumn

        title = TextColumn("{task.description}", markup=False)
        columns = title, BarColumn(), TaskProgressColumn(), TimeElapsedColumn()
        self.display = Progress(*columns, console=Console(stderr=True), transient=True, redirect_stdout=False)
        self.display.add_task(printable(stage), total=None)
        self.display.start()
        self.stage = stage


bar = _Bar()


class Status:
    """Puts the library's messages into the terms of the table that is open."""

    def __init__(self) -> None:
        self.table: TableFile | None = None
        self.said: set[str] = set()

    def is_about_rows(self, message: str) -> bool:
        """Whether a message comes from the library. The reader's own start with the name of a file."""
        names = () if self.table is None else (self.table.name, *self.table.reader.layouts)
        return bool(names) and not message.startswith(tuple(name + end for name in names for end in ": "))

    def located(self, message: str) -> str:
        """The library counts rows from 0; a person looks for them by their place in the file."""

        def place(match: re.Match[str]) -> str:
            if self.table is None or not match[1]:
                return match[0]
            found = self.table.place(int(match[2].replace(",", "")))
            return found if match[1] == "r" else found[0].upper() + found[1:]

        return _ROW.sub(place, message) if self.is_about_rows(message) else message

    def note(self, message: object, *_: object) -> None:
        """Show a remark, once."""
        if (text := str(message)) not in self.said:
            self.said.add(text)
            tell("Note", self.located(text))


@contextmanager
def showing_status(other_files: list[str]) -> Iterator[Status]:
    """Show the remarks and the progress of the enclosed work, and name the table in its errors."""
    status = Status()
    with warnings.catch_warnings(), listening(bar.show if sys.stderr.isatty() else None), _compiling(status):
        warnings.simplefilter("always", Remark)
        warnings.showwarning = status.note  # type: ignore[assignment]
        try:
            yield status
        except InputError as error:
            if not status.is_about_rows(str(error)) or any(name in str(error) for name in other_files):
                raise
            raise InputError(f"{status.table and status.table.name}: {status.located(str(error))}") from error
        finally:
            bar.clear()


def _compiling(status: Status) -> Any:
    from numba.core import event

    class Notice(event.Listener):
        def on_start(self, _: object) -> None:
            status.note("Compiling for this machine, on the first run only.")

        def on_end(self, _: object) -> None: ...

    return event.install_listener("numba:compile", Notice())
