"""Rows at the edges of a table that are not data: units above, totals and notes below."""

import re
from contextlib import suppress

from crossentropy.core.errors import InputError
from crossentropy.tables.files.delimited import Dialect, Record
from crossentropy.tables.files.forms import NO_VALUE
from crossentropy.tables.files.pieces import RowChoice

_TAIL = 2**16
_COMPARED = 40
_TRAILING = 10  # Totals and notes are among this many last rows.
_LEAST_SUMMED = 10
_NUMBER = re.compile(r"[-+]?[.,]?\d[\d.,]*([eE][-+]?\d+)?\s?%?")
_TOTAL = re.compile(
    r"(?i)((grand |sub-?)?totals?|sum|summe|gesamt(ergebnis|summe)?|totaal|totale|合计|总计|合計)"
    r"( ?[:(].*| \d+| all| general| général)?"
)
_UNIT = re.compile(r"[(\[].*[)\]]|-*")


def first_byte(dialect: Dialect, rows: list[Record], start: int, end: int, choice: RowChoice) -> int:
    """Where the data start. The offsets of `rows` count from `start`, and the last row stops at `end`."""
    filled = [row for row in rows if row.filled]
    if filled and choice == "skip":
        return next((start + row.offset for row in rows if row.line > filled[0].line), end)
    if filled and not choice and _is_units(filled[0], filled[1:]):
        raise _question(dialect, start, filled[0], "a row of units or a second header", "--first-row")
    return start + rows[0].offset if rows else end


def last_byte(dialect: Dialect, first: int, size: int, choice: RowChoice) -> int:
    """Where the data stop."""
    origin = max(first, size - _TAIL)
    origin += 0 if origin == first else dialect.read(origin, size).find(b"\n") + 1
    data = dialect.read(origin, size)
    tail = [record for record in dialect.records(data) if record.filled]
    if tail and choice == "skip":
        return origin + (_trailer(tail[:-1], len(dialect.columns)) or tail[-1:])[0].offset
    if not choice and (found := _trailer(tail, len(dialect.columns))):
        raise _question(dialect, origin, *found, "--last-row")
    return origin + len(data.rstrip(b"\r\n"))


def is_number(cell: str) -> bool:
    """Whether a cell looks like a number in any form."""
    return bool(_NUMBER.fullmatch(cell.strip()))


def text_over_numbers(record: Record, below: list[Record]) -> list[str]:
    """A row's cells that are words in columns which otherwise hold numbers."""
    found = []
    for place, cell in enumerate(cell.strip() for cell in record.cells):
        if cell and not is_number(cell) and not re.match(NO_VALUE, cell):
            others = [each.cells[place].strip() for each in below[:_COMPARED] if place < len(each.cells)]
            if 2 * sum(map(is_number, others)) > sum(map(bool, others)) and cell not in others:
                found.append(cell)
    return found


def _question(dialect: Dialect, start: int, record: Record, what: str, option: str) -> InputError:
    return InputError(
        f"{dialect.name}: {dialect.place(start, record.line)} looks like {what}. "
        f"Pass {option} skip to leave it out, or {option} keep if it is data."
    )


def _trailer(tail: list[Record], width: int) -> tuple[Record, str] | None:
    """The row at which totals and notes begin, and what it looks like. Rows of one cell may follow it."""
    found = None
    for place in reversed(range(len(tail))[-_TRAILING:]):
        if what := _oddity(tail[place], tail[:place], width):
            found = tail[place], what
        elif tail[place].filled > 1 or width < 3:
            break
    return found


def _oddity(record: Record, above: list[Record], width: int) -> str | None:
    """What a last row looks like, if not like those above it."""
    if _is_labelled_total(record, above) or _is_sum(record, above):
        return "a row of totals"
    usual = [row for row in above if row.filled > 1]
    if 2 * len(usual) <= len(above) or not record.closed:
        return None
    if len(record.cells) < width and all(len(row.cells) >= width for row in usual[1:] or usual):
        return "a note, or a row that was cut short"
    sentence = (
        record.filled == 1 and width > 2 and (": " in record.cells[0] or record.cells[0].count(" ") > 3)
    )
    return "a note" if sentence else None


def _is_units(record: Record, below: list[Record]) -> bool:
    if not below or any(map(is_number, record.cells)):
        return False
    bracketed = all(_UNIT.fullmatch(cell.strip()) for cell in record.cells) and not any(
        _UNIT.fullmatch(cell.strip()) for cell in below[0].cells if cell.strip()
    )
    named = [cell for cell in record.cells if not _UNIT.fullmatch(cell.strip())]
    return bracketed or len(text_over_numbers(record, below)) > (len(named) > 1)


def _is_sum(record: Record, above: list[Record]) -> bool:
    """Whether a row has gaps, and each of its numbers is as large as all those above it together."""
    if not above or record.filled >= above[-1].filled:
        return False
    totals = {place: size for place, cell in enumerate(record.cells) if (size := _size(cell))}
    for place, total in totals.items():
        parts = [size for row in above if (size := _size("".join(row.cells[place : place + 1])))]
        if len(parts) < _LEAST_SUMMED or not 0 < 0.99 * sum(parts) <= total:
            return False
    return bool(totals)


def _size(cell: str) -> float:
    """A number with either decimal mark; 0 for anything else."""
    with suppress(ValueError):
        return float(cell.replace(",", "."))
    return 0.0


def _is_labelled_total(record: Record, above: list[Record]) -> bool:
    words = [cell.strip() for cell in record.cells if cell.strip() and not is_number(cell)]
    labels = [word for word in words if _TOTAL.fullmatch(word)]
    return bool(above and labels) and not any(labels[0] in each.cells for each in above)
