"""The forms in which cells are written, and their values. A cell that is not of a form gives null."""

import re
import unicodedata
from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

import polars as pl

from crossentropy.core.errors import InputError
from crossentropy.tables.files.pieces import Reading

UNITS = "%$€£¥₹₩₽₺₪"
FORMULA = r"[=+\-@\t\r]"  # A spreadsheet runs a cell that starts so, unless an apostrophe comes first.

_ERROR = r"^#(N/A|DIV/0!|VALUE!|REF!|NAME\?|NUM!|NULL!|SPILL!|CALC!)$"
NO_VALUE = (
    r"(?i)^(n/?a|n\.a\.?|nan|nat|null|none|<na>|\\n|\?|\.|[-\u2013\u2014]+|#\S+[!?]|#+|#n/?[bdv]|err:\d+)$"
)
_CLOCKS = ("", " %H:%M:%S%.f", " %H:%M", " %H:%M:%S%.f%#z", " %H:%M%#z", " %I:%M:%S %p", " %I:%M %p")
_ISO = {"0000-00-00": "%Y-%m-%d"} | {f"0000-00-00{gap}00:00:00": f"%Y-%m-%d{gap}%H:%M:%S%.f" for gap in " T"}
_NAMED_MONTHS = ("%d %B %Y", "%B %d %Y")


class Form(NamedTuple):
    """A key of PARSERS, "text" or "key", and the sign that stands beside each number."""

    kind: str
    unit: str = ""


PLAIN, TEXT = Form("plain"), Form("text")
KEY = Form("key")  # Text that never repeats, of which only the presence is kept.


def tidy_name(name: str) -> str:
    """A column's name without the differences that nobody sees or means."""
    name = re.sub(f"^'(?={FORMULA})", "", unicodedata.normalize("NFC", name.strip()))
    is_pattern = name == "*" or (name.startswith("^") and name.endswith("$"))
    return f"{name} " if is_pattern else name  # Polars would take it to mean other columns.


def as_text(cells: pl.Series) -> pl.Series:
    """A column of any type as text."""
    try:
        return cells.cast(pl.String)
    except pl.exceptions.PolarsError:
        raise InputError(
            f"Column {cells.name!r} holds {cells.dtype}, which cannot be read as text."
        ) from None


def tidy(cells: pl.Series, reading: Reading) -> pl.Series:
    """Cells without the differences that nobody sees or means, and null where they are missing."""
    text = pl.first().str.replace(f"^'({FORMULA})", "$1").str.strip_chars().str.normalize("NFC")
    gap = text.is_in(reading.gaps) | (text.str.contains(_ERROR) & (reading.missing is None))
    return cells.to_frame().select(pl.when(~gap).then(text).alias(cells.name)).to_series()


def folded(cells: pl.Series) -> pl.Series:
    """Text without the differences that are seldom meant: letter case, letter width, and a last full stop."""
    return cells.str.normalize("NFKC").str.to_lowercase().str.replace(r"(\pL)\.$", "$1")


def is_no_value(cells: pl.Series) -> pl.Series:
    """Whether tidy cells are what people put for a gap among numbers. Among text they are levels."""
    return cells.str.contains(NO_VALUE)


def units(cells: pl.Series) -> pl.Series:
    """The percent or currency sign in each cell, or ""."""
    return cells.str.extract(f"([{UNITS}])").fill_null("")


def parsed(cells: pl.Series, form: Form) -> pl.Series:
    """The values of tidy cells."""
    if form.unit:
        cells = _where(cells.str.contains(form.unit, literal=True), without_unit(cells))
    return PARSERS[form.kind](cells)


def without_unit(cells: pl.Series) -> pl.Series:
    """Numbers without their sign. A percentage gains an exponent, which is exact where a division is not."""
    return cells.str.replace(r"\s*%$", "e-2").str.replace(
        f"^([-+]?)[{UNITS[1:]}]\\s*|\\s*[{UNITS[1:]}]$", "$1"
    )


def quickly_parsed(cells: pl.Series, form: Form) -> pl.Series | None:
    """The values of those raw cells that need no tidying, for the forms that fill large files."""
    if form == Form("ymd"):
        return _iso(cells)
    if form == Form("comma"):
        cells = _where(~cells.str.contains(".", literal=True), cells.str.replace(",", ".", literal=True))
    elif form not in (PLAIN, Form("point")):
        return None
    return cells.str.strip_chars().cast(pl.Float64, strict=False)


