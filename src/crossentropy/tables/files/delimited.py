"""Pieces of a CSV file: ranges of bytes that start and end between records."""

import csv
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice, pairwise
from pathlib import Path
from typing import ClassVar, NamedTuple

import numpy as np
import polars as pl

from crossentropy.core.blocks import Blocks
from crossentropy.core.errors import InputError, counted

_STEP = 2**22

csv.field_size_limit(2**31 - 1)


class Record(NamedTuple):
    """A row's cells, the line on which it starts, counted from 0, and the number of bytes before it.

    It is not `closed` where a quote runs on to the end of the data, or to a later line's opening quote.
    """

    cells: list[str]
    line: int
    offset: int
    closed: bool = True

    @property
    def filled(self) -> int:
        return sum(bool(cell.strip()) for cell in self.cells)


@dataclass(frozen=True)
class Dialect:
    """How one file is written. `loose` files have spaces before quotes, which Polars would take for text."""

    name: str
    path: Path
    separator: str
    columns: tuple[str, ...] = ()
    loose: bool = False
    keeps_empty_rows: bool = False
    line_word: str = "line"

    def read(self, start: int, stop: int) -> bytes:
        """A range of the file."""
        with self.path.open("rb") as file:
            file.seek(start)
            return file.read(stop - start)

    def records(self, data: bytes) -> Iterator[Record]:
        """Records as a forgiving parser sees them. An open quote runs into the empty line that follows."""
        lines, line, offset = data.splitlines(keepends=True), 0, 0
        text = (each.decode(errors="surrogateescape") for each in [*lines, b""])
        reader = csv.reader(text, delimiter=self.separator, skipinitialspace=self.loose)
        for cells in reader:
            own = b"".join(lines[line : reader.line_num])
            paired = reader.line_num <= len(lines) and own.count(b'"') % 2 == 0
            if own:
                yield Record(cells, line, offset, reader.line_num == line + 1 or paired)
            line, offset = reader.line_num, offset + len(own)

    def place(self, start: int, line: int) -> str:
        """The name of a line that is counted from the byte `start`."""
        steps = range(0, start, _STEP)
        before = sum(self.read(step, min(step + _STEP, start)).count(b"\n") for step in steps)
        return f"{self.line_word} {before + line + 1:,}"

    def check(self, record: Record, start: int, width: int) -> None:
        """Refuse a record that cannot be a row of this width."""
        text = "".join(record.cells)
        if not record.closed:
            fault = 'opens a quote that is never closed. Remove it, or write a quote within a cell as ""'
        elif not text.isascii() and text.encode(errors="ignore").decode() != text:
            fault = "is not UTF-8. Name the encoding, such as --encoding cp1252, gbk or utf-16"
        elif any(cell.strip() for cell in record.cells[width:]):
            fault = (
                f"has {counted(len(record.cells), 'cell')}, but the header has {width:,}. Put quotes around "
                f"cells that contain {self.separator!r}, or name another --separator"
            )
        else:
            return
        raise InputError(f"{self.name}: {self.place(start, record.line)} {fault}.")


