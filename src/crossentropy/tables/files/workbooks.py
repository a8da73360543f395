"""A workbook's sheet as CSV, so that one reader finds the header and the types in both."""

import io
import re
import zipfile
from contextlib import suppress
from pathlib import Path
from typing import Any

import polars as pl

from crossentropy.core.errors import InputError, listing, remark
from crossentropy.tables.files.pieces import Reading

MOST_CELLS = 50_000_000
_MOST_UNPACKED = 2**31
_DIMENSION = re.compile(rb'<dimension ref="[A-Z]+\d+:([A-Z]+)(\d+)"')


def sheet_as_csv(name: str, path: Path, reading: Reading) -> io.BytesIO:
    """The chosen sheet, or else the first visible one with a table, with its rows on the same lines."""
    import fastexcel

    if _too_large(path):
        raise InputError(f"{name} is past the limit of {MOST_CELLS:,} cells a sheet. Save the table as CSV.")
    try:
        book = fastexcel.read_excel(path.read_bytes())
        sheet = _chosen(name, book, reading.sheet)
        _cells(book, sheet, reading.decimal or ".").write_csv(text := io.BytesIO(), include_header=False)
    except (fastexcel.FastExcelError, pl.exceptions.PanicException) as error:
        cause = str(error).splitlines()[0]
        raise InputError(
            f"{name} cannot be read as a workbook ({cause}). Save it again, or as CSV."
        ) from None
    text.seek(0)
    return text


def _too_large(path: Path) -> bool:
    """A sheet is held as a full rectangle, so one far-off cell could take all memory."""
    with suppress(Exception), zipfile.ZipFile(path) as archive:  # The parser names what is wrong with it.
        parts = archive.infolist()
        sheets = (archive.open(part).read(4096) for part in parts if "worksheets/" in part.filename)
        corners = [found.groups() for found in map(_DIMENSION.search, sheets) if found]
        cells = max((_column_number(letters) * int(row) for letters, row in corners), default=0)
        return cells > MOST_CELLS or sum(part.file_size for part in parts) > _MOST_UNPACKED
    return False


def _column_number(letters: bytes) -> int:
    return sum((letter - ord("@")) * 26**place for place, letter in enumerate(reversed(letters)))


def _chosen(name: str, book: Any, wanted: str | None) -> str:
    names: list[str] = book.sheet_names
    if wanted is not None:
        found = [each for each in names if each.casefold() == wanted.casefold()]
        found += [each for number, each in enumerate(names, 1) if str(number) == wanted]
        if not found:
            raise InputError(f"{name} has no sheet {wanted!r}. Its sheets are {listing(names, 20)}.")
        return found[0]
    if not names:
        raise InputError(f"{name} has no sheets.")
    if len(names) == 1:
        return names[0]
    sheets = (book.load_sheet(each, header_row=None, dtypes="string") for each in names)
    sheet = next(
        (each.name for each in sheets if each.visible == "visible" and min(each.width, each.height) > 1),
        names[0],
    )
    remark(f"{name}: read the sheet {sheet!r}, of {listing(names)}. Pass --sheet to choose another.")
    return sheet


def _cells(book: Any, sheet: str, decimal: str) -> pl.DataFrame:
    """As text, the library rounds a number to nine places; so numbers are read apart."""
    text, numbers = (
        book.load_sheet(sheet, header_row=None, skip_rows=0, dtypes=kind).to_polars()
        for kind in ("string", "float")
    )
    columns = []
    for written, number in zip(text, numbers, strict=True):
        rounded = written.cast(pl.Float64, strict=False)
        exact = number.cast(pl.String).str.strip_suffix(".0").str.replace(".", decimal, literal=True)
        fraction = (number != number.floor()) & rounded.is_not_null()
        columns.append(exact.zip_with(fraction.fill_null(False), written))
    return pl.DataFrame(columns)