def _where(condition: pl.Series, values: pl.Series) -> pl.Series:
    return values.zip_with(condition.fill_null(False), values.clear(len(values)))


def _iso(cells: pl.Series) -> pl.Series | None:
    """Dates in the standard pattern that the first one has. Polars would take a short year for a long one."""
    first = cells.drop_nulls().first()
    pattern = _ISO.get(re.sub(r"\.\d+$", "", re.sub(r"\d", "0", str(first))))
    if pattern is None:
        return None
    return _where(cells.str.find("-", literal=True) == 4, cells).str.to_datetime(
        pattern, time_unit="us", strict=False
    )


def _boolean(cells: pl.Series) -> pl.Series:
    lower = cells.str.to_lowercase()
    return _where(lower.is_in(["true", "false"]), lower == "true")


def _plain(cells: pl.Series) -> pl.Series:
    return cells.str.replace_all("\u2212", "-", literal=True).cast(pl.Float64, strict=False)


def _grouped(mark: str, other: str, cells: pl.Series) -> pl.Series:
    """Numbers with this decimal mark, and perhaps the other, a space or an apostrophe between thousands."""
    between = f"[{other}'\u2019\\s]"
    grouped = cells.str.contains(f"^[-+\u2212]?[1-9]\\d{{0,2}}({between}\\d{{3}})+([{mark}]\\d*)?(e-2)?$")
    bare = cells.str.replace_all(between, "").zip_with(grouped.fill_null(False), cells)
    return _plain(_where(~bare.str.contains(other, literal=True), bare.str.replace(mark, ".", literal=True)))


def _moments(shape: str, rewritten: str, days: Sequence[str], cells: pl.Series) -> pl.Series:
    """Dates and times, in UTC where they name a zone. A match of `shape` is rewritten to suit the formats."""
    text = _where(cells.str.contains(shape), cells)
    values = pl.Series(dtype=pl.Datetime("us")).clear(len(cells))
    if text.null_count() == len(text):
        return values
    text = text.str.replace(shape, rewritten).str.strip_chars().str.to_uppercase().str.replace(" UTC$", "")
    for pattern in (day + clock for clock in _CLOCKS for day in days):
        found = text.str.to_datetime(pattern, time_unit="us", strict=False).dt.replace_time_zone(None)
        values, text = values.fill_null(found), _where(found.is_null(), text)
        if text.null_count() == len(text):
            break
    return values


def _day_and_month(order: str, cells: pl.Series) -> pl.Series:
    """Only slashes go with a year of two digits: 1.2.10 is more often a version than a day."""
    long = _moments(r"^(\d\d?)[-/.](\d\d?)[-/.](\d{4})(?:,? |$)", "$1-$2-$3 ", [f"{order}-%Y"], cells)
    return long.fill_null(_moments(r"^(\d\d?)/(\d\d?)/(\d\d)(?:,? |$)", "$1-$2-$3 ", [f"{order}-%y"], cells))


def _named_month(cells: pl.Series) -> pl.Series:
    shape = r"^(\d\d?|[A-Za-z]{3,9})[-. ]+(\d\d?|[A-Za-z]{3,9})[-, ]+(\d{%d})(?:,? |$)"
    long = _moments(shape % 4, "$1 $2 $3 ", _NAMED_MONTHS, cells)
    return long.fill_null(_moments(shape % 2, "$1 $2 $3 ", ["%d %B %y"], cells))


def _time(cells: pl.Series) -> pl.Series:
    text = _where(cells.str.contains(r"^\d\d?:\d\d(:|$)"), cells)
    return text.str.to_time("%H:%M:%S%.f", strict=False).fill_null(text.str.to_time("%H:%M", strict=False))


# In order of preference, where several fit a column.
PARSERS: dict[str, Callable[[pl.Series], pl.Series]] = {
    "plain": _plain,
    "point": partial(_grouped, ".", ","),
    "comma": partial(_grouped, ",", "."),
    "integer": lambda cells: cells.cast(pl.Int64, strict=False),
    "boolean": _boolean,
    "ymd": partial(_moments, r"^(\d{4})[-/.](\d\d?)[-/.](\d\d?)(?:[Tt ]|$)", "$1-$2-$3 ", ["%Y-%m-%d"]),
    "dmy": partial(_day_and_month, "%d-%m"),
    "mdy": partial(_day_and_month, "%m-%d"),
    "month": _named_month,
    "time": _time,
}
NUMBERS = frozenset({"plain", "point", "comma", "integer"})
