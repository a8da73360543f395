"""Where the table is in a text file: its separator and its header."""

import codecs
import re
from collections import Counter
from dataclasses import replace
from itertools import islice

from crossentropy.core.errors import InputError, counted, remark
from crossentropy.tables.files.delimited import CsvPiece, Dialect, Record
from crossentropy.tables.files.forms import tidy_name
from crossentropy.tables.files.margins import first_byte, is_number, last_byte, text_over_numbers
from crossentropy.tables.files.pieces import MOST_COLUMNS, Layout, Reading

_HEAD = 2**16
_LONGEST_HEAD = 2**26
_TOP = 40  # The header is among this many first rows.
_SEPARATORS = "\t;,|"
_DECLARATION = re.compile(rb'"?sep=([^"\r\n])"?[,;\t]*\r?\n', re.IGNORECASE)


def find_layout(dialect: Dialect, reading: Reading) -> Layout:
    """The table in a file, as one piece. `dialect.separator` is empty where it is still to be found."""
    size = dialect.path.stat().st_size
    start, data = _head(dialect, size)
    if declared := _DECLARATION.match(data):
        dialect = replace(dialect, separator=dialect.separator or declared[1].decode("latin-1"))
        start, data = start + declared.end(), data[declared.end() :]
    dialect = _with_separator(dialect, data)
    whole = start + len(data) == size
    records = list(dialect.records(data))
    end = len(data) if whole or len(records) < 2 else records.pop().offset  # The last may be cut short.
    header, rows = _split(dialect, records, start)
    written = dict(zip(_names(header, dialect), header, strict=True))
    dialect = replace(dialect, columns=tuple(written), keeps_empty_rows=_keeps_empty(header, rows, whole))
    first = first_byte(dialect, rows, start, start + end, reading.first_row)
    last = last_byte(dialect, first, size, reading.last_row)
    head = CsvPiece(dialect, first, min(start + end, last)).cells()
    unnamed = [name for name, text in written.items() if text.strip() in ("", "Unnamed: 0")]
    empty = {name for name in unnamed if not head[name].str.strip_chars().str.len_bytes().sum()}
    hidden = empty | ({next((name for name in written if name not in empty), "")} & set(unnamed))
    counts = Counter(map(tidy_name, header))
    return Layout(
        {name: text for name, text in written.items() if name not in empty or not whole},
        head,
        [CsvPiece(dialect, first, last)],
        max(last - first, 8 * len(header) * len(rows) * size // max(end, 1)),
        frozenset(hidden),
        frozenset(name for name in written if counts[name] > 1),
        dialect.separator == ",",
    )


def _head(dialect: Dialect, size: int) -> tuple[int, bytes]:
    """Enough of the start for the header and some rows, and the length of the byte-order mark before it."""
    length = _HEAD
    while (data := dialect.read(0, length)).count(b"\n") < _TOP and length < min(size, _LONGEST_HEAD):
        length *= 4
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)) or b"\0" in data[:4]:
        raise InputError(f"{dialect.name} is not UTF-8 text. If it is text, try --encoding utf-16.")
    if len(data) < size and b"\n" not in data:
        raise InputError(
            f"{dialect.name}: the first line is longer than the limit, {_LONGEST_HEAD >> 20} MB."
        )
    bare = data.removeprefix(codecs.BOM_UTF8)
    return len(data) - len(bare), bare


def _with_separator(dialect: Dialect, data: bytes) -> Dialect:
    """The separator under which most rows have the same number of cells, if that is more than one."""

    def trial(separator: str) -> Dialect:
        mark = re.escape(separator.encode())
        loose = separator == " " or bool(re.search(mark + b' +"[^"\r\n' + mark + b"]", data))
        return replace(dialect, separator=separator, loose=loose)

    def agreement(candidate: Dialect) -> tuple[float, bool]:
        widths = [len(each.cells) for each in islice(candidate.records(data), _TOP) if each.filled]
        width, rows = max(Counter(widths).items(), key=lambda pair: pair[::-1], default=(0, 0))
        return (rows / len(widths) if width > 1 else 0), candidate.separator == "," and width < 2

    if dialect.separator:
        return trial(dialect.separator)
    return max((trial(each) for each in _SEPARATORS if each == "," or each.encode() in data), key=agreement)


def _split(dialect: Dialect, records: list[Record], start: int) -> tuple[list[str], list[Record]]:
    """The header is the first row that is about as full as those below it; a title above it is not."""
    top = list(islice((record for record in records if record.filled), _TOP))
    if not top:
        raise InputError(f"{dialect.name} is empty. A table needs a header and rows.")
    place = next(place for place in range(len(top)) if _is_header(top[place], top[place + 1 :]))
    header = top[place]
    dialect.check(header, start, len(header.cells))
    if place:
        where = dialect.place(start, header.line)
        remark(f"{dialect.name}: the header is in {where}; skipped {counted(place, 'title row')} above it.")
    rows = [record for record in records if record.line > header.line]
    return header.cells, rows


def _is_header(record: Record, below: list[Record]) -> bool:
    if not below:
        return True
    if _fuller_header_follows(record, below):
        return False
    indexed = len(record.cells) == 2 and not record.cells[0].strip()
    numbers = list(map(is_number, below[0].cells))
    over_data = any(numbers) if record.filled > 1 else all(numbers) and below[0].line == record.line + 1
    return indexed or over_data or 2 * record.filled > max(each.filled for each in below)


def _fuller_header_follows(record: Record, below: list[Record]) -> bool:
    """Whether the next fuller row has only words, and comes at once or after an empty line.

    It must stand above numbers, or else open a block of its own.
    """
    place = next((place for place, each in enumerate(below) if each.filled > record.filled), None)
    if place is None or any(map(is_number, below[place].cells)):
        return False
    fuller, rest = below[place], below[place + 1 :]
    set_off = fuller.line > [record, *below][place].line + 1
    if (set_off or place == 0) and text_over_numbers(fuller, rest):
        return True
    adjoining = any(each.line == fuller.line + 1 and each.filled > record.filled for each in rest[:1])
    return set_off and adjoining and bool(record.cells[0].strip())


def _names(header: list[str], dialect: Dialect) -> list[str]:
    """Names that differ. A column without a name, or with one that is taken, is named by its place."""
    if len(header) > MOST_COLUMNS:
        raise InputError(f"{dialect.name} has {len(header):,} columns. The limit is {MOST_COLUMNS:,}.")
    names: dict[str, None] = {}
    for place, name in enumerate(map(tidy_name, header), 1):
        while not name or name in names:
            name = f"{name} column {place}".strip()
        names[name] = None
    return list(names)


def _keeps_empty(header: list[str], rows: list[Record], whole: bool) -> bool:
    """An empty row is a row of gaps where there is only one column, or where there are no other rows."""
    blank = whole and not any(row.filled for row in rows)
    return len(header) == 1 or (blank and all(len(row.cells) == len(header) for row in rows))
