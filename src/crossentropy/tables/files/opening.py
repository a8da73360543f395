"""A name on the command line to an open table: which files it means, their formats, and where to work."""

import glob
import gzip
import re
import sys
import tempfile
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from pathlib import Path
from typing import IO, Any

from crossentropy.core.atomic import drafting
from crossentropy.core.cluster import connected
from crossentropy.core.errors import InputError
from crossentropy.core.memory import table_room
from crossentropy.tables.files.delimited import CsvPiece, Dialect, cut_at_records, spans
from crossentropy.tables.files.header import find_layout
from crossentropy.tables.files.parquet import parquet_layout
from crossentropy.tables.files.pieces import Layout, Reading
from crossentropy.tables.files.table import TableFile
from crossentropy.tables.files.workbooks import sheet_as_csv
from crossentropy.tables.partitions import placed

_SUFFIXES = (".csv", ".tsv", ".csv.gz", ".tsv.gz", ".parquet", ".pq")
_WORKBOOKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_BARE_RETURN = re.compile(rb'([^"]*|[^\n]*)\r[^\n]')  # A line end that Polars does not know.
_PIECE = 2**22
_PIECE_A_COLUMN = 2**14
_CLUSTER_PIECE = 2**26  # A task costs the scheduler about a millisecond.


@contextmanager
def open_table(path: str | Path, scheduler: str | None = None, **options: Any) -> Iterator[TableFile]:
    """Open a file, a folder, a pattern, or standard input for "-". The options are those of `Reading`."""
    name = "standard input" if str(path) == "-" else str(path)
    with ExitStack() as stack:
        paths = [] if str(path) == "-" else _files(str(path))
        client = stack.enter_context(connected(scheduler)) if scheduler else None
        opener = _Opener(_checked(Reading(**options)), stack, client)
        several = paths != [Path(path)]
        layouts = {
            str(file) if several else name: opener.layout(str(file) if several else name, file, several)
            for file in paths
        } or {name: opener.layout(name, None, False)}
        yield TableFile(name, paths, layouts, opener.reading, client)


def _files(name: str) -> list[Path]:
    """In the order that a person would count them: part.2 comes before part.10."""
    path = Path(name)
    if path.is_dir():
        found = (file for file in path.rglob("*") if file.name.lower().endswith(_SUFFIXES))
        files = [file for file in found if not re.search(r"/[._]", f"/{file.relative_to(path).as_posix()}")]
    elif path.exists():
        return [path]
    else:
        files = [Path(each) for each in glob.glob(name, recursive=True)]  # noqa: PTH207  It may be absolute.
    if not (files := [file for file in files if file.is_file()]):
        raise InputError(
            f"{name} holds no CSV or Parquet files." if path.is_dir() else f"{name}: no such file."
        )
    return sorted(files, key=lambda file: re.sub(r"\d+", lambda digits: digits[0].zfill(20), str(file)))


def _checked(reading: Reading) -> Reading:
    separator = {"tab": "\t", "\\t": "\t", "space": " "}.get(reading.separator or "", reading.separator)
    if separator is not None and (len(separator.encode()) != 1 or separator in '"\r\n\0'):
        raise InputError(f"--separator must be one character, such as ';', or 'tab'; not {separator!r}.")
    try:
        "a".encode(reading.encoding or "utf-8")
    except (LookupError, ValueError):
        raise InputError(f"--encoding {reading.encoding!r} is unknown. Try cp1252, gbk or utf-16.") from None
    return replace(reading, separator=separator)


class _Opener:
    """Lays out files. What cannot be read in pieces where it lies is first copied to one that can."""

    def __init__(self, reading: Reading, stack: ExitStack, client: Any) -> None:
        self.reading, self.stack, self.client = reading, stack, client

    def layout(self, name: str, file: Path | None, several: bool) -> Layout:
        """The layout of a file, or of standard input."""
        try:
            path = file.absolute() if file and file.is_file() else self._spooled(file)
            with path.open("rb") as stream:
                start = stream.read(2**16)
        except PermissionError:
            raise InputError(f"{name} cannot be read: permission denied.") from None
        if start.startswith(_WORKBOOKS):
            text = self._copy(sheet_as_csv(name, path, self.reading))
            return self._delimited(Dialect(name, text, ",", line_word="row"))
        if self.reading.sheet is not None:
            raise InputError(f"{name} is not a workbook, so it has no sheets. Leave out --sheet.")
        if re.match(b"PAR1[^ -~]", start) or (file and file.suffix.lower() == ".parquet"):
            return parquet_layout(name, path, several and "=" in name, self._size)
        packed = start.startswith(b"\x1f\x8b")
        if packed or self.reading.encoding or _BARE_RETURN.match(start):
            path = self._as_utf8(name, path, packed)
        return self._delimited(Dialect(name, path, self.reading.separator or ""))

    def _size(self, columns: int) -> int:
        """The bytes of a piece. Each column costs time in each piece, so a wide table gets large ones."""
        wanted = max(_CLUSTER_PIECE if self.client else _PIECE, _PIECE_A_COLUMN * columns)
        return wanted if self.client else max(min(wanted, table_room() // 8), 2**10)

    def _delimited(self, dialect: Dialect) -> Layout:
        layout = find_layout(dialect, self.reading)
        (whole,) = layout.pieces
        assert isinstance(whole, CsvPiece)
        if len(ranges := spans(whole, self._size(len(layout.written)))) == 1:
            return layout
        return layout._replace(pieces=[*cut_at_records(ranges, placed(ranges, self.client))])

    def _spooled(self, pipe: Path | None) -> Path:
        return self._copy(self.stack.enter_context(pipe.open("rb")) if pipe else sys.stdin.buffer)

    def _as_utf8(self, name: str, path: Path, packed: bool) -> Path:
        """A copy that is unpacked, in UTF-8, and has a line feed at the end of each line."""
        encoding = self.reading.encoding or "utf-8"
        opener: Any = gzip.open if packed else open
        try:
            with opener(path, "rt", encoding=encoding) as text:
                return self._copy(text)
        except UnicodeError:
            raise InputError(
                f"{name} is not in {encoding}. Name its --encoding: cp1252, gbk, utf-16, ..."
            ) from None
        except (gzip.BadGzipFile, EOFError, zlib.error) as error:
            raise InputError(f"{name} cannot be unpacked ({error}). Export or copy it again.") from None

    def _copy(self, source: IO[Any]) -> Path:
        """A temporary file of these bytes, or of this text in UTF-8. A full disk's error names it."""
        path = Path(self.stack.enter_context(tempfile.TemporaryDirectory(prefix="crossentropy-"))) / "table"
        with drafting(path) as draft, draft.open("wb") as copy:
            while chunk := source.read(_PIECE):
                copy.write(chunk.encode() if isinstance(chunk, str) else chunk)
        return path
