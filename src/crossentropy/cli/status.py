"""What a command says on standard error: errors, remarks and progress."""

import re
import sys
import threading
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING, Any

from crossentropy.core.errors import InputError, Remark
from crossentropy.core.notation import printable
from crossentropy.core.progress import listening

if TYPE_CHECKING:
    from crossentropy.tables.files import TableFile

_LONGEST = 2000
_ROW = re.compile(r"""(?<!\w)'[^']*'|"[^"]*"|\b([Rr])ow (\d+(?:,\d{3})*)\b""")


def tell(kind: str, message: str) -> None:
    """Write one line to standard error."""
    bar.clear()
    if len(message) > _LONGEST:  # Its middle quotes the user's text, and its end gives the remedy.
        message = f"{message[: _LONGEST // 2]} ... {message[-_LONGEST // 2 :]}"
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

    @contextmanager
    def about(self, table: "TableFile", other_files: list[str]) -> Iterator[None]:
        """Name this table in the errors of the enclosed work, unless they name another file."""
        self.table = table
        try:
            yield
        except InputError as error:
            message = str(error)
            if _from_reader(message, table) or any(
                f" {name} " in f" {message[:-1]} " for name in other_files
            ):
                raise
            raise InputError(f"{table.name}: {_located(message, table)}") from error
        finally:
            self.table = None

    def note(self, message: object, *_: object) -> None:
        """Show a remark, once."""
        if (text := str(message)) not in self.said:
            self.said.add(text)
            table = self.table
            tell("Note", text if table is None or _from_reader(text, table) else _located(text, table))


@contextmanager
def showing_status() -> Iterator[Status]:
    """Show the remarks and the progress of the enclosed work."""
    status = Status()
    with warnings.catch_warnings(), listening(bar.show if sys.stderr.isatty() else None), _compiling(status):
        warnings.simplefilter("always", Remark)
        warnings.showwarning = status.note  # type: ignore[assignment]
        try:
            yield status
        finally:
            bar.clear()


def _from_reader(message: str, table: "TableFile") -> bool:
    return message.startswith(
        tuple(name + end for name in (table.name, *table.reader.layouts) for end in ": ")
    )


def _located(message: str, table: "TableFile") -> str:
    """The library counts rows from 0; a person looks for them by their place in the file."""

    def place(match: re.Match[str]) -> str:
        if not match[1]:
            return match[0]
        found = table.place(int(match[2].replace(",", "")))
        return found if match[1] == "r" else found[0].upper() + found[1:]

    return _ROW.sub(place, message)


def _compiling(status: Status) -> Any:
    from numba.core import event

    class Notice(event.Listener):
        def on_start(self, _: object) -> None:
            status.note("Compiling this job for this machine. Later runs of it start at once.")

        def on_end(self, _: object) -> None: ...

    return event.install_listener("numba:compile", Notice())