@dataclass(frozen=True)
class CsvPiece:
    """Polars reads it if it can. It reads every column, or it would overlook a row that is too long."""

    dialect: Dialect
    start: int
    stop: int
    typed: ClassVar[bool] = False

    def cells(self) -> pl.DataFrame:
        data = self.data()
        frame = self._strictly(data, (), None)
        frame = self._leniently(data) if frame is None else frame
        empty = None if self.dialect.keeps_empty_rows else _empty_rows(frame)
        return frame if empty is None else frame.filter(~empty)

    def read(self, names: Sequence[str], numbers: Collection[str], gaps: list[str]) -> pl.DataFrame:
        frame = self._strictly(self.data(), numbers, gaps[1:])
        # Only the text tells an empty row from one of NA.
        return self.cells() if frame is None or _empty_rows(frame) is not None else frame

    def short_row(self, frame: pl.DataFrame) -> int | None:
        """Polars pads such a row. Only a gap in the last column, and then a lack of separators, betray it."""
        width, separator = frame.width, ord(self.dialect.separator)
        if width == 1 or not frame.to_series(-1).has_nulls() or _is_full(self.data(), separator, width):
            return None
        return next((row for row, record in enumerate(self._rows()) if len(record.cells) < width), None)

    def place(self, row: int) -> str:
        return self.dialect.place(self.start, next(islice(self._rows(), row, None), Record([], row, 0)).line)

    def data(self) -> bytes:
        return self.dialect.read(self.start, self.stop)

    def _rows(self) -> Iterator[Record]:
        return (
            each for each in self.dialect.records(self.data()) if each.filled or self.dialect.keeps_empty_rows
        )

    def _leniently(self, data: bytes) -> pl.DataFrame:
        """Parse what Polars refuses, such as a quote within a word, or name the line that is at fault."""
        columns, rows = self.dialect.columns, []
        for record in self.dialect.records(data):
            self.dialect.check(record, self.start, len(columns))
            cells = [cell or None for cell in record.cells]
            rows.append((cells + [None] * len(columns))[: len(columns)])
        return pl.DataFrame(rows, schema=dict.fromkeys(columns, pl.String), orient="row")

    def _strictly(self, data: bytes, numbers: Collection[str], gaps: list[str] | None) -> pl.DataFrame | None:
        schema = {name: pl.Float64 if name in numbers else pl.String for name in self.dialect.columns}
        separator = self.dialect.separator
        if not self.dialect.loose:
            with suppress(pl.exceptions.PolarsError, OSError):  # Rows can start as compressed data does.
                return pl.read_csv(
                    data,
                    has_header=False,
                    schema=schema,
                    separator=separator,
                    null_values=gaps,
                    missing_columns="insert",
                )
        return None


def spans(piece: CsvPiece, size: int) -> list[CsvPiece]:
    """Cut a piece into ranges of about equal size, which may still start within a record."""
    count = max(round((piece.stop - piece.start) / size), 1)
    cuts = [piece.start + (piece.stop - piece.start) * index // count for index in range(count + 1)]
    return [CsvPiece(piece.dialect, start, stop) for start, stop in pairwise(cuts)]


def cut_at_records(ranges: list[CsvPiece], where: Blocks[CsvPiece]) -> list[CsvPiece]:
    """Move the cuts between a file's spans to line ends outside quotes. `where` holds the spans for work."""
    cuts, inside = [ranges[0].start], 0
    for span, (odd, ends) in zip(ranges, where.sum(_line_ends), strict=True):
        if ends[inside] is None and ends[1 - inside] is not None:
            inside = 1 - inside  # No cell is this long: the quote was a stray one, as in 5" disk.
        if span is not ranges[0] and (end := ends[inside]) is not None:
            cuts.append(span.start + end + 1)
        inside ^= odd
    return [CsvPiece(ranges[0].dialect, start, stop) for start, stop in pairwise([*cuts, ranges[-1].stop])]


def _line_ends(span: CsvPiece) -> list[tuple[int, list[int | None]]]:
    """Whether a span has an odd number of quotes, and its first line ends after an even and an odd number."""
    data = span.data()
    if b'"' not in data:
        return [(0, [data.index(b"\n") if b"\n" in data else None, None])]
    codes = np.frombuffer(data, np.uint8)
    quotes, ends = np.flatnonzero(codes == ord('"')), np.flatnonzero(codes == ord("\n"))
    inside = np.searchsorted(quotes, ends) % 2
    return [(len(quotes) % 2, [next(map(int, ends[inside == parity]), None) for parity in (0, 1)])]


def _is_full(data: bytes, separator: int, width: int) -> bool:
    """Whether the separators outside quotes are as many as rows of this width need."""
    codes = np.frombuffer(data, np.uint8)[: len(data) - data.endswith(b"\n")]
    if b'"' in data:
        codes = codes[~np.logical_xor.accumulate(codes == ord('"'))]
    return np.count_nonzero(codes == separator) == (width - 1) * (np.count_nonzero(codes == ord("\n")) + 1)


def _empty_rows(frame: pl.DataFrame) -> pl.Series | None:
    """The rows without any content, if there are some. The first column nearly always rules that out."""
    empty = None
    for cells in frame:
        blank = (
            (cells.str.strip_chars() == "").fill_null(True) if cells.dtype == pl.String else cells.is_null()
        )
        empty = blank if empty is None else empty & blank
        if not empty.any():
            return None
    return empty
